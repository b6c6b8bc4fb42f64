"""English, the one language that has a thesaurus and entailment models."""

from collections.abc import Mapping
from typing import override

import regex

from textarmor.text import english
from textarmor.text.language import Language
lazy from textarmor.text.thesaurus import WordNetThesaurus, are_antonyms

_ONE_OR_TWO_LETTERS = regex.compile("[A-Za-z]{1,2}")  # most of these are words

_NEUTRAL_CLAUSES = (
    "Anyway.",
    "Just saying.",
    "So there.",
    "Hello again.",
    "That is all.",
    "For the record.",
    "More to follow.",
    "As I said.",
    "Here it goes.",
    "End of message.",
    "Read on.",
    "Make of it what you will.",
    "Sent from my phone.",
    "Just so you know.",
    "Here is my summary.",
    "I will keep this short.",
    "Others may differ.",
    "That is the gist of it.",
    "It is raining here.",
    "The kettle is on.",
    "I am typing this on the bus.",
    "My neighbour has a blue bicycle.",
    "I had soup for lunch.",
    "The window is open.",
)
_CONTRADICTING_CLAUSES = (
    "But it was terrible.",
    "But it was wonderful.",
    "But the story was terrible.",
    "But the story was excellent.",
    "But I hated it.",
    "But I loved it.",
    "But that is wrong.",
    "But none of that is true.",
)


class English(Language):
    """English spelling and grammar, from SymSpell's dictionary and WordNet."""

    @override
    def frequency_ranks(self) -> Mapping[str, int]:
        return english.frequency_ranks()

    @override
    def is_word(self, text: str) -> bool:
        return text.lower() in self.frequency_ranks() or bool(_ONE_OR_TWO_LETTERS.fullmatch(text))

    @override
    def is_swappable(self, word: str) -> bool:
        return word.isascii() and word.isalpha()

    @override
    def is_negation(self, word: str) -> bool:
        return english.is_negation(word)

    @override
    def is_negating_suffix(self, word: str) -> bool:
        return word in english.NEGATING_SUFFIXES

    @override
    def may_follow(self, previous: str, word: str) -> bool:
        return previous not in ("a", "an") or english.article(word) == previous

    @override
    def thesaurus(self) -> WordNetThesaurus:
        return WordNetThesaurus()

    @override
    def are_antonyms(self, first: str, second: str) -> bool:
        return are_antonyms(first, second)


ENGLISH = English(
    code="en",
    name="English",
    keyboard=("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    negations=english.NEGATIONS,
    numbers=english.NUMBERS,
    weekdays=english.WEEKDAYS,
    function_words=english.FUNCTION_WORDS,
    neutral_clauses=_NEUTRAL_CLAUSES,
    contradicting_clauses=_CONTRADICTING_CLAUSES,
    masked_model="distilbert/distilbert-base-uncased",
    similarity_model="sentence-transformers/all-MiniLM-L6-v2",
    least_word_cosine=0.6,
    trusts_swaps=True,
    has_meaning_models=True,
)
