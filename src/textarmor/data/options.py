"""The options of every command that reads DATA."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Lt

from textarmor.core.options import Option, Options, argument

type DataSource = object
"""A file, a name such as `imdb:test`, a data frame, a Hugging Face data set or plain lists."""

DataArgument = Annotated[
    DataSource,
    argument("A file or folder of texts and labels, or a name such as imdb:test.", "DATA"),
]


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Options):
    """How to read DATA, where the file does not tell."""

    text_column: Annotated[
        str | None,
        Option("The column of texts, if it has an unusual name, or a,b for pairs.", "NAME"),
    ] = None
    edit_column: Annotated[
        str | None, Option("The text of a pair that may be edited. By default the last.", "NAME")
    ] = None
    label_column: Annotated[
        str | None, Option("The column of labels, if it has an unusual name.", "NAME")
    ] = None
    encoding: Annotated[
        str | None, Option("The file's encoding, such as cp1251, if it cannot be told.", "NAME")
    ] = None
    sheet: Annotated[
        str | None, Option("The sheet to read, in a workbook with several.", "NAME")
    ] = None


@dataclass(frozen=True, kw_only=True)
class SampleOptions(Options):
    """Which of the rows to use."""

    rows: Annotated[
        int | None, Ge(1), Option("Use a seeded sample, in the classes' proportions.", "N")
    ] = None
    rows_per_class: Annotated[
        int | None, Ge(1), Option("Use a seeded sample of N rows of each class.", "N")
    ] = None


@dataclass(frozen=True, kw_only=True)
class SeedOptions(Options):
    """What makes a run repeat."""

    seed: Annotated[int, Ge(0), Lt(2**32), Option("The seed of everything random.", "N")] = 0


type Names = str | Sequence[object]
"""A list of names, or one string of them with commas between."""


@dataclass(frozen=True, kw_only=True)
class LabelOptions(Options):
    """What the classes are called."""

    labels: Annotated[
        Names | None,
        Option("The classes in order, where the model or the data has numbers.", "A,B"),
    ] = None

    @property
    def label_names(self) -> list[str]:
        """The names as a list, which is empty if none were given."""
        return split_names(() if self.labels is None else self.labels)


def split_names(names: Names) -> list[str]:
    """`"a, b"` or `["a", "b"]` as a list of strings."""
    items = names.split(",") if isinstance(names, str) else names
    return [str(item).strip() for item in items]
