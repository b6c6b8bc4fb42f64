"""A text as its distinct words, and what a model says when some of them are left out."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import compress

import numpy as np

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.input import Text, fields_of
from textarmor.explanations.words import gaps_and_words, is_spaced
from textarmor.tasks.explaining import Explainable

MAX_WORDS = 5000
_CHARACTERS_AT_ONCE = 4_000_000
_MASKS_AT_ONCE = 5000
_MASKS_CHECKED = 4  # A shortcut must give the model's own answers on this many masks.
_COUNTED = re.compile(r"\w")  # scikit-learn's word characters. Unlike ours, they include ² and ½.


class FieldWords:
    """The distinct words of a single text, or of one text of a pair."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._pieces = gaps_and_words(text)
        occurrences = self._pieces[1::2]
        counts = Counter(occurrences)
        self.words = list(counts)
        self.counts = list(counts.values())
        index_of = {word: index for index, word in enumerate(self.words)}
        self.word_indices = np.array([index_of[word] for word in occurrences], dtype=np.intp)
        """For each occurrence of a word in the text, its place in `words`."""

    @property
    def spans(self) -> Ints:
        """The start and end of each occurrence of a word."""
        bounds = np.cumsum([len(piece) for piece in self._pieces])[:-1]
        return bounds.reshape(-1, 2)

    @property
    def is_countable(self) -> bool:
        """Whether a model that counts words would find just these in the text."""
        gaps = self._pieces[::2]
        if _COUNTED.search("".join(gaps)):
            return False
        if not all(gaps[1:-1]):  # a model may count words that touch as one
            return False
        return "Σ" not in self.text  # a sigma's lower case depends on its context

    def texts(self, masks: Masks) -> list[str]:
        """For each mask of kept words, the text without the others."""
        kept = np.ones((len(masks), len(self._pieces)), dtype=bool)
        kept[:, 1::2] = masks[:, self.word_indices]
        pieces = self._pieces.copy()
        for separator in self._separators:  # a deleted separator leaves a space
            pieces[separator - 1] = " "
            kept[:, separator - 1] = ~kept[:, separator]
        return ["".join(compress(pieces, row.tobytes())) for row in kept]

    @cached_property
    def _separators(self) -> list[int]:
        """The indices of pieces that alone keep two words apart, like the emoji in "good😀film"."""
        pieces = self._pieces
        return [
            place
            for place in range(3, len(pieces) - 2, 2)
            if not pieces[place - 1] and not pieces[place + 1] and is_spaced(pieces[place - 2])
        ]


class Bag:
    """An input's distinct words. A mask says which are kept; the others are deleted everywhere.

    A word that stands in both texts of a pair counts as two, so each text has its own weights.
    """

    def __init__(self, text: Text) -> None:
        self.text = text
        self.fields = [FieldWords(field) for field in fields_of(text)]
        self.words = [word for field in self.fields for word in field.words]

    def by_field[Array: (Floats, Masks)](self, values: Array) -> list[Array]:
        """Each field's part of an array whose last axis runs over the words."""
        ends = np.cumsum([len(field.words) for field in self.fields])
        return np.split(values, ends[:-1], axis=-1)

    def probabilities(self, model: Explainable, masks: Masks, classes: Sequence[int]) -> Floats:
        """For each mask of kept words, the probabilities of these classes alone."""
        ask = self._shortcut(model, masks[:_MASKS_CHECKED]) or partial(self._ask, model)
        characters = sum(len(field.text) for field in self.fields)
        step = min(_MASKS_AT_ONCE, max(1, _CHARACTERS_AT_ONCE // characters))
        parts = (masks[start : start + step] for start in range(0, len(masks), step))
        return np.concatenate([ask(part)[:, classes] for part in parts])

    def _ask(self, model: Explainable, masks: Masks) -> Floats:
        by_field = list(map(FieldWords.texts, self.fields, self.by_field(masks), strict=True))
        texts = by_field[0] if isinstance(self.text, str) else list(zip(*by_field, strict=True))
        return model.predict(texts).probabilities

    def _shortcut(self, model: Explainable, sample: Masks) -> Callable[[Masks], Floats] | None:
        """The model's way to answer from word counts, where that gives its own answers."""
        field = self.fields[0]
        if len(self.fields) > 1 or not field.is_countable:
            return None
        shortcut = model.bag_of(field.words, field.counts)
        if shortcut and np.allclose(shortcut(sample), self._ask(model, sample), atol=1e-5):
            return shortcut
        return None


def random_masks(words: int, kept: Ints, rng: np.random.Generator) -> Masks:
    """For each count in `kept`, a uniformly chosen set of that many words."""
    # Selection sampling: a word is kept with the probability (words still wanted) / (words left).
    still_wanted = kept.astype(np.float32)
    masks = np.empty((words, len(kept)), dtype=bool)
    for word, draws in enumerate(rng.random(masks.shape, dtype=np.float32)):
        masks[word] = draws * (words - word) < still_wanted
        still_wanted -= masks[word]
    return np.ascontiguousarray(masks.T)


def distinct(masks: Masks) -> tuple[Masks, Floats]:
    """Each mask once, and the times that it was drawn."""
    # Each mask is packed into one opaque value, so that `unique` compares whole masks.
    packed = np.packbits(masks, axis=1)
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, times = np.unique(keys, return_index=True, return_counts=True)
    return masks[first], times.astype(np.float64)


def why_unexplainable(text: Text) -> str | None:
    """Why the text's words cannot be weighed, if they cannot."""
    words = sum(len(set(gaps_and_words(field)[1::2])) for field in fields_of(text))
    if words == 0:
        return "no words"
    if words > MAX_WORDS:
        return f"over {MAX_WORDS:,} distinct words"
    return None
