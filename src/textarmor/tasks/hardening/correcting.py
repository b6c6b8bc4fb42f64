"""The default guard, for every task: the model is asked what the writer meant.

A "reading" is one guess at that. The answer is that to the likeliest reading. A text goes to review
only if another likely reading gets another answer, if the model cannot read the text, or if the
filler defence objects.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self, cast

from textarmor.core.edits import Candidate
from textarmor.core.input import Input, Text, each_field, fields_of
from textarmor.core.records import Record
from textarmor.core.verdicts import ACCEPT, REPAIRED, REVIEW
from textarmor.tasks.hardening.guard import MOST_SUSPICION
from textarmor.tasks.hardening.readings import InputReading, Reader, read_inputs
from textarmor.tasks.hardening.repairing import cut_off
from textarmor.tasks.model import Answer, Differentiable, Model, Threshold, listed

_UNREADABLE_SUSPICION = 1.0


class Lexicon(Protocol):
    """The words that a model knows."""

    def any_in(self, text: str) -> bool:
        """Whether the model reads one of them in this text."""


class Evidence(Protocol):
    """Scores how strongly a text's words speak for one class. Added text never lowers the score."""

    def score(self, texts: Sequence[str]) -> float:
        """The score of all the words of these texts together."""

    def telling_words(self, text: str) -> str:
        """The text without its filler."""


class ReviewRules(Record):
    """When a text goes to review. The defaults are the strictest rules."""

    least_odds: float = 0.1
    """A reading counts as likely if its odds against the likeliest one are above this."""
    legible: bool = True
    """Whether a text must be corrected to its end, and hold a word that the model knows."""
    whole: bool = True
    """Whether a text must be within the model's length limit."""
    filler_alarm: float = 0.0
    """The filler defence objects above this score, if the answer lacks the protected class."""
    filler_certain: float | None = None
    """Above this score, the model is asked again without the filler."""
    protected: int | None = None
    """The index of the class that attackers want to escape."""
    fallback: int | None = None
    """The index of the label of a text in review. None keeps the best guess."""


class CorrectingParts(NamedTuple):
    """What the guard is made of. The `defenses` package supplies the parts."""

    corrector: Reader
    known_words: Lexicon
    evidence: Evidence | None
    """For the protected class, if there is one."""


class Inspection[A: Answer](NamedTuple):
    """What the guard found in one input."""

    reading: InputReading
    """The likeliest reading."""
    answer: A
    """The model's answer to it."""
    dissent: float
    """The best odds of a reading that gets another answer, or 0 if none does."""
    agreement: float
    """The least margin of that answer in any reading. It is negative if there is dissent."""
    illegible: bool
    """Whether the corrector gave up, or the model knows none of the words."""
    cut_off: bool
    filler_score: float | None
    """The evidence for the protected class, if the answer lacks that class."""


