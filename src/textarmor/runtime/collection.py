"""Fewer runs of Python's cycle collector, each of which walks all of PyTorch's objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS = 50_000  # new ones between runs


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """For a command, which makes many small objects and hardly any cycles."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _OBJECTS:  # the user's choice, or another command's
        yield
        return
    gc.set_threshold(_OBJECTS, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)
