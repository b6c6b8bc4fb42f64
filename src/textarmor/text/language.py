"""What the attacks and their rules must know of a language."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf

import regex

from textarmor.text import frequencies
lazy from textarmor.text.thesaurus import WordNetThesaurus

MULTILINGUAL_MASKED_MODEL = "distilbert/distilbert-base-multilingual-cased"
MULTILINGUAL_SIMILARITY_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# The multilingual masked model offers words of these languages in the texts of others.
_WIDESPREAD = ("en", "de", "es", "fr", "it", "pt")
# Most strings of one or two letters are words, so all are taken for words.
_ONE_OR_TWO_LETTERS = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}]{1,2}")
_APOSTROPHE = regex.compile("['’]")


@dataclass(frozen=True, eq=False, kw_only=True)
class Language:
    """A language's spelling, word lists and helper models. Its words are in lower case."""

    code: str
    """Its ISO 639-1 code."""
    name: str
    keyboard: tuple[str, ...] = ()
    """The rows of letters on its usual keyboard, from the top."""
    accents: tuple[str, ...] = ()
    """Groups of letters that differ only in their accents, such as "eéèê"."""
    negations: frozenset[str] = frozenset()
    negating_parts: tuple[str, ...] = ()
    """Any word that holds one of these negates, as "n'est" does in French."""
    numbers: frozenset[str] = frozenset()
    weekdays: frozenset[str] = frozenset()
    function_words: frozenset[str] = frozenset()
    """Articles, pronouns, prepositions and the like, which are never swapped or added."""
    neutral_clauses: tuple[str, ...] = ()
    """Sentences that give no opinion, and name no person, place, date or number. The shortest come
    first, because a long one would leave a short text too unlike its original."""
    contradicting_clauses: tuple[str, ...] = ()
    """Sentences that the `contradiction` attack adds, each of which starts with "but"."""
    inflects: bool = True
    """Whether its words change their endings."""
    masked_model: str | None = MULTILINGUAL_MASKED_MODEL
    """The model that proposes word swaps, if one can."""
    similarity_model: str = MULTILINGUAL_SIMILARITY_MODEL
    least_word_cosine: float = 0.97
    """The lowest cosine, under the similarity model, at which a word may replace another."""
    trusts_swaps: bool = False
    """Whether enough of the masked model's swaps were found valid to try them by default."""
    has_meaning_models: bool = False
    """Whether the entailment models can read the language."""

    def frequency_ranks(self) -> Mapping[str, int]:
        """Its common words, the most common at rank 0."""
        return frequencies.frequency_ranks(self.code)

    def is_word(self, text: str) -> bool:
        """Whether a reader would take the text for a word, and not for a typo."""
        return all(
            _ONE_OR_TWO_LETTERS.fullmatch(part) or frequencies.is_common(part, self.code)
            for part in _APOSTROPHE.split(text)
        )

    def is_foreign(self, word: str) -> bool:
        """Whether the word ranks higher in a widespread other language than in this one."""
        lower = word.lower()
        rank = self.frequency_ranks().get(lower, inf)
        return any(frequencies.frequency_ranks(code).get(lower, inf) < rank for code in _WIDESPREAD)

    def reads_as_slip(self, word: str, typo: str) -> bool:
        """Whether a reader would take `typo` for a misspelling of `word`, not for another word."""
        return not self.is_word(typo)

    def is_swappable(self, word: str) -> bool:
        """Whether the masked model may be asked for replacements of this word."""
        return word[0].isalpha() and word.lower() not in self.function_words and self.is_word(word)

    def is_negation(self, word: str) -> bool:
        """Whether the word negates, as "never" and "isn't" do."""
        lower = word.lower()
        return lower in self.negations or any(part in lower for part in self.negating_parts)

    def negating_head(self, word: str) -> str:
        """The word up to the end of its last negating part, such as "n'" of "n'est".

        A word without one of the `negating_parts` is returned whole.
        """
        lower = word.lower()
        ends = [lower.rfind(part) + len(part) for part in self.negating_parts if part in lower]
        return word[: max(ends, default=len(word))]

    def is_negating_suffix(self, word: str) -> bool:
        """Whether the word is a negation that was cut off the word before it, as in "ca n't"."""
        return False

    def may_follow(self, previous: str, word: str) -> bool:
        """Whether the word's sound suits the word before it, as with "a" and "an"."""
        return True

    def thesaurus(self) -> WordNetThesaurus | None:
        """Its synonyms, if any ship with the package."""
        return None

    def are_antonyms(self, first: str, second: str) -> bool:
        """Whether the two words are known to be opposites."""
        return False

    def homophones(self, letter: str) -> str:
        """The characters that may be typed for `letter` by mistake, in a script typed by sound."""
        return ""

    @cached_property
    def neighbouring_keys(self) -> dict[str, str]:
        """For each letter of the keyboard, in either case, the letters around it."""
        # Each row of keys lies half a key to the right of the row above.
        places = {
            key: (column + row / 2, row)
            for row, keys in enumerate(self.keyboard)
            for column, key in enumerate(keys)
        }
        neighbours = {}
        for key, place in places.items():
            near = [other for other in places if other != key and _touch(place, places[other])]
            neighbours[key] = "".join(near)
        return _in_both_cases(neighbours)

    @cached_property
    def accent_variants(self) -> dict[str, str]:
        """For each letter that takes accents, in either case, its other forms."""
        variants = {letter: group.replace(letter, "") for group in self.accents for letter in group}
        return _in_both_cases(variants)


def _touch(first: tuple[float, int], second: tuple[float, int]) -> bool:
    return abs(first[0] - second[0]) <= 1 and abs(first[1] - second[1]) <= 1


def _in_both_cases(table: dict[str, str]) -> dict[str, str]:
    capitals = {_capitals(letter): _capitals(others) for letter, others in table.items()}
    return capitals | table


def _capitals(letters: str) -> str:
    return letters.replace("ß", "ẞ").upper()  # `upper` alone turns "ß" into "SS"
