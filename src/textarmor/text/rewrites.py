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
_CONTRACTIBLE = regex.compile(r"\b\L<forms>(?= \w)", regex.I, forms=list(_CONTRACTIONS))
# A contraction, also in pre-tokenised text such as "do n't". It skips "isn't it" and "it's been",
# whose long forms are not those of the table.
_CONTRACTED = regex.compile(
    r"\b([a-z]+?) ?(n['’]t|['’](?:s|re|ll|m))\b(?! (?:i|you|he|she|it|we|they|been|got|had)\b)",
    regex.I,
)

_BODY_AND_ENDING = regex.compile(r"(.*?)(\s*[.!]*)", regex.S)
_CONJUNCTION = "because|although|though|while|when|if|unless|since|even if|even though|despite"
_CLAUSE_FIRST = regex.compile(rf"((?:{_CONJUNCTION}) [^,;:?]+?)\s*, ([^,;:?]+)", regex.I)
_CLAUSE_LAST = regex.compile(
    rf"([^,;:?]+?)\s*,? (?<!as |only |just )((?:{_CONJUNCTION}) [^,;:?]+)", regex.I
)
_CONTRAST = regex.compile(
    r"((?:i|we|it|he|she|they|the|this) [^,;:?]+?)\s*, but ([^,;:?]+)", regex.I
)

_OBJECTS = {"i": "me", "we": "us", "he": "him", "she": "her", "they": "them", "you": "you"}
_SUBJECTS = {as_object: as_subject for as_subject, as_object in _OBJECTS.items()}
_NOUN_PHRASE = r"(?:the|a|an|this|these|my|our|their|your)(?: [\w-]+){1,2}?"
_ACTIVE = regex.compile(rf"(i|we|he|she|they|you|{_NOUN_PHRASE}) (\w+) ({_NOUN_PHRASE})", regex.I)
_PASSIVE = regex.compile(
    rf"({_NOUN_PHRASE}) (?:was|were) (\w+) by (me|us|him|her|them|you|{_NOUN_PHRASE})", regex.I
)
_NO_PASSIVE = frozenset(["be", "have", "become", "seem", "remain", "get", "lack", "cost", "look"])


def rewrites(sentence: str) -> list[str]:
    """The sentence with its clauses swapped or its voice changed, and contracted and expanded."""
    forms = [sentence, *_reordered(sentence)]
    forms += [
        changed
        for form in forms
        for changed in (_CONTRACTED.sub(_expanded, form), _CONTRACTIBLE.sub(_contracted, form))
    ]
    return [form for form in dict.fromkeys(forms) if form != sentence]


def _contracted(match: regex.Match) -> str:
    return match_case(_CONTRACTIONS[match[0].lower()], match[0])


def _expanded(match: regex.Match) -> str:
    long = _EXPANSIONS.get((match[1] + match[2]).lower().replace("’", "'"))
    return match_case(long, match[0]) if long else str(match[0])


def _reordered(sentence: str) -> Iterator[str]:
    body, ending = _BODY_AND_ENDING.fullmatch(sentence).groups()
    capitalised = body[:1].isupper()
    first = body.partition(" ")[0]
    # The first word may move, so it loses its capital if it cannot be a name.
    if first != "I" and first.lower() in english.FUNCTION_WORDS | {"despite", "unless", "since"}:
        body = body[0].lower() + body[1:]
    first_person = "I" if capitalised else "i"
    for new in (*_clauses_swapped(body), *_other_voice(body, first_person)):
        initial = new[0].upper() if capitalised else new[0]
        yield initial + new[1:] + ending


def _clauses_swapped(body: str) -> list[str]:
    if match := _CLAUSE_FIRST.fullmatch(body):
        subordinate, main = match.groups()
        return [f"{main}, {subordinate}"]
    if match := _CONTRAST.fullmatch(body):
        conceded, main = match.groups()
        # The pattern's first clause must start with a subject, so try `main` in that place.
        has_subject = _CONTRAST.match(f"{main}, but it")
        if not has_subject:
            return []
        return [f"although {conceded}, {main}", f"{main}, although {conceded}"]
    if match := _CLAUSE_LAST.fullmatch(body):
        main, subordinate = match.groups()
        if len(main.split()) > 2:
            return [f"{subordinate}, {main}"]
    return []


def _other_voice(body: str, first_person: str) -> list[str]:
    """The active as passive, or the reverse. Only simple past-tense sentences are recognised."""
    if match := _PASSIVE.fullmatch(body):
        patient, participle, agent = match.groups()
        return _active(agent, participle, patient, first_person)
    if match := _ACTIVE.fullmatch(body):
        agent, verb, patient = match.groups()
        return _passive(agent, verb, patient)
    return []


def _active(agent: str, participle: str, patient: str, first_person: str) -> list[str]:
    past = _reinflected(participle, "VBN", "VBD")
    if not past:
        return []
    subject = _SUBJECTS.get(agent.lower(), agent)
    if subject == "i":
        subject = first_person
    return [f"{subject} {past} {patient}"]


def _passive(agent: str, verb: str, patient: str) -> list[str]:
    participle = _reinflected(verb, "VBD", "VBN")
    noun = patient.rpartition(" ")[2].lower()
    lemmas = lemminflect.getAllLemmas(noun, "NOUN").get("NOUN")
    if not participle or not lemmas:
        return []
    auxiliary = "was" if noun in lemmas else "were"
    return [f"{patient} {auxiliary} {participle} by {_OBJECTS.get(agent.lower(), agent)}"]


def _reinflected(verb: str, tag: str, wanted_tag: str) -> str | None:
    """The verb in the form `wanted_tag`, if it is in the form `tag` and has a passive.

    The tags are the Penn Treebank's: VBD is the past tense, and VBN the past participle.
    """
    for lemma in lemminflect.getAllLemmas(verb.lower(), "VERB").get("VERB", ()):
        forms = lemminflect.getInflection(lemma, tag, inflect_oov=False)
        if lemma not in _NO_PASSIVE and verb in forms:
            return next(iter(lemminflect.getInflection(lemma, wanted_tag, inflect_oov=False)), None)
    return None
