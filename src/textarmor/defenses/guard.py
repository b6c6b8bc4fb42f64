"""The guard: a model whose answers come with a verdict."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import softmax

from textarmor.core.arrays import Floats, Masks
from textarmor.core.edits import Candidate, apply
from textarmor.core.records import Record
from textarmor.core.verdicts import ACCEPT, REPAIRED, REVIEW
from textarmor.defenses.ensembles import Ensemble, Opinions
from textarmor.defenses.known import KnownWords
from textarmor.defenses.sanitiser import Repair, Sanitiser, likeliest
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.tasks.model import Differentiable, listed
from textarmor.tasks.tagging.entities import Entity, Spans
from textarmor.tasks.tagging.model import Tagger, Tagging

PAPER_CONSENSUS, PAPER_RADIUS = 0.7, 0.45
_CUT_OFF = 0.1  # the share of the false alarms that may be added for texts that are too long
_MARKS = 4  # tokens that a tokenizer adds; an ASCII character is at most one


class Thresholds(Record):
    members: Literal["heads", "snapshots", "tagger"]
    radius: float = 0.0
    consensus: float = 0.0
    fallback: int | None = None
    clean_safeties: list[float] = []
    clean_repairs: list[float] = []
    """With the safeties: what the calibration rows gave, sorted."""
    alarm: float = 0.0
    """The suspicion above which a text counts as detected."""
    whole: bool = False
    """Whether a text that the model cannot read whole goes to review, as a padded one should."""


class Inspection(NamedTuple):
    opinions: Opinions
    safety: Floats
    """The radius, discounted for dissent and doubtful repairs. Below the threshold is review."""
    repairs: Floats
    changed: Masks
    unreadable: Masks
    """Texts that go to review at any threshold: unchecked, cut off, or without a known word."""


def lowest_share(values: Floats, share: float) -> float:
    """The threshold that at most this share of the values lie below."""
    if share == 0:
        return float(np.finfo("f").min)
    if share == 1:
        return float(np.finfo("f").max)
    return float(np.sort(values)[int(share * len(values))])


class GuardedModel(Classifier):
    takes_threshold = False
    guarded = True

    def __init__(self, panel: Ensemble, sanitiser: Sanitiser, thresholds: Thresholds) -> None:
        self.panel, self.sanitiser, self.thresholds = panel, sanitiser, thresholds
        self.bare, self.name, self.labels = panel.model, panel.model.name, panel.model.labels
        self._known = KnownWords(self.bare, sanitiser.evidence)

    def calibrate(self, texts: Sequence[str], false_alarms: float, paper: bool) -> None:
        found = self.inspect(texts, every=True)
        fields = {
            "radius": PAPER_RADIUS if paper else lowest_share(found.safety, false_alarms),
            "consensus": PAPER_CONSENSUS * paper,
            "clean_safeties": np.sort(found.safety).tolist(),
            "clean_repairs": np.sort(found.repairs).tolist(),
        }
        self.thresholds = self.thresholds.model_copy(update=fields)
        alarm = -lowest_share(-self.suspicion(found), false_alarms)
        whole = not paper and len(self._cut_off(texts)) < _CUT_OFF * false_alarms * len(texts)
        self.thresholds = self.thresholds.model_copy(update={"alarm": alarm, "whole": whole})

    def _cut_off(self, texts: Sequence[str]) -> list[int]:
        """The indices of the texts that are past the model's length limit."""
        tokenizer = getattr(getattr(self.bare, "encoder", None), "tokenizer", None)
        fitting = (getattr(tokenizer, "max_tokens", None) or np.inf) - _MARKS
        unsure = (i for i, text in enumerate(texts) if len(text) > fitting or not text.isascii())
        return [i for i in unsure if self.cuts_off(texts[i])]

    def unwrap(self) -> Classifier:
        return self.bare

    def white_box(self) -> Differentiable | None:
        return self.bare.white_box()  # a guard hides no gradient

    def visible(self, text: str) -> tuple[int, int]:
        return self.bare.visible(text)

    def repairs(self, text: str) -> Candidate:
        return likeliest(self.sanitiser.repairs(text))

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        found, limits = self.inspect(texts, draft), self.thresholds
        answers = Predictions.of(softmax(found.opinions.logits, axis=1))
        review = found.unreadable | (found.safety < limits.radius)
        if limits.fallback is not None:
            answers.decisions[review] = limits.fallback
        verdicts = np.where(review, REVIEW, np.where(found.changed, REPAIRED, ACCEPT))
        suspicion = np.clip((limits.radius - found.safety) / (abs(limits.radius) or 1), -1e3, 1e3)
        suspicion[found.unreadable] = np.maximum(suspicion[found.unreadable], 1)
        return replace(answers, verdicts=verdicts, suspicion=suspicion)

    def inspect(self, texts: Sequence[str], draft: bool = False, every: bool = False) -> Inspection:
        """A text with something to repair is suspect already, so only its repaired form is read.

        Calibration needs the second chance for `every` text, not only for those that fail.
        """
        checked = [self.sanitiser.check(text) for text in texts]
        repairs = [own or [] for own in checked]
        read = [
            apply(t, likeliest(own)) if own else t for t, own in zip(texts, repairs, strict=True)
        ]
        unreadable = np.array([own is None for own in checked], bool)
        unreadable |= np.array([not self._known.any_in(text) for text in read], bool)
        opinions = self.panel.opinions(read, draft)
        decided, safety = opinions.logits.argmax(axis=1), self._safety(opinions)

        # A typo can be chosen to be repaired wrongly, so the answer must survive the worst reading.
        doubts = np.array([sum(len(r.readings) > 1 for r in own) for own in repairs])
        others = {
            i: self.sanitiser.against(repairs[i], decided[i])
            for i in np.flatnonzero(doubts).tolist()
        }
        if rivals := {i: apply(texts[i], edits) for i, edits in others.items() if edits}:
            rows, second = list(rivals), self.panel.opinions(list(rivals.values()), draft)
            agreed = np.where(second.logits.argmax(axis=1) == decided[rows], 1, -1)
            safety[rows] = np.minimum(safety[rows], agreed * abs(self._safety(second)))
        safety /= 1 + doubts

        changed = np.array([bool(own) for own in repairs])
        unsafe = (safety < self.thresholds.radius) | every
        failing = np.flatnonzero(unsafe & (doubts == 0) & ~unreadable)
        if plain := {
            i: new for i in failing if (new := self.sanitiser.plainer(read[i])) != read[i]
        }:
            third = self.panel.opinions(list(plain.values()), draft)
            plain_safety = self._safety(third)
            better = plain_safety > safety[list(plain)]
            improved = np.array(list(plain))[better]
            safety[improved], changed[improved] = plain_safety[better], True
            for values, fresh in zip(opinions, third, strict=True):
                values[improved] = fresh[better]
        if self.thresholds.whole:
            unreadable[self._cut_off(read)] = True
        safety[unreadable] = min(self.thresholds.radius, 0) - 1
        weights = np.array([self.sanitiser.weight(own) if own else 0.0 for own in repairs])
        return Inspection(opinions, safety, weights, changed, unreadable)

    def _safety(self, opinions: Opinions) -> Floats:
        if self.thresholds.consensus:  # the paper's rule: each test stands alone
            return np.where(opinions.consensus < self.thresholds.consensus, 0, opinions.radius)
        return opinions.radius * opinions.consensus

    def suspicion(self, found: Inspection) -> Floats:
        """How rare among clean texts so low a safety and so much repair are, by Fisher's method."""
        safeties, repairs = self.thresholds.clean_safeties, self.thresholds.clean_repairs
        as_low = np.searchsorted(safeties, found.safety, side="right")
        as_many = len(repairs) - np.searchsorted(repairs, found.repairs)
        scores: Floats = -np.log((as_low + 1) * (as_many + 1) / (len(repairs) + 1) ** 2)
        return scores


