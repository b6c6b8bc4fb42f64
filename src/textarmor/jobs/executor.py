"""Running units of work in this process, or in several."""

import math
import os
import threading
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import as_completed
from functools import partial

lazy from joblib.externals.loky import ProcessPoolExecutor, process_executor

from textarmor.core.caching import run_scope

_do_unit: Callable[[object], object]
"""The function that does a unit. It is set only in a worker process, which serves one run."""


def run_units[Unit, Outcome](
    work: Callable[[Unit], Outcome], units: Sequence[Unit], jobs: int
) -> Iterator[tuple[Unit, Outcome | Exception]]:
    """Call `work` on each unit, and yield the unit with its outcome or error as it finishes.

    Up to `jobs` processes share the units, and each of them receives `work` only once.
    """
    processes = min(jobs, len(units))
    if processes <= 1:
        for unit in units:
            yield unit, _outcome_or_error(partial(work, unit))
        return
    # Unlike the standard library's pool, loky does not run the caller's script again.
    pool = ProcessPoolExecutor(processes, initializer=_start_worker, initargs=(work, os.getpid()))
    try:
        futures = {pool.submit(_run_in_worker, unit): unit for unit in units}
        for future in as_completed(futures):
            yield futures[future], _outcome_or_error(future.result)
    finally:
        pool.shutdown(kill_workers=True)


def _outcome_or_error[Outcome](call: Callable[[], Outcome]) -> Outcome | Exception:
    try:
        return call()
    except Exception as error:
        return error


def _start_worker(work: Callable[[object], object], parent: int) -> None:
    global _do_unit
    cache: dict[Hashable, object] = {}

    def do_unit(unit: object) -> object:
        with run_scope(cache):
            return work(unit)

    _do_unit = do_unit
    # Loky takes a worker that grows by 300 MB for a leak, and restarts it with a warning. Loading
    # PyTorch or a model is enough for that, and loky has no public setting for it.
    process_executor._MAX_MEMORY_LEAK_SIZE = math.inf
    if os.name == "posix":
        threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()


def _exit_with_parent(parent: int) -> None:
    """End this worker when its parent dies, which gives it another parent's id."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


def _run_in_worker(unit: object) -> object:
    return _do_unit(unit)
