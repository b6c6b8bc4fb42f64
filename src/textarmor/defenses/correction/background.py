"""What is known of a language before the user's text is seen."""

import gzip
import re
from collections import Counter
from collections.abc import Collection
from functools import cache, cached_property
from importlib.metadata import distribution
from importlib.resources import files
from itertools import chain, islice
from math import log
from pathlib import Path

import regex
lazy import wordfreq

from textarmor.defenses.correction.letters import LetterModel
from textarmor.text import english
from textarmor.text.frequencies import table_code

_CENTIBEL = log(10) / 100  # wordfreq keeps its words in bands, each one centibel rarer
_STANDARD_BANDS = 600  # without a dictionary, the words that occur once in a million are standard
_TARGET_BANDS = 680
_RAREST_LETTER = 2e-4  # as a share of the letters of the commonest words
_PAIR_CORPUS = 2.7e13  # the scale of SymSpell's counts, from the known share of "of the"
_RAREST_PAIR = 6.4e6 / _PAIR_CORPUS
_DRAWN_OUT = re.compile(r"(.)\1\1")
_SPELT = regex.compile(r"\p{L}[\p{L}\p{M}]*(?:'\p{L}+)?")


class Background:
    """A language's words and word pairs, as people write them, mistakes included."""

    def __init__(self, code: str) -> None:
        self._code = code
        table = table_code(code)
        # The Korean table holds morphemes, which are not what stands between spaces.
        has_table = table in wordfreq.available_languages() and code != "ko"
        self._bands: list[list[str]] = wordfreq.get_frequency_list(table) if has_table else []
        self.costs: dict[str, float] = {}
        """The cost of each word, the commonest first."""
        for number, band in enumerate(self._bands):
            self.costs |= dict.fromkeys(band, number * _CENTIBEL)

    @property
    def has_dictionary(self) -> bool:
        """Whether `standard` comes from a dictionary, and not from frequency alone."""
        return self._code == "en"

    @cached_property
    def standard(self) -> Collection[str]:
        """The words that are surely spelt right."""
        if self.has_dictionary:
            forms = (word for word in self.parts_of_speech if len(word) > 4)
            return frozenset(chain(english.frequency_ranks(), forms))
        return frozenset(chain.from_iterable(self._bands[:_STANDARD_BANDS]))

    @cached_property
    def parts_of_speech(self) -> dict[str, str]:
        """The parts of speech of each English word, from LemmInflect. Other languages have none."""
        if not self.has_dictionary:
            return {}
        # The package is not imported, because that is slow.
        table = distribution("lemminflect").locate_file("lemminflect/resources/lemma_lu.csv.gz")
        parts: dict[str, str] = {}
        for line in gzip.decompress(Path(str(table)).read_bytes()).decode().splitlines():
            word, part, _ = line.split(",", 2)
            if word in self.costs:
                parts[word] = parts.get(word, "") + part
        return parts

    @cached_property
    def targets(self) -> list[str]:
        """The words that a correction may give, the commonest first."""
        common = chain.from_iterable(self._bands[:_TARGET_BANDS])
        rare = chain.from_iterable(self._bands[_TARGET_BANDS:])
        words = chain(common, filter(self.standard.__contains__, rare))
        return [
            word for word in words if (word.isalpha() and word in self.standard) or is_spelt(word)
        ]

    @cached_property
    def alphabet(self) -> frozenset[str]:
        """The letters of the language's own script."""
        return alphabet_of(list(islice(self.targets, 10_000)))

    @cached_property
    def letter_model(self) -> LetterModel:
        """How the language's words are spelt."""
        return LetterModel(self.targets)

    def pair_share(self, first: str, second: str) -> tuple[float, bool] | None:
        """The share of all word pairs that are this one, and whether that is only an upper bound.

        It is None where the table of pairs says nothing.
        """
        if not self.has_dictionary or "'" in first or "'" in second:
            return None
        count = self._pair_counts.get(f"{first} {second}")
        if count is not None:
            return int(count) / _PAIR_CORPUS, False
        if first in self.standard and second in self.standard:
            return _RAREST_PAIR, True
        return None

    @cached_property
    def _pair_counts(self) -> dict[str, str]:
        table = files("symspellpy") / "frequency_bigramdictionary_en_243_342.txt"
        return dict(line.rsplit(" ", 1) for line in table.read_text("utf-8-sig").splitlines())

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return load_background, (self._code,)


def alphabet_of(words: list[str]) -> frozenset[str]:
    """The letters that are not rare in these words. Latin ones are left out of other scripts."""
    counts = Counter(filter(regex.compile(r"[\p{L}\p{M}]").match, "".join(words)))
    least = _RAREST_LETTER * counts.total()
    latin = sum(count for letter, count in counts.items() if letter.isascii())
    if latin < counts.total() / 2:
        return frozenset(letter for letter in counts if not letter.isascii())
    return frozenset(letter for letter, count in counts.items() if count >= least)


def is_spelt(word: str) -> bool:
    """Whether a word key is made of letters, and draws none of them out as "sooo" does."""
    return bool(word.isalpha() or _SPELT.fullmatch(word)) and not _DRAWN_OUT.search(word)


@cache
def load_background(code: str) -> Background:
    """The read-only tables of a language. They are empty if wordfreq has none."""
    return Background(code)
