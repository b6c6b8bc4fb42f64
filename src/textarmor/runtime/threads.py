"""A fixed number of threads. Sums depend on it, so it is part of what makes results repeat."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be limited)
from threadpoolctl import threadpool_limits


@contextmanager
def limited_threads(count: int, with_torch: bool) -> Iterator[None]:
    with ExitStack() as stack:
        if with_torch:
            import torch

            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(count)
        stack.enter_context(threadpool_limits(count))
        yield
