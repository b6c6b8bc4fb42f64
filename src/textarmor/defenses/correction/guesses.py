"""The words that may have been meant by one stretch of text, each with its cost."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from heapq import nsmallest
from math import inf

from rapidfuzz.distance import OSA

from textarmor.defenses.correction.index import LONGEST, WILDCARD, WordIndex
from textarmor.defenses.correction.language_model import LanguageModel
from textarmor.defenses.correction.lookalikes import Lookalikes
from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.slips import Slips
from textarmor.defenses.correction.sounds import VOWELS, sound

Guess = tuple[str, float]
"""One or more word keys with spaces between them, and the cost of writing them as was done."""

DISGUISE = 7.0
"""The cost of a word being disguised at all. Each disguised character then adds little."""
_REPEATED = 0.3
_MASK = 1.0
_JOINED = 7.5
_FURTHER_JOINED = 4.0
_BY_SOUND = 10.5
_NO_VOWELS = 8.5
_SCRAMBLED = 11.5
_WIDE_SEARCH = 17.5  # search beyond one edit only if nothing costs less than this
_MOST_NEAR = 16
_MOST_FAR = 8
_MOST_STATES = 24
_LONGEST_DISGUISE = 80
_DROP_VOWELS = str.maketrans("", "", VOWELS.replace("y", ""))


class Guesser:
    """Proposes words for what was typed, whatever stands around it."""

    def __init__(self, model: LanguageModel) -> None:
        self._model = model
        self._slips = Slips(model.language)
        self.lookalikes = Lookalikes(model.alphabet, model.language.code)
        self.misspelt = Memo(self._misspelt)
        """The guesses for a word key that may be misspelt, or may be several words."""
        self.masked = Memo(self._masked)
        """The guesses for a pattern with wildcards."""

    @cached_property
    def index(self) -> WordIndex:
        """The words that may be guessed."""
        return WordIndex(self._model.targets)

    def unmasked(self, text: str, start: int, ends: Collection[int]) -> Iterator[tuple[int, Guess]]:
        """Each word that the text spells in disguise from `start` to one of the `ends`.

        Characters are read one by one as look-alikes, separators or repeats, for as long as some
        word starts with what has been read.
        """
        is_prefix = self.index.is_prefix
        meanings_of = self.lookalikes.meanings
        reached: dict[int, dict[str, float]] = {start: {"": 0.0}}
        for position in range(start, min(start + _LONGEST_DISGUISE, len(text))):
            if not reached:
                return
            prefixes = reached.pop(position, {})
            if len(prefixes) > _MOST_STATES:
                prefixes = dict(nsmallest(_MOST_STATES, prefixes.items(), key=lambda p: p[::-1]))
            character = text[position]
            steps = [(1, meaning) for meaning in meanings_of[character]]
            if position > start and character.lower() == text[position - 1].lower():
                steps.append((1, ("", _REPEATED)))
            for shape, meaning in self.lookalikes.drawings.get(character, ()):
                if text.startswith(shape, position):
                    steps.append((len(shape), meaning))
            for size, (letters, step_cost) in steps:
                end = position + size
                # A word neither starts nor ends with a separator.
                is_separator = not letters and step_cost > _REPEATED
                for prefix, cost in prefixes.items():
                    longer = prefix + letters
                    if not is_prefix[longer] or (is_separator and not prefix):
                        continue
                    cost += step_cost
                    later = reached.setdefault(end, {})
                    later[longer] = min(cost, later.get(longer, inf))
                    if cost and end in ends and not is_separator and longer in self.index.words:
                        yield end, (longer, DISGUISE + cost)

    def _masked(self, pattern: str) -> list[Guess]:
        cost = DISGUISE + _MASK * pattern.count(WILDCARD)
        words = self._likeliest(self.index.matching(pattern), _MOST_NEAR)
        return [(word, cost) for word in words]

    def _misspelt(self, typed: str) -> list[Guess]:
        guesses = dict(self._joined(typed))
        if len(typed) > LONGEST + 2:
            return list(guesses.items())
        near = (word for word, edits in self.index.near(typed, edits=1, bits=2) if edits)
        for word in self._likeliest(near, _MOST_NEAR):
            guesses[word] = self._slips.cost(word, typed, edits=1)
        costs = self._model.listed_costs
        best = min((costs[word] + cost for word, cost in guesses.items()), default=inf)
        if len(typed) > 2 and min(best, self._model.word_costs[typed] + 2) > _WIDE_SEARCH:
            for word, cost in self._far(typed):
                guesses[word] = min(cost, guesses.get(word, inf))
        guesses.pop(typed, None)
        return list(guesses.items())

    def _far(self, typed: str) -> Iterator[Guess]:
        """Guesses that are several edits away."""
        costs = self._model.listed_costs
        distances = {}
        if len(typed) > 3:
            edits = 2 if len(typed) < 7 else 3
            distances = dict(self.index.near(typed, edits, bits=3 if len(typed) < 6 else 4))
        far = [(costs[word] + 4 * edits, word) for word, edits in distances.items() if edits > 1]
        for _, word in nsmallest(_MOST_FAR, far):
            yield word, self._slips.cost(word, typed, distances[word])

        typed_sound = sound(typed)
        for word in self.index.sounding_like(typed)[:_MOST_FAR]:
            edits = OSA.distance(word, typed)
            if typed in (word.translate(_DROP_VOWELS), word[0] + word[1:].translate(_DROP_VOWELS)):
                yield word, _NO_VOWELS
            elif edits > 1 and sound(word) == typed_sound:
                yield word, min(_BY_SOUND + edits / 2, self._slips.cost(word, typed, edits))
            elif 1 < edits <= len(word) / 2:
                yield word, self._slips.cost(word, typed, edits)

        for word in self.index.anagrams(typed):
            if word == typed[::-1] or (word[0], word[-1]) == (typed[0], typed[-1]):
                yield word, _SCRAMBLED

    def _joined(self, typed: str) -> Iterator[Guess]:
        """The word as two standard words, or as more if it is long."""
        model = self._model
        for cut in range(1, min(len(typed), LONGEST)):
            if self.is_part(typed[:cut]) and self.is_part(typed[cut:]):
                yield f"{typed[:cut]} {typed[cut:]}", _JOINED
        if not 8 <= len(typed) <= _LONGEST_DISGUISE or model.is_listed(typed):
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
                    path = (cost + model.listed_costs[part] + _FURTHER_JOINED, (*words, part))
                    best[end] = min(path, best.get(end, path))
        _, words = best.get(len(typed), (inf, ()))
        if len(words) > 2:
            yield " ".join(words), _JOINED + _FURTHER_JOINED * (len(words) - 2)

    def is_part(self, word: str) -> bool:
        """Whether the word is plain enough to be cut out of a longer string."""
        return word in self.index.words and self._model.is_trusted(word)

    def _likeliest(self, words: Iterable[str], most: int) -> list[str]:
        costs = self._model.listed_costs
        return [word for _, word in sorted((costs[word], word) for word in words)[:most]]
