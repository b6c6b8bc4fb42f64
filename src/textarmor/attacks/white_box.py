"""What an attacker learns from a model's gradients and embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from textarmor.core.arrays import Floats, Ints
from textarmor.core.edits import Candidate, undoing
from textarmor.core.input import Context, Input
from textarmor.tasks.model import NO_LABEL, Differentiable, Gradient, Model

# These say nothing, so a model's gradient on them shows what it looks for in any text.
_NEUTRAL_TEXTS = (
    *("the", "it is a thing", "this one", "something"),
    *("that was it", "what", "of the", "is"),
)
_MOST_RANKED_WORDS = 4000


@dataclass(frozen=True, eq=False)
class GradientRequest:
    """A request for the gradient of one class's logit less another's."""

    text: str
    contest: tuple[int, int]
    """The two classes."""
    nudge: Floats | None = None
    """What to add to the text's embeddings first."""
    context: Context | None = None


class WhiteBox:
    """A model with gradients, as searches use it. It caches what many texts share."""

    def __init__(self, model: Differentiable, order: Sequence[int], front: Model) -> None:
        """Texts reach the model through `front`, which is its guard or itself.

        `order` says where the model has each of the victim's classes.
        """
        self.model = model
        self._order = {NO_LABEL: NO_LABEL, **dict(enumerate(order))}
        self._front = front
        self.class_direction = lru_cache(maxsize=None)(self._class_direction)
        self.shifts = lru_cache(maxsize=1024)(self._shifts)
        self.words_for_rival = lru_cache(maxsize=256)(self._words_for_rival)

    def gradients(self, requests: Sequence[GradientRequest]) -> list[Gradient]:
        """Each gradient is taken after a guard's repairs, but has the spans of the given text."""
        repairs = [self._front.repairs(request.text) for request in requests]
        inputs = [
            Input(request.text, self._repaired(request.context)).edited(edits)
            for request, edits in zip(requests, repairs, strict=True)
        ]
        contests = [(self._order[r.contest[0]], self._order[r.contest[1]]) for r in requests]
        nudges = [request.nudge for request in requests]
        context = requests[0].context  # the rows of an audit all have the same field edited
        field = len(context.before) if context else 0
        gradients = self.model.gradients(inputs, contests, nudges, draft=True, field=field)
        return [
            replace(gradient, spans=spans_before_repairs(gradient.spans, request.text, edits))
            for gradient, request, edits in zip(gradients, requests, repairs, strict=True)
        ]

    def _repaired(self, context: Context | None) -> Context | None:
        """A guard repairs every field, since it cannot know which one was edited."""
        if context is None:
            return None
        return Context(*(tuple(map(self._front.reads, fields)) for fields in context))

    def _class_direction(self, leader: int, rival: int) -> Floats:
        """The direction in embedding space of words that speak for `leader` and against `rival`."""
        if leader > rival:
            return -self.class_direction(rival, leader)
        directions = []
        for gradient in self.gradients(
            [GradientRequest(text, (leader, rival)) for text in _NEUTRAL_TEXTS]
        ):
            in_text = gradient.spans[:, 1] > gradient.spans[:, 0]
            directions.append(unit(gradient.gradients[in_text].sum(axis=0)))
        return unit(np.sum(directions, axis=0))

    def _shifts(self, word: str, options: tuple[str, ...]) -> Floats:
        """The word's embedding less each option's, after a guard's repairs."""
        vectors = self.model.embed([self._front.reads(form) for form in (word, *options)])
        shifts: Floats = vectors[0] - vectors[1:]
        return shifts

    @cached_property
    def _vocabulary(self) -> tuple[list[str], Floats]:
        """The model's words, and their embeddings."""
        words = [word for word in self.model.vocabulary() if len(word) > 1]
        return words, self.model.embed(words or [""])[: len(words)]

    def _words_for_rival(self, leader: int, rival: int) -> list[str]:
        """The model's words, those that speak most for `rival` first."""
        words, vectors = self._vocabulary
        scores = np.einsum("ij,j", vectors, self.class_direction(leader, rival))
        return [words[i] for i in np.argsort(scores, kind="stable")[:_MOST_RANKED_WORDS]]


def spans_before_repairs(spans: Ints, text: str, repairs: Candidate) -> Ints:
    """Where the tokens of the repaired text lie in the text as it was given."""
    starts, ends = spans.T
    moved = spans.copy()
    for repair, undo in zip(repairs, undoing(text, repairs), strict=True):
        # Tokens after the repair shift, and those inside it take the span that it replaced.
        moved[(starts >= undo.end) & (ends > 0)] += len(undo.new) - len(repair.new)
        moved[(starts < undo.end) & (ends > undo.start)] = repair.start, repair.end
    return moved


def unit(vector: Floats) -> Floats:
    """The vector scaled to length 1. Zero stays zero."""
    return vector / (float(np.linalg.norm(vector)) or 1.0)
