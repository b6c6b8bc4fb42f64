"""Running units of work in this process, or in several."""

import math
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import as_completed
from typing import Any

_work: Callable[[Any], Any]


def run_units[Unit, Outcome](
    work: Callable[[Unit], Outcome], units: Sequence[Unit], jobs: int
) -> Iterator[tuple[Unit, Outcome | Exception]]:
    """Each unit with its outcome or its error, as they finish. A worker receives `work` once."""
    if min(jobs, len(units)) <= 1:
        for unit in units:
            yield unit, _outcome(work, unit)
        return
    # Unlike the standard library's pool, loky does not run the caller's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        min(jobs, len(units)), initializer=_start, initargs=(work, os.getpid())
    )
    try:
        futures = {pool.submit(_run, unit): unit for unit in units}
        for future in as_completed(futures):
            yield futures[future], _outcome(future.result)
    finally:
        pool.shutdown(kill_workers=True)


def _outcome[Outcome](call: Callable[..., Outcome], *arguments: Any) -> Outcome | Exception:
    try:
        return call(*arguments)
    except Exception as error:
        return error


def _start(work: Callable[[Any], Any], parent: int) -> None:
    from joblib.externals.loky import process_executor

    global _work
    _work = work
    # Loky takes a worker that grows by 300 MB for a leak, and restarts it with a warning. Loading
    # PyTorch or a model is enough for that, and loky has no public setting for it.
    process_executor._MAX_MEMORY_LEAK_SIZE = math.inf

    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=leave_with_parent, daemon=True).start()


def _run(unit: Any) -> Any:
    return _work(unit)
