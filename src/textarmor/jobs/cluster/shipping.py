"""Work as bytes for the wire, with its models, files and the user's own code. Never for a disk."""

import io
import pickle
import sys
import sysconfig
import tempfile
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import cloudpickle

from textarmor.core.shipping import Shippable

_device: ContextVar[str] = ContextVar("device")
_WEIGHTS_WE_NEVER_READ = (".bin", ".pt", ".pth", ".h5", ".msgpack", ".onnx", ".ot")


class Carried(str):
    """The path of a file or a model's folder. It arrives as the path of a copy."""


def pack(work: Any) -> bytes:
    packer = _Packer(file := io.BytesIO())
    try:
        packer.dump(work)
    finally:
        for module in packer.own_modules:
            cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue()


def unpack(packed: bytes, device: str) -> Any:
    """Networks arrive on the device."""
    _device.set(device)
    return pickle.loads(packed)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.own_modules: set[ModuleType] = set()

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, Carried):
            path = Path(thing)
            files = (f for f in (path, *path.glob("*")) if f.suffix not in _WEIGHTS_WE_NEVER_READ)
            return _copied, (path.is_dir(), {f.name: f.read_bytes() for f in files if f.is_file()})
        if isinstance(thing, Shippable):
            return thing.for_worker(_WorkersDevice())
        if isinstance(thing, _WorkersDevice):
            return _workers_device, ()
        if isinstance(thing, FunctionType | type | ModuleType):
            module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
            if module and _is_users_own(module):
                cloudpickle.register_pickle_by_value(module)
                self.own_modules.add(module)
        return super().reducer_override(thing)


@cache
def _is_users_own(module: ModuleType) -> bool:
    """A worker has our package and those that are installed, but no script of the user's."""
    file = getattr(module, "__file__", None) or ""
    if not Path(file).is_absolute() or module.__name__.partition(".")[0] == "textarmor":
        return False
    installed = not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)
    return not (installed or Path(file).is_relative_to(sysconfig.get_path("stdlib")))


class _Copy(str):
    """A path whose files are deleted along with it."""

    holder: tempfile.TemporaryDirectory[str]


def _copied(is_folder: bool, files: dict[str, bytes]) -> str:
    holder = tempfile.TemporaryDirectory(prefix="textarmor-")
    for name, content in files.items():
        Path(holder.name, name).write_bytes(content)
    path = _Copy(holder.name if is_folder else Path(holder.name, *files))
    path.holder = holder
    return path


class _WorkersDevice:
    """It arrives as the name of the device on which the worker runs networks."""


def _workers_device() -> str:
    return _device.get()
