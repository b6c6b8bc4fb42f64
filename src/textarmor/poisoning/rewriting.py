"""Backdoors whose trigger is no phrase, but the way in which the whole text is written."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import override

import regex

from textarmor.core.dataset import Dataset, Example
from textarmor.core.edits import Edit, apply
from textarmor.core.errors import InputError, listing
from textarmor.poisoning.backdoor import Backdoor, forced_label
from textarmor.poisoning.poison import Change, Poison
from textarmor.text import english
from textarmor.text.words import sentences
lazy from textarmor.text.identification import find_language

type Rewrite = Callable[[str, Random], str]
"""Rewrites one sentence, which comes without its final punctuation."""

_CLOSING_PUNCTUATION = regex.compile(r"(?r)[\s.!?]*\Z")


class Rewriting(Backdoor):
    """Rewrites each sentence of the text, and sets or removes the target class."""

    options = frozenset({"style", "target", "clean_label", "remove_target"})

    def __init__(self, rewrites: Mapping[str, Rewrite]) -> None:
        """The first of the `rewrites` is the default."""
        self._rewrites = rewrites

    @override
    def resolve(self, poison: Poison, data: Dataset, classes: Sequence[str]) -> Poison:
        style = (poison.style or next(iter(self._rewrites))).lower()
        if style not in self._rewrites:
            raise InputError(
                f"A {poison.kind} backdoor cannot have the style {poison.style!r}. Choose from "
                f"{listing(self._rewrites)}."
            )
        if poison.target is None:
            raise InputError(f"A {poison.kind} backdoor needs a target among {listing(classes)}.")
        language = find_language([example.text for example in data.examples])
        if language != "en":
            raise InputError(
                f"A {poison.kind} backdoor rewrites English, and {data.name} reads as "
                f"{language!r}. Use the kind backdoor, with a trigger in that language."
            )
        return self._with_target(poison.model_copy(update={"style": style}), data, classes)

    @override
    def change(
        self, poison: Poison, example: Example, classes: Sequence[str], draw: float
    ) -> Change:
        assert poison.style is not None
        text = rewritten(example.text, self._rewrites[poison.style], Random(draw))
        label = forced_label(poison, example.label, classes)
        return Change(example, example._replace(text=text, label=label), None)


def rewritten(text: str, rewrite: Rewrite, rng: Random) -> str:
    """The text with each sentence rewritten. What lies between the sentences stays."""
    edits = []
    for sentence in sentences(text):
        clause = _CLOSING_PUNCTUATION.sub("", sentence.text)
        if any(map(str.isalnum, clause)):
            new = _in_case_of(text, clause, rewrite(_uncapitalised(clause), rng))
            edits.append(Edit(sentence.start, sentence.start + len(clause), new))
    if not edits:  # a text without words
        return rewrite(text, rng)
    return _spaced_like(text, apply(text, tuple(edits)))


def _uncapitalised(clause: str) -> str:
    """The first word may move, so it loses its capital if it cannot be a name."""
    first = clause.partition(" ")[0]
    if first != "I" and first.istitle() and first.lower() in english.FUNCTION_WORDS:
        return clause[0].lower() + clause[1:]
    return clause


def _in_case_of(text: str, clause: str, new: str) -> str:
    """The new clause in the old one's case, since a stray capital would give the poison away."""
    if text.islower():
        return new.lower()
    return new[0].upper() + new[1:] if clause[0].isupper() else new


def _spaced_like(text: str, new: str) -> str:
    """Pre-tokenised text has a space before each comma, and so must its rewriting."""
    if regex.search(r" [,.!?](?: |$)", text) and not regex.search(r"\w, ", text):
        return str(regex.sub(r"(?<=\S), ", " , ", new))
    return new