class CorrectingGuard[A: Answer](Model, ABC):
    """A model behind a corrector. Each task says how its answers `A` are compared and changed."""

    guarded = True

    def __init__(self, bare: Model, parts: CorrectingParts, rules: ReviewRules) -> None:
        self.bare = bare
        self.name = bare.name
        self.labels = bare.labels
        self.notes = bare.notes
        self.parts = parts
        self.rules = rules
        self._shown_reading = 0

    @abstractmethod
    def _agree(self, answer: A, other: A) -> bool:
        """Whether the answer to another reading is the same one."""

    @abstractmethod
    def _margin(self, answer: A, other: A) -> float:
        """How far the other answer is from where `_agree` changes, on either side."""

    @abstractmethod
    def _with_verdict(self, answer: A, verdict: int, suspicion: float) -> A:
        """The answer as the guard gives it, with any fallback label."""

    def _has_label(self, answer: A, label: int) -> bool:
        """Whether the answer gives the whole text this label."""
        raise NotImplementedError

    def _usable(self, text: str, edits: Candidate) -> Candidate:
        """Those of a reading's edits that the task allows."""
        return edits

    def _in_original(self, answer: A, reading: InputReading) -> A:
        """The answer to a reading, as an answer to the input itself."""
        return answer

    def _answers(self, texts: Sequence[Text], draft: bool) -> list[A]:
        return [answer for answer, _ in self.answer_and_read(texts, draft=draft)]

    def answer_and_read(
        self, texts: Sequence[Text], *, draft: bool = False
    ) -> list[tuple[A, Text]]:
        inspections = self._without_filler(self.inspect(texts, draft), draft)
        return [(self._judged(each), each.reading.text) for each in inspections]

    def inspect(self, texts: Sequence[Text], draft: bool = False) -> list[Inspection[A]]:
        """Ask the model about the likely readings of all the inputs, in one batch."""
        by_input = read_inputs(
            listed(texts), self.parts.corrector, self.rules.least_odds, self._usable
        )
        answers = iter(self._ask([each for readings in by_input for each in readings], draft))
        too_long = set(cut_off(self.bare, [readings[0].text for readings in by_input]))
        return [
            self._inspection(text, readings, [next(answers) for _ in readings], i in too_long)
            for i, (text, readings) in enumerate(zip(texts, by_input, strict=True))
        ]

    def _ask(self, readings: Sequence[InputReading], draft: bool) -> list[A]:
        if not readings:
            return []
        answers = self.bare.answer([reading.text for reading in readings], draft=draft)
        return list(map(self._in_original, cast(Sequence[A], answers), readings, strict=True))

    def _inspection(
        self, text: Text, readings: Sequence[InputReading], answers: Sequence[A], too_long: bool
    ) -> Inspection[A]:
        answer = answers[0]
        dissent = 0.0
        agreement = self._margin(answer, answer)
        for reading, other in zip(readings[1:], answers[1:], strict=True):
            margin = self._margin(answer, other)
            if not self._agree(answer, other):
                dissent = max(dissent, reading.odds)
                margin = -margin
            agreement = min(agreement, margin)
        illegible = not self._is_legible(readings[0])
        filler_score = self._filler_score(text, readings[0].text, answer)
        return Inspection(
            readings[0], answer, dissent, agreement, illegible, too_long, filler_score
        )

    def _is_legible(self, reading: InputReading) -> bool:
        written = [field for field in fields_of(reading.text) if field.strip()]
        known = all(map(self.parts.known_words.any_in, written))
        return reading.complete and bool(written) and known

    def _filler_score(self, text: Text, read: Text, answer: A) -> float | None:
        """The input counts as it came too, since filler may change how it is corrected."""
        if self.parts.evidence is None or self._is_protected(answer):
            return None
        return self.parts.evidence.score([*fields_of(text), *fields_of(read)])

    def _is_protected(self, answer: A) -> bool:
        return self.rules.protected is not None and self._has_label(answer, self.rules.protected)

    def _without_filler(self, inspections: list[Inspection[A]], draft: bool) -> list[Inspection[A]]:
        """Where the evidence is certain, the telling words alone may settle the answer."""
        evidence = self.parts.evidence
        certain = self.rules.filler_certain
        if evidence is None or certain is None:
            return inspections
        readings = {
            i: InputReading(each_field(evidence.telling_words, each.reading.text), (), 1.0, True)
            for i, each in enumerate(inspections)
            if each.filler_score is not None and each.filler_score > certain
        }
        answers = self._ask(list(readings.values()), draft)
        for (i, reading), answer in zip(readings.items(), answers, strict=True):
            if self._is_protected(answer):
                margin = self._margin(answer, answer)
                inspections[i] = Inspection(reading, answer, 0.0, margin, False, False, None)
        return inspections

    def _judged(self, inspection: Inspection[A]) -> A:
        """The answer with its verdict, and the suspicion of the reason that is nearest to hold."""
        rules = self.rules
        suspicion = -inspection.agreement
        in_review = inspection.dissent > 0
        if (inspection.illegible and rules.legible) or (inspection.cut_off and rules.whole):
            suspicion = max(suspicion, _UNREADABLE_SUSPICION)
            in_review = True
        if inspection.filler_score is not None:
            suspicion = max(suspicion, inspection.filler_score - rules.filler_alarm)
            in_review |= inspection.filler_score > rules.filler_alarm
        verdict = REPAIRED if inspection.reading.changed else ACCEPT
        suspicion = min(max(suspicion, -MOST_SUSPICION), MOST_SUSPICION)
        return self._with_verdict(inspection.answer, REVIEW if in_review else verdict, suspicion)

    def repairs(self, text: str) -> Candidate:
        (readings,) = self.parts.corrector.read([text])
        return self._usable(text, readings[self._shown_reading].edits)

    def doubting(self) -> Self:
        view = copy.copy(self)
        view._shown_reading = -1
        return view

    def unwrap(self) -> Model:
        return self.bare

    def white_box(self) -> Differentiable | None:
        return self.bare.white_box()

    def visible(self, text: str) -> tuple[int, int]:
        return self.bare.visible(text)

    def visible_in(self, input: Input) -> tuple[int, int]:
        return self.bare.visible_in(input)

    def require_fields(self, texts: Sequence[Text]) -> None:
        self.bare.require_fields(texts)

    def rename(self, labels: Sequence[str]) -> None:
        self._own_bare().rename(labels)
        self.labels = self.bare.labels

    def set_threshold(self, given: Threshold) -> None:
        self._own_bare().set_threshold(given)

    @property
    def named_threshold(self) -> dict[str, float]:
        return self.bare.named_threshold

    def imitate(self, model: Self, order: Sequence[int]) -> None:
        self._own_bare().imitate(model, order)

    def _own_bare(self) -> Model:
        """The model inside, as a copy that can be changed without changing the caller's."""
        self.bare = copy.copy(self.bare)
        return self.bare
