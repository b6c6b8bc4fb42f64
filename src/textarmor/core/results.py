"""What every command's result has in common."""

import platform
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, Final, Literal

from pydantic import BaseModel, ConfigDict, Field

from textarmor.core.dataset import Dataset, Skipped
from textarmor.core.model import Reader

FORMAT: Final = 1

Interval = tuple[float, float]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, protected_namespaces=())


class Figures(Record):
    intervals: dict[str, Interval] = Field(default={}, repr=False)
    """The 95% interval of each figure that has one, under that figure's name."""


class ModelInfo(Record):
    name: str
    labels: tuple[str, ...]

    @classmethod
    def of(cls, model: Reader) -> ModelInfo:
        return cls(name=model.name, labels=model.labels)


class DataInfo(Record):
    name: str
    rows: int
    skipped: tuple[Skipped, ...] = Field(repr=False)
    guessed: dict[str, str] = Field(default={}, repr=False)
    notes: tuple[str, ...] = Field(default=(), repr=False)

    @classmethod
    def of(cls, data: Dataset) -> DataInfo:
        return cls(
            name=data.name,
            rows=len(data.examples),
            skipped=data.skipped,
            guessed=dict(data.guessed),
            notes=data.notes,
        )


@cache
def _versions() -> dict[str, str]:
    packages = ("textarmor", "torch", "transformers", "scikit-learn", "numpy")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


class Result(Record):
    """`result.json` is this record without its `rows`, which are `rows.jsonl`."""

    format: Literal[1] = FORMAT
    command: str
    versions: dict[str, str] = Field(default_factory=lambda: dict(_versions()), repr=False)
    notes: list[str] = []
    rows: Sequence[Any] = Field(exclude=True, repr=False)
    folder: Path | None = Field(default=None, exclude=True)

    @property
    def broke(self) -> bool:
        """Whether errors kept the run from doing its job, although it has a result."""
        return False

    @property
    def passed(self) -> bool:
        """Whether every gate that was asked for holds."""
        return True

    def _repr_html_(self) -> str | None:
        """A notebook shows the report."""
        from textarmor.report.page import framed

        return framed(self)


class ClassFigures(Figures):
    rows: int
    precision: float | None
    recall: float | None
    f1: float | None
    pr_auc: float | None


class Classification(Figures):
    """Precision, recall, F1 and PR-AUC are means over the classes that the data holds."""

    accuracy: float
    precision: float
    recall: float
    f1: float
    pr_auc: float | None
    ece: float
    per_class: dict[str, ClassFigures] = Field(repr=False)
    confusion: list[list[int]] = Field(repr=False)
    """Counts by label, then by prediction."""
