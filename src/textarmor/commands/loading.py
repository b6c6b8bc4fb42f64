"""From what the user calls a MODEL to a model."""

import importlib
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path
from typing import Any, cast

from textarmor.commands import saved_models
from textarmor.commands.skeleton import Run, command
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError, cause, listing
from textarmor.data.labels import label_key
from textarmor.jobs.layout import GUARD_FIELDS
from textarmor.models.adapters import function
from textarmor.models.adapters.adapter import Adapter, Request
from textarmor.models.adapters.table import ADAPTERS, PROMPTED
from textarmor.models.certifiable import has_certificate
from textarmor.models.meter import MeteredFunction, run_meter
from textarmor.models.options import ModelArgument, ModelOptions, ModelSource
from textarmor.pages.result import Result
from textarmor.tasks.model import Model
lazy from textarmor.defenses.saved import with_guard

_ADAPTERS: tuple[Adapter, ...] = (saved_models, *ADAPTERS)
_IMPORT_PATH = re.compile(r"[\w.]+:[\w.]+")


@dataclass(frozen=True)
class LoadSettings(ModelOptions):
    """The arguments of `load_model`."""

    model: ModelArgument


@command(LoadSettings)
def load_model(settings: LoadSettings, run: Run) -> Any:
    """Open a model once, to use it in several calls.

    Returns:
        A classifier or a multi-label model, which has `predict(texts)`, or a tagger, which has
        `tag(texts)`.

    Example:
        >>> import textarmor
        >>> def spam_probability(texts):
        ...     return [0.9 if "prize" in text else 0.2 for text in texts]
        >>> model = textarmor.load_model(spam_probability, labels=["ham", "spam"])
        >>> model.predict(["Claim your prize", "See you at noon"]).decisions.tolist()
        [1, 0]
    """
    return open_model(settings.model, ModelOptions.of(settings))


def open_model(source: ModelSource, options: ModelOptions, known: Sequence[str] = ()) -> Model:
    """The model with the user's labels, threshold and guard.

    One that gives only labels is taken to have the `known` classes, unless the user names them.
    """
    model = adapt(source, options, known)
    configure(model, options)
    return behind_guard(model, options)


def adapt(
    source: ModelSource, options: ModelOptions, known: Sequence[str], data: Dataset | None = None
) -> Model:
    """The source as a model, with its own labels if it has any."""
    if options.max_total_queries and not run_meter().cap:
        raise InputError(
            "--max-total-queries caps one run over some data, such as an audit. Leave it out here."
        )
    if isinstance(source, Result):
        source = _model_of(source)
    name = _name_of(source)
    if isinstance(source, str) and _IMPORT_PATH.fullmatch(source) and not Path(source).exists():
        source = _import(source)
    if isinstance(source, str | os.PathLike):  # an imported attribute may be a path too
        name = _name_of(source)
    request = Request(source, name, options, known, data)
    for adapter in _ADAPTERS:
        if not adapter.recognises(request):
            continue
        if options.prompt is not None and adapter not in PROMPTED:
            raise InputError(
                f"--prompt is for opening a chat model or zero-shot:ID. Leave it out for {name}."
            )
        if adapter is function:
            request = replace(request, source=MeteredFunction(cast(function.Function, source)))
        return adapter.open_model(request)
    raise InputError(
        f"{name} is a {type(source).__name__}. A model is a Hugging Face one, a URL, a "
        "scikit-learn pipeline, or a function from a list of texts to probabilities."
    )


def configure(model: Model, options: ModelOptions) -> None:
    """Give the model the user's labels and threshold."""
    if options.labels is not None:
        model.rename(options.label_names)
    distinct = {label_key(label) for label in model.labels}
    if len(distinct) < max(2, len(model.labels)):
        raise InputError(
            f"A model needs two or more different classes, but has {listing(model.labels)}."
        )
    if options.threshold:
        model.set_threshold(options.threshold)


def behind_guard(model: Model, options: ModelOptions) -> Model:
    """The model behind the guard that `with_guard` names, if it names one."""
    if options.with_guard is None:
        return model
    if not isinstance(options.with_guard, str | os.PathLike):
        raise InputError("--with-guard takes the folder that harden wrote with --out.")
    folder = Path(options.with_guard).expanduser()
    if not (folder / GUARD_FIELDS).is_file():
        raise InputError(f"{folder} holds no guard. Give --with-guard a folder that harden wrote.")
    if has_certificate(model):
        raise InputError(f"{model.name} has a certificate, which a guard would void.")
    if model.guarded:
        raise InputError(f"{model.name} has a guard already. Leave out --with-guard.")
    return with_guard(model, folder, own=False)


def _model_of(result: Result) -> ModelSource:
    """The model that `train` or `harden` returned, or else the folder that holds it."""
    return getattr(result, "trained", None) or result.folder or result


def _name_of(source: ModelSource) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    return getattr(source, "__name__", type(source).__name__)


def _import(path: str) -> object:
    """The object at `module:attribute`. The module may lie in the current folder."""
    module_name, _, attribute = path.partition(":")
    here = str(Path.cwd())
    if here not in sys.path:
        sys.path.insert(0, here)
    try:
        module = importlib.import_module(module_name.removesuffix(".py"))
        return attrgetter(attribute)(module)
    except Exception as error:  # importing runs the user's code
        hint = f" For a served model, give http://{path}." if attribute.isdecimal() else ""
        raise InputError(f"Cannot import the model {path} ({cause(error)}).{hint}") from error
