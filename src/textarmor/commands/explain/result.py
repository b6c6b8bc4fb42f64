"""The result of `explain`."""

from pydantic import Field

from textarmor.core.records import Record
from textarmor.explanations.drift import Drift
from textarmor.pages.result import DataInfo, Result, SavedSettings
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.pairs import FixedText, for_pairs


class ExplanationRow(Record):
    """The explanation of one text. A multi-label model has one for each predicted label."""

    row: int
    """Its place in the data."""
    text: str
    """The text that was explained. Of a pair, it is the one that `edit_column` names."""
    context: FixedText | None = for_pairs()
    """The other text of a pair."""
    label: str | list[str] | None
    """Its true class or labels, if the data gives them."""
    prediction: str | list[str]
    """The model's class or labels."""
    towards: str
    """The class that the weights point to: the prediction, or the first baseline's."""
    weights: dict[str, float]
    """Each distinct word's weight, the largest in size first."""
    context_weights: dict[str, float] | None = for_pairs()
    """The weight of each distinct word of the `context`."""
    field_shares: list[float] | None = for_pairs()
    """The shares of a pair's first and second text in the absolute weight."""
    entropy: float
    """The entropy of the words' shares of the weight, in nats."""
    spread: int
    """How many words have at least 5% of the largest weight."""
    drift: float | None
    """1 − cosine between these weights and a baseline's, averaged over the baselines."""
    baseline_weights: dict[str, float] | None
    """Each word's mean weight over the baselines."""
    baseline_context_weights: dict[str, float] | None = for_pairs()
    """The mean weight over the baselines of each word of the `context`."""


class ExplainResult(Result, Drift):
    """Which words decide for a model, and how far that is from its baselines."""

    command: str = "explain"
    """The command that made this result."""
    verdict: str
    """The drift in plain words."""
    model: ModelInfo
    """The model that was explained."""
    data: DataInfo
    """The rows that were read, and those that were skipped."""
    settings: SavedSettings = Field(repr=False)
    """The options of the run."""
    entropy: float
    """The mean of the rows' `entropy`. It is low where a few words decide."""
    spread: float
    """The mean of the rows' `spread`, which counts the words that matter."""
    field_shares: list[float] | None = for_pairs()
    """For pairs: the mean shares of the first and the second text in the weight."""
    baseline_entropy: float | None
    """The baselines' mean entropy over the texts. None without baselines."""
    baseline_spread: float | None
    """The baselines' mean spread over the texts. None without baselines."""
    top_words: dict[str, dict[str, float]] = Field(repr=False)
    """For each class, the words with the largest mean share of weight towards it."""
    gained: dict[str, float] = Field(repr=False)
    """The words whose mean share of a text's weight rose most from the baselines'."""
    lost: dict[str, float] = Field(repr=False)
    """The words whose share fell most."""
    rows: list[ExplanationRow] = Field(exclude=True, repr=False)
    """The explanation of each text."""
