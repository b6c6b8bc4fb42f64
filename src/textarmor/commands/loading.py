"""From what the user calls a MODEL to a model."""

import copy
import importlib
import os
import re
import sys
from collections.abc import Sequence
from functools import partial, reduce
from pathlib import Path
from typing import Any

from textarmor.certificates.masking import MaskedModel
from textarmor.certificates.saved import open_certified
from textarmor.commands.keywords import naming_keywords
from textarmor.core.errors import InputError, cause, listing
from textarmor.data.labels import label_key
from textarmor.data.options import Names, split_names
from textarmor.models.adapters.python import FunctionModel, ScikitModel
from textarmor.models.options import ModelOptions, ModelSource
from textarmor.models.saved import open_own_model, read_manifest
from textarmor.pages.result import Result
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model, Threshold

_IMPORT_PATH = re.compile(r"([\w.]+?)(?:\.py)?:([\w.]+)")
_PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth", ".bin")


def load_model(
    source: ModelSource,
    /,
    *,
    labels: Names | None = None,
    threshold: Threshold | None = None,
    device: str = "auto",
) -> Any:
    """Open a model once, to use it in several calls.

    Args:
        source: A Hugging Face id or folder, `module:attribute`, a URL, or the object itself.
        labels: The model's class names in order, where it has none.
        threshold: `"CLASS=P"` or `{CLASS: P}`, to decide for that class from this probability up.
        device: Where a network runs: auto, cpu, cuda, cuda:N or mps.

    Returns:
        A classifier, which has `predict(texts)`, or a tagger, which has `tag(texts)`.
    """
    with naming_keywords(list(ModelOptions.declarations())):
        return open_model(source, ModelOptions(labels=labels, threshold=threshold, device=device))


def open_model(source: ModelSource, options: ModelOptions, known: Sequence[str] = ()) -> Model:
    """The model with the user's labels and threshold.

    One that gives only labels is taken to have the `known` classes, unless the user names them.
    """
    model = adapt(source, options, known)
    configure(model, options)
    return model


def adapt(source: ModelSource, options: ModelOptions, known: Sequence[str]) -> Model:
    """The source as a model, with its own labels if it has any."""
    if isinstance(source, Result):  # of `train` or `harden`
        source = getattr(source, "trained", None) or source.folder or source
    name = getattr(source, "__name__", type(source).__name__)
    if isinstance(source, str) and not Path(source).exists() and _IMPORT_PATH.fullmatch(source):
        name = source
        source = _import(source)
    return _adapt(name, source, options.label_names or None, known, options.device)


def configure(model: Model, options: ModelOptions) -> None:
    """Give the model the user's labels and threshold."""
    if options.labels is not None:
        model.rename(options.label_names)
    if len(set(map(label_key, model.labels))) < max(2, len(model.labels)):
        raise InputError(
            f"A model needs two or more different classes, but has {listing(model.labels)}."
        )
    if options.threshold:
        model.set_threshold(options.threshold)


def _import(path: str) -> Any:
    module, _, attribute = path.partition(":")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    try:
        return reduce(
            getattr, attribute.split("."), importlib.import_module(module.removesuffix(".py"))
        )
    except Exception as error:  # importing runs the user's code
        hint = f" For a served model, give http://{path}." if attribute.isdecimal() else ""
        raise InputError(f"Cannot import the model {path} ({cause(error)}).{hint}") from error


def _adapt(
    name: str, source: Any, labels: list[str] | None, known: Sequence[str], device: str
) -> Model:
    if isinstance(source, Model):
        return copy.copy(source)
    if isinstance(source, str) and source.lower().startswith(("http://", "https://")):
        from textarmor.models.adapters.served import ServedModel

        return ServedModel(source, labels, known)
    if isinstance(source, str | os.PathLike):
        return _from_name(os.fspath(source), device)
    if hasattr(source, "fit"):
        return ScikitModel(name, source)
    if hasattr(owner := getattr(source, "__self__", None), "classes_") and labels is None:
        labels = split_names(getattr(owner, "classes_", ()))  # as in `pipeline.predict_proba`
    if any(kind.__module__ == "transformers.pipelines.base" for kind in type(source).__mro__):
        from textarmor.models.adapters import huggingface
        from textarmor.runtime.device import pick_device

        return huggingface.from_pipeline(source, labels, pick_device(device))
    is_pair = isinstance(source, tuple) and len(source) == 2
    network, tokenizer = source if is_pair else (source, None)
    if hasattr(network, "config") and hasattr(network, "name_or_path"):
        from textarmor.models.adapters import huggingface
        from textarmor.runtime.device import pick_device

        return huggingface.from_objects(network, tokenizer, pick_device(device))
    if callable(source):
        return FunctionModel(name, source, labels, known)
    raise InputError(
        f"{name} is a {type(source).__name__}. A model is a Hugging Face one, a URL, a "
        "scikit-learn pipeline, or a function from a list of texts to probabilities."
    )


def _from_name(name: str, device: str) -> Model:
    path = Path(name).expanduser()
    if path.suffix.lower() in _PICKLES:
        raise InputError(
            f"{name} is a pickle, which can run code and is never opened. Load it in a module of "
            "your own, and give that as module:attribute."
        )
    if not path.is_dir() and (path.exists() or path.is_absolute() or name.startswith(".")):
        hint = f" For a model in that file, give {path.stem}:NAME." if path.suffix == ".py" else ""
        raise InputError(f"There is no model folder {name!r}.{hint}")
    model: Model
    if (manifest := read_manifest(path)) and (
        manifest.partitions or manifest.architecture == "votes"
    ):
        model = open_certified(path, manifest, partial(_from_name, device=device))
    elif manifest and manifest.vocabulary is not None:
        model = open_own_model(path, manifest, device)
    else:
        from textarmor.models.adapters import huggingface
        from textarmor.runtime.device import pick_device

        model = huggingface.from_name(str(path) if path.is_dir() else name, pick_device(device))
    if manifest and manifest.mask and isinstance(model, Classifier):
        return MaskedModel(model, manifest.mask)
    if manifest and manifest.guarded:
        from textarmor.defenses.saved import with_guard

        return with_guard(model, path)
    return model
