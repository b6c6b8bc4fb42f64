"""Synonyms in the right form, and which of them keep a word's sense where it stands."""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import NamedTuple

import lemminflect

from textarmor.core.caching import per_run, run_scope
from textarmor.text import english, wordnet
from textarmor.text.words import Word

# The Penn Treebank tags of each part of speech, with that of its base form first.
_TAGS = {
    "NOUN": ("NN", "NNS"),
    "VERB": ("VB", "VBD", "VBN", "VBZ", "VBG"),
    "ADJ": ("JJ", "JJR", "JJS"),
    "ADV": ("RB", "RBR", "RBS"),
}
_BASE_TAGS = {tags[0] for tags in _TAGS.values()}

_INFLECTED_DISCOUNT = 3  # an inflected form gets about a third of its lemma's uses

# A faithful swap needs each of these.
_MIN_LETTERS = 3
_MIN_READING_SHARE = 0.6  # the likeliest reading's share of the weight of all readings
_MIN_MEANT = 0.15  # how often the word has the sense that it shares with the synonym
_MIN_UNDERSTOOD = 0.15  # how often the synonym has that sense
_MIN_CLOSENESS = 0.3  # how alike the two words are in meaning


class Reading(NamedTuple):
    """One way to read a word: "saw" is a noun, or the past tense of "see"."""

    lemma: str
    pos: str
    tags: tuple[str, ...]
    """The inflections that the word may be."""
    entry: wordnet.Entry


@per_run
def _forms(lemma: str, tag: str) -> tuple[str, ...]:
    if tag in _BASE_TAGS:
        return (lemma,)
    # Dictionary forms only: lemminflect's guesser invents words.
    return tuple(lemminflect.getInflection(lemma, tag, inflect_oov=False))


@per_run
def readings(word: str) -> tuple[Reading, ...]:
    """Every way to read a word in lower case."""
    lemmas = lemminflect.getAllLemmas(word)
    possible = []
    for pos, all_tags in _TAGS.items():
        for lemma in dict.fromkeys((*lemmas.get(pos, ()), word)):
            entry = wordnet.entries(lemma).get(pos)
            if not entry:
                continue
            tags = tuple(tag for tag in all_tags if word in _forms(lemma, tag))
            if "NN" in tags:
                tags = ("NN",)  # a noun whose plural is spelt alike counts as singular
            if tags:
                possible.append(Reading(lemma, pos, tags, entry))
    return tuple(possible)


def inflect(lemma: str, reading: Reading) -> str | None:
    """The lemma in the reading's form, if one spelling fits every form that the reading may be."""
    spellings = {next(iter(_forms(lemma, tag)), None) for tag in reading.tags}
    return spellings.pop() if len(spellings) == 1 else None


def _pos_weights(word: Word) -> dict[str, float]:
    """How much likelier than usual each part of speech is, between the word's neighbours."""
    if word.before in english.DETERMINERS:
        return {"VERB": 0.02, "ADV": 0.5}
    if word.before in english.BEFORE_ADJECTIVES:
        return {"VERB": 0.02, "NOUN": 0.1}
    if word.before in english.LINKING_VERBS:
        return {"ADJ": 10}
    if word.before in english.BEFORE_VERBS or word.after in english.DETERMINERS:
        return {"VERB": 10}
    return {"VERB": 0.5}


def reading_weight(word: Word, reading: Reading) -> float:
    """How much corpus counts and the neighbouring words favour a reading of the word."""
    discount = 1 if reading.tags[0] in _BASE_TAGS else _INFLECTED_DISCOUNT
    return reading.entry.uses / discount * _pos_weights(word).get(reading.pos, 1)


def _likely_reading(word: Word) -> Reading | None:
    """The reading of most weight, if one clearly leads."""
    options = readings(word.text.lower())
    if not options:
        return None
    weight = partial(reading_weight, word)
    best = max(options, key=weight)
    return best if weight(best) >= _MIN_READING_SHARE * sum(map(weight, options)) else None


def in_fixed_phrase(word: Word, reading: Reading) -> bool:
    """Whether the word and a neighbour are a phrase of WordNet's, such as "ice cream"."""
    return any(
        wordnet.is_phrase(word.before, form) or wordnet.is_phrase(form, word.after)
        for form in (word.text.lower(), reading.lemma)
    )


def is_swappable(word: str) -> bool:
    """Whether the word is long enough to have synonyms, and is no function word."""
    return len(word) >= _MIN_LETTERS and word.lower() not in english.FUNCTION_WORDS


def _swappable_reading(word: Word) -> Reading | None:
    """The word's likely reading. None for a short or function word, or one in a fixed phrase."""
    if not is_swappable(word.text):
        return None
    reading = _likely_reading(word)
    return None if not reading or in_fixed_phrase(word, reading) else reading


def _keeps_sense(synonym: wordnet.Synonym) -> bool:
    shares_sense = synonym.meant >= _MIN_MEANT and synonym.understood >= _MIN_UNDERSTOOD
    return shares_sense and synonym.closeness >= _MIN_CLOSENESS


def are_antonyms(first: str, second: str) -> bool:
    """Whether WordNet opposes the two words, in any reading of them."""
    others = {reading.lemma for reading in readings(second.lower())}
    return any(others & reading.entry.antonyms for reading in readings(first.lower()))


class WordNetThesaurus:
    """English synonyms from WordNet."""

    def __init__(self) -> None:
        # A served model's guard calls `faithful` outside any run, where `per_run` keeps nothing.
        self._lookups: dict[Hashable, object] = {}
        readings("word")  # reads the tables now, and not during the first attack

    def synonyms(self, word: str) -> list[str]:
        """Synonyms in every sense and in lower case, in the word's inflection and the base form."""
        word = word.lower()
        forms = (
            form
            for reading in readings(word)
            for synonym in reading.entry.synonyms
            for form in (inflect(synonym.lemma, reading), synonym.lemma)
        )
        return [form for form in dict.fromkeys(forms) if form and form != word]

    def faithful(self, word: Word) -> set[str]:
        """The synonyms that keep the word's part of speech, inflection and likely sense."""
        with run_scope(self._lookups):
            reading = _swappable_reading(word)
            if not reading:
                return set()
            synonyms = filter(_keeps_sense, reading.entry.synonyms)
            forms = [inflect(synonym.lemma, reading) for synonym in synonyms]
        return {form for form in forms if form and form in english.frequency_ranks()}


class UserThesaurus:
    """A user's own table. It vouches for the sense and the form of its pairs."""

    def __init__(self, table: Mapping[str, list[str]]) -> None:
        self._table = table

    def synonyms(self, word: str) -> list[str]:
        """The table's synonyms of the word, as they are written there."""
        return self._table.get(word.lower(), [])


Thesaurus = WordNetThesaurus | UserThesaurus
