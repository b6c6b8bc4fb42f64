"""The groups of options that most commands take."""

from dataclasses import dataclass

from textarmor.data.options import LabelOptions, ReadOptions, SampleOptions, SeedOptions
from textarmor.models.options import ModelOptions


@dataclass(frozen=True, kw_only=True)
class DataOptions(SampleOptions, LabelOptions, ReadOptions, SeedOptions):
    """How to read DATA, and which of its rows to use."""


@dataclass(frozen=True, kw_only=True)
class EvaluationOptions(SampleOptions, ModelOptions, ReadOptions):
    """How to run a MODEL on DATA."""
