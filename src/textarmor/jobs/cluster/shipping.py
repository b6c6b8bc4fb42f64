"""Work as bytes for the wire, with its models, files and the user's own code. Never for a disk."""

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
"""The worker's device, while it unpacks."""


def pack(work: object) -> bytes:
    """The work as bytes. Each `Shippable` in it says what of itself is sent."""
    file = io.BytesIO()
    packer = _Packer(file)
    try:
        packer.dump(work)
    finally:
        for module in packer.user_modules:
            cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue()


def unpack(packed: bytes, device: str) -> object:
    """The work again, with its networks on the device."""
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
    """It arrives as the name of the device on which the worker runs networks."""

    def __reduce__(self) -> Rebuilder:
        return _current_device, ()


def _current_device() -> str:
    return _device.get()


class Carried(str, Shippable):
    """The path of a file or a model's folder. It arrives as the path of a copy."""

    def for_worker(self, device: object) -> Rebuilder:
        """The files' contents, without weights in formats that are never opened."""
        path = Path(self)
        files = path.iterdir() if path.is_dir() else [path]
        contents = {
            file.name: file.read_bytes()
            for file in files
            if file.is_file() and file.suffix not in _UNREAD_WEIGHTS
        }
        return _write_copy, (path.is_dir(), contents)


class _TemporaryPath(str):
    """A path whose files are deleted along with it."""

    folder: tempfile.TemporaryDirectory[str]


def _write_copy(is_folder: bool, contents: dict[str, bytes]) -> str:
    folder = tempfile.TemporaryDirectory(prefix="textarmor-")
    for name, content in contents.items():
        Path(folder.name, name).write_bytes(content)
    path = _TemporaryPath(folder.name if is_folder else Path(folder.name, *contents))
    path.folder = folder
    return path
