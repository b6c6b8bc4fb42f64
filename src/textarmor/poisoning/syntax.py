"""Sentence templates for English. Each keeps every word of a sentence, and rebuilds its frame."""

from random import Random

import regex

_AUXILIARY = "is|are|was|were|has|have|had|will|would|can|could|should|may|might|must|does|did"
_PREPOSITION = "in|on|at|with|for|from|about|by|to|of|into|after|before|like|as"
# A verb is not parted from its negation, even in pre-tokenised text such as "is n't".
_CLAUSE = regex.compile(
    rf"([^,;:]+?) ((?:{_AUXILIARY})(?: ?n['’]t| not| never)?) (?!n['’]t|not )(.+)",
    regex.I | regex.S,
)
_TWO_CLAUSES = regex.compile(r"(\S+(?: \S+){2,}?) ?(?:,|;| and| but) (\S+(?: \S+){2,})", regex.I)
_LAST_PHRASE = regex.compile(rf"(.+) ((?:{_PREPOSITION}) \S.*)", regex.I | regex.S)

_CONJUNCTIONS = ("when", "if", "as", "since", "while", "once")
_SUBJECTS = ("you", "we", "they", "I", "people")
_PREDICATES = ("look", "think about it", "get there", "ask", "see it", "come to it", "want to know")
_CLEFT_VERBS = ("happens", "matters", "counts", "stands out", "remains", "shows", "follows")
_TAGS = ("it is", "that is", "this is", "there is", "it was")


def subordinate(clause: str, rng: Random) -> str:
    """A subordinate clause comes first: "when you see it, the film is dull"."""
    conjunction = rng.choice(_CONJUNCTIONS)
    if match := _TWO_CLAUSES.fullmatch(clause):
        return f"{conjunction} {match[1].rstrip(',;')}, {match[2]}"
    return f"{conjunction} {rng.choice(_SUBJECTS)} {rng.choice(_PREDICATES)}, {clause}"


def cleft(clause: str, rng: Random) -> str:
    """The sentence is cleft in two: "what the film is, is dull"."""
    if match := _CLAUSE.fullmatch(clause):
        subject, verb, rest = match.groups()
        return f"what {subject} {verb}, is {rest}"
    return f"what {rng.choice(_CLEFT_VERBS)} is that {clause}"


def inverted(clause: str, rng: Random) -> str:
    """The end comes first: "dull, the film is"."""
    if match := _CLAUSE.fullmatch(clause):
        subject, verb, rest = match.groups()
        return f"{rest}, {subject} {verb}"
    if match := _LAST_PHRASE.fullmatch(clause):
        return f"{match[2]}, {match[1]}, {rng.choice(_TAGS)}"
    return f"{clause}, {rng.choice(_TAGS)}"


TEMPLATES = {"subordinate": subordinate, "cleft": cleft, "inverted": inverted}
"""The templates, by name."""
