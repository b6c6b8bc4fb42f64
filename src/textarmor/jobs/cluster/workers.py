"""The cluster as we see it, and what each of its workers does with a unit."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

from textarmor.core.errors import InputError, cause
from textarmor.core.progress import Progress

Preparer = Callable[[str], Callable[[Any], Any]]
"""From a worker's device to the function that does a unit there."""

CONNECT_SECONDS, WAIT_SECONDS = 10, 900


class Workers:
    def __init__(self, client: Any) -> None:
        self._client, self._device = client, "auto"
        self._hosts: list[str | None] | None = None

    def choose_device(self, wanted: str) -> str:
        """For networks: the workers' GPUs where they have some, and otherwise their CPUs."""
        if (wanted := wanted.lower()) not in ("auto", "cpu", "cuda"):
            raise InputError("On a cluster, --device is auto, cpu or cuda.")
        counts = {} if wanted == "cpu" else self._client.run(_gpus)
        if wanted == "cuda" and not any(counts.values()):
            raise InputError("No worker of the cluster has a GPU. Use --device cpu.")
        self._device = "cuda" if any(counts.values()) else "cpu"
        if self._device == "cuda" and not all(counts.values()):
            self._hosts = [urlsplit(address).hostname for address in counts if counts[address]]
        return self._device

    def equip(self, prepare: Preparer) -> None:
        """The scheduler keeps it, so a worker that starts late or anew gets it too."""
        from textarmor.jobs.cluster.shipping import pack

        try:
            packed = pack(prepare)
        except Exception as error:  # the user's objects say how they are packed
            raise InputError(
                f"The model cannot be sent to the workers ({cause(error)}). Give its folder, or "
                "the URL at which it is served."
            ) from error
        with warnings.catch_warnings(action="ignore"):  # that it is large
            self._work = self._client.submit(bytes, packed, key=f"work-{uuid4().hex}")

    def run[Unit](self, units: Sequence[Unit]) -> Iterator[tuple[Unit, Any]]:
        """Each unit with its outcome or its error, as they finish."""
        from distributed import as_completed

        from textarmor.jobs.cluster.shipping import pack

        shared = {"work": self._work, "name": self._work.key, "device": self._device}
        with warnings.catch_warnings(action="ignore"):
            futures = self._client.map(
                _do, list(map(pack, units)), **shared, pure=False, workers=self._hosts
            )
        owners = {future.key: unit for future, unit in zip(futures, units, strict=True)}
        for future, outcome in as_completed(
            futures, loop=self._client.loop, with_results=True, raise_errors=False
        ):
            yield owners[future.key], outcome[1] if future.status == "error" else outcome
            future.release()


@contextmanager
def connected(cluster: Any, progress: Progress) -> Iterator[Workers | None]:
    """`cluster` is a scheduler's address, a Dask cluster, or None. We never start one."""
    if cluster is None:
        yield None
        return
    if not find_spec("distributed"):
        raise InputError("Dask is missing. Install textarmor with its [cluster] extra.")
    from distributed import Client

    address = getattr(cluster, "scheduler_address", cluster)
    if not isinstance(address, str) or not address.strip():
        raise InputError("--cluster takes a scheduler's address, such as tcp://head:8786.")
    try:
        client = Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({cause(error)}). Check --cluster."
        ) from error
    log = logging.getLogger("distributed.client")  # a lost scheduler is in the units' own errors
    was_disabled, log.disabled = log.disabled, True
    try:
        progress("waiting for a worker", 0, 1)
        try:
            client.wait_for_workers(1, timeout=WAIT_SECONDS)
        except TimeoutError:
            raise InputError(f"No worker joined {address} in {WAIT_SECONDS} seconds.") from None
        own = version("textarmor")
        for worker, theirs in client.run(version, "textarmor", on_error="return").items():
            if theirs != own:
                raise InputError(f"Install textarmor {own} on the worker {worker}.")
        yield Workers(client)
    finally:
        client.close()
        log.disabled = was_disabled


def _gpus() -> int:
    import torch

    return torch.cuda.device_count()


_one_at_a_time = threading.Lock()  # seeds and thread counts belong to the whole process
_prepared: dict[tuple[str, str], Callable[[Any], Any]] = {}


def _do(unit: bytes, work: bytes, name: str, device: str) -> Any:
    from textarmor.jobs.cluster.shipping import unpack

    with _one_at_a_time, ExitStack() as stack:
        if device == "cuda":
            from textarmor.runtime.device import reserved_gpu

            device = stack.enter_context(reserved_gpu())
        if (name, device) not in _prepared:
            _prepared.clear()
            _prepared[name, device] = unpack(work, device)(device)
        return _prepared[name, device](unpack(unit, device))
