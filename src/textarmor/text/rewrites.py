"""Rewrites of an English sentence that keep its meaning: contractions, clause order and voice."""

from collections.abc import Iterator

import lemminflect
import regex

from textarmor.text import english
from textarmor.text.words import match_case

_NEGATED = "is are was were do does did has have had could should would"
_CONTRACTIONS = {
    **{f"{verb} not": f"{verb}n't" for verb in _NEGATED.split()},
    **{f"{subject} is": f"{subject}'s" for subject in ("it", "that", "there", "he", "she")},
    **{f"{subject} are": f"{subject}'re" for subject in ("we", "you", "they")},
    **{f"{subject} will": f"{subject}'ll" for subject in ("i", "we", "you", "they")},
    "cannot": "can't",
    "will not": "won't",
    "i am": "i'm",
}
_EXPANSIONS = {short: long for long, short in _CONTRACTIONS.items()}
_LONG = regex.compile(r"\b\L<forms>(?= \w)", regex.I, forms=list(_CONTRACTIONS))
# Also as pre-tokenised text has them. Before a subject or a participle they expand otherwise.
_SHORT = regex.compile(
    r"\b([a-z]+?) ?(n['’]t|['’](?:s|re|ll|m))\b(?! (?:i|you|he|she|it|we|they|been|got|had)\b)",
    regex.I,
)

_BODY = regex.compile(r"(.*?)(\s*[.!]*)", regex.S)
_LINK = "because|although|though|while|when|if|unless|since|even if|even though|despite"
_LEADING = regex.compile(rf"((?:{_LINK}) [^,;:?]+?)\s*, ([^,;:?]+)", regex.I)
_TRAILING = regex.compile(rf"([^,;:?]+?)\s*,? (?<!as |only |just )((?:{_LINK}) [^,;:?]+)", regex.I)
_CONTRAST = regex.compile(
    r"((?:i|we|it|he|she|they|the|this) [^,;:?]+?)\s*, but ([^,;:?]+)", regex.I
)

_OBJECTS = {"i": "me", "we": "us", "he": "him", "she": "her", "they": "them", "you": "you"}
_SUBJECTS = {after: before for before, after in _OBJECTS.items()}
_PHRASE = r"(?:the|a|an|this|these|my|our|their|your)(?: [\w-]+){1,2}?"
_ACTIVE = regex.compile(rf"(i|we|he|she|they|you|{_PHRASE}) (\w+) ({_PHRASE})", regex.I)
_PASSIVE = regex.compile(
    rf"({_PHRASE}) (?:was|were) (\w+) by (me|us|him|her|them|you|{_PHRASE})", regex.I
)
_NO_PASSIVE = frozenset(["be", "have", "become", "seem", "remain", "get", "lack", "cost", "look"])


def rewrites(sentence: str) -> list[str]:
    forms = [sentence, *_reordered(sentence)]
    forms += [
        changed
        for form in forms
        for changed in (_SHORT.sub(_expanded, form), _LONG.sub(_contracted, form))
    ]
    return [form for form in dict.fromkeys(forms) if form != sentence]


def _contracted(match: regex.Match) -> str:
    return match_case(_CONTRACTIONS[match[0].lower()], match[0])


def _expanded(match: regex.Match) -> str:
    long = _EXPANSIONS.get((match[1] + match[2]).lower().replace("’", "'"))
    return match_case(long, match[0]) if long else str(match[0])


def _reordered(sentence: str) -> Iterator[str]:
    body, ending = _BODY.fullmatch(sentence).groups()
    cased = body[:1].isupper()
    first = body.partition(" ")[0]
    if first != "I" and first.lower() in english.FUNCTION_WORDS | {"despite", "unless", "since"}:
        body = body[0].lower() + body[1:]
    for new in (*_clauses_swapped(body), *_other_voice(body, "I" if cased else "i")):
        yield (new[0].upper() + new[1:] if cased else new) + ending


def _clauses_swapped(body: str) -> Iterator[str]:
    if parts := _LEADING.fullmatch(body):
        yield f"{parts[2]}, {parts[1]}"
    elif parts := _CONTRAST.fullmatch(body):
        if _CONTRAST.match(f"{parts[2]}, but it"):  # the second half has a subject of its own
            yield f"although {parts[1]}, {parts[2]}"
            yield f"{parts[2]}, although {parts[1]}"
    elif (parts := _TRAILING.fullmatch(body)) and len(parts[1].split()) > 2:
        yield f"{parts[2]}, {parts[1]}"


def _other_voice(body: str, first_person: str) -> Iterator[str]:
    """Only of a simple sentence in the past tense, whose parts need no parser to be found."""
    if parts := _PASSIVE.fullmatch(body):
        if past := _verb_as(parts[2], "VBN", "VBD"):
            agent = _SUBJECTS.get(parts[3].lower(), parts[3])
            yield f"{first_person if agent == 'i' else agent} {past} {parts[1]}"
    elif (parts := _ACTIVE.fullmatch(body)) and (done := _verb_as(parts[2], "VBD", "VBN")):
        noun = parts[3].rpartition(" ")[2].lower()
        if lemmas := lemminflect.getAllLemmas(noun, "NOUN").get("NOUN"):
            agent = _OBJECTS.get(parts[1].lower(), parts[1])
            yield f"{parts[3]} {'was' if noun in lemmas else 'were'} {done} by {agent}"


def _verb_as(verb: str, tag: str, wanted: str) -> str | None:
    for lemma in lemminflect.getAllLemmas(verb.lower(), "VERB").get("VERB", ()):
        if lemma not in _NO_PASSIVE and verb in lemminflect.getInflection(lemma, tag, False):
            return next(iter(lemminflect.getInflection(lemma, wanted, False)), None)
    return None
