"""PyTorch has one random generator for the whole process, so threads take turns with it."""

import threading

torch_generator = threading.RLock()
"""Hold it while seeding the generator, drawing from it or restoring its state."""
