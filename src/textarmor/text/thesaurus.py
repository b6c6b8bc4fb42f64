"""Synonyms in the right form, and which of them keep a word's sense where it stands."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import lemminflect

from textarmor.text import english, wordnet
from textarmor.text.words import Word

_TAGS = {
    "NOUN": ("NN", "NNS"),
    "VERB": ("VB", "VBD", "VBN", "VBZ", "VBG"),
    "ADJ": ("JJ", "JJR", "JJS"),
    "ADV": ("RB", "RBR", "RBS"),
}
_BASE_TAGS = {tags[0] for tags in _TAGS.values()}

# A faithful swap needs each of these: see `wordnet.Synonym` for the last three.
_SURE_OF_READING = 0.6
_MEANT = 0.15
_UNDERSTOOD = 0.15
_CLOSE = 0.3


class Reading(NamedTuple):
    """One way to read a word: "saw" is a noun, or the past tense of "see"."""

    lemma: str
    pos: str
    tags: tuple[str, ...]
    entry: wordnet.Entry


@lru_cache(maxsize=100_000)
def _forms(lemma: str, tag: str) -> tuple[str, ...]:
    if tag in _BASE_TAGS:
        return (lemma,)
    # Dictionary forms only: lemminflect's guesser invents words.
    return tuple(lemminflect.getInflection(lemma, tag, inflect_oov=False))


@lru_cache(maxsize=50_000)
def readings(word: str) -> tuple[Reading, ...]:
    lemmas = lemminflect.getAllLemmas(word)
    found = []
    for pos, all_tags in _TAGS.items():
        for lemma in dict.fromkeys((*lemmas.get(pos, ()), word)):
            entry = wordnet.entries(lemma).get(pos)
            if entry and (tags := tuple(tag for tag in all_tags if word in _forms(lemma, tag))):
                found.append(Reading(lemma, pos, ("NN",) if "NN" in tags else tags, entry))
    return tuple(found)


def _inflect(lemma: str, reading: Reading) -> str | None:
    """The lemma in the reading's form, if one spelling fits every form that the reading may be."""
    spellings = {next(iter(_forms(lemma, tag)), None) for tag in reading.tags}
    return spellings.pop() if len(spellings) == 1 else None


def _likely_reading(word: Word) -> Reading | None:
    """The reading that corpus counts and the neighbouring words favour, if one clearly leads."""

    def weight(reading: Reading) -> float:
        count = float(reading.entry.uses) / (1 if reading.tags[0] in _BASE_TAGS else 3)
        if word.before in english.DETERMINERS:
            return count * {"VERB": 0.02, "ADV": 0.5}.get(reading.pos, 1)
        if word.before in english.BEFORE_ADJECTIVES:
            return count * {"VERB": 0.02, "NOUN": 0.1}.get(reading.pos, 1)
        if word.before in english.LINKING_VERBS:
            return count * {"ADJ": 10}.get(reading.pos, 1)
        if word.before in english.BEFORE_VERBS or word.after in english.DETERMINERS:
            return count * {"VERB": 10}.get(reading.pos, 1)
        return count * {"VERB": 0.5}.get(reading.pos, 1)

    options = readings(word.text.lower())
    best = max(options, key=weight, default=None)
    return best if best and weight(best) >= _SURE_OF_READING * sum(map(weight, options)) else None


def _in_fixed_phrase(word: Word, reading: Reading) -> bool:
    return any(
        wordnet.is_phrase(word.before, form) or wordnet.is_phrase(form, word.after)
        for form in (word.text.lower(), reading.lemma)
    )


def same_form(word: Word, options: Sequence[str]) -> list[str]:
    """The options that, in the word's place, read as the same part of speech and inflection."""
    reading = _open_reading(word)

    def fits(new: str) -> bool:
        other = new.lower() not in english.FUNCTION_WORDS and _likely_reading(
            word._replace(text=new)
        )
        return bool(
            reading and other and other.lemma != reading.lemma and {*reading.tags} <= {*other.tags}
        )

    return [new for new in options if fits(new)] if reading else []


def _open_reading(word: Word) -> Reading | None:
    """The likely reading of a word that could be swapped: no function word, in no fixed phrase."""
    if len(word.text) < 3 or word.text.lower() in english.FUNCTION_WORDS:
        return None
    reading = _likely_reading(word)
    return None if not reading or _in_fixed_phrase(word, reading) else reading


def are_antonyms(first: str, second: str) -> bool:
    others = {reading.lemma for reading in readings(second.lower())}
    return any(others & reading.entry.antonyms for reading in readings(first.lower()))


class WordNetThesaurus:
    def __init__(self) -> None:
        readings("loaded")  # reads the tables now, and not during the first attack

    def synonyms(self, word: str) -> list[str]:
        """Synonyms in every sense, inflected like the word and bare, in lower case."""
        word = word.lower()
        forms = (
            form
            for reading in readings(word)
            for synonym in reading.entry.synonyms
            for form in (_inflect(synonym.lemma, reading), synonym.lemma)
        )
        return [form for form in dict.fromkeys(forms) if form and form != word]

    def faithful(self, word: Word) -> set[str]:
        """The synonyms that keep the word's part of speech, inflection and likely sense."""
        if not (reading := _open_reading(word)):
            return set()
        forms = (
            _inflect(synonym.lemma, reading)
            for synonym in reading.entry.synonyms
            if synonym.meant >= _MEANT and synonym.understood >= _UNDERSTOOD
            if synonym.closeness >= _CLOSE
        )
        return {form for form in forms if form and form in english.frequency_ranks()}


class UserThesaurus:
    """A user's own table. It vouches for the sense and the form of its pairs."""

    def __init__(self, table: Mapping[str, list[str]]) -> None:
        self._table = table

    def synonyms(self, word: str) -> list[str]:
        return self._table.get(word.lower(), [])

    def faithful(self, word: Word) -> set[str]:
        return {other.lower() for other in self.synonyms(word.text)}


Thesaurus = WordNetThesaurus | UserThesaurus
