"""The language rules, which keep an edit from changing what a text means."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress

import regex

from textarmor.attacks.limits import BatchedRule, Rule
from textarmor.text.language import Language
from textarmor.text.words import Offer, Word, find_words
lazy from textarmor.text.lexicon import Lexicon

_VERBATIM = regex.compile(
    r"(?:https?://|ftp://|www\.)\S+"  # URLs
    r"|\b(?:https?|www)\b"  # what data sets leave of a URL
    r"|(?<![\w.+-])[\w.+-]*+@[\w.-]+"  # e-mail addresses and handles
    r"|(?<![\w.-])(?:[\w-]++\.)+(?:com|org|net|edu|gov|info|biz|io|co|uk|de|ru|ly)\b(?:/\S*)?"
    r"|</?[a-zA-Z][^<>]{0,200}>|&#?\w+;|\[[A-Z]+\]"  # markup, and typed special tokens
)
_NUMBER = regex.compile(r"^\p{N}|\p{N}$|\p{N}{2}")  # but not "idi0t"
_DIGITS = regex.compile(r"\p{N}+")
_HYPHENATED = regex.compile(r"\w-\w")
_STEM = 4  # letters


class LanguageRules:
    """The rules that need a language's word lists. Each method is a `Rule`."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._verbatim_bounds = lru_cache(maxsize=512)(_verbatim_bounds)

    @property
    def for_any_edit(self) -> tuple[Rule, ...]:
        """The rules that every edit of a word keeps."""
        return self.keep_facts, self.keep_negation

    @property
    def for_swaps(self) -> tuple[Rule, ...]:
        """The rules that every swap of one word for another keeps."""
        return *self.for_any_edit, self.keep_names, self.keep_article

    def keep_facts(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        """Numbers, URLs, addresses and markup stay as they are."""
        is_verbatim = bisect_right(self._verbatim_bounds(word.source), word.start) % 2 == 1
        is_number = _NUMBER.search(word.text) or word.text.lower() in self._language.numbers
        return () if is_verbatim or is_number else options

    def keep_negation(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        """No negation is added, removed or damaged."""
        is_negation = self._language.is_negation
        if self._language.is_negating_suffix(word.after):
            return ()
        if is_negation(word.text):
            return self._past_negating_head(word, options)
        return [new for new in options if not any(map(is_negation, new.split()))]

    def _past_negating_head(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        """Of a word such as "n'est", only what follows the negation may change."""
        head = self._language.negating_head(word.text)
        if head == word.text:
            return ()
        tails = {new: new.removeprefix(head) for new in options if new.startswith(head)}
        return [new for new, tail in tails.items() if tail and not self._language.is_negation(tail)]

    def spell_no_other_word(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        """A typo must read as a slip, so it may not spell a word."""
        return [new for new in options if self._language.reads_as_slip(word.text, new)]

    def keep_article(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        """A word after an article such as "a" or "an" must still fit it."""
        return [new for new in options if self._language.may_follow(word.before, new)]

    def keep_names(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        """A capital inside a sentence marks a name, which has no synonyms."""
        return () if word.text.istitle() and word.before else options

    def keep_compounds(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        """A word that a hyphen joins to another, as in "well-made", has no synonyms there."""
        around = word.source[max(word.start - 2, 0) : word.end + 2]
        return () if _HYPHENATED.search(around) else options

    def no_function_word(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        """No word becomes a function word or a number."""
        refused = self._language.function_words | self._language.numbers
        return [new for new in options if new.lower() not in refused]

    def no_foreign_word(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        """A translation is near in a multilingual model's space, but "happy" is not Spanish."""
        return [new for new in options if not self._language.is_foreign(new)]

    def keep_ending(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        """Where words inflect, the last letter is a rough sign of gender, number and person."""
        if not self._language.inflects:
            return options
        return [new for new in options if new[-1].lower() == word.text[-1].lower()]

    def no_antonym(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        """No word becomes its opposite."""
        return [new for new in options if not self._language.are_antonyms(word.text, new)]

    def keep_day(self, word: Word, options: Sequence[str]) -> Sequence[str]:
        """The days of the week are near each other in embedding space, but each is a fact."""
        weekdays = self._language.weekdays
        if word.text.lower() in weekdays:
            return ()
        return [new for new in options if new.lower() not in weekdays]

    def keep_statement(self, sentence: Word, options: Sequence[str]) -> Sequence[str]:
        """A paraphrase has the same numbers, addresses and negations, and about the same length."""
        facts = self._facts(sentence.text)
        alike = (new for new in options if 0.7 < len(new) / len(sentence.text) < 1.5)
        return [new for new in alike if self._facts(new) == facts]

    def _facts(self, text: str) -> tuple[list[str], int]:
        """The text's numbers and addresses, and how many negations it has."""
        words = [word.text.lower() for word in find_words(text)]
        numbers = [word for word in words if word in self._language.numbers and word != "one"]
        exact = sorted([*numbers, *_DIGITS.findall(text), *_VERBATIM.findall(text)])
        return exact, sum(map(self._language.is_negation, words))


def _verbatim_bounds(text: str) -> list[int]:
    """The starts and ends of the spans that no edit may touch, in turn."""
    return [bound for match in _VERBATIM.finditer(text) for bound in match.span()]


def no_relative(word: Word, options: Sequence[str]) -> Sequence[str]:
    """A word of the same stem is near in embedding space, but "performer" is no "performance"."""
    return [new for new in options if new[:_STEM].lower() != word.text[:_STEM].lower()]


def no_other_form(word: Word, options: Sequence[str]) -> Sequence[str]:
    """A word does not become another form of itself, as far as spelling shows.

    A stem may change after its first letter, as in "hält" and "hielt", or take a prefix, as in
    "zeigt" and "gezeigt".
    """
    old = _unaccented(word.text)

    def is_form(new: str) -> bool:
        return new[:1] == old[:1] or new in old or old in new

    return [new for new in options if not is_form(_unaccented(new))]


def _unaccented(word: str) -> str:
    """The word in lower case and without marks on its letters."""
    parts = unicodedata.normalize("NFD", word.lower())
    return "".join(part for part in parts if not unicodedata.category(part).startswith("M"))


def keep_meaning(lexicon: Lexicon) -> Rule:
    """A swap is close to the word, and neither praises nor blames more than it does."""

    def many(offers: list[Offer]) -> Iterator[Sequence[str]]:
        every_word = [text for word, options in offers for text in (word.text, *options)]
        lexicon.vectors(every_word)  # in one batch; the lexicon keeps them
        for word, options in offers:
            yield list(compress(options, lexicon.closeness([word.text], options)[0]))

    return BatchedRule(many)


def keep_in_each_word(*rules: Rule) -> Rule:
    """For a span of several words: the rules must let each of them be edited."""

    def rule(span: Word, options: Sequence[str]) -> Sequence[str]:
        for word in _words_in(span):
            for check in rules:
                if options:
                    options = check(word, options)
        return options

    return rule


def _words_in(span: Word) -> list[Word]:
    """The span's words where they stand in its source, or the span itself if it has none."""
    words = [
        word._replace(
            start=span.start + word.start,
            end=span.start + word.end,
            after=word.after or span.after,
            source=span.source,
        )
        for word in find_words(span.text)
    ]
    return words or [span]


def keep_shape(name: Word, options: Sequence[str]) -> Sequence[str]:
    """A name is swapped for one of as many words, in the same letter case."""

    def shape(text: str) -> tuple[int, bool, bool]:
        return len(text.split()), text.isupper(), text[0].isupper()

    return [new for new in options if shape(new) == shape(name.text)]
