"""Whether an output folder's results came from this model.

A function has no content to hash, and a name can stay while the model changes. So a model is known
by what it answered.
"""

import numpy as np

from textarmor.core.model import Floats
from textarmor.store.folder import Output, occupied

_TOLERANCE = 1e-3  # far above what batching, threads or a change of device can move
_MOST_VALUES = 100_000


def require_same(output: Output, saved: Floats, fresh: Floats) -> None:
    if saved.shape != fresh.shape or not np.allclose(saved, fresh, rtol=0, atol=_TOLERANCE):
        raise occupied(output.path, "the results of another model")


def check_same_model(output: Output, answers: Floats) -> None:
    """Compare the answers with those that the folder holds, or leave them for the next run."""
    journal, fresh = output.journal("witness"), answers.ravel()[:_MOST_VALUES]
    if saved := journal.recover():
        require_same(output, np.array(saved[0]), fresh)
    else:
        journal.append(fresh.round(5).tolist())
