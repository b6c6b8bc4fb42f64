"""How likely a string is as a word that no list holds."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

_ORDER = 4
_SYMBOLS = 32  # the end of a word, the commonest letters, and one symbol for all the others
_SMOOTHING = 8.0  # the weight of the shorter context, in counts
_MOST_WORDS = 60_000
_RARE_LETTER = 2.0  # the cost of saying which of the other letters it is


class LetterModel:
    """An n-gram model of the letters in a list of words."""

    def __init__(self, words: Sequence[str]) -> None:
        text = (" " * (_ORDER - 1)).join(["", *words[:_MOST_WORDS], ""])
        letters = Counter(text[:50_000].replace(" ", "")).most_common(_SYMBOLS - 2)
        self._symbols = {" ": 0} | {letter: i for i, (letter, _) in enumerate(letters, 1)}

        table = np.full(0x110000, _SYMBOLS - 1)
        table[list(map(ord, self._symbols))] = list(self._symbols.values())
        symbols = table[np.frombuffer(text.encode("utf-32-le"), np.uint32)]
        grams = np.lib.stride_tricks.sliding_window_view(symbols, _ORDER)
        grams = grams[grams[:, -2:].any(axis=1)]  # a word ends only once
        places = grams @ _SYMBOLS ** np.arange(_ORDER)[::-1]
        counts = np.bincount(places, minlength=_SYMBOLS**_ORDER).reshape((_SYMBOLS,) * _ORDER)

        probabilities = np.full(_SYMBOLS, 1 / _SYMBOLS)
        for forgotten in reversed(range(_ORDER)):
            seen = counts.sum(axis=tuple(range(forgotten)))
            totals = seen.sum(axis=-1, keepdims=True)
            probabilities = (seen + _SMOOTHING * probabilities) / (totals + _SMOOTHING)
        costs = -np.log(probabilities)
        costs[..., -1] += _RARE_LETTER
        self._costs = costs.astype(np.float32).ravel()

    def cost(self, word: str) -> float:
        """The cost of spelling the word out, and of ending it."""
        total = 0.0
        place = 0
        for letter in word + " ":
            symbol = self._symbols.get(letter, _SYMBOLS - 1)
            place = (place * _SYMBOLS + symbol) % len(self._costs)
            total += self._costs.item(place)
        return total
