"""Whether an attack moves what a network looks at."""

from collections.abc import Sequence

import numpy as np

from textarmor.core.arrays import Floats, Ints
from textarmor.core.edits import Candidate, Edit, apply, compatible, shifted
from textarmor.core.input import Input
from textarmor.explanations.drift import drift
from textarmor.explanations.gradients import read_text, token_maps
from textarmor.tasks.model import Model
from textarmor.text.words import word_spans

type WordMap = dict[tuple[int, int], float]
"""The Grad-CAM weight of each word that the model reads, by its span."""


class FocusMaps:
    """A network's word maps. Each is computed once, since all attacks share the clean texts."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._maps: dict[tuple[Input, int], WordMap] = {}

    def around(
        self, changes: Sequence[tuple[Input, Candidate, int]]
    ) -> list[tuple[WordMap, WordMap]]:
        """For each input, its edits and its true class: the maps before and after the edits.

        A map is of the editable text. If a defence repairs spellings, the network reads the
        repaired text, as it does when it answers.
        """
        pairs = [
            ((input, label), (input._replace(text=apply(input.text, edits)), label))
            for input, edits, label in changes
        ]
        missing = dict.fromkeys(key for pair in pairs for key in pair if key not in self._maps)
        read = [read_text(self._model, input.edited()) for input, _ in missing]
        labels = [label for _, label in missing]
        by_token = token_maps(self._model, [text for text, _ in read], labels)
        for (input, label), (_, spans), weights in zip(missing, read, by_token, strict=True):
            field = len(input.context.before) if input.context else 0
            self._maps[input, label] = self._by_word(input.text, spans[field], weights)
        return [(self._maps[before], self._maps[after]) for before, after in pairs]

    @staticmethod
    def _by_word(text: str, token_spans: Ints, token_weights: Floats) -> WordMap:
        token_starts, token_ends = token_spans.T
        last_read = token_ends.max(initial=0)
        weights = {}
        for start, end in word_spans(text):
            if start >= last_read:
                break
            tokens = (token_starts < end) & (token_ends > start)
            if tokens.any():
                weights[start, end] = float(token_weights[tokens].sum())
        return weights


def stability(before: WordMap, after: WordMap, edits: Candidate) -> float | None:
    """The cosine of the two maps over the words that both texts hold, if there are any."""
    shared = []
    for (start, end), weight in before.items():
        new_start = shifted(start, edits)
        new_span = (new_start, new_start + end - start)
        unedited = compatible(edits, Edit(start, end, ""))
        if unedited and new_span in after:
            shared.append((weight, after[new_span]))
    if not shared:
        return None
    return 1 - drift(*np.array(shared).T)
