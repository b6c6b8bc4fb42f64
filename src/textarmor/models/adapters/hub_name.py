"""The adapter for a Hugging Face id or folder."""

import os
from pathlib import Path

from textarmor.core.errors import InputError
from textarmor.models.adapters.adapter import Request
from textarmor.tasks.model import Model
lazy from textarmor.models.adapters import huggingface
lazy from textarmor.runtime import hub
lazy from textarmor.runtime.device import pick_device

_PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth", ".bin")


def recognises(request: Request) -> bool:
    """Whether the source is a name or a path."""
    return isinstance(request.source, str | os.PathLike)


def open_model(request: Request) -> Model:
    """The network in the folder, or the one that the hub has under the id."""
    name = folder_or_id(request.name)
    device = pick_device(request.options.device)
    config = hub.load_config(name)
    architecture = config.architectures[0] if config.architectures else huggingface.CLASSIFIER
    task = huggingface.task_of_config(name, architecture, config)
    network = hub.load_network(f"AutoModel{task.head}", name)
    return huggingface.network_model(name, task, network, hub.load_tokenizer(name), device)


def folder_or_id(name: str) -> str:
    """The name as the hub's client takes it. A path that is no folder is refused."""
    path = Path(name).expanduser()
    if path.suffix.lower() in _PICKLES:
        raise InputError(
            f"{name} is a pickle, which can run code and is never opened. Load it in a module of "
            "your own, and give that as module:attribute."
        )
    if path.is_dir():
        return str(path)
    if path.exists() or path.is_absolute() or name.startswith("."):
        hint = f" For a model in that file, give {path.stem}:NAME." if path.suffix == ".py" else ""
        raise InputError(f"There is no model folder {name!r}.{hint}")
    return name
