"""What it costs to hand 10,000 trivial cells to a Dask cluster, and to save their outcomes.

python -m benchmarks.scheduling
"""

import tempfile
import time
from pathlib import Path

from distributed import LocalCluster

from benchmarks.figures import record
from textarmor.commands.study.result import Cell
from textarmor.commands.study.units import Unit
from textarmor.core.progress import silent
from textarmor.jobs.cluster.workers import connected
from textarmor.jobs.journal import Journal
from textarmor.training.options import TrainingOptions

CELLS = 10_000

if __name__ == "__main__":
    cell = {"model": "logreg", "poison": "none", "rate": 0, "defense": "none"}
    units = [Unit(Cell(**cell, seed=i, key=str(i)), None, TrainingOptions()) for i in range(CELLS)]
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with (
        LocalCluster(**loopback, processes=True, n_workers=2, threads_per_worker=1) as cluster,
        connected(cluster, silent) as workers,
        tempfile.TemporaryDirectory() as folder,
    ):
        workers.equip(lambda device: lambda unit: unit.cell)
        list(workers.run(units[:20]))
        journal, start, own = (
            Journal(Path(folder, "cells")),
            time.perf_counter(),
            time.process_time(),
        )
        for _, outcome in workers.run(units):
            journal.append(outcome.model_dump())
        figures = {
            "cells": CELLS,
            "seconds": time.perf_counter() - start,
            "scheduler_and_client_seconds": time.process_time() - own,
        }
    record("speed", "scheduling", figures)
