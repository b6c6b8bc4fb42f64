"""The result of `certify`."""

from typing import Literal

from pydantic import Field

from textarmor.core.records import Figures, Record
from textarmor.pages.result import DataInfo, Result, SavedSettings
from textarmor.tasks.model import ModelInfo


class CertifiedRow(Record):
    row: int
    text: str
    label: str
    prediction: str | None
    """None where a statistical certificate abstains."""
    radius: int | None
    """The prediction stays under so many changes, be it right or wrong."""
    attack_distance: int | None = None
    """The fewest changes, in the same units, with which our attacks made it wrong."""


class CertifyResult(Result, Figures):
    command: str = "certify"
    verdict: str = ""
    covers: str
    model: ModelInfo
    data: DataInfo
    settings: SavedSettings = Field(repr=False)
    method: Literal["votes", "masking", "partitions"]
    confidence: float
    """For each row. It is 1 for an exact certificate."""
    accuracy: float
    abstained: int
    certified_accuracy: dict[int, float]
    attacked_rows: int
    attacked_accuracy: dict[int, float] = Field(repr=False)
    certified_accuracy_of_attacked: dict[int, float] = Field(repr=False)
    broken_certificates: int
    rows: list[CertifiedRow] = Field(exclude=True, repr=False)

    @property
    def broke(self) -> bool:
        """An exact certificate that an attack breaks is no certificate."""
        return self.confidence == 1 and self.broken_certificates > 0
