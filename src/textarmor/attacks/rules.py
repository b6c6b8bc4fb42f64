"""The language rules, which keep an edit from changing what a text means."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache

import regex

from textarmor.attacks.recipe import Rule
from textarmor.language import english
from textarmor.language.thesaurus import Thesaurus, are_antonyms
from textarmor.language.words import Word

_VERBATIM = regex.compile(
    r"(?:https?://|ftp://|www\.)\S+"  # URLs
    r"|(?<![\w.+-])[\w.+-]*+@[\w.-]+"  # e-mail addresses and handles
    r"|(?<![\w.-])(?:[\w-]++\.)+(?:com|org|net|edu|gov|info|biz|io|co|uk|de|ru|ly)\b(?:/\S*)?"
    r"|</?[a-zA-Z][^<>]{0,200}>|&#?\w+;|\[[A-Z]+\]"  # markup, and typed special tokens
)
_PAIR = regex.compile("[A-Za-z]{1,2}")
_NUMBER = regex.compile(r"^\p{N}|\p{N}$|\p{N}{2}")  # but not "idi0t"


@lru_cache(maxsize=512)
def _verbatim_bounds(text: str) -> list[int]:
    return [bound for match in _VERBATIM.finditer(text) for bound in match.span()]


def keep_facts(word: Word, options: Sequence[str]) -> Sequence[str]:
    """Numbers, URLs, addresses and markup stay as they are."""
    inside = bisect_right(_verbatim_bounds(word.source), word.start) % 2
    return (
        ()
        if inside or _NUMBER.search(word.text) or word.text.lower() in english.NUMBERS
        else options
    )


def keep_negation(word: Word, options: Sequence[str]) -> Sequence[str]:
    """No negation is added, removed or damaged."""
    if english.is_negation(word.text) or word.after in ("n't", "n’t"):
        return ()
    return [new for new in options if not any(map(english.is_negation, new.split()))]


def spell_no_other_word(word: Word, options: Sequence[str]) -> Sequence[str]:
    """A typo must read as a slip, so it may not spell a word, and most pairs of letters do."""
    known = english.frequency_ranks()
    return [new for new in options if new.lower() not in known and not _PAIR.fullmatch(new)]


def keep_article(word: Word, options: Sequence[str]) -> Sequence[str]:
    """A word after "a" or "an" must still fit it."""
    if word.before not in ("a", "an"):
        return options
    return [new for new in options if english.article(new) == word.before]


def keep_names(word: Word, options: Sequence[str]) -> Sequence[str]:
    """A capital inside a sentence marks a name, which has no synonyms."""
    return () if word.text.istitle() and word.before else options


def no_antonym(word: Word, options: Sequence[str]) -> Sequence[str]:
    return [new for new in options if not are_antonyms(word.text, new)]


def keep_sense(thesaurus: Thesaurus) -> Rule:
    """A swap keeps the word's part of speech, its inflection and its likely sense."""

    def rule(word: Word, options: Sequence[str]) -> Sequence[str]:
        faithful = thesaurus.faithful(word)
        return [new for new in options if new.lower() in faithful]

    return rule
