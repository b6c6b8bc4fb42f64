"""The result of an audit."""

from typing import Literal

from pydantic import Field

from textarmor.core.edits import Candidate, Edit
from textarmor.core.results import Classification, DataInfo, Figures, ModelInfo, Record, Result

Status = Literal["success", "failed", "misclassified", "out_of_queries", "not_applicable", "error"]


class AuditSettings(Record):
    attacks: list[str] = Field(min_length=1)
    max_edits: int = Field(ge=1)
    min_similarity: float | None = Field(ge=0, le=1)
    max_queries: int | None = Field(ge=1)
    language_rules: bool
    synonyms: str
    from_class: str | None
    target_class: str | None
    threshold: dict[str, float]
    rows: int | None
    rows_per_class: int | None
    seed: int = Field(ge=0)
    device: str
    fail_under: float | None = Field(ge=0, le=1)


class EditRecord(Record):
    start: int
    end: int
    old: str
    new: str


class Strongest(Record):
    """The attacked text that did most harm. Calibration under attack is measured on it."""

    text: str
    prediction: str
    confidence: float


class Candidates(Record):
    proposed: int = 0
    refused_by_rules: int = 0
    similarity_checked: int = 0
    refused_by_similarity: int = 0


class AttackRow(Record):
    row: int
    attack: str
    status: Status
    text: str
    label: str
    adversarial: str | None
    """The success with the fewest edits. Without one, the next fields describe the clean text."""
    prediction: str
    confidence: float
    edits: list[EditRecord]
    similarity: float | None
    queries: int
    meaning_kept: bool | None = None
    strongest: Strongest
    candidates: Candidates
    error: str | None = None

    @property
    def candidate(self) -> Candidate:
        return tuple(Edit(edit.start, edit.end, edit.new) for edit in self.edits)


class Robustness(Figures):
    """How a set of attacked rows ended. Where none of them could be tested, rates are None."""

    rows: int
    correct: int
    broken: int
    unresolved: int
    clean_accuracy: float
    robust_accuracy: float | None
    robust_accuracy_lower_bound: float
    """Unresolved rows count as broken."""
    robust_accuracy_meaning_kept: float | None
    """Successes that the judge rejects do not count."""
    rdr: float | None


class Breakdown(Robustness):
    per_class: dict[str, Robustness] = Field(repr=False)
    accuracy_by_edits: list[float] = Field(repr=False)
    """Accuracy after the successes of at most 0, 1, 2, ... edits."""


class Calibration(Record):
    """For each confidence bin: its rows, their mean confidence and their accuracy."""

    counts: list[int]
    confidence: list[float | None]
    accuracy: list[float | None]


class AttackFigures(Breakdown):
    success_rate: float | None
    statuses: dict[str, int]
    queries: float | None
    """The mean over the rows that were attacked."""
    seconds: float
    min_similarity: float
    mean_edits: float | None
    meaning_kept: float | None
    ece: float
    confidence_shift: float
    lc: float | None
    ari: float | None
    refused_by_rules: float | None
    refused_by_similarity: float | None
    calibration: Calibration = Field(repr=False)


class Gate(Record):
    fail_under: float
    robust_accuracy: float
    passed: bool


class AuditResult(Result):
    command: str = "audit"
    verdict: str
    weakest_class: str
    constant_model: bool
    gate: Gate | None
    model: ModelInfo
    data: DataInfo
    settings: AuditSettings = Field(repr=False)
    clean: Classification
    clean_calibration: Calibration = Field(repr=False)
    attacks: dict[str, AttackFigures]
    worst_case: Breakdown
    rows: list[AttackRow] = Field(exclude=True, repr=False)

    @property
    def broke(self) -> bool:
        statuses = {row.status for row in self.rows} - {"misclassified", "not_applicable"}
        return statuses == {"error"}
