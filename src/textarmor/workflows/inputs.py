"""Options that several commands share, and the checks that come before any long work."""

from collections.abc import Mapping
from typing import Any, TypedDict

from pydantic import BaseModel, ValidationError

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.model import Model
from textarmor.core.progress import Progress
from textarmor.core.tagger import Tagger
from textarmor.data.labels import match_labels, numbered, stated_labels
from textarmor.data.reading import DataOptions, read_dataset, sample, untagged
from textarmor.data.tagged import match_types
from textarmor.loading import ModelOptions, OtherOrder, load_model, split_names
from textarmor.store.folder import Location


class SampleOptions(TypedDict, total=False):
    rows: int | None
    """Use a seeded sample of this many rows, in the classes' proportions."""
    rows_per_class: int | None
    seed: int


class OutputOptions(TypedDict, total=False):
    out: Location | None
    """The folder for the result files. Without one, nothing is written."""
    overwrite: bool
    progress: Progress


class CommonOptions(DataOptions, SampleOptions, ModelOptions, OutputOptions, total=False):
    """What every command that runs a model on data takes."""


def only(kind: type, options: Mapping[str, Any]) -> Any:
    """Those of the options that belong to one of the kinds above."""
    return {name: value for name, value in options.items() if name in kind.__annotations__}


def refuse_unknown(kind: type, options: Mapping[str, Any]) -> None:
    if unknown := options.keys() - kind.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def sampled(data: Dataset, options: Mapping[str, Any]) -> Dataset:
    return sample(data, options.get("rows"), options.get("rows_per_class"), options.get("seed", 0))


def open_inputs(
    model: Any, data: Any, options: CommonOptions, *, need_label: bool
) -> tuple[Model | Tagger, Dataset]:
    """The model, and all the rows, labelled with the model's own class names or entity types."""
    refuse_unknown(CommonOptions, options)
    tags = split_names(options.get("labels") or ())
    dataset = read_dataset(data, need_label=need_label, tags=tags, **only(DataOptions, options))
    known = dataset.class_order or sorted(stated_labels(dataset))
    loading = only(ModelOptions, options)
    try:
        loaded = load_model(model, known, **loading | ({"labels": None} if dataset.tagged else {}))
    except OtherOrder as refusal:
        if not (numbered(dataset) or dataset.class_order):
            raise
        loaded = load_model(refusal.model, **loading | {"labels": None})
        dataset = match_labels(dataset, tags, required=False, named=True)  # they name its numbers
    if isinstance(loaded, Model):
        dataset, named = untagged(dataset, loaded.name), bool(tags)
        return loaded, match_labels(dataset, loaded.labels, required=need_label, named=named)
    if need_label and not dataset.tagged:
        raise InputError(f"{loaded.name} is a tagger. Give a CoNLL file, or tokens and their tags.")
    if dataset.tagged and tags and loaded.labels[0].startswith("LABEL_"):
        loaded = load_model(loaded, **loading)  # otherwise the names were the data's alone
    assert isinstance(loaded, Tagger)
    loaded.tokenised = dataset.tagged
    return loaded, match_types(dataset, loaded.types) if dataset.tagged else dataset


def checked[Settings: BaseModel](kind: type[Settings], /, **values: Any) -> Settings:
    """Settings, or an error that names the flag at fault."""
    try:
        return kind(**values)
    except ValidationError as error:
        fault = error.errors()[0]
        flag = str(fault["loc"][0]).replace("_", "-")
        raise InputError(f"--{flag} cannot be {fault['input']!r}. {fault['msg']}.") from None


def threshold_setting(model: Model | Tagger) -> dict[str, float]:
    threshold = model.threshold if isinstance(model, Model) else None
    return {model.labels[threshold[0]]: threshold[1]} if threshold else {}
