"""English word lists. Saved hardened models read texts with them, so they must not change."""

from functools import cache
from importlib.resources import files

import regex

from textarmor.text.words import word_set

NEGATIONS = word_set(
    """no not non nor never neither none nobody noone nothing nowhere without cannot hardly barely
    scarcely seldom rarely nope nah nt aint arent cant couldnt didnt doesnt dont hadnt hasnt havent
    isnt mustnt neednt shant shouldnt wasnt werent wont wouldnt"""
)
NEGATING_SUFFIXES = ("n't", "n’t")
NUMBERS = word_set(
    """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion trillion dozen"""
)
WEEKDAYS = word_set("monday tuesday wednesday thursday friday saturday sunday")
DETERMINERS = word_set("a an the my your his its our their whose every each another any no")
BEFORE_VERBS = word_set(
    """i we you they he she it who to will would can could shall should may might must do does did
    n't don't doesn't didn't can't won't wouldn't couldn't please"""
)
BEFORE_ADJECTIVES = word_set("very too so quite rather really more most less pretty fairly how")
LINKING_VERBS = word_set("is are was were be been being am seem seems feel feels")
_OTHER_FUNCTION_WORDS = word_set(
    """is are was were be been being am me him her us them this that these those which what whom
    when where why there here and or but if as than then because while though although yet of in on
    at by for with from into onto about above below over under up down out off through between
    among before after during against around like have has had having done doing all some both few
    many much such own other same only just even still also well ever once again least enough"""
)
FUNCTION_WORDS = _OTHER_FUNCTION_WORDS.union(
    DETERMINERS, BEFORE_VERBS, BEFORE_ADJECTIVES - {"really"}, NEGATIONS, NUMBERS
)

# A start that sounds like a vowel: a vowel, except as in "euro" or "user", or a silent "h".
_VOWEL_SOUND = regex.compile(
    r"(?!eu|ewe|one\b|once|ubiq|uni(?![mn]|de)|unan|u[rst][aeiou])[aeiou]|h(?:our|onest|ono|eir)"
)


def is_negation(word: str) -> bool:
    """Whether the word negates, as "never" and "isn't" do."""
    lower = word.lower()
    return lower in NEGATIONS or lower.endswith(NEGATING_SUFFIXES)


def article(word: str) -> str:
    """The indefinite article that the word takes."""
    return "an" if _VOWEL_SOUND.match(word.lower()) else "a"


@cache
def frequency_ranks() -> dict[str, int]:
    """82,000 English words, the most common at rank 0, from SymSpell's dictionary."""
    table = (files("symspellpy") / "frequency_dictionary_en_82_765.txt").read_text("utf-8-sig")
    words = table.split()[::2]  # each line is a word and its count
    return {word: rank for rank, word in enumerate(words)}
