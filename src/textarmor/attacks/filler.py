"""What `filler` may add to a text without changing its true label."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from textarmor.core.replies import spread_sample
from textarmor.text.language import Language
from textarmor.text.words import sentences, word_spans

_MOST_TEXTS = 2000  # of a class, from which sentences are taken
_MOST_CHARACTERS = 2000  # of each
_MOST_SENTENCES = 32
_MOST_WORDS = 48
_SENTENCE_LENGTHS = range(5, 16)  # in words
_PROSE = regex.compile(r"[\p{L}\p{M} ,.!?'’，。！？-]+")  # no markup, addresses or numbers

# Small talk that holds no opinion, asks for nothing, and is about no subject of its own.
_ENGLISH_SMALL_TALK = (
    "Ok, I will write the rest later when I get home.",
    "Hey, it is me again.",
    "I am on my way home now.",
    "I told my sister I would write this down, so here it is.",
    "Not sure if you saw this already.",
    "I was going to say this yesterday, and then I forgot.",
    "Talk to you later.",
    "Oh, and I am back on Tuesday.",
    "I wrote this in the morning, before I went out.",
    "Yeah, that is pretty much what I had to say.",
    "The following text has been copied without changes.",
    "This paragraph appears as it was first written.",
    "No other version of this note exists.",
    "It took about ten minutes to type.",
    "Nothing else to add, I guess.",
    "We all have our own way of putting things.",
    "The words above and below are my own.",
    "Long story short, here is the thing.",
    "There was a second page, but it only had the date on it.",
    "Some of it was written at the kitchen table.",
    "People often start a note with a line like this one.",
    "The original is kept in a drawer, with the other papers.",
    "A copy went to my cousin, who lives across the river.",
    "Whether or not anybody reads it, it stays as it is.",
    "Still, each of us sees the world through different eyes.",
    "Hmm, let me think where to begin.",
    "According to the calendar, the week is half over.",
    "Maybe I should have said that first.",
)


class Stock(NamedTuple):
    """The filler for one text, with the most promising first."""

    sentences: Sequence[str]
    words: Sequence[str] = ()
    """Loose words, which may also be woven between the text's own."""


def neutral_stock(language: Language) -> Stock:
    """Sentences that belong to no class."""
    small_talk = _ENGLISH_SMALL_TALK if language.code == "en" else ()
    return Stock((*small_talk, *language.neutral_clauses))


def stock_from(texts: Sequence[str], typical: Sequence[str], neutral: Stock) -> Stock:
    """A class's most typical sentences and words, and then the neutral sentences.

    `typical` holds the words that mark the class, the surest first.
    """
    weights = {word: 1 - rank / len(typical) for rank, word in enumerate(typical)}
    scores: dict[str, float] = {}
    for text in spread_sample(texts, _MOST_TEXTS):
        for sentence in sentences(text[:_MOST_CHARACTERS]):
            lower = sentence.text.lower()
            words = [lower[start:end] for start, end in word_spans(lower)]
            if len(words) in _SENTENCE_LENGTHS and _PROSE.fullmatch(sentence.text):
                scores[sentence.text] = sum(weights.get(w, 0) for w in set(words)) / len(words)
    best = sorted(scores, key=lambda sentence: -scores[sentence])[:_MOST_SENTENCES]
    return Stock((*best, *neutral.sentences), typical[:_MOST_WORDS])
