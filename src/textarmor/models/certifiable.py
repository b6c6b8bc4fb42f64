"""What `certify` asks of a model whose predictions come with a proof."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

from textarmor.core.arrays import Ints
from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model

type Method = Literal["votes", "masking", "partitions"]

NO_THRESHOLD = (
    "A certificate is for the class with the most votes, so it takes no --threshold. "
    "Load the model without one."
)


class Certificate(NamedTuple):
    """A prediction, and the most changes that provably keep it. An abstention has neither."""

    decision: int | None
    radius: int | None


class Prover(ABC):
    """Certifies one model's predictions against one threat."""

    method: ClassVar[Method]
    batch_rows: ClassVar[int]
    """Rows that are proved, and then saved, at a time."""
    attacks: ClassVar[tuple[str, ...]] = ()
    """The attacks that can test its certificates. There are none against poison."""
    queries_per_row = 1
    """The most texts that one proof sends to the voter."""
    attack_queries: ClassVar[int] = 150
    attack_rows: ClassVar[int] = 0
    """How many rows are attacked by default."""

    def __init__(self, model: Classifier) -> None:
        self.model = model
        """The model that the certificates are about."""
        self.voter = model
        """The model that must give the same answers each time, for them to hold."""
        self.confidence = 1.0
        """The confidence level of each certificate. It is 1 for an exact proof."""

    @abstractmethod
    def prove(self, texts: Sequence[Text]) -> list[Certificate]:
        """A certificate for each text."""

    def distance(self, original: str, changed: str) -> int | None:
        """The changes between two texts in the radius's units, or None if they are not covered."""
        return None


class Certifiable(ABC):
    """A model that is built so that something can be proved about it."""

    @abstractmethod
    def prover(self, threat: str) -> Prover | None:
        """Its prover against the threat, if it has one."""


def has_certificate(model: Model) -> bool:
    """Whether the model is built for a proof."""
    return isinstance(model, Certifiable)


def own_prover(model: Classifier, threat: str) -> Prover | None:
    """The prover that the model offers against the threat, if any."""
    if not isinstance(model, Certifiable):
        return None
    if model.threshold:
        raise InputError(NO_THRESHOLD)
    return model.prover(threat)


def certificates(decisions: Ints, radii: Ints) -> list[Certificate]:
    """One for each row of the two arrays."""
    return list(map(Certificate, decisions.tolist(), radii.tolist(), strict=True))
