"""The synonyms and typos of a word that adversarial training may put in its place."""

import numpy as np

from textarmor.attacks.characters import typos
from textarmor.text.languages.english import ENGLISH
from textarmor.text.thesaurus import WordNetThesaurus
from textarmor.text.words import stretch

# The kinds of edit. They are indices into tables.
SEMANTIC = 0
TYPO = 1

MOST_VARIANTS = 8
"""The most variants that one word has for one kind of edit."""


def variants(word: str, kind: int, rng: np.random.Generator) -> list[str]:
    """A few synonyms, or a few typos that spell no other word."""
    if not is_editable(word):
        return []
    if kind == SEMANTIC:
        span = stretch(word, 0, len(word))
        return sorted(WordNetThesaurus().faithful(span))[: MOST_VARIANTS // 2]
    misspellings = typos(word, ENGLISH)
    if not misspellings:
        return []
    drawn = [misspellings[i] for i in rng.integers(len(misspellings), size=MOST_VARIANTS)]
    return [typo for typo in drawn if not ENGLISH.is_word(typo)]


def is_editable(word: str) -> bool:
    """Short words, numbers and negations are never edited."""
    is_number = word in ENGLISH.numbers or not word.isalpha()
    return len(word) >= 3 and not is_number and not ENGLISH.is_negation(word)
