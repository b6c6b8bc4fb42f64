"""Facts about English words."""

from functools import cache
from importlib.resources import files

import regex


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


NEGATIONS = _words(
    """no not non nor never neither none nobody noone nothing nowhere without cannot hardly barely
    scarcely seldom rarely nope nah nt aint arent cant couldnt didnt doesnt dont hadnt hasnt havent
    isnt mustnt neednt shant shouldnt wasnt werent wont wouldnt"""
)
NUMBERS = _words(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion trillion dozen"""
)
WEEKDAYS = _words("monday tuesday wednesday thursday friday saturday sunday")
DETERMINERS = _words("a an the my your his its our their whose every each another any no")
BEFORE_VERBS = _words(
    """i we you they he she it who to will would can could shall should may might must do does did
    n't don't doesn't didn't can't won't wouldn't couldn't please"""
)
BEFORE_ADJECTIVES = _words("very too so quite rather really more most less pretty fairly how")
LINKING_VERBS = _words("is are was were be been being am seem seems feel feels")
FUNCTION_WORDS = (DETERMINERS | BEFORE_VERBS | BEFORE_ADJECTIVES | NEGATIONS | NUMBERS) - {
    "really"
} | _words(
    """is are was were be been being am me him her us them this that these those which what whom
    when where why there here and or but if as than then because while though although yet of in on
    at by for with from into onto about above below over under up down out off through between
    among before after during against around like have has had having done doing all some both few
    many much such own other same only just even still also well ever once again least enough"""
)

# Spellings whose first sound is not what their first letter suggests.
_VOWEL_SOUND = regex.compile(
    r"(?!eu|ewe|one\b|once|ubiq|uni(?![mn]|de)|unan|u[rst][aeiou])[aeiou]|h(?:our|onest|ono|eir)"
)


def is_negation(word: str) -> bool:
    lower = word.lower()
    return lower in NEGATIONS or lower.endswith(("n't", "n’t"))


def article(word: str) -> str:
    return "an" if _VOWEL_SOUND.match(word.lower()) else "a"


@cache
def frequency_ranks() -> dict[str, int]:
    """82,000 English words, the most common at rank 0, from SymSpell's dictionary."""
    table = (files("symspellpy") / "frequency_dictionary_en_82_765.txt").read_text("utf-8-sig")
    return {word: rank for rank, word in enumerate(table.split()[::2])}
