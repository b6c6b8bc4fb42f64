"""Undoing disguises and misspellings. Only a word that is unknown as it stands is ever touched."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import compress, filterfalse, islice
from typing import NamedTuple

import regex

from textarmor.attacks.characters import LEET, LOOK_ALIKES
from textarmor.core.edits import Candidate, Edit, apply
from textarmor.core.shipping import Rebuilder, Shippable
from textarmor.defenses.evidence import Evidence
from textarmor.models.architectures.vocabulary import split
from textarmor.text import english
from textarmor.text.spelling import Speller
from textarmor.text.thesaurus import WordNetThesaurus
from textarmor.text.words import find_words, match_case

_LATIN = {ord(c): min(twins) for c, twins in LOOK_ALIKES.items() if not c.isascii()}
_LETTERS = {sign: [c for c in LEET if sign in LEET[c]] for signs in LEET.values() for sign in signs}
_UNSEEN = regex.compile(r"[\p{Cf}\p{Mn}]")
_SPACED = r"(?<![\w'’.-])[a-zA-Z](?P<gap>[ .-])[a-zA-Z](?:(?P=gap)[a-zA-Z]\b)+"
_SPAN = regex.compile(rf"{_SPACED}|[@$]?[\w\p{{Cf}}]+(?:[@$!]+\w+)*\$?")
_DISGUISE = re.compile(r"[@$]|![a-zA-Z]|[ .-][a-zA-Z][ .-][a-zA-Z]\b")
_WHOLE = re.compile(r"\b\w+")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]+")
_FLAG_LETTER = regex.compile(r"\p{Regional_Indicator}")
_LONGEST = 30
# These bound the work on one text. 100,000 characters of English reviews stay below both.
MOST_UNKNOWN_WORDS = 5000
_MOST_RARE_WORDS = 6000
_COMMON = 20  # uses in training
_OPPOSED = 0.3  # log-odds by which another reading must speak against the answer to be tried


class Repair(NamedTuple):
    start: int
    end: int
    readings: tuple[str, ...]
    """The words that may have been meant, the likeliest first."""


class Sanitiser(Shippable):
    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        self._known = {*english.frequency_ranks(), *evidence.words, *"abcdefghijklmnopqrstuvwxyz"}
        self._unseen = self._known.difference(evidence.words)
        self._common = set(compress(evidence.words, evidence.counts >= _COMMON))
        self.readings = lru_cache(maxsize=200_000)(self._readings)

    def check(self, text: str) -> list[Repair] | None:
        """The text's repairs, or None if it has too many unknown words to look them all up."""
        unknown = (match for match in self._unknown(text) if _repairable(match[0]))
        matches = list(islice(unknown, MOST_UNKNOWN_WORDS + 1))
        if len(matches) > MOST_UNKNOWN_WORDS:
            return None
        read = (Repair(match.start(), match.end(), self.readings(match[0])) for match in matches)
        return [repair for repair in read if repair.readings]

    def repairs(self, text: str) -> list[Repair]:
        """As `check`, but a text that cannot be checked is left as it is."""
        return self.check(text) or []

    def _unknown(self, text: str) -> Iterator[re.Match[str]]:
        if not text.isascii() or _DISGUISE.search(text):
            yield from (m for m in _SPAN.finditer(text) if m[0].lower() not in self._known)
        elif unknown := set(filterfalse(self._known.__contains__, split(text))):
            yield from (m for m in _WHOLE.finditer(text) if m[0].lower() in unknown)

    def for_worker(self, device: object) -> Rebuilder:
        return Sanitiser, (self.evidence,)

    def clean(self, text: str) -> str:
        return apply(text, likeliest(self.repairs(text)))

    def against(self, repairs: Sequence[Repair], label: int) -> Candidate | None:
        """The reading that speaks most against a class, if that is not the likeliest one."""

        def lead(word: str) -> float:
            return self.evidence.lead(word.lower(), label)

        edits = []
        for start, end, readings in repairs:
            worst = min(readings, key=lead)
            opposed = lead(worst) < lead(readings[0]) - _OPPOSED
            edits.append(Edit(start, end, worst if opposed else readings[0]))
        return None if tuple(edits) == likeliest(repairs) else tuple(edits)

    def weight(self, repairs: Sequence[Repair]) -> float:
        """A slip in a word that the model knows well is more telling than an odd name."""
        return sum(math.log(2 + self.evidence.count(r.readings[0].lower())) for r in repairs)

    def plainer(self, text: str) -> str:
        """Words that training never saw, as the synonyms that it saw most."""
        rare = sum(map(self._unseen.__contains__, split(text)))
        if rare > _MOST_RARE_WORDS:
            return text
        count = self.evidence.count
        edits = []
        # Cutting a run of flags into words takes quadratic time, so another emoji stands in.
        unflagged = _FLAG_LETTER.sub("\N{BLACK FLAG}", text)
        for word in find_words(unflagged, lambda word: word.lower() in self._unseen):
            if word.text.islower() or not word.before:
                best = max(sorted(self._thesaurus.faithful(word)), key=count, default="")
                if count(best):
                    edits.append(Edit(word.start, word.end, match_case(best, word.text)))
        return apply(text, tuple(edits))

    @cached_property
    def _thesaurus(self) -> WordNetThesaurus:
        return WordNetThesaurus()

    @cached_property
    def _speller(self) -> Speller:
        return Speller(w for w in self._known if 1 < len(w) <= _LONGEST and w.isalpha())

    def _readings(self, word: str) -> tuple[str, ...]:
        bare, disguised, plain, found = word, False, word.lower(), []
        if not (word.isascii() and word.isalpha()):
            bare = _UNSEEN.sub("", unicodedata.normalize("NFKD", word)).translate(_LATIN)
            disguised = any(map(str.isascii, word)) and bare.isascii()  # no word of another script
            plain = (bare if disguised else word).lower()
            found = [form for form in _undisguised(plain) if form in self._known and len(form) > 1]
        shortest = 5 if word.isupper() else 3  # not an acronym
        if not found and shortest <= len(plain) <= _LONGEST and plain.isalpha():
            # A word with a capital may be a name, so only a word from training will do for it.
            terms = self.evidence.index if word[0].isupper() else self._known
            found = [w for w in self._speller.near(plain) if w in terms] or self._parted(plain)
        if not found and disguised and regex.search(r"[\p{Cf}\p{Cyrillic}\p{Greek}]", word):
            return (bare,)
        ranks = english.frequency_ranks()
        found.sort(key=lambda near: (-self.evidence.count(near), ranks.get(near, len(ranks)), near))
        return tuple(match_case(near, bare) for near in found)

    def _parted(self, word: str) -> list[str]:
        """Two common words that were run together."""
        cuts = (i for i in range(2, len(word) - 1) if word[:i] in self._common)
        return [f"{word[:i]} {word[i:]}" for i in cuts if word[i:] in self._common]


def _repairable(word: str) -> bool:
    """Numbers, very long strings and scripts without spaces have no other readings."""
    if len(word) > 2 * _LONGEST or not any(map(str.isalpha, word)):
        return False
    return word.isascii() or not _UNSPACED.fullmatch(word)


def _undisguised(word: str) -> list[str]:
    """As it stands, without gaps between its letters, and with leetspeak read each way."""
    forms = [word, re.sub("[ .-]", "", word)]
    if sum(map(str.isalpha, word)) >= max(2, len(word) / 3):
        forms += ["".join(_LETTERS.get(char, char)[way] for char in word) for way in (0, -1)]
    return list(dict.fromkeys(forms))


def likeliest(repairs: Sequence[Repair]) -> Candidate:
    return tuple(Edit(start, end, readings[0]) for start, end, readings in repairs)
