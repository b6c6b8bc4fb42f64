"""A tagger's guard: it repairs words in place, and sends doubtful sentences to review."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from textarmor.core.edits import Candidate, apply
from textarmor.core.input import Text
from textarmor.core.verdicts import ACCEPT, REPAIRED, REVIEW
from textarmor.tasks.hardening.guard import (
    PAPER_RADIUS,
    Guard,
    GuardParts,
    Repair,
    Thresholds,
    likeliest,
    lower_quantile,
    top_margins,
)
from textarmor.tasks.model import listed
from textarmor.tasks.tagging.entities import Entity, Spans
from textarmor.tasks.tagging.model import Tagger, Tagging

_LARGEST_MARGIN = 100  # margins are capped here, and a text without words gets this one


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
        margins = np.array([_least_margin(answer) for answer in self.tag(self.single(texts))])
        radius = PAPER_RADIUS if paper else lower_quantile(margins, false_alarms)
        self._update_thresholds(radius=radius)

    def repairs(self, text: str) -> Candidate:
        return _within_words(text, self.sanitiser.repairs(text))

    def unwrap(self) -> Tagger:
        return self.bare

    def tag(self, texts: Sequence[str], *, draft: bool = False) -> list[Tagging]:
        self.bare.tokenised = self.tokenised
        checked = [self.sanitiser.check(text) for text in listed(texts)]
        edits = [
            _within_words(text, repairs or []) for text, repairs in zip(texts, checked, strict=True)
        ]
        repaired = list(map(apply, texts, edits, strict=True))
        answers = []
        for i, answer in enumerate(self.bare.tag(repaired, draft=draft)):
            readable = checked[i] is not None and self._has_known_word(repaired[i])
            if readable and _least_margin(answer) >= self.review_thresholds.radius:
                verdict = REPAIRED if edits[i] else ACCEPT
            else:
                verdict = REVIEW
            answers.append(_in_original_text(answer, edits[i], verdict))
        return answers


def _within_words(text: str, repairs: Sequence[Repair]) -> Candidate:
    """The repairs that neither join nor part words, so that each word keeps its place."""
    edits = likeliest(repairs)
    return tuple(edit for edit in edits if " " not in text[edit.start : edit.end] + edit.new)


def _in_original_text(answer: Tagging, edits: Candidate, verdict: int) -> Tagging:
    """The answer to a repaired text, with its spans where they were before the repairs."""
    spans = _before_edits([(entity.start, entity.end) for entity in answer.entities], edits)
    entities = tuple(
        Entity(*span, entity.type) for span, entity in zip(spans, answer.entities, strict=True)
    )
    return Tagging(entities, _before_edits(answer.words, edits), answer.scores, verdict)


def _before_edits(spans: Spans, edits: Candidate) -> Spans:
    """Where spans of an edited text lie in the original one."""
    # growth[i] is the number of characters that the first i edits added.
    growth = [0, *accumulate(len(edit.new) - (edit.end - edit.start) for edit in edits)]
    starts = [edit.start + growth[i] for i, edit in enumerate(edits)]
    ends = [edit.end + growth[i + 1] for i, edit in enumerate(edits)]
    return [
        (start - growth[bisect_right(ends, start)], end - growth[bisect_left(starts, end)])
        for start, end in spans
    ]


def _least_margin(answer: Tagging) -> float:
    return float(top_margins(answer.scores).min(initial=_LARGEST_MARGIN))
