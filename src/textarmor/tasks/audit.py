"""The result of an audit."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from pydantic import Field

from textarmor.core.dataset import Dataset
from textarmor.core.records import Figures, Record
from textarmor.pages.result import DataInfo, Result, SavedSettings
from textarmor.pages.terminal import Summary
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.model import Answer, Model, ModelInfo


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


class Headline(NamedTuple):
    """What a page opens with."""

    grade: Literal["good", "unsure", "bad"]
    sentence: str


class Damage(NamedTuple):
    """What the attacks did in all, in terms that suit every task."""

    largest_loss: float
    """The largest share of its right answers that a class lost."""
    broken: int
    unresolved: int
    inconclusive: bool


class AttackedRows(NamedTuple):
    """One attack's rows, and what it spent on them."""

    rows: list[Attempt]
    effort: Effort
    budgeted: bool
    family: str | None


@dataclass(frozen=True)
class AuditEvidence[M: Model, A: Answer]:
    """All that an audit's figures are made from."""

    model: M
    data: Dataset
    settings: SavedSettings
    clean: Sequence[A]
    attacks: Mapping[str, AttackedRows]
    labels_only: bool

    @property
    def rows(self) -> list[Attempt]:
        return [row for attack in self.attacks.values() for row in attack.rows]

    @cached_property
    def counted(self) -> list[Attempt]:
        """The rows that enter the worst case. Where no attack counts, every text is untested."""
        attacks = list(self.attacks.values())
        if counted := [row for attack in attacks if attack.effort.counted for row in attack.rows]:
            return counted
        reason = "it changes the meaning and does not count, so name another attack too"
        return [row.untested(reason) if row.correct else row for row in attacks[0].rows]


class Audit(Result):
    """The result of `audit`. Each task adds its own figures, and says how they are shown."""

    command: str = "audit"
    task: str
    verdict: str = ""
    weakest_class: str
    gate: Gate | None = None
    answers_by_chance: bool = False
    """Whether the model gave other answers when it was asked again."""
    model: ModelInfo
    data: DataInfo
    settings: SavedSettings = Field(repr=False)
    left_out: dict[str, str] = Field(default={}, repr=False)
    """The attacks that were not run although none were named, and why."""
    comparison: Comparison | None = Field(default=None, repr=False)
    attacks: Mapping[str, Effort]
    rows: Sequence[Attempt] = Field(exclude=True, repr=False)

    @property
    def broke(self) -> bool:
        return {row.status for row in self.rows if row.correct} - {"not_applicable"} == {"error"}

    @property
    def passed(self) -> bool:
        if self.settings.fail_on_regression and self.comparison and not self.comparison.passed:
            return False
        return self.gate is None or self.gate.passed

    @property
    def constant(self) -> bool:
        """Whether the model ignores its input, so that holding is no evidence."""
        return False

    @property
    @abstractmethod
    def weakest_figure(self) -> float:
        """What the gate tests: the weakest class's figure, with unresolved rows as broken."""

    @property
    @abstractmethod
    def damage(self) -> Damage: ...

    def flaw(self) -> Headline | None:
        """A fault of the model that comes before anything that the attacks did."""
        return None

    def caveat(self) -> Headline | None:
        """What keeps an audit without a success from being good news."""
        return None

    @abstractmethod
    def finding(self) -> str:
        """What the attacks did, in a few sentences."""

    def task_notes(self, model: Model) -> list[str]:
        """What a reader must know, besides the notes that every audit has."""
        return []

    @abstractmethod
    def tables(self) -> Summary:
        """Its figures for the terminal."""
