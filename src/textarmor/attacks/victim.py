"""The model under attack, as batched functions that every search shares."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import starmap

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.core.edits import Candidate, apply, undoing
from textarmor.core.errors import InputError, listing
from textarmor.core.input import Text
from textarmor.data.labels import label_key
from textarmor.tasks.model import Answer, Differentiable, Gradient, Model

# Texts that say nothing. A model's gradient on them shows what it listens for in any text.
_BLANDS = ("the", "it is a thing", "this one", "something", "that was it", "what", "of the", "is")


@dataclass(frozen=True, eq=False)
class Slope:
    """A request for a gradient."""

    text: str
    contest: tuple[int, int]
    nudge: Floats | None = None


class WhiteBox:
    """What a model with gradients gives away."""

    def __init__(self, model: Differentiable, order: Sequence[int], front: Model) -> None:
        """Texts reach the model through `front`, which is its guard or itself."""
        self.model, self._order, self._front = model, order, front
        self.stance = lru_cache(maxsize=None)(self._stance)
        self.shifts = lru_cache(maxsize=1024)(self._shifts)
        self.partisans = lru_cache(maxsize=256)(self._partisans)

    def gradients(self, requests: Sequence[Slope]) -> list[Gradient]:
        contests = [(self._order[r.contest[0]], self._order[r.contest[1]]) for r in requests]
        changes = [(r.text, self._front.repairs(r.text)) for r in requests]
        found = self.model.gradients(
            list(starmap(apply, changes)), contests, [r.nudge for r in requests], draft=True
        )
        return [_as_given(g, *change) for g, change in zip(found, changes, strict=True)]

    def _stance(self, leader: int, rival: int) -> Floats:
        """The direction in embedding space of words that speak for `leader` and against `rival`."""
        if leader > rival:
            return -self.stance(rival, leader)
        found = self.gradients([Slope(text, (leader, rival)) for text in _BLANDS])
        slopes = [g.gradients[g.spans[:, 1] > g.spans[:, 0]].sum(axis=0) for g in found]
        return unit(np.sum([unit(slope) for slope in slopes], axis=0))

    def _shifts(self, word: str, options: tuple[str, ...]) -> Floats:
        """The word's embedding less each option's, as they leave any sanitiser."""
        vectors = self.model.embed([self._front.reads(form) for form in (word, *options)])
        shifts: Floats = vectors[0] - vectors[1:]
        return shifts

    @cached_property
    def _table(self) -> tuple[list[str], Floats]:
        words = [word for word in self.model.vocabulary() if len(word) > 1]
        return words, self.model.embed(words or [""])[: len(words)]

    def _partisans(self, leader: int, rival: int) -> list[str]:
        """The model's own words, those that speak most for `rival` first."""
        words, vectors = self._table
        order = np.argsort(np.einsum("ij,j", vectors, self.stance(leader, rival)), kind="stable")
        return [words[i] for i in order[:4000]]


def _as_given(gradient: Gradient, text: str, repairs: Candidate) -> Gradient:
    """A gradient at the repaired text, with its tokens placed in the text as it was given."""
    spans, (starts, ends) = gradient.spans.copy(), gradient.spans.T
    for edit, back in zip(repairs, undoing(text, repairs), strict=True):
        spans[starts >= back.end] += len(back.new) - len(edit.new)
        spans[(starts < back.end) & (ends > back.start)] = edit.start, edit.end
    return replace(gradient, spans=spans)


def unit(vector: Floats) -> Floats:
    return vector / (float(np.linalg.norm(vector)) or 1.0)


class Victim:
    """Searches see `searched`: the model's draft, or a surrogate. Only `model` confirms."""

    def __init__(self, model: Model, surrogate: Model | None = None) -> None:
        self.model, self.searched = model, surrogate or model
        self._order = _class_order(self.searched, model)
        if surrogate:
            surrogate.imitate(model, self._order)
        self.labels_only = False
        """Whether what searches see tells nothing but the decision."""
        differentiable = self.searched.white_box()
        self.white_box = differentiable and WhiteBox(differentiable, self._order, self.searched)

    @property
    def transfers(self) -> bool:
        return self.searched is not self.model

    def draft(self, texts: Sequence[Text]) -> Iterable[Answer]:
        found = self.searched.answer(texts, draft=True)
        return (answer.reordered(self._order) for answer in found) if self.transfers else found

    def exact(self, texts: Sequence[Text]) -> Iterable[Answer]:
        return self.model.answer(texts)


def _class_order(surrogate: Model, model: Model) -> list[int]:
    """Where the surrogate has each of the model's classes: by name, or in order if one has none."""
    own, wanted = ([label_key(label) for label in each.labels] for each in (surrogate, model))
    if sorted(own) == sorted(wanted):
        return [own.index(label) for label in wanted]
    nameless = any(
        all(re.fullmatch(r"(label_)?\d+", key) for key in keys) for keys in (own, wanted)
    )
    if not nameless or len(own) != len(wanted):
        raise InputError(
            f"The surrogate has the classes {listing(surrogate.labels)}, but the model has "
            f"{listing(model.labels)}."
        )
    return list(range(len(own)))
