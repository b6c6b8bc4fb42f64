"""DUAL-ARMOR for a tagger: it repairs words in place, and sends doubtful sentences to review."""

from collections.abc import Sequence

import numpy as np

from textarmor.core.edits import Candidate, apply
from textarmor.core.input import Text
from textarmor.core.verdicts import ACCEPT, REPAIRED, REVIEW
from textarmor.tasks.hardening.guard import (
    PAPER_RADIUS,
    Guard,
    GuardParts,
    Thresholds,
    likeliest,
    lower_quantile,
)
from textarmor.tasks.model import listed
from textarmor.tasks.tagging.model import Tagger, Tagging
from textarmor.tasks.tagging.repairing import in_original_text, least_margin, within_words


class GuardedTagger(Tagger, Guard):
    """A tagger that repairs each text first.

    A text goes to review if, at any word, the best tag leads the next by less than `radius`.
    """

    def __init__(self, bare: Tagger, parts: GuardParts, radius: float) -> None:
        self.bare = bare
        self.name = bare.name
        self.labels = bare.labels
        self.sanitiser = parts.sanitiser
        self.review_thresholds = Thresholds(members="tagger", radius=radius)
        self._has_known_word = parts.has_known_word

    def calibrate(self, texts: Sequence[Text], false_alarms: float, *, paper: bool) -> None:
        self.tokenised = True
        margins = np.array([least_margin(answer) for answer in self.tag(self.single(texts))])
        radius = PAPER_RADIUS if paper else lower_quantile(margins, false_alarms)
        self._update_thresholds(radius=radius)

    def repairs(self, text: str) -> Candidate:
        return within_words(text, likeliest(self.sanitiser.repairs(text)))

    def unwrap(self) -> Tagger:
        return self.bare

    def tag(self, texts: Sequence[str], *, draft: bool = False) -> list[Tagging]:
        self.bare.tokenised = self.tokenised
        checked = [self.sanitiser.check(text) for text in listed(texts)]
        edits = [
            within_words(text, likeliest(repairs or []))
            for text, repairs in zip(texts, checked, strict=True)
        ]
        repaired = list(map(apply, texts, edits, strict=True))
        answers = []
        for i, answer in enumerate(self.bare.tag(repaired, draft=draft)):
            readable = checked[i] is not None and self._has_known_word(repaired[i])
            if readable and least_margin(answer) >= self.review_thresholds.radius:
                verdict = REPAIRED if edits[i] else ACCEPT
            else:
                verdict = REVIEW
            answers.append(in_original_text(answer, edits[i])._replace(verdict=verdict))
        return answers
