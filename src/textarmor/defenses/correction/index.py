"""Finds the words of a list that resemble a string, in tens of microseconds."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA, Hamming, Indel

from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.sounds import VOWELS, consonants

LONGEST = 24
"""The most letters in a word that can be found."""
WILDCARD = "*"

_DROP_VOWELS = str.maketrans("", "", VOWELS)


class WordIndex:
    """A list of words, searched by spelling, by pattern, by prefix and by sound.

    Each word has a signature of 64 bits: which letters it has once, and which twice. An edit
    changes at most two bits, so one pass over the signatures leaves few words to compare.
    """

    def __init__(self, words: Sequence[str]) -> None:
        self._ranked = words
        by_length = sorted((word for word in words if len(word) <= LONGEST), key=len)
        self.words = frozenset(by_length)
        self._by_length = np.array(by_length, object)
        self._starts = [bisect_left(by_length, size, key=len) for size in range(LONGEST + 2)]
        self._signatures = _signatures(by_length)
        self.is_prefix = Memo(self._is_prefix)
        """Whether some word starts with a string."""
        self.is_suffix = Memo(self._is_suffix)
        """Whether some word ends with a string."""

    def near(self, typed: str, edits: int, bits: int) -> list[tuple[str, int]]:
        """The words within so many edits and signature bits, each with its number of edits."""
        reach = min(edits, 2)
        window = self._window(len(typed) - reach, len(typed) + reach)
        close = np.bitwise_count(self._signatures[window] ^ _signature(typed)) <= bits
        words = self._by_length[window][close.nonzero()].tolist()
        matches = process.extract(typed, words, scorer=OSA.distance, score_cutoff=edits, limit=None)
        return [(word, int(distance)) for word, distance, _ in matches]

    def anagrams(self, typed: str) -> list[str]:
        """The words that have the same letters in any order."""
        window = self._window(len(typed), len(typed))
        words = self._by_length[window][self._signatures[window] == _signature(typed)]
        return [word for word in words if sorted(word) == sorted(typed)]

    def matching(self, pattern: str) -> list[str]:
        """The words that equal the pattern, in which each `WILDCARD` stands for one letter."""
        window = self._window(len(pattern), len(pattern))
        signature = _signature(pattern.replace(WILDCARD, ""))
        has_letters = self._signatures[window] & signature == signature
        words = self._by_length[window][has_letters.nonzero()].tolist()
        hidden = pattern.count(WILDCARD)
        matches = process.extract(
            pattern, words, scorer=Hamming.distance, score_cutoff=hidden, limit=None
        )
        return [word for word, _, _ in matches]

    def sounding_like(self, typed: str, most: int) -> list[str]:
        """The first words that have the same consonant sounds, with "c" soft or hard."""
        sounds = dict.fromkeys(map(consonants, dict.fromkeys((typed, typed.replace("c", "k")))))
        return [word for sound in sounds for word in self._by_sound.get(sound, ())[:most]]

    def with_vowels(self, typed: str) -> list[str]:
        """The words that are this one with more vowels in it."""
        words = self._by_consonants.get(typed.translate(_DROP_VOWELS), ())
        return [word for word in words if 0 < len(word) - len(typed) == Indel.distance(word, typed)]

    @cached_property
    def _by_consonants(self) -> dict[str, list[str]]:
        return _grouped(self._ranked, "\n".join(self._ranked).translate(_DROP_VOWELS))

    @cached_property
    def _by_sound(self) -> dict[str, list[str]]:
        return _grouped(self._ranked, consonants("\n".join(self._ranked)))

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.words)

    @cached_property
    def _backwards(self) -> list[str]:
        return sorted(word[::-1] for word in self.words)

    def _window(self, shortest: int, longest: int) -> slice:
        first = min(max(shortest, 0), LONGEST + 1)
        return slice(self._starts[first], self._starts[min(longest, LONGEST) + 1])

    def _is_prefix(self, prefix: str) -> bool:
        return _any_starts_with(self._sorted, prefix)

    def _is_suffix(self, suffix: str) -> bool:
        return _any_starts_with(self._backwards, suffix[::-1])


def _any_starts_with(in_order: list[str], prefix: str) -> bool:
    place = bisect_left(in_order, prefix)
    return place < len(in_order) and in_order[place].startswith(prefix)


def _grouped(words: Sequence[str], keys: str) -> dict[str, list[str]]:
    """The words by their keys, which are given one to a line."""
    groups = defaultdict(list)
    for key, word in zip(keys.split("\n"), words, strict=False):
        groups[key].append(word)
    return groups


def _signature(word: str) -> np.uint64:
    once = twice = 0
    for letter in word:
        bit = 1 << ord(letter) % 32
        twice |= once & bit
        once |= bit
    return np.uint64(twice << 32 | once)


def _signatures(words: list[str]) -> np.typing.NDArray[np.uint64]:
    codes = np.array(words, f"U{LONGEST}").view(np.uint32).reshape(-1, LONGEST)
    once = np.zeros(len(words), np.uint32)
    twice = once.copy()
    for column in codes.T:
        bits = (column > 0).astype(np.uint32) << column % 32
        twice |= once & bits
        once |= bits
    return twice.astype(np.uint64) << 32 | once
