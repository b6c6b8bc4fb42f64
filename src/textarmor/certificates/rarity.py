"""Features that weigh words by their rarity in English, and so depend on no training row."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from textarmor.core.input import Text, fields_of
from textarmor.models.architectures.vocabulary import split
from textarmor.text import english
lazy from textarmor.text.thesaurus import readings

_RAREST_RANK = 3000  # all words past this frequency rank count as equally rare
_RANK_SCALE = 20
_UNLISTED_WEIGHT = math.log(1 + _RAREST_RANK / _RANK_SCALE) / 2  # such a word is often a name


class RarityFeatures:
    """Turns texts into features. It caches the weights of listed words, since a look-up is slow."""

    def __init__(self) -> None:
        self._weights: dict[str, float] = {}

    def of(self, texts: Sequence[Text], index: Mapping[str, int]) -> sparse.csr_array:
        """The features of each input, with a block of columns for each of its fields."""
        by_field = zip(*map(fields_of, texts), strict=True)
        return sparse.hstack([self._of_field(field, index) for field in by_field], format="csr")

    def _of_field(self, texts: Sequence[str], index: Mapping[str, int]) -> sparse.csr_array:
        """The weight of each word of `index` in each text.

        A row is scaled to unit length over all the text's words, even those not in `index`.
        """
        values: list[float] = []
        columns: list[int] = []
        starts = [0]
        for text in texts:
            words = sorted(set(split(text)))
            weights = {word: self._weights.get(word) or self._look_up(word) for word in words}
            length = math.hypot(*weights.values())
            known = [word for word in words if word in index]
            columns += [index[word] for word in known]
            values += [weights[word] / length for word in known]
            starts.append(len(columns))
        layout = np.array(values), np.array(columns, np.int32), np.array(starts, np.int32)
        return sparse.csr_array(layout, (len(texts), len(index)))

    def _look_up(self, word: str) -> float:
        """The word's rarity, up to doubled for an adjective or an adverb."""
        rank = english.frequency_ranks().get(word)
        if rank is None:
            return _UNLISTED_WEIGHT
        rarity = math.log(1 + min(rank, _RAREST_RANK) / _RANK_SCALE)
        self._weights[word] = rarity * (1 + _descriptive_share(word))
        return self._weights[word]


def _descriptive_share(word: str) -> float:
    """The share of the word's uses in which it is an adjective or an adverb."""
    total = descriptive = 0.0
    for reading in readings(word):
        uses = reading.entry.uses + 0.5  # smoothed, since a count may be 0
        total += uses
        if reading.pos in ("ADJ", "ADV"):
            descriptive += uses
    return descriptive / total if total else 0.0
