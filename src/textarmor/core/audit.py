"""The result of an audit."""

from collections.abc import Sequence

from pydantic import Field

from textarmor.core.attempts import AttackRow, Attempt
from textarmor.core.results import Classification, DataInfo, Figures, ModelInfo, Record, Result


class AuditSettings(Record):
    attacks: list[str] = Field(min_length=1)
    max_edits: int = Field(ge=1)
    budgets: list[int]
    """All of a sweep's values of `max_edits`."""
    min_similarity: float | None = Field(ge=0, le=1)
    max_queries: int | None = Field(ge=1)
    language_rules: bool
    judge: bool
    rules: list[str]
    synonyms: str
    paraphraser: str | None
    epsilon: float = Field(gt=0)
    surrogate: str | None
    against: str | None
    from_class: str | None
    target_class: str | None
    threshold: dict[str, float]
    rows: int | None
    rows_per_class: int | None
    seed: int = Field(ge=0)
    device: str
    fail_under: float | None = Field(ge=0, le=1)
    fail_on_regression: bool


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


class Effort(Figures):
    """What an attack spent, and what its successes are like."""

    success_rate: float | None
    statuses: dict[str, int]
    queries: float | None
    """The mean over the rows that were attacked."""
    seconds: float
    min_similarity: float
    mean_edits: float | None
    meaning_kept: float | None
    refused_by_rules: float | None
    refused_by_similarity: float | None
    refused_by_entailment: float | None
    counted: bool
    """Whether it enters the worst case."""


class Trigger(Figures):
    phrase: str
    rows: int
    """Those that it was scored on. It was searched on others."""
    success_rate: float


class AttackFigures(Breakdown, Effort):
    ece: float
    confidence_shift: float
    lc: float | None
    ari: float | None
    continuous_success_rate: float | None
    focus_stability: float | None
    triggers: dict[str, Trigger]
    """By the class that each is used on."""
    calibration: Calibration = Field(repr=False)


class Budget(Record):
    """The figures that count only successes of at most so many edits, or of no budget at all."""

    attacks: dict[str, Robustness]
    families: dict[str, Robustness]
    worst_case: Robustness
    """Of the successes within the budget alone."""


class Focus(Record):
    """A text's Grad-CAM map before and after an attack: each word's start, end and weight."""

    row: int
    attack: str
    stability: float
    before: list[tuple[int, int, float]]
    after: list[tuple[int, int, float]]


class Change(Figures):
    """The share of the same rows that held, in an earlier audit and in this one."""

    before: float
    after: float
    change: float
    newly_broken: list[int]
    newly_held: list[int]
    p_value: float
    """Of a one-sided sign test that it fell, Holm-corrected among attacks and classes."""


class Comparison(Record):
    model: str
    """The earlier one."""
    clean: Change
    worst_case: Change
    attacks: dict[str, Change]
    per_class: dict[str, Change]
    replayed: int
    """Earlier successes that still work, although the fresh search missed them."""
    regressed: bool
    rows_needed: int | None = None
    """Where rows were lost but are too few to tell: about how many the audits need."""
    doubt: str | None = None
    """Why the comparison cannot show that there is no regression."""

    @property
    def passed(self) -> bool:
        return not self.regressed and not self.doubt


class Gate(Record):
    fail_under: float
    robust_accuracy: float
    passed: bool
    doubt: str | None = None
    """Why the audit is no evidence, whatever its figure."""


class Audit(Result):
    """What the audits of a classifier and of a tagger have in common."""

    command: str = "audit"
    verdict: str = ""
    weakest_class: str
    gate: Gate | None
    answers_by_chance: bool = False
    """Whether the model gave other answers when it was asked again."""
    model: ModelInfo
    data: DataInfo
    settings: AuditSettings = Field(repr=False)
    left_out: dict[str, str] = Field(repr=False)
    """The attacks that were not run although none were named, and why."""
    comparison: Comparison | None = Field(default=None, repr=False)
    rows: Sequence[Attempt] = Field(exclude=True, repr=False)

    @property
    def broke(self) -> bool:
        return {row.status for row in self.rows if row.correct} - {"not_applicable"} == {"error"}

    @property
    def passed(self) -> bool:
        if self.settings.fail_on_regression and self.comparison and not self.comparison.passed:
            return False
        return self.gate is None or self.gate.passed


class AuditResult(Audit):
    constant_model: bool
    labels_only: bool
    clean: Classification
    clean_calibration: Calibration = Field(repr=False)
    attacks: dict[str, AttackFigures]
    worst_case: Breakdown
    worst_case_within_budget: Breakdown | None = Field(repr=False)
    """Without the attacks that have no word budget, and without padding."""
    budgets: dict[int, Budget] = Field(repr=False)
    mean_rdr: float | None
    """Over the budgets, and those of the paper's three families that were run."""
    outcomes: dict[str, float] | None
    """For a guarded model: the shares of rows that end right, in review and wrongly accepted."""
    focus: list[Focus] = Field(repr=False)
    rows: list[AttackRow] = Field(exclude=True, repr=False)
