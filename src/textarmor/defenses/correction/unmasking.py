"""The words that a string spells exactly, in look-alikes, with separators or with repeats."""

from collections.abc import Iterator
from heapq import nsmallest
from math import inf

from textarmor.defenses.correction.index import WordIndex
from textarmor.defenses.correction.lookalikes import Lookalikes
from textarmor.defenses.correction.memo import Memo

LONGEST_DISGUISE = 80

_REPEATED = 0.3  # a letter drawn out, or a separator used once more
_MOST_STATES = 24

_State = tuple[str, bool]
"""The start of a word, and whether a separator was the last thing read."""


class Unmasker:
    """Reads a string one character at a time, for as long as some word starts with what it read."""

    def __init__(self, index: WordIndex, lookalikes: Lookalikes) -> None:
        self._index = index
        self._lookalikes = lookalikes
        self._states = Memo(self._read)

    def may_go_on(self, written: str) -> bool:
        """Whether a longer string that starts with this one may spell a word."""
        if len(written) > LONGEST_DISGUISE:
            return False
        return bool(self._states[written]) or self._lookalikes.starts_drawing(written)

    def words(self, written: str) -> Iterator[tuple[str, float]]:
        """Each word that the string disguises, with the cost of its disguised characters."""
        if len(written) > LONGEST_DISGUISE:
            return
        for (word, after_separator), cost in self._states[written].items():
            if cost and not after_separator and word in self._index.words:
                yield word, cost

    def _read(self, written: str) -> dict[_State, float]:
        if not written:
            return {("", False): 0.0}
        states: dict[_State, float] = {}
        for state, cost in self._steps(written):
            if cost < states.get(state, inf):
                states[state] = cost
        if len(states) > _MOST_STATES:
            return dict(nsmallest(_MOST_STATES, states.items(), key=lambda each: each[::-1]))
        return states

    def _steps(self, written: str) -> Iterator[tuple[_State, float]]:
        """The states that reading the last character leads to."""
        is_prefix = self._index.is_prefix
        character = written[-1]
        meanings = self._lookalikes.meanings[character]
        is_invisible = self._lookalikes.is_invisible(character)
        for (prefix, after_separator), cost in self._states[written[:-1]].items():
            for letters, step in meanings:
                if letters:
                    if is_prefix[prefix + letters]:
                        yield (prefix + letters, False), cost + step
                    if prefix.endswith(letters):
                        yield (prefix, after_separator), cost + step + _REPEATED
                elif is_invisible:
                    yield (prefix, after_separator), cost + step
                elif prefix:
                    is_again = character in written[:-1]
                    yield (prefix, True), cost + (_REPEATED if is_again else step)
        for drawing, letter, step in self._lookalikes.drawings.get(character, ()):
            if written.endswith(drawing):
                for (prefix, _), cost in self._states[written.removesuffix(drawing)].items():
                    if is_prefix[prefix + letter]:
                        yield (prefix + letter, False), cost + step
