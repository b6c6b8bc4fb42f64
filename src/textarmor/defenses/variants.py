"""The synonyms and typos of a word that adversarial training may put in its place."""

import numpy as np

from textarmor.attacks import rules
from textarmor.attacks.characters import typos
from textarmor.text import english
from textarmor.text.thesaurus import WordNetThesaurus
from textarmor.text.words import stretch

# The kinds of edit. They are indices into tables.
SEMANTIC = 0
TYPO = 1

MOST_VARIANTS = 8
"""Of one word and kind."""


def variants(word: str, kind: int, rng: np.random.Generator) -> list[str]:
    """A few synonyms or typos that the language rules allow."""
    if not is_editable(word):
        return []
    span = stretch(word, 0, len(word))
    if kind == SEMANTIC:
        return sorted(WordNetThesaurus().faithful(span))[: MOST_VARIANTS // 2]
    misspellings = typos(word)
    if not misspellings:
        return []
    drawn = [misspellings[i] for i in rng.integers(len(misspellings), size=MOST_VARIANTS)]
    return list(rules.spell_no_other_word(span, drawn))


def is_editable(word: str) -> bool:
    """Short words, numbers and negations are never edited."""
    is_number = word in english.NUMBERS or not word.isalpha()
    return len(word) >= 3 and not is_number and not english.is_negation(word)
