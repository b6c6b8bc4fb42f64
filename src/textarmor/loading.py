"""From what the user calls a MODEL to a model."""

import copy
import importlib
import os
import re
import sys
from collections.abc import Mapping, Sequence
from functools import partial, reduce
from pathlib import Path
from typing import Any, TypedDict, Unpack

from textarmor.core.errors import InputError, cause, listing
from textarmor.core.model import Model
from textarmor.core.results import Result
from textarmor.core.tagger import Tagger
from textarmor.data.labels import class_index, label_key
from textarmor.models.python import FunctionModel, ScikitModel
from textarmor.models.saved import open_model, read_manifest
from textarmor.proofs.masking import MaskedModel
from textarmor.proofs.saved import open_certified

Names = str | Sequence[Any]
"""A list of names, or one string of them with commas between."""

_IMPORT_PATH = re.compile(r"([\w.]+?)(?:\.py)?:([\w.]+)")
_PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth", ".bin")


class ModelOptions(TypedDict, total=False):
    labels: Names | None
    """The model's class names in order, where it has none."""
    threshold: str | Mapping[Any, float] | None
    """`"CLASS=P"` or `{CLASS: P}`: decide for that class from this probability up."""
    device: str


class OtherOrder(InputError):
    """`labels` names a model's own classes, but not in its order."""

    model: Model | Tagger


def split_names(names: Names) -> list[str]:
    return [str(name).strip() for name in (names.split(",") if isinstance(names, str) else names)]


def load_model(
    source: Any, known: Sequence[str] = (), /, **options: Unpack[ModelOptions]
) -> Model | Tagger:
    """A Hugging Face id or folder, `module:attribute`, a URL, or the Python object itself.

    A model that gives only labels is taken to have the `known` classes, unless `labels` names them.
    """
    if isinstance(source, Result):  # of `train` or `harden`
        source = getattr(source, "trained", None) or source.folder or source
    given = options.get("labels")
    labels = None if given is None else split_names(given)
    name = getattr(source, "__name__", type(source).__name__)
    if isinstance(source, str) and not Path(source).exists() and _IMPORT_PATH.fullmatch(source):
        name, source = source, _import(source)
    model = _adapt(name, source, labels, known, options.get("device", "auto"))
    if labels is not None:
        model.labels = _renamed(model, labels)
    if len(set(map(label_key, model.labels))) < max(2, len(model.labels)):
        raise InputError(
            f"A model needs two or more different classes, but has {listing(model.labels)}."
        )
    if threshold := options.get("threshold"):
        if isinstance(model, Tagger):
            raise InputError(f"{model.name} is a tagger, which has no use for --threshold.")
        if hasattr(model, "sanitiser") or isinstance(model, MaskedModel):
            raise InputError(
                "This model's verdicts rest on its own decisions, so it takes no --threshold."
            )
        model.threshold = _parse_threshold(threshold, model.labels)
    return model


def classifier(model: Model | Tagger, command: str) -> Model:
    if isinstance(model, Tagger):
        raise InputError(f"{model.name} is a tagger, and {command} is made for classifiers.")
    return model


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
) -> Model | Tagger:
    if isinstance(source, Model | Tagger):
        return copy.copy(source)
    if isinstance(source, str) and source.lower().startswith(("http://", "https://")):
        from textarmor.models.served import ServedModel

        return ServedModel(source, labels, known)
    if isinstance(source, str | os.PathLike):
        return _from_name(os.fspath(source), device)
    if hasattr(source, "fit"):
        return ScikitModel(name, source)
    if hasattr(owner := getattr(source, "__self__", None), "classes_") and labels is None:
        labels = split_names(getattr(owner, "classes_", ()))  # as in `pipeline.predict_proba`
    if any(kind.__module__ == "transformers.pipelines.base" for kind in type(source).__mro__):
        from textarmor.models import huggingface
        from textarmor.runtime.device import pick_device

        return huggingface.from_pipeline(source, labels, pick_device(device))
    is_pair = isinstance(source, tuple) and len(source) == 2
    network, tokenizer = source if is_pair else (source, None)
    if hasattr(network, "config") and hasattr(network, "name_or_path"):
        from textarmor.models import huggingface
        from textarmor.runtime.device import pick_device

        return huggingface.from_objects(network, tokenizer, pick_device(device))
    if callable(source):
        return FunctionModel(name, source, labels, known)
    raise InputError(
        f"{name} is a {type(source).__name__}. A model is a Hugging Face one, a URL, a "
        "scikit-learn pipeline, or a function from a list of texts to probabilities."
    )


def _from_name(name: str, device: str) -> Model | Tagger:
    path = Path(name).expanduser()
    if path.suffix.lower() in _PICKLES:
        raise InputError(
            f"{name} is a pickle, which can run code and is never opened. Load it in a module of "
            "your own, and give that as module:attribute."
        )
    if not path.is_dir() and (path.exists() or path.is_absolute() or name.startswith(".")):
        hint = f" For a model in that file, give {path.stem}:NAME." if path.suffix == ".py" else ""
        raise InputError(f"There is no model folder {name!r}.{hint}")
    model: Model | Tagger
    if (manifest := read_manifest(path)) and (
        manifest.partitions or manifest.architecture == "votes"
    ):
        model = open_certified(path, manifest, partial(_from_name, device=device))
    elif manifest and manifest.vocabulary is not None:
        model = open_model(path, manifest, device)
    else:
        from textarmor.models import huggingface
        from textarmor.runtime.device import pick_device

        model = huggingface.from_name(str(path) if path.is_dir() else name, pick_device(device))
    if manifest and manifest.mask and isinstance(model, Model):
        return MaskedModel(model, manifest.mask)
    if manifest and manifest.guarded:
        from textarmor.armor.saved import with_guard

        return with_guard(model, path)
    return model


def _renamed(model: Model | Tagger, labels: list[str]) -> tuple[str, ...]:
    if len(labels) != len(model.labels):
        raise InputError(
            f"--labels names {len(labels)} classes ({listing(labels)}), but the model has "
            f"{len(model.labels)} ({listing(model.labels)})."
        )
    own = {label_key(label): i for i, label in enumerate(model.labels) if not label.isdigit()}
    if any(own.get(label_key(label), i) != i for i, label in enumerate(labels)):
        refusal = OtherOrder(
            f"--labels ({listing(labels)}) contradicts the model's own order "
            f"({listing(model.labels)}). Leave it out: labels are matched by name."
        )
        refusal.model = model
        raise refusal
    return tuple(labels)


def _parse_threshold(given: str | Mapping[Any, float], labels: Sequence[str]) -> tuple[int, float]:
    try:
        ((name, value),) = [given.rsplit("=", 1)] if isinstance(given, str) else given.items()
        if not 0 < (threshold := float(value)) < 1:
            raise ValueError
    except ValueError, AttributeError:
        raise InputError(
            f"--threshold takes one CLASS=P with 0 < P < 1, such as spam=0.8, not {given!r}."
        ) from None
    return class_index(str(name), labels, "--threshold"), threshold
