"""A text as its distinct words, and what a model says when some of them are left out."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
import regex

from textarmor.core.model import Floats, Ints, Masks, Model

MAX_WORDS = 5000
_WORD = regex.compile(r"(\w+)")
_CHARACTERS_AT_ONCE = 4_000_000
_MASKS_AT_ONCE = 5000


class Bag:
    def __init__(self, text: str) -> None:
        self.text = text
        self._pieces: list[str] = _WORD.split(text)  # gaps and words in turn
        counts = Counter(self._pieces[1::2])
        self.words, self._counts = list(counts), list(counts.values())
        index = {word: i for i, word in enumerate(self.words)}
        self.owners = np.array([index[word] for word in self._pieces[1::2]], dtype=np.intp)
        """For each word of the text, its place in `words`."""

    @property
    def spans(self) -> Ints:
        bounds = np.cumsum([len(piece) for piece in self._pieces])[:-1]
        return bounds.reshape(-1, 2)

    def _texts(self, masks: Masks) -> list[str]:
        kept = np.ones((len(masks), len(self._pieces)), dtype=bool)
        kept[:, 1::2] = masks[:, self.owners]
        return ["".join(compress(self._pieces, row.tobytes())) for row in kept]

    def probabilities(self, model: Model, masks: Masks, classes: Sequence[int]) -> Floats:
        """For each mask of kept words, the probabilities of these classes alone."""
        shortcut = model.bag_of(self.words, self._counts)
        step = min(_MASKS_AT_ONCE, max(1, _CHARACTERS_AT_ONCE // len(self.text)))
        parts = (masks[start : start + step] for start in range(0, len(masks), step))
        ask = shortcut or (lambda part: model.predict(self._texts(part), draft=True).probabilities)
        return np.concatenate([ask(part)[:, classes] for part in parts])


def random_masks(words: int, kept: Ints, rng: np.random.Generator) -> Masks:
    """For each count, a uniformly chosen set of that many words."""
    wanted, masks = kept.astype(np.float32), np.empty((words, len(kept)), dtype=bool)
    for word, chances in enumerate(rng.random(masks.shape, dtype=np.float32)):
        masks[word] = chances * (words - word) < wanted
        wanted -= masks[word]
    return np.ascontiguousarray(masks.T)


def distinct(masks: Masks) -> tuple[Masks, Floats]:
    """Each mask once, and the times that it was drawn."""
    packed = np.packbits(masks, axis=1)
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, times = np.unique(keys, return_index=True, return_counts=True)
    return masks[first], times.astype(np.float64)


def why_unexplainable(text: str) -> str | None:
    words = len(set(_WORD.findall(text)))
    return (
        "no words"
        if not words
        else f"over {MAX_WORDS:,} distinct words"
        if words > MAX_WORDS
        else None
    )
