"""The named attacks."""

from collections.abc import Callable, Iterable, Mapping

from textarmor.attacks import rules
from textarmor.attacks.beam import beam_search
from textarmor.attacks.characters import homoglyphs, typos
from textarmor.attacks.recipe import Attack
from textarmor.core.errors import InputError, listing
from textarmor.language.thesaurus import UserThesaurus, WordNetThesaurus
from textarmor.language.words import match_case

Synonyms = Mapping[str, list[str]] | None

_ALWAYS = (rules.keep_facts, rules.keep_negation)


def typo(_: Synonyms) -> Attack:
    return Attack(
        "typo",
        lambda word: typos(word.text),
        (*_ALWAYS, rules.spell_no_other_word),
        beam_search,
        character_level=True,
    )


def homoglyph(_: Synonyms) -> Attack:
    return Attack(
        "homoglyph", lambda word: homoglyphs(word.text), _ALWAYS, beam_search, character_level=True
    )


def synonym(table: Synonyms) -> Attack:
    thesaurus = WordNetThesaurus() if table is None else UserThesaurus(table)
    return Attack(
        "synonym",
        lambda word: [match_case(new, word.text) for new in thesaurus.synonyms(word.text)],
        (
            *_ALWAYS,
            rules.keep_sense(thesaurus),
            rules.keep_names,
            rules.keep_article,
            rules.no_antonym,
        ),
        beam_search,
    )


ATTACKS: dict[str, Callable[[Synonyms], Attack]] = {
    recipe.__name__: recipe for recipe in (typo, homoglyph, synonym)
}


def attack_names(given: Iterable[str]) -> list[str]:
    names = list(dict.fromkeys(name.lower() for name in given))
    if unknown := [name for name in names if name not in ATTACKS]:
        raise InputError(f"There is no attack {listing(unknown)}. Choose from {listing(ATTACKS)}.")
    return names
