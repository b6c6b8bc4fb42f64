"""What a cluster's worker does with a unit of work. This module runs on the workers."""

import threading
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from typing import cast

from distributed import Worker, WorkerPlugin, get_worker
lazy import torch

from textarmor.core.caching import run_scope
from textarmor.jobs.cluster.shipping import unpack
lazy from textarmor.runtime.device import reserved_gpu

type Preparer = Callable[[str], Callable[..., object]]
"""Takes a worker's device, and returns the function that does a unit on that device."""

_one_at_a_time = threading.Lock()  # seeds and thread counts belong to the whole process


class _PreparedWork:
    """A run's models on one device, with the run's cache."""

    def __init__(self, packed: bytes, device: str) -> None:
        self.device = device
        self._cache: dict[Hashable, object] = {}
        with run_scope(self._cache):
            prepare = cast(Preparer, unpack(packed, device))
            self._work = prepare(device)

    def do(self, unit: bytes) -> object:
        with run_scope(self._cache):
            return self._work(unpack(unit, self.device))


class RunState(WorkerPlugin):  # type: ignore[misc]
    """What one run keeps on a worker between units. The run removes it when it ends."""

    def __init__(self) -> None:
        self._prepared: _PreparedWork | None = None

    def setup(self, worker: Worker) -> None:
        """Free other runs' models, which a killed run leaves behind. A live run reloads its own."""
        for plugin in worker.plugins.values():
            if isinstance(plugin, RunState):
                plugin._prepared = None

    def prepared(self, packed: bytes, device: str) -> _PreparedWork:
        """The run's work on this device. It is unpacked again only if the device changes."""
        if self._prepared and self._prepared.device != device:
            self._prepared = None  # free the old models before loading the new
        prepared = self._prepared or _PreparedWork(packed, device)
        self._prepared = prepared
        return prepared


def do_unit(unit: bytes, work: bytes, run: str, device: str) -> object:
    """Do one packed unit with the run's packed `work`. On `cuda` the unit has a GPU to itself.

    `run` is the name under which the run's `RunState` is registered.
    """
    state: RunState = get_worker().plugins[run]
    reservation = reserved_gpu() if device == "cuda" else nullcontext(device)
    with _one_at_a_time, reservation as reserved:
        return state.prepared(work, reserved).do(unit)


def count_gpus() -> int:
    """How many GPUs this worker has."""
    return torch.cuda.device_count()
