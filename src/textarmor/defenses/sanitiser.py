"""Undoing disguises and misspellings. Only a word that is unknown as it stands is ever touched.

A "reading" of a damaged word is a word that may have been meant by it.
"""

import math
import re
import string
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import compress, filterfalse, islice

import regex

from textarmor.core.edits import Candidate, Edit, apply
from textarmor.core.shipping import Rebuilder, Shippable
from textarmor.defenses.disguises import has_alien_characters, latinised, undisguised_forms
from textarmor.defenses.word_statistics import WordStatistics
from textarmor.models.architectures.vocabulary import split
from textarmor.tasks.hardening.guard import NamedArrays, Repair, likeliest
from textarmor.text import english
from textarmor.text.spelling import Speller
from textarmor.text.thesaurus import WordNetThesaurus
from textarmor.text.words import find_words, match_case

# Saved guards depend on these definitions of a word, so they are the sanitiser's own.
_SPACED_WORD = r"(?<![\w'’.-])[a-zA-Z](?P<gap>[ .-])[a-zA-Z](?:(?P=gap)[a-zA-Z]\b)+"
_DISGUISED_WORD = regex.compile(rf"{_SPACED_WORD}|[@$]?[\w\p{{Cf}}]+(?:[@$!]+\w+)*\$?")
_PLAIN_WORD = re.compile(r"\b\w+")
_SIGN_OF_DISGUISE = re.compile(r"[@$]|![a-zA-Z]|[ .-][a-zA-Z][ .-][a-zA-Z]\b")
_SCRIPT_WITHOUT_SPACES = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]+")
_FLAG_LETTER = regex.compile(r"\p{Regional_Indicator}")

# These bound the work on one text. 100,000 characters of English reviews stay below both.
MOST_UNKNOWN_WORDS = 5000
_MOST_RARE_WORDS = 6000

_LONGEST_WORD = 30
_CACHED_WORDS = 200_000
_COMMON_COUNT = 20  # a word is common if the training data uses it this often
_LEAST_OPPOSITION = 0.3  # log-odds by which another reading must speak against the answer