class GuardedTagger(Tagger):
    """It has one member. Its radius is the least lead of a tag at any word."""

    guarded = True

    def __init__(self, bare: Tagger, sanitiser: Sanitiser, thresholds: Thresholds) -> None:
        self.bare, self.sanitiser, self.thresholds = bare, sanitiser, thresholds
        self.name, self.labels = bare.name, bare.labels
        self._known = KnownWords(bare, sanitiser.evidence)

    def calibrate(self, texts: Sequence[str], false_alarms: float, paper: bool) -> None:
        self.tokenised = True
        leads = np.array([_least_lead(answer) for answer in self.tag(texts)])
        radius = PAPER_RADIUS if paper else lowest_share(leads, false_alarms)
        self.thresholds = self.thresholds.model_copy(update={"radius": radius})

    def repairs(self, text: str) -> Candidate:
        return _within_words(text, self.sanitiser.repairs(text))

    def unwrap(self) -> Tagger:
        return self.bare

    def tag(self, texts: Sequence[str], *, draft: bool = False) -> list[Tagging]:
        self.bare.tokenised = self.tokenised
        checked = [self.sanitiser.check(text) for text in listed(texts)]
        changes = [_within_words(t, own or []) for t, own in zip(texts, checked, strict=True)]
        read = [apply(text, edits) for text, edits in zip(texts, changes, strict=True)]
        found = []
        for i, answer in enumerate(self.bare.tag(read, draft=draft)):
            readable = checked[i] is not None and self._known.any_in(read[i])
            if readable and _least_lead(answer) >= self.thresholds.radius:
                verdict = REPAIRED if changes[i] else ACCEPT
            else:
                verdict = REVIEW
            spans = _before_edits([(e.start, e.end) for e in answer.entities], changes[i])
            entities = tuple(
                Entity(*span, entity.type)
                for span, entity in zip(spans, answer.entities, strict=True)
            )
            words = _before_edits(answer.words, changes[i])
            found.append(Tagging(entities, words, answer.scores, verdict))
        return found


