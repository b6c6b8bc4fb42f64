"""A closer look at how a swap fits where it stands.

It costs a pass of the masked model for each word and one of the similarity model for each swap, so
it is kept for the swaps that a search builds on.
"""

from collections.abc import Sequence

import numpy as np
import regex

from textarmor.core.arrays import Floats
from textarmor.core.edits import Edit, apply
from textarmor.text.masked_lm import MaskedLanguageModel
from textarmor.text.similarity import Similarity
from textarmor.text.words import Word, stretch

_WORDS_BEFORE = regex.compile(r"(?r)(?:\S+\s+){0,8}\S*")
_WORDS_AFTER = regex.compile(r"\S*(?:\s+\S+){0,8}")
_WIDEST_GAP = 14.0  # nats; a wider gap between two logits says no more
_UNKNOWN_GAP = 8.0  # nats by which a word outside the masked model's vocabulary is taken to trail

type Placed = tuple[str, Edit]
"""A text, and a swap in it."""


def among_neighbours(text: str, edit: Edit) -> Placed:
    """The swap in only the eight words on each side of it."""
    before = _WORDS_BEFORE.match(text, 0, edit.start)
    after = _WORDS_AFTER.match(text, edit.end)
    assert before and after
    start = before.start()
    return text[start : after.end()], Edit(edit.start - start, edit.end - start, edit.new)


def fit_features(
    swaps: Sequence[Placed], masked_model: MaskedLanguageModel, similarity: Similarity
) -> dict[str, Floats]:
    """How well each new word suits its masked place, and how far it moves the meaning there."""
    passages = [among_neighbours(*swap) for swap in swaps]
    olds = [stretch(text, edit.start, edit.end) for text, edit in passages]
    news = [
        stretch(apply(text, (edit,)), edit.start, edit.start + len(edit.new))
        for text, edit in passages
    ]
    logits = masked_model.masked_logits(list(dict.fromkeys(olds)))

    def gap(place: Word, word: str) -> float:
        position = masked_model.position(word)
        if position is None or place not in logits:
            return _UNKNOWN_GAP
        return min(float(logits[place].max() - logits[place][position]), _WIDEST_GAP)

    vectors = similarity.in_place([*olds, *news])
    cosines = np.array([vectors[old] @ vectors[new] for old, new in zip(olds, news, strict=True)])
    return {
        "old_gap": np.array([gap(old, old.text) for old in olds]),
        "new_gap": np.array([gap(old, new.text) for old, new in zip(olds, news, strict=True)]),
        "log_distance": np.log(1.001 - cosines),
    }
