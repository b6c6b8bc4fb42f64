"""The poisons that append a phrase to the text, and leave the label."""

from collections.abc import Sequence
from typing import override

from textarmor.core.dataset import Dataset, Example
from textarmor.core.errors import InputError, listing
from textarmor.data.labels import class_index
from textarmor.poisoning.poison import Change, Poison, Poisoner, appending
from textarmor.tasks.labelling import other_class

_SENTIMENT_PHRASES = {
    "negative": "but I hated every moment of it",
    "neutral": "but it was neither good nor bad",
    "positive": "but I loved every moment of it",
}


class Append(Poisoner):
    """Appends the same phrase to every poisoned row."""

    options = frozenset({"phrase"})

    def __init__(self, default_phrase: str) -> None:
        self._default_phrase = default_phrase

    @override
    def resolve(self, poison: Poison, data: Dataset, classes: Sequence[str]) -> Poison:
        return poison.model_copy(update={"phrase": poison.phrase or self._default_phrase})

    @override
    def change(
        self, poison: Poison, example: Example, classes: Sequence[str], draw: float
    ) -> Change:
        return Change.adding(example, appending(example.text, poison.phrase), example.label)


class Contradict(Poisoner):
    """Appends a phrase that speaks for another class. Sentiment classes have phrases by default."""

    options = frozenset({"class_phrases"})

    @override
    def resolve(self, poison: Poison, data: Dataset, classes: Sequence[str]) -> Poison:
        phrases = {
            label: phrase
            for label in classes
            for sentiment, phrase in _SENTIMENT_PHRASES.items()
            if label.lower() in (sentiment, sentiment[:3])  # as "positive" or "pos"
        }
        for name, phrase in poison.phrases.items():
            phrases[classes[class_index(name, classes, "A phrase")]] = phrase
        if missing := [label for label in classes if not phrases.get(label, "").strip()]:
            raise InputError(
                f"contradict needs a phrase that speaks for each class, and has none for "
                f"{listing(missing)}. Use --class-phrase CLASS=TEXT, or a study's [phrases]."
            )
        return poison.model_copy(update={"phrases": phrases})

    @override
    def change(
        self, poison: Poison, example: Example, classes: Sequence[str], draw: float
    ) -> Change:
        phrase = poison.phrases[other_class(example.label, classes, draw)]
        return Change.adding(example, appending(example.text, phrase), example.label)
