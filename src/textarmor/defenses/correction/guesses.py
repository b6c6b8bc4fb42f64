"""The words that may have been meant by one stretch of text, each with its cost."""

from collections.abc import Iterable, Iterator
from heapq import nsmallest
from math import inf

from rapidfuzz.distance import OSA

from textarmor.defenses.correction.index import LONGEST, WILDCARD, WordIndex
from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.slips import ANY_EDIT, Slips
from textarmor.defenses.correction.sounds import VOWELS, sound
from textarmor.defenses.correction.vocabulary import Vocabulary

Guess = tuple[str, float]
"""One or more word keys with spaces between them, and the cost of writing them as was done."""

DISGUISE = 7.0
"""The cost of a word being disguised at all. Each disguised character then adds little."""

# The costs of ways to write a word
_MASK = 1.0  # for each masked letter
_JOINED = 7.5
_FURTHER_JOINED = 4.0  # for each word after the second
_BY_SOUND = 10.0
_SOUND_EDIT = 0.8
_NO_VOWELS = 7.5
_SOME_VOWELS = 11.5
_SCRAMBLED = 12.0

# Further costs
_ROUGH_SOUND = 2.5  # where only the consonants are alike
_FAR = 3.0  # of several edits, where one would make a word
_FOR_SPACE = 2.5  # of a letter in place of a space
_SHORT = 3.0  # where so little is left that a reader could not restore it

# The limits of the search
_VIABLE = 7.0  # the most that the words around a guess can make up for
_FAR_VIABLE = 2.0
_REAL_WORD = 5.5  # how much less they can against a word of the dictionary
_WIDE_SEARCH = 17.0  # search beyond one edit only if nothing costs less than this
_COMMON_WORDS = 25_000  # only these are found beyond one edit
_COMMONEST_WORDS = 3000  # only these are found for a word of the dictionary
_MOST_NEAR = 16
_MOST_FAR = 5
_MOST_ALIKE = 25
_LONGEST_JOINED = 80


