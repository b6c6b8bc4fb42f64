"""The language rules, which keep an edit from changing what a text means."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress

import regex

from textarmor.attacks.limits import BatchedRule, Rule
from textarmor.text import english
from textarmor.text.lexicon import Lexicon
from textarmor.text.thesaurus import Thesaurus, are_antonyms
from textarmor.text.words import Offer, Word, find_words

_VERBATIM = regex.compile(
    r"(?:https?://|ftp://|www\.)\S+"  # URLs
    r"|(?<![\w.+-])[\w.+-]*+@[\w.-]+"  # e-mail addresses and handles
    r"|(?<![\w.-])(?:[\w-]++\.)+(?:com|org|net|edu|gov|info|biz|io|co|uk|de|ru|ly)\b(?:/\S*)?"
    r"|</?[a-zA-Z][^<>]{0,200}>|&#?\w+;|\[[A-Z]+\]"  # markup, and typed special tokens
)
_PAIR = regex.compile("[A-Za-z]{1,2}")
_NUMBER = regex.compile(r"^\p{N}|\p{N}$|\p{N}{2}")  # but not "idi0t"
_DIGITS = regex.compile(r"\p{N}+")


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


def keep_day(word: Word, options: Sequence[str]) -> Sequence[str]:
    """The days of the week are near each other in embedding space, but each is a fact."""
    return [new for new in options if not {new.lower(), word.text.lower()} & english.WEEKDAYS]


def no_relative(word: Word, options: Sequence[str]) -> Sequence[str]:
    """A word of the same stem is near in embedding space, but "performer" is no "performance"."""
    return [new for new in options if new[:4].lower() != word.text[:4].lower()]


def keep_sense(thesaurus: Thesaurus) -> Rule:
    """A swap keeps the word's part of speech, its inflection and its likely sense."""

    def rule(word: Word, options: Sequence[str]) -> Sequence[str]:
        faithful = thesaurus.faithful(word)
        return [new for new in options if new.lower() in faithful]

    return rule


def keep_meaning(lexicon: Lexicon) -> Rule:
    """A swap is close to the word, and neither praises nor blames more than it does."""

    def many(offers: list[Offer]) -> Iterator[Sequence[str]]:
        lexicon.vectors([text for word, options in offers for text in (word.text, *options)])
        for word, options in offers:
            yield list(compress(options, lexicon.closeness([word.text], options)[0]))

    return BatchedRule(many)


def keep_in_each_word(*rules: Rule) -> Rule:
    """For a span of several words: the rules must let each of them be edited."""

    def rule(span: Word, options: Sequence[str]) -> Sequence[str]:
        for word in find_words(span.text) or [span]:
            start = span.start + word.start * (word is not span)
            placed = word._replace(start=start, source=span.source, after=word.after or span.after)
            for check in rules:
                options = options and check(placed, options)
        return options

    return rule


def keep_statement(sentence: Word, options: Sequence[str]) -> Sequence[str]:
    """A paraphrase has the same numbers, addresses and negations, and about the same length."""

    def facts(text: str) -> tuple[object, ...]:
        words = [word.text.lower() for word in find_words(text)]
        numbers = [word for word in words if word in english.NUMBERS - {"one"}]
        exact = sorted([*numbers, *_DIGITS.findall(text), *_VERBATIM.findall(text)])
        return exact, sum(map(english.is_negation, words))

    own, length = facts(sentence.text), len(sentence.text)
    return [new for new in options if facts(new) == own and 0.7 < len(new) / length < 1.5]


def keep_shape(name: Word, options: Sequence[str]) -> Sequence[str]:
    """A name is swapped for one of as many words, in the same letter case."""

    def shape(text: str) -> tuple[object, ...]:
        return len(text.split()), text.isupper(), text[0].isupper()

    return [new for new in options if shape(new) == shape(name.text)]
