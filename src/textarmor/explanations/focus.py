"""Whether an attack moves what a network looks at."""

from collections.abc import Sequence

import numpy as np

from textarmor.core.edits import Candidate, Edit, apply, compatible, shifted
from textarmor.explanations.drift import drift
from textarmor.explanations.gradients import token_maps
from textarmor.tasks.classification.network import NetworkModel
from textarmor.text.words import word_spans

WordMap = dict[tuple[int, int], float]
"""The Grad-CAM weight of each word that the model reads, by its span."""


class Focuser:
    def __init__(self, model: NetworkModel) -> None:
        self._model = model
        self._maps: dict[tuple[str, int], WordMap] = {}

    def maps(self, changes: Sequence[tuple[str, Candidate, int]]) -> list[tuple[WordMap, WordMap]]:
        """For each text, its edits and its true class: the maps before and after."""
        pairs = [((text, c), (apply(text, edits), c)) for text, edits, c in changes]
        if new := list(dict.fromkeys(k for pair in pairs for k in pair if k not in self._maps)):
            found = token_maps(self._model, [text for text, _ in new], [c for _, c in new])
            for (text, c), weights in zip(new, found, strict=True):
                starts, ends = self._model.encoder.tokenizer.spans(text).T
                self._maps[text, c] = {
                    (a, b): float(weights[own].sum())
                    for a, b in word_spans(text)
                    if a < ends.max() and (own := (starts < b) & (ends > a)).any()
                }
        return [(self._maps[before], self._maps[after]) for before, after in pairs]


def stability(before: WordMap, after: WordMap, edits: Candidate) -> float | None:
    """The cosine of the two maps over the words that both texts hold, if there are any."""
    shared = [
        (weight, after[moved])
        for (a, b), weight in before.items()
        if compatible(edits, Edit(a, b, ""))
        if (moved := (shifted(a, edits), shifted(a, edits) + b - a)) in after
    ]
    return 1 - drift(*np.array(shared).T) if shared else None
