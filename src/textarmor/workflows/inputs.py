"""Options that several commands share, and the checks that come before any long work."""

from collections.abc import Mapping
from typing import Any, TypedDict, TypeVar

from pydantic import BaseModel, ValidationError

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.model import Model
from textarmor.core.progress import Progress
from textarmor.data.labels import match_labels
from textarmor.data.reading import DataOptions, read_dataset, sample
from textarmor.loading import ModelOptions, load_model
from textarmor.store.folder import Location

Settings = TypeVar("Settings", bound=BaseModel)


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
) -> tuple[Model, Dataset]:
    """The model, and the rows to use, labelled with the model's own class names."""
    refuse_unknown(CommonOptions, options)
    dataset = read_dataset(data, need_label=need_label, **only(DataOptions, options))
    loaded = load_model(model, **only(ModelOptions, options))
    return loaded, sampled(match_labels(dataset, loaded.labels, required=need_label), options)


def checked(kind: type[Settings], /, **values: Any) -> Settings:
    """Settings, or an error that names the flag at fault."""
    try:
        return kind(**values)
    except ValidationError as error:
        fault = error.errors()[0]
        flag = str(fault["loc"][0]).replace("_", "-")
        raise InputError(f"--{flag} cannot be {fault['input']!r}. {fault['msg']}.") from None


def threshold_setting(model: Model) -> dict[str, float]:
    return {model.labels[model.threshold[0]]: model.threshold[1]} if model.threshold else {}
