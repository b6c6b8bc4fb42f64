"""Names for the kinds of NumPy array."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]

Ints = NDArray[np.integer]

Masks = NDArray[np.bool_]
