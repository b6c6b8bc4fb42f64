"""The options of every command that runs a MODEL."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from textarmor.core.options import Option, argument
from textarmor.data.options import LabelOptions
from textarmor.runtime.options import DeviceOptions

type ModelSource = object
"""A Hugging Face id, a folder, `module:attribute`, a URL, or the Python object itself."""

ModelArgument = Annotated[
    ModelSource,
    argument("A Hugging Face id, a model's folder, module:attribute or a URL.", "MODEL"),
]


@dataclass(frozen=True, kw_only=True)
class ModelOptions(LabelOptions, DeviceOptions):
    """How to open a model."""

    threshold: Annotated[
        str | Mapping[str, float] | Mapping[int, float] | None,
        Option("Decide for that class from this probability up.", "CLASS=P"),
    ] = None