class Guesser:
    """Proposes words for what was typed, whatever stands around it."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._slips = Slips(vocabulary.language)
        self.index = WordIndex(vocabulary.targets())
        """The words that may be guessed."""
        self._common = WordIndex(vocabulary.targets(_COMMON_WORDS))
        self._commonest = WordIndex(vocabulary.targets(_COMMONEST_WORDS))
        self._sounds = Memo(sound)
        self.near = Memo(self._near)
        """The guesses that are one edit away from a word key."""
        self.misspelt = Memo(self._misspelt)
        """The guesses for a word key that may be misspelt, or may be several words."""
        self.masked = Memo(self._masked)
        """The guesses for a pattern with wildcards."""

    def _masked(self, pattern: str) -> list[Guess]:
        cost = DISGUISE + _MASK * pattern.count(WILDCARD)
        words = self._likeliest(self.index.matching(pattern), _MOST_NEAR)
        return self._viable(dict.fromkeys(words, cost), inf)

    def _misspelt(self, typed: str) -> list[Guess]:
        as_typed = self._vocabulary.word_costs[typed]
        if self._vocabulary.is_standard(typed):
            return self._viable(dict(self.near[typed]), as_typed - _REAL_WORD)
        guesses: dict[str, float] = {}
        _add(guesses, self._joined(typed))
        _add(guesses, self._run_together(typed))
        if len(typed) > LONGEST + 2:
            return self._viable(guesses, as_typed)
        _add(guesses, self.near[typed])
        if len(typed) > 2:
            _add(guesses, self._respelt(typed, self._least(guesses, as_typed) + _VIABLE))
        least = self._least(guesses, as_typed)
        if len(typed) > 3 and least > _WIDE_SEARCH:
            further = _FAR if self.near[typed] else 0.0
            far = self._far(typed, least + _FAR_VIABLE - further)
            _add(guesses, ((word, cost + further) for word, cost in far))
        guesses.pop(typed, None)
        return self._viable(guesses, as_typed)

    def _near(self, typed: str) -> list[Guess]:
        index = self.index
        if self._vocabulary.is_standard(typed):
            index = self._commonest
        elif self._vocabulary.is_listed(typed) or len(typed) < 4:
            index = self._common
        near = (word for word, edits in index.near(typed, edits=1, bits=2) if edits)
        words = self._likeliest(near, _MOST_NEAR)
        costs = self._vocabulary.guess_costs
        shortness = _SHORT if len(typed) <= 2 else 0.0
        return [
            (word, self._slips.cost(word, typed, edits=1) + shortness)
            for word in words
            if costs[word] < costs[words[0]] + _VIABLE + 1
        ]

    def _total(self, guess: Guess) -> float:
        words, cost = guess
        return cost + sum(map(self._vocabulary.guess_costs.__getitem__, words.split()))

    def _least(self, guesses: dict[str, float], as_typed: float) -> float:
        return min([as_typed, *map(self._total, guesses.items())])

    def _viable(self, guesses: dict[str, float], as_typed: float) -> list[Guess]:
        """The guesses that some context could make the likeliest reading."""
        ceiling = self._least(guesses, as_typed) + _VIABLE
        return [guess for guess in guesses.items() if self._total(guess) <= ceiling]

    def _respelt(self, typed: str, ceiling: float) -> Iterator[Guess]:
        """Words that lost their vowels or were written by ear, and may cost less than a ceiling."""
        by_style = _NO_VOWELS if set(VOWELS).isdisjoint(typed[1:-1]) else _SOME_VOWELS
        for word in self._common.with_vowels(typed)[:_MOST_FAR]:
            yield word, by_style

        costs = self._vocabulary.guess_costs
        ranked = []
        for word in self._common.sounding_like(typed, _MOST_ALIKE):
            edits = OSA.distance(word, typed)
            if 1 < edits <= max(len(word), len(typed)) / 2 + 1:
                ranked.append((costs[word] + _BY_SOUND + _SOUND_EDIT * edits, edits, word))
        for least, edits, word in nsmallest(_MOST_FAR, ranked):
            if least < ceiling:
                roughness = 0.0 if self._sounds[word] == self._sounds[typed] else _ROUGH_SOUND
                by_ear = _BY_SOUND + _SOUND_EDIT * edits + roughness
                yield word, min(by_ear, self._slips.cost(word, typed, edits) + _FAR)

    def _far(self, typed: str, ceiling: float) -> Iterator[Guess]:
        """Guesses that are several edits away, and may cost less than the ceiling."""
        costs = self._vocabulary.guess_costs
        distances = {}
        if len(typed) > 4:
            edits = 2 if len(typed) < 8 else 3
            distances = dict(self._common.near(typed, edits, bits=3 if len(typed) < 7 else 4))
        far = [(costs[word] + 5 * edits, word) for word, edits in distances.items() if edits > 1]
        for least, word in nsmallest(_MOST_FAR, far):
            if least < ceiling:
                yield word, self._slips.cost(word, typed, distances[word])

        for word in self.index.anagrams(typed):
            if word == typed[::-1] or (word[0], word[-1]) == (typed[0], typed[-1]):
                yield word, _SCRAMBLED

    def _joined(self, typed: str) -> Iterator[Guess]:
        """The word as two words, perhaps with another character in place of their space."""
        vocabulary = self._vocabulary
        for cut in range(1, min(len(typed), LONGEST)):
            head = typed[:cut]
            if not self.is_part(head):
                continue
            if self.is_part(typed[cut:]):
                yield f"{head} {typed[cut:]}", _JOINED
            if self.is_part(typed[cut + 1 :]):
                further = _FOR_SPACE if typed[cut] in vocabulary.alphabet else 0.0
                yield f"{head} {typed[cut + 1 :]}", ANY_EDIT + further

    def _run_together(self, typed: str) -> Iterator[Guess]:
        """The word as three or more words, by the likeliest sequence."""
        vocabulary = self._vocabulary
        if not 8 <= len(typed) <= _LONGEST_JOINED or vocabulary.is_listed(typed):
            return
        best: dict[int, tuple[float, tuple[str, ...]]] = {0: (0.0, ())}
        for start in range(len(typed)):
            if start not in best:
                continue
            cost, words = best[start]
            for end in range(start + 1, len(typed) + 1):
                part = typed[start:end]
                if not self.index.is_prefix[part]:
                    break
                if self.is_part(part):
                    path = (cost + vocabulary.listed_costs[part] + _FURTHER_JOINED, (*words, part))
                    best[end] = min(path, best.get(end, path))
        _, words = best.get(len(typed), (inf, ()))
        if len(words) > 2:
            yield " ".join(words), _JOINED + _FURTHER_JOINED * (len(words) - 2)

    def is_part(self, word: str) -> bool:
        """Whether the word is plain enough to be cut out of a longer string."""
        return word in self.index.words and self._vocabulary.is_trusted(word)

    def _likeliest(self, words: Iterable[str], most: int) -> list[str]:
        costs = self._vocabulary.guess_costs
        return [word for _, word in sorted((costs[word], word) for word in words)[:most]]


def _add(guesses: dict[str, float], more: Iterable[Guess]) -> None:
    for words, cost in more:
        guesses[words] = min(cost, guesses.get(words, inf))
