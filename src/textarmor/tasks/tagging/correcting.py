"""A tagger behind the default guard."""

from collections.abc import Sequence
from typing import cast

from textarmor.core.edits import Candidate
from textarmor.core.input import Text
from textarmor.tasks.hardening.correcting import (
    CorrectingGuard,
    CorrectingParts,
    Inspection,
    ReviewRules,
)
from textarmor.tasks.hardening.readings import InputReading
from textarmor.tasks.tagging.model import Tagger, Tagging
from textarmor.tasks.tagging.repairing import in_original_text, least_margin, within_words


class CorrectedTagger(CorrectingGuard[Tagging], Tagger):
    """Two readings agree if they get the same entities. Spans are those of the text as it came."""

    def __init__(self, bare: Tagger, parts: CorrectingParts, rules: ReviewRules) -> None:
        super().__init__(bare, parts, rules)
        self.tokenised = bare.tokenised

    def tag(self, texts: Sequence[str], *, draft: bool = False) -> list[Tagging]:
        return self._answers(texts, draft)

    def inspect(self, texts: Sequence[Text], draft: bool = False) -> list[Inspection[Tagging]]:
        cast(Tagger, self.bare).tokenised = self.tokenised
        return super().inspect(self.single(texts), draft)

    def _usable(self, text: str, edits: Candidate) -> Candidate:
        return within_words(text, edits)

    def _in_original(self, answer: Tagging, reading: InputReading) -> Tagging:
        return in_original_text(answer, reading.edits)

    def _agree(self, answer: Tagging, other: Tagging) -> bool:
        return answer.entities == other.entities

    def _margin(self, answer: Tagging, other: Tagging) -> float:
        return least_margin(other)

    def _with_verdict(self, answer: Tagging, verdict: int, suspicion: float) -> Tagging:
        return answer._replace(verdict=verdict, suspicion=suspicion)
