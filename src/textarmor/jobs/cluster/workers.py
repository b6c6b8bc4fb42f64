"""A Dask cluster, as the run that hands out the work sees it."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

lazy from distributed import Client, as_completed

from textarmor.core.errors import InputError, cause
from textarmor.core.progress import Progress
lazy from textarmor.jobs.cluster.shipping import pack
lazy from textarmor.jobs.cluster.units import Preparer, RunState, count_gpus, do_unit

CONNECT_SECONDS = 10
WAIT_SECONDS = 900


class Workers:
    """The workers of a cluster, for one run. Call `choose_device`, `equip` and `run` in turn."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._name = f"textarmor-{uuid4().hex}"
        self._device = "auto"
        self._hosts: list[str | None] | None = None
        """The machines that may take units. None means all of them."""
        client.register_plugin(RunState(), name=self._name)

    def choose_device(self, wanted: str) -> str:
        """Choose "cuda" or "cpu". On "cuda", only the machines that have a GPU get units."""
        wanted = wanted.lower()
        if wanted not in ("auto", "cpu", "cuda"):
            raise InputError("On a cluster, --device is auto, cpu or cuda.")
        gpus = {} if wanted == "cpu" else self._client.run(count_gpus)
        with_gpu = [address for address, count in gpus.items() if count]
        if wanted == "cuda" and not with_gpu:
            raise InputError("No worker of the cluster has a GPU. Use --device cpu.")
        if 0 < len(with_gpu) < len(gpus):
            self._hosts = [urlsplit(address).hostname for address in with_gpu]
        self._device = "cuda" if with_gpu else "cpu"
        return self._device

    def equip(self, prepare: Preparer) -> None:
        """Send the work. The scheduler keeps it, so a worker that starts later gets it too."""
        try:
            packed = pack(prepare)
        except Exception as error:  # pickling runs the user's code, which may raise anything
            raise InputError(
                f"The model cannot be sent to the workers ({cause(error)}). Give its folder, or "
                "the URL at which it is served."
            ) from error
        with warnings.catch_warnings(action="ignore"):  # Dask warns of large payloads
            self._work = self._client.submit(bytes, packed, key=f"work-{uuid4().hex}")

    def run[Unit](self, units: Sequence[Unit]) -> Iterator[tuple[Unit, Any]]:
        """Yield each unit with its outcome or its error, as it finishes."""
        with warnings.catch_warnings(action="ignore"):
            futures = self._client.map(
                do_unit,
                [pack(unit) for unit in units],
                work=self._work,
                run=self._name,
                device=self._device,
                pure=False,
                workers=self._hosts,
            )
        unit_of = {future.key: unit for future, unit in zip(futures, units, strict=True)}
        for future, outcome in as_completed(
            futures, loop=self._client.loop, with_results=True, raise_errors=False
        ):
            if future.status == "error":
                _, outcome, _ = outcome  # the error's type, the error and its traceback
            yield unit_of[future.key], outcome
            future.release()

    def close(self) -> None:
        """Take this run's models off the workers, if the cluster is still there."""
        if self._client.status == "running":
            with suppress(OSError):
                self._client.unregister_worker_plugin(self._name)


@contextmanager
def connected(cluster: object, progress: Progress) -> Iterator[Workers | None]:
    """The workers of a scheduler's address or of a Dask cluster. None if no cluster is given."""
    if cluster is None:
        yield None
        return
    if not find_spec("distributed"):
        raise InputError("Dask is missing. Install textarmor with its [cluster] extra.")
    address = getattr(cluster, "scheduler_address", cluster)
    if not isinstance(address, str) or not address.strip():
        raise InputError("--cluster takes a scheduler's address, such as tcp://head:8786.")
    client = _connect(cluster, address)
    with _quiet_client(), closing(client):
        progress("waiting for a worker", 0, 1)
        _wait_for_worker(client, address)
        _require_same_version(client)
        with closing(Workers(client)) as workers:
            yield workers


def _connect(cluster: object, address: str) -> Client:
    try:
        return Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address} ({cause(error)}). Check --cluster."
        ) from error


@contextmanager
def _quiet_client() -> Iterator[None]:
    """Turn off the client's log. A lost scheduler shows in the units' own errors."""
    log = logging.getLogger("distributed.client")
    was_disabled = log.disabled
    log.disabled = True
    try:
        yield
    finally:
        log.disabled = was_disabled


def _wait_for_worker(client: Client, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WAIT_SECONDS)
    except TimeoutError:
        raise InputError(f"No worker joined {address} in {WAIT_SECONDS} seconds.") from None


def _require_same_version(client: Client) -> None:
    ours = version("textarmor")
    for worker, theirs in client.run(version, "textarmor", on_error="return").items():
        if theirs != ours:
            raise InputError(f"Install textarmor {ours} on the worker {worker}.")
