"""A fixed number of threads. Sums depend on it, so it is part of what makes results repeat."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be limited)
from threadpoolctl import threadpool_limits
lazy import torch


@contextmanager
def limited_threads(count: int, with_torch: bool) -> Iterator[None]:
    """Limit BLAS and OpenMP to `count` threads, and PyTorch too if the work needs it."""
    with ExitStack() as stack:
        if with_torch:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(count)
        stack.enter_context(threadpool_limits(count))
        yield
