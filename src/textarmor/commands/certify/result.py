"""The result of `certify`."""

from pydantic import Field

from textarmor.core.records import Figures, Record
from textarmor.models.certifiable import Method
from textarmor.pages.result import DataInfo, Result, SavedSettings
from textarmor.tasks.model import ModelInfo


class CertifiedRow(Record):
    """One row's prediction and certificate."""

    row: int
    """Its number in the data."""
    text: str
    """The text that was certified."""
    label: str
    """Its true class."""
    prediction: str | None
    """The predicted class, or None where a statistical certificate abstains."""
    radius: int | None
    """The most changes that provably leave the prediction as it is, be it right or wrong."""
    attack_distance: int | None = None
    """The fewest changes, in the same units, with which our attacks made it wrong."""

    @property
    def correct(self) -> bool:
        """Whether the prediction is the label."""
        return self.prediction == self.label

    def is_broken(self, radius: int) -> bool:
        """Whether it was right, and an attack made it wrong with at most so many changes."""
        if not self.correct or not self.attack_distance:
            return False
        return self.attack_distance <= radius


class CertifyResult(Result, Figures):
    """What is proved about a model's predictions, and how near our attacks come to that."""

    command: str = "certify"
    """The command that made it."""
    verdict: str = ""
    """The finding in a few sentences."""
    covers: str
    """Which changes the certificates cover and which they do not, in plain words."""
    model: ModelInfo
    """The model's name and labels."""
    data: DataInfo
    """The rows that were certified."""
    settings: SavedSettings = Field(repr=False)
    """The settings, with the defaults that were used."""
    method: Method
    """The kind of proof."""
    confidence: float
    """The confidence level of each row's certificate. It is 1 for an exact one."""
    accuracy: float
    """The accuracy on the unchanged rows. An abstention counts as wrong."""
    abstained: int
    """How many rows have no prediction."""
    certified_accuracy: dict[int, float]
    """By radius, the share of the rows that are provably right under so many changes."""
    attacked_rows: int
    """How many of the rows were also attacked."""
    attacked_accuracy: dict[int, float] = Field(repr=False)
    """By radius, the share of the attacked rows that our attacks left right."""
    certified_accuracy_of_attacked: dict[int, float] = Field(repr=False)
    """By radius, the share of the attacked rows that are provably right."""
    broken_certificates: int
    """How many rows an attack made wrong within their radius."""
    rows: list[CertifiedRow] = Field(exclude=True, repr=False)
    """Each row's certificate."""

    @property
    def broke(self) -> bool:
        """Whether an attack broke an exact certificate, which means that the proof is wrong."""
        return self.confidence == 1 and self.broken_certificates > 0