class Sanitiser(Shippable):
    """Repairs the words that are in neither the English dictionary nor the training data."""

    def __init__(self, statistics: WordStatistics) -> None:
        self.statistics = statistics
        self._known = {*english.frequency_ranks(), *statistics.words, *string.ascii_lowercase}
        self._rare = self._known.difference(statistics.words)
        self._common = set(compress(statistics.words, statistics.counts >= _COMMON_COUNT))
        self.readings = lru_cache(maxsize=_CACHED_WORDS)(self._readings)

    def for_worker(self, device: object) -> Rebuilder:
        return Sanitiser, (self.statistics,)

    @property
    def words(self) -> Sequence[str]:
        """The words of the training data."""
        return self.statistics.words

    @property
    def arrays(self) -> NamedArrays:
        """The statistics of those words, under the names that they are saved by."""
        return {"counts": self.statistics.counts, "leads": self.statistics.log_odds}

    def clear_cache(self) -> None:
        """Forget the words that were looked up."""
        self.readings.cache_clear()

    def check(self, text: str) -> list[Repair] | None:
        """The text's repairs, or None if it has too many unknown words to look them all up."""
        unknown = (match for match in self._unknown_words(text) if _repairable(match[0]))
        matches = list(islice(unknown, MOST_UNKNOWN_WORDS + 1))
        if len(matches) > MOST_UNKNOWN_WORDS:
            return None
        repairs = (Repair(*match.span(), self.readings(match[0])) for match in matches)
        return [repair for repair in repairs if repair.readings]

    def repairs(self, text: str) -> list[Repair]:
        """The text's repairs, or an empty list where `check` gives None."""
        return self.check(text) or []

    def clean(self, text: str) -> str:
        """The text with its likeliest repairs."""
        return apply(text, likeliest(self.repairs(text)))

    def worst_reading(self, repairs: Sequence[Repair], label: int) -> Candidate | None:
        """The repairs that speak most against a class, or None if they are the likeliest ones."""

        def support(word: str) -> float:
            return self.statistics.support(word.lower(), label)

        edits = []
        for start, end, readings in repairs:
            worst = min(readings, key=support)
            opposes = support(worst) < support(readings[0]) - _LEAST_OPPOSITION
            edits.append(Edit(start, end, worst if opposes else readings[0]))
        return None if tuple(edits) == likeliest(repairs) else tuple(edits)

    def weight(self, repairs: Sequence[Repair]) -> float:
        """How strongly the repairs suggest an attack. A slip in a frequent word counts most."""
        counts = (self.statistics.count(repair.readings[0].lower()) for repair in repairs)
        return sum(math.log(2 + count) for count in counts)

    def simplified(self, text: str) -> str:
        """Replace each word that training never saw with its most frequent synonym in training."""
        if sum(map(self._rare.__contains__, split(text))) > _MOST_RARE_WORDS:
            return text
        # Cutting a run of flags into words takes quadratic time, so another emoji stands in.
        without_flags = _FLAG_LETTER.sub("\N{BLACK FLAG}", text)
        edits = []
        for word in find_words(without_flags, lambda word: word.lower() in self._rare):
            if word.before and not word.text.islower():  # it may be a name
                continue
            synonyms = sorted(self._thesaurus.faithful(word))
            best = max(synonyms, key=self.statistics.count, default="")
            if self.statistics.count(best):
                edits.append(Edit(word.start, word.end, match_case(best, word.text)))
        return apply(text, tuple(edits))

    @cached_property
    def _thesaurus(self) -> WordNetThesaurus:
        return WordNetThesaurus()

    @cached_property
    def _speller(self) -> Speller:
        words = (word for word in self._known if 1 < len(word) <= _LONGEST_WORD)
        return Speller(filter(str.isalpha, words))

    def _unknown_words(self, text: str) -> Iterator[re.Match[str]]:
        """Find the unknown words. Most texts show no sign of a disguise, and take a faster way."""
        if not text.isascii() or _SIGN_OF_DISGUISE.search(text):
            matches = _DISGUISED_WORD.finditer(text)
            yield from (match for match in matches if match[0].lower() not in self._known)
        elif unknown := set(filterfalse(self._known.__contains__, split(text))):
            yield from (
                match for match in _PLAIN_WORD.finditer(text) if match[0].lower() in unknown
            )

    def _readings(self, word: str) -> tuple[str, ...]:
        """The known words that may have been meant, the likeliest first."""
        latin = latinised(word)
        # A word that is wholly of another script is no disguise.
        is_latin = latin.isascii() and any(map(str.isascii, word))
        lower = (latin if is_latin else word).lower()
        candidates = []
        if not (word.isascii() and word.isalpha()):
            forms = undisguised_forms(lower)
            candidates = [form for form in forms if form in self._known and len(form) > 1]
        if not candidates:
            candidates = self._respellings(lower, word)
        if not candidates and is_latin and has_alien_characters(word):
            return (latin,)
        candidates.sort(key=self._rank)
        return tuple(match_case(candidate, latin) for candidate in candidates)

    def _respellings(self, lower: str, written: str) -> list[str]:
        """The words within one typo of `lower`, or else the two that were run together in it."""
        shortest = 5 if written.isupper() else 3  # a shorter word in capitals is an acronym
        if not (shortest <= len(lower) <= _LONGEST_WORD and lower.isalpha()):
            return []
        # A word with a capital may be a name, so only a word from training will do for it.
        allowed = self.statistics.index if written[0].isupper() else self._known
        near = [word for word in self._speller.near(lower) if word in allowed]
        return near or self._splits(lower)

    def _splits(self, word: str) -> list[str]:
        """The ways to read the word as two common ones."""
        cuts = (i for i in range(2, len(word) - 1) if word[:i] in self._common)
        return [f"{word[:i]} {word[i:]}" for i in cuts if word[i:] in self._common]

    def _rank(self, word: str) -> tuple[int, int, str]:
        """Words that are frequent in training come first, then those frequent in English."""
        ranks = english.frequency_ranks()
        return -self.statistics.count(word), ranks.get(word, len(ranks)), word


def _repairable(word: str) -> bool:
    """Numbers, very long strings and scripts without spaces have no other readings."""
    if len(word) > 2 * _LONGEST_WORD or not any(map(str.isalpha, word)):
        return False
    return word.isascii() or not _SCRIPT_WITHOUT_SPACES.fullmatch(word)
