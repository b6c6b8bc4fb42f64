"""What training may put in a word's place: a random misspelling, or a word of like meaning.

Misspellings come from general operations on characters, and from no attack's table.
"""

import random
import string
from collections import Counter
from collections.abc import Sequence

import numpy as np

from textarmor.models.architectures.vocabulary import most_common, word_counts
from textarmor.text.language import Language
from textarmor.text.words import match_case, stretch
lazy from textarmor.runtime.device import pick_device
lazy from textarmor.text.lexicon import load_lexicon

# The kinds of edit. They are also the first two terms of the loss.
SEMANTIC = 0
TYPO = 1

_ALPHABET_TEXTS = 2000  # the texts whose letters are counted
_ALPHABET_SIZE = 3000
_MARKS = string.punctuation + string.digits
_FOREIGN_CODES = (0xA1, 0x2C00)  # Unicode's alphabets and symbols, from Latin-1 on
_REPEAT_SHARE = 0.25  # the chance of one more operation, after each
_WORDS_WITH_SWAPS = 6000  # the most frequent ones
_NEIGHBOURS = 16


class Misspeller:
    """Draws misspellings, with the letters of some texts and with any other character."""

    def __init__(self, texts: Sequence[str], language: Language, seed: int) -> None:
        counts = Counter("".join(texts[:_ALPHABET_TEXTS]).lower())
        letters = {letter: count for letter, count in counts.items() if letter.isalpha()}
        self._letters = most_common(letters, _ALPHABET_SIZE) or list(string.ascii_lowercase)
        self._dictionary = language.frequency_ranks()
        self._random = random.Random(seed)

    def variants(self, word: str, count: int) -> list[str]:
        """Up to `count` misspellings. None is another word, which could change the label."""
        drawn = dict.fromkeys(self._misspelt(word) for _ in range(count))
        return [
            new
            for new in drawn
            if new.strip() not in ("", word) and not self._is_other_word(new.lower(), word.lower())
        ]

    def _is_other_word(self, new: str, word: str) -> bool:
        return len(new) > 2 and new != word and new in self._dictionary

    def _misspelt(self, word: str) -> str:
        word = self._changed(word)
        while word and self._random.random() < _REPEAT_SHARE:
            word = self._changed(word)
        return word

    def _changed(self, word: str) -> str:
        """The word after one operation."""
        place = self._random.randrange(len(word))
        head = word[:place]
        letter = word[place]
        tail = word[place + 1 :]
        draw = self._random.random()
        if draw < 0.35:
            return head + self._character() + tail
        if draw < 0.55:
            return head + self._character() + letter + tail
        if draw < 0.75:
            return head + letter + self._character() + tail
        if draw < 0.85:
            return head + tail
        if draw < 0.93:
            return head + tail[:1] + letter + tail[1:]
        if draw < 0.98:
            return head + letter * self._random.randint(2, 4) + tail
        return self._character().join(word)

    def _character(self) -> str:
        draw = self._random.random()
        if draw < 0.65:
            return self._random.choice(self._letters)
        if draw < 0.8:
            return " "
        if draw < 0.92:
            return self._random.choice(_MARKS)
        foreign = chr(self._random.randrange(*_FOREIGN_CODES))
        return foreign if foreign.isprintable() else "\N{ZERO WIDTH SPACE}"


class Swapper:
    """Draws words of like meaning: synonyms, and the nearest of some texts' own words."""

    def __init__(
        self, texts: Sequence[str], language: Language, device: str | None, seed: int
    ) -> None:
        self._language = language
        self._thesaurus = language.thesaurus()
        self._random = random.Random(seed)
        self._neighbours: dict[str, list[str]] = {}
        if device:
            counts = {w: n for w, n in word_counts(texts).items() if self._is_swappable(w)}
            self._neighbours = _neighbours(most_common(counts, _WORDS_WITH_SWAPS), language, device)
        self._swaps: dict[str, list[str]] = {}

    def variants(self, word: str, count: int) -> list[str]:
        """Up to `count` words that may stand for this one."""
        lower = word.lower()
        if lower not in self._swaps:
            self._swaps[lower] = self._all_swaps(lower)
        swaps = self._swaps[lower]
        return [match_case(new, word) for new in self._random.sample(swaps, min(count, len(swaps)))]

    def _all_swaps(self, word: str) -> list[str]:
        if not self._is_swappable(word):
            return []
        swaps = set(self._neighbours.get(word, ()))
        if self._thesaurus:
            swaps |= self._thesaurus.faithful(stretch(word, 0, len(word)))
        return sorted(new for new in swaps if not self._language.are_antonyms(word, new))

    def _is_swappable(self, word: str) -> bool:
        language = self._language
        is_content = len(word) > 2 and word not in language.function_words
        return is_content and language.is_word(word) and is_editable(word, language)


def is_editable(word: str, language: Language) -> bool:
    """Numbers and negations are never edited, since the label may hang on them."""
    is_number = word.lower() in language.numbers or not word[0].isalpha()
    return not is_number and not language.is_negation(word)


def _neighbours(words: Sequence[str], language: Language, device: str) -> dict[str, list[str]]:
    """For each word, those of the others that are closest to it in meaning and tone."""
    if not words:
        return {}
    closeness = load_lexicon(pick_device(device), language).closeness(words, words)
    np.fill_diagonal(closeness, 0)
    neighbours = {}
    for word, cosines in zip(words, closeness, strict=True):
        closest = sorted(np.flatnonzero(cosines).tolist(), key=lambda i: -cosines[i])[:_NEIGHBOURS]
        neighbours[word] = [words[i] for i in closest]
    return neighbours
