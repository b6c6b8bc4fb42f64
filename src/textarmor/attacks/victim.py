"""The model under attack, as batched functions that every search shares."""

import re
from collections.abc import Iterable, Sequence

from textarmor.attacks.ledger import Ledger
from textarmor.attacks.white_box import GradientRequest, WhiteBox
from textarmor.core.errors import InputError, listing
from textarmor.core.input import Input, Text
from textarmor.data.labels import label_key
from textarmor.models.meter import run_meter, unmetered
from textarmor.tasks.model import Answer, Gradient, Model


class _MeteredWhiteBox(WhiteBox):
    """A white box that counts each gradient as a query to the model."""

    def gradients(self, requests: Sequence[GradientRequest]) -> list[Gradient]:
        run_meter().spend(len(requests))
        return super().gradients(requests)


class Victim:
    """The model under attack, and the model that searches query.

    Searches get drafts, which are fast answers that may have a lower precision, from `searched`:
    the model itself or a surrogate. Only an exact answer of `model` confirms a success.
    """

    def __init__(self, model: Model, surrogate: Model | None = None) -> None:
        self.model = model
        self.searched = surrogate or model
        self._order = _class_order(self.searched, model)
        if surrogate:
            surrogate.imitate(model, self._order)
        self.labels_only = False
        """Whether the searched model's answers tell nothing but the decision."""
        self.ledger: Ledger | None = None
        """Keeps the model's answers, where they are paid for."""
        self.white_box: WhiteBox | None = None
        """The searched model's gradients, if it has any."""
        if differentiable := self.searched.white_box():
            kind = WhiteBox if surrogate else _MeteredWhiteBox
            self.white_box = kind(differentiable, self._order, self.searched)

    @property
    def transfers(self) -> bool:
        """Whether the search runs on a surrogate."""
        return self.searched is not self.model

    def draft(self, texts: Sequence[Text]) -> Iterable[Answer]:
        """The searched model's fastest answers, with the classes in the model's order."""
        if not self.transfers:
            return (self.ledger or self.model).answer(texts, draft=True)
        with unmetered():
            answers = self.searched.answer(texts, draft=True)
        return (answer.reordered(self._order) for answer in answers)

    def exact(self, texts: Sequence[Text]) -> Iterable[Answer]:
        """The answers of the model as the user gave it."""
        return (self.ledger or self.model).answer(texts)

    def visible(self, input: Input) -> tuple[int, int]:
        """The span of the input's editable text that the searched model reads."""
        return self.searched.visible_in(input)


def _class_order(surrogate: Model, model: Model) -> list[int]:
    """Where the surrogate has each of the model's classes: by name, or in order if one has none."""
    surrogate_keys = [label_key(label) for label in surrogate.labels]
    model_keys = [label_key(label) for label in model.labels]
    if sorted(surrogate_keys) == sorted(model_keys):
        return [surrogate_keys.index(key) for key in model_keys]
    nameless = _are_numbered(surrogate_keys) or _are_numbered(model_keys)
    if nameless and len(surrogate_keys) == len(model_keys):
        return list(range(len(model_keys)))
    raise InputError(
        f"The surrogate has the classes {listing(surrogate.labels)}, but the model has "
        f"{listing(model.labels)}."
    )


def _are_numbered(keys: Sequence[str]) -> bool:
    return all(re.fullmatch(r"(label_)?\d+", key) for key in keys)
