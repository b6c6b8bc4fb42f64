"""What a search can tell of a respelling without a query, where the model is at hand."""

from collections.abc import Hashable, Sequence

import numpy as np
import regex
from numpy.linalg import norm

from textarmor.attacks.victim import Victim
from textarmor.core.arrays import Floats
from textarmor.core.edits import apply
from textarmor.text.words import Word

type Tokens = tuple[Hashable, ...]

_WORDS_BEFORE = regex.compile(r"(?r)(?:\S{1,30}\s?){0,2}")
_WORDS_AFTER = regex.compile(r"(?:\s?\S{1,30}){0,2}")
_DISTANCE_WEIGHT = 0.1
_MOST_PIECES = 3


class Screen:
    """The searched model's guard and tokenizer, as far as it has them."""

    def __init__(self, victim: Victim) -> None:
        self._model = victim.searched
        self._encoder = victim.searched.unwrap().encoder
        self._white_box = victim.white_box
        self.guarded = self._model.guarded and self._model.unwrap() is not self._model
        """Whether a guard's repairs can be seen. Those of a guard behind a URL cannot."""
        self.sees = self.guarded or bool(self._encoder)
        """Whether it can tell that the model reads two forms alike."""

    def readings(self, word: Word, forms: Sequence[str]) -> list[str]:
        """What the guard makes of each form, among the word's neighbours."""
        if not self.guarded:
            return list(forms)
        before = _WORDS_BEFORE.match(word.source, 0, word.start)[0]
        after = _WORDS_AFTER.match(word.source, word.end)[0]
        return [self._reading(before, form, after) for form in forms]

    def _reading(self, before: str, form: str, after: str) -> str:
        text = before + form + after
        start = len(before)
        end = start + len(form)
        repairs = tuple(r for r in self._model.repairs(text) if r.start < end and start < r.end)
        if repairs:  # which may take in a neighbour
            start = min(start, repairs[0].start)
            end = max(end, repairs[-1].end)
        return apply(text, repairs, start, end)

    def tokens(self, readings: Sequence[str]) -> list[Tokens]:
        """What the model is given for each reading. Without a tokenizer, that is its words."""
        if not self._encoder:
            return [tuple(reading.split(" ")) for reading in readings]
        return list(map(tuple, self._encoder.tokenizer.pieces(readings)))

    def promise(self, word: str, readings: Sequence[str], direction: Floats | None) -> Floats:
        """How far each reading moves the word's embedding, above all against the direction."""
        if direction is None or not self._white_box:
            return np.ones(len(readings))
        texts = [word, *readings]
        means = self._white_box.model.embed(texts)
        # A telling piece counts in full, as "fail" does in "failm", so the mean is scaled back up.
        pieces = np.minimum(list(map(len, self.tokens(texts))), _MOST_PIECES)
        # einsum stays on one thread: BLAS would wake its pool, which then slows PyTorch's.
        leanings = pieces * np.einsum("ij,j", means, direction)
        distances = norm(means[0] - means[1:], axis=1)
        promise: Floats = np.maximum(leanings[0] - leanings[1:], 0) + _DISTANCE_WEIGHT * distances
        return promise
