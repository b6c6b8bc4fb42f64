"""Pickling work for a cluster's workers, with its models, its files and the user's own code.

The pickles are only sent over the network, and are never saved.
"""

import io
import pickle
import sys
import sysconfig
import tempfile
from contextvars import ContextVar
from pathlib import Path
from types import FunctionType, ModuleType

import cloudpickle

from textarmor.core.shipping import Rebuilder, Shippable

_UNREAD_WEIGHTS = (".bin", ".pt", ".pth", ".h5", ".msgpack", ".onnx", ".ot")

_device: ContextVar[str] = ContextVar("device")
"""The worker's device. It is set only during `unpack`."""


def pack(work: object) -> bytes:
    """The work as bytes. Each `Shippable` in it chooses which of its parts are sent."""
    file = io.BytesIO()
    packer = _Packer(file)
    try:
        packer.dump(work)
    finally:
        for module in packer.user_modules:
            cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue()


def unpack(packed: bytes, device: str) -> object:
    """Rebuild packed work, with its networks on the device."""
    with _device.set(device):
        return pickle.loads(packed)


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.user_modules: set[ModuleType] = set()

    def reducer_override(self, thing: object) -> object:
        if isinstance(thing, Shippable):
            return thing.for_worker(_WorkersDevice())
        if isinstance(thing, ModuleType):
            self._include(thing)
        elif isinstance(thing, FunctionType | type) and thing.__module__ in sys.modules:
            self._include(sys.modules[thing.__module__])
        return super().reducer_override(thing)

    def _include(self, module: ModuleType) -> None:
        """Send the module's code along, if the worker cannot import it."""
        if module not in self.user_modules and _is_user_code(module):
            cloudpickle.register_pickle_by_value(module)
            self.user_modules.add(module)


def _is_user_code(module: ModuleType) -> bool:
    """Whether the module is neither ours, nor installed, nor of the standard library."""
    file = getattr(module, "__file__", None)
    if not file or module.__name__.partition(".")[0] == "textarmor":
        return False
    path = Path(file)
    if not path.is_absolute() or {"site-packages", "dist-packages"} & set(path.parts):
        return False
    return not path.is_relative_to(sysconfig.get_path("stdlib"))


class _WorkersDevice:
    """A placeholder that is unpickled as the name of the worker's device."""

    def __reduce__(self) -> Rebuilder:
        return _current_device, ()


def _current_device() -> str:
    return _device.get()


class Carried(str, Shippable):
    """The path of a file or a model's folder. A worker gets the path of a temporary copy."""

    def for_worker(self, device: object) -> Rebuilder:
        """Send the files' contents, except weights in formats that we never open."""
        path = Path(self)
        files = path.iterdir() if path.is_dir() else [path]
        contents = {
            file.name: file.read_bytes()
            for file in files
            if file.is_file() and file.suffix not in _UNREAD_WEIGHTS
        }
        return _write_copy, (path.is_dir(), contents)


class _TemporaryPath(str):
    """A path whose files are deleted when this string is garbage-collected."""

    folder: tempfile.TemporaryDirectory[str]


def _write_copy(is_folder: bool, contents: dict[str, bytes]) -> str:
    folder = tempfile.TemporaryDirectory(prefix="textarmor-")
    for name, content in contents.items():
        Path(folder.name, name).write_bytes(content)
    if is_folder:
        path = _TemporaryPath(folder.name)
    else:
        path = _TemporaryPath(Path(folder.name, *contents))  # `contents` has the one file's name
    path.folder = folder
    return path
