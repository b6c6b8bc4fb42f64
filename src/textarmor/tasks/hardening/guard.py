"""What DUAL-ARMOR's guard is made of, for every task. The `defenses` package supplies the parts.

A guard wraps a model. It repairs each text, and scores how secure the answer is: its "safety".
A text whose safety is below a calibrated threshold goes to review.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.edits import Candidate, Edit
from textarmor.core.input import Text, each_field
from textarmor.core.records import Record
from textarmor.tasks.model import Answer, Model

PAPER_CONSENSUS = 0.7
PAPER_RADIUS = 0.45
MOST_SUSPICION = 1e3

type NamedArrays = Mapping[str, NDArray[np.generic]]
type MemberKind = Literal["heads", "snapshots", "tagger", "model"]


class Repair(NamedTuple):
    """The span of a damaged word, and what may have been meant there."""

    start: int
    end: int
    readings: tuple[str, ...]
    """The words that may have been meant, the likeliest first."""


def likeliest(repairs: Sequence[Repair]) -> Candidate:
    """The edits that put each repair's first reading in its place."""
    return tuple(Edit(start, end, readings[0]) for start, end, readings in repairs)


class Repairer(Protocol):
    """Finds the damaged words of a text."""

    @property
    def words(self) -> Sequence[str]:
        """The words of the training data, as they are saved."""

    @property
    def arrays(self) -> NamedArrays:
        """What is saved about those words."""

    def check(self, text: str) -> list[Repair] | None:
        """The text's repairs, or None if it has too many unknown words to look them all up."""

    def repairs(self, text: str) -> list[Repair]:
        """The text's repairs, or an empty list where `check` gives None."""

    def worst_reading(self, repairs: Sequence[Repair], label: int) -> Candidate | None:
        """The repairs that speak most against a label, or None if they are the likeliest ones."""

    def weight(self, repairs: Sequence[Repair]) -> float:
        """How strongly the repairs suggest an attack."""

    def simplified(self, text: str) -> str:
        """The text with common synonyms in place of the words that training never saw."""

    def clear_cache(self) -> None:
        """Forget the words that were looked up."""


class Members(Protocol):
    """The models that vote on a text."""

    @property
    def arrays(self) -> NamedArrays:
        """The weights that are saved besides the model's."""

    def logits(self, texts: Sequence[Text], draft: bool) -> Floats:
        """Each member's logits, of shape (members, texts, labels)."""

    def gradient_norms(
        self, texts: Sequence[Text], decisions: Ints, margins: Floats, draft: bool
    ) -> Floats:
        """The length of each margin's gradient, of shape (texts, labels)."""


class GuardParts(NamedTuple):
    """What a task may build its guard from."""

    sanitiser: Repairer
    has_known_word: Callable[[str], bool]
    """Whether the model knows any word of a text."""
    make_members: Callable[[], Members]
    """Called only by a guard that has several members."""
    stored: NamedArrays
    """What a saved guard kept in its `arrays`, besides the sanitiser's. A new guard has none."""


class Thresholds(Record):
    """What a guard learnt from its calibration texts."""

    members: MemberKind
    """Which models vote."""
    radius: float = 0.0
    """A text whose safety is below this goes to review."""
    consensus: float = 0.0
    """The share of members that must agree. At 0, the consensus scales the radius instead."""
    fallback: int | None = None
    """The label of a text in review. None keeps the best guess."""
    clean_safeties: list[float] = []
    """The safety of each calibration text, sorted."""
    clean_repairs: list[float] = []
    """The weight of each calibration text's repairs, sorted."""
    alarm: float = 0.0
    """The detection score above which a text counts as attacked."""
    whole: bool = False
    """Whether a text that the model cannot read whole goes to review, as a padded one should."""


class Guard(Model, ABC):
    """A model that repairs each text, and gives each answer a verdict."""

    guarded = True
    sanitiser: Repairer
    review_thresholds: Thresholds

    @abstractmethod
    def calibrate(self, texts: Sequence[Text], false_alarms: float, *, paper: bool) -> None:
        """Set the thresholds so that the share `false_alarms` of these clean texts go to review.

        With `paper`, take the fixed thresholds of the DUAL-ARMOR paper instead.
        """

    def answer_and_read(self, texts: Sequence[Text]) -> list[tuple[Answer, Text]]:
        read = [each_field(self.reads, text) for text in texts]
        return list(zip(self.answer(texts), read, strict=True))

    def _update_thresholds(self, **values: object) -> None:
        self.review_thresholds = self.review_thresholds.model_copy(update=values)

    @property
    def arrays(self) -> NamedArrays:
        """What is saved besides the thresholds, the words and the model's weights."""
        return self.sanitiser.arrays


def lower_quantile(values: Floats, share: float) -> float:
    """The threshold that at most this share of the values lie below."""
    if share == 0:
        return float(np.finfo(np.float32).min)
    if share == 1:
        return float(np.finfo(np.float32).max)
    return float(np.sort(values)[int(share * len(values))])


def suspicion_of(safety: Floats, threshold: float, unreadable: Masks) -> Floats:
    """How far each safety is below the threshold, as a share of the threshold.

    A text above 0 goes to review. An unreadable one gets at least 1.
    """
    shortfall = (threshold - safety) / (abs(threshold) or 1)
    suspicion: Floats = np.clip(shortfall, -MOST_SUSPICION, MOST_SUSPICION)
    suspicion[unreadable] = np.maximum(suspicion[unreadable], 1)
    return suspicion


def top_margins(scores: Floats) -> Floats:
    """How far each row's best score is ahead of its second."""
    margins: Floats = np.ptp(np.sort(scores, axis=1)[:, -2:], axis=1)
    return margins