def _within_words(text: str, repairs: Sequence[Repair]) -> Candidate:
    """The repairs that neither join nor part words, so that each word keeps its place."""
    return tuple(e for e in likeliest(repairs) if " " not in text[e.start : e.end] + e.new)


def _before_edits(spans: Spans, edits: Candidate) -> Spans:
    """Where spans of an edited text lie in the original one."""
    growth = [0, *accumulate(len(e.new) - (e.end - e.start) for e in edits)]
    starts = [edit.start + growth[i] for i, edit in enumerate(edits)]
    ends = [edit.end + growth[i + 1] for i, edit in enumerate(edits)]
    return [
        (start - growth[bisect_right(ends, start)], end - growth[bisect_left(starts, end)])
        for start, end in spans
    ]


def _leads(scores: Floats) -> Floats:
    """How far each row's best score is ahead of its second."""
    leads: Floats = np.ptp(np.sort(scores, axis=1)[:, -2:], axis=1)
    return leads


def _least_lead(answer: Tagging) -> float:
    return float(_leads(answer.scores).min(initial=100))


class ConfidenceGate(Classifier):
    """The guard's control: a plain model that sends its least confident answers to review."""

    guarded = True

    def __init__(self, bare: Classifier, texts: Sequence[str], review_rate: float) -> None:
        self.bare, self.name, self.labels = bare, bare.name, bare.labels
        self._least = lowest_share(_leads(bare.predict(texts).scores), review_rate)

    def unwrap(self) -> Classifier:
        return self.bare

    def white_box(self) -> Differentiable | None:
        return self.bare.white_box()  # a guard hides no gradient

    def visible(self, text: str) -> tuple[int, int]:
        return self.bare.visible(text)

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        found = self.bare.predict(texts, draft=draft)
        suspicion = np.clip(self._least - _leads(found.scores), -1e3, 1e3)
        return replace(found, verdicts=np.where(suspicion > 0, REVIEW, ACCEPT), suspicion=suspicion)
