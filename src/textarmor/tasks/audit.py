"""The result of an audit."""

from abc import abstractmethod
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field

from textarmor.core.dataset import Dataset
from textarmor.core.records import Figures, Record
from textarmor.pages.result import DataInfo, Result, SavedSettings
from textarmor.pages.terminal import Summary
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.findings import Findings
from textarmor.tasks.model import Answer, Model, ModelInfo

type GateOn = Literal["weakest-class", "all-rows"]


class Effort(Figures):
    """What an attack spent, and what its successes are like."""

    success_rate: float | None
    """The share of the attacked rows on which it succeeded."""
    statuses: dict[str, int]
    """How many rows ended in each status."""
    queries: float | None
    """The mean number of queries over the rows that were attacked."""
    seconds: float
    """Its wall time."""
    min_similarity: float
    """The similarity limit that it kept."""
    mean_edits: float | None
    """The mean number of edits in a success."""
    meaning_kept: float | None
    """The share of the judged successes that kept their meaning."""
    refused_by_rules: float | None
    """The share of the proposed edits that the language rules forbade."""
    refused_by_similarity: float | None
    """The share of the measured texts that fell under the similarity limit."""
    refused_by_entailment: float | None
    """The share of the texts that the entailment filter read and refused."""
    counted: bool
    """Whether it enters the worst case."""


class Change(Figures):
    """The share of the same rows that held, in an earlier audit and in this one."""

    before: float
    """The share in the earlier audit."""
    after: float
    """The share in this one."""
    change: float
    """`after` less `before`."""
    newly_broken: list[int]
    """The rows that held before and do not now."""
    newly_held: list[int]
    """The rows that hold now and did not before."""
    p_value: float
    """The p-value of a one-sided sign test for a fall, Holm-corrected among attacks and classes."""


class Comparison(Record):
    """An audit against an earlier one of the same rows."""

    model: str
    """The earlier model's name."""
    clean: Change
    """The change without any attack."""
    worst_case: Change
    """The change under all attacks together."""
    attacks: dict[str, Change]
    """The change under each attack."""
    per_class: dict[str, Change]
    """The change in each class's worst case."""
    replayed: int
    """Earlier successes that still work, although the fresh search missed them."""
    regressed: bool
    """Whether any of these fell by more than chance."""
    rows_needed: int | None = None
    """Where rows were lost but are too few to tell: about how many the audits need."""
    doubt: str | None = None
    """Why the comparison cannot show that there is no regression."""
    on: GateOn = "weakest-class"
    """Whether a fall in one class is a regression too, or only one over all rows."""
    within_budget: bool = False
    """Whether only the attacks that keep to the word budget were compared."""

    @property
    def passed(self) -> bool:
        """Whether it shows that there is no regression."""
        return not self.regressed and not self.doubt


class Gate(Record):
    """The test of `fail_under`."""

    fail_under: float
    """The least figure that passes."""
    robust_accuracy: float
    """The figure of the weakest class or of all rows, with unresolved rows counted as broken."""
    passed: bool
    """Whether the figure is high enough, and there is no doubt."""
    doubt: str | None = None
    """Why the audit is no evidence, whatever its figure."""
    on: GateOn = "weakest-class"
    """Whose figure it tests."""
    within_budget: bool = False
    """Whether only the attacks that keep to the word budget count."""


class Spending(Record):
    """What an audit with `max_total_queries` spent."""

    cap: int
    """The most texts that it could send."""
    spent: int
    """The texts that it sent, with those before any stop."""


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


class Standing(NamedTuple):
    """The task's main figure for some rows, such as their accuracy."""

    size: int
    """The rows, or the entities, that it is measured on."""
    clean: float
    attacked: float
    """The figure under attack, with unresolved rows counted as broken."""


class Standings(NamedTuple):
    """How all rows, and those of each class, stand under some attacks."""

    overall: Standing
    per_class: dict[str, Standing]


class AttackedRows[Row: Attempt = Attempt](NamedTuple):
    """One attack's rows, and what it spent on them."""

    rows: list[Row]
    effort: Effort
    budgeted: bool
    """Whether the attack keeps to the word budget."""
    family: str | None


def _counted[Row: Attempt](rows: Sequence[Row], attacks: Mapping[str, Effort]) -> list[Row]:
    if counted := [row for row in rows if attacks[row.attack].counted]:
        return counted
    reason = "it changes the meaning and does not count, so name another attack too"
    first = [row for row in rows if row.attack == rows[0].attack]
    return [row.untested(reason) if row.correct else row for row in first]


@dataclass(frozen=True)
class AuditEvidence[M: Model, A: Answer, Row: Attempt = Any]:
    """All that an audit's figures are made from."""

    model: M
    data: Dataset
    settings: SavedSettings
    clean: Sequence[A]
    """The answer to each clean text."""
    attacks: Mapping[str, AttackedRows[Row]]
    labels_only: bool
    sample: Container[int]
    """The rows from which each attack's own figures come."""

    def of_sample(self) -> Self:
        """The same evidence, with only the sample's data and clean answers."""
        kept = [example.row in self.sample for example in self.data.examples]
        data = replace(self.data, examples=tuple(compress(self.data.examples, kept)))
        return replace(self, data=data, clean=list(compress(self.clean, kept)))

    @property
    def rows(self) -> list[Row]:
        """The rows of every attack."""
        return [row for attack in self.attacks.values() for row in attack.rows]

    @cached_property
    def counted(self) -> list[Row]:
        """The rows that enter the worst case. Where no attack counts, every text is untested."""
        efforts = {name: attack.effort for name, attack in self.attacks.items()}
        return _counted(self.rows, efforts)

    @property
    def budgeted(self) -> list[Row]:
        """The counted rows of the attacks that keep to the word budget."""
        return [row for row in self.counted if self.attacks[row.attack].budgeted]

    @property
    def families(self) -> dict[str, list[str]]:
        """The names of the attacks that ran, under their families."""
        families: dict[str, list[str]] = {}
        for name, attack in self.attacks.items():
            if attack.family:
                families.setdefault(attack.family, []).append(name)
        return dict(sorted(families.items()))


class Audit(Result):
    """The result of `audit`. Each task adds its own figures, and says how they are shown."""

    class_noun: ClassVar[str] = "class"
    """What the report calls a class."""
    figure_noun: ClassVar[str] = "accuracy"
    """What it calls the main figure."""
    right_clause: ClassVar[str] = "that it gets right"
    """What it says of the texts that can be attacked."""

    command: str = "audit"
    task: str
    """The task's name."""
    verdict: str = ""
    """What the audit found, in a few sentences."""
    findings: Findings | None = Field(default=None, repr=False)
    """Examples, weak classes and words, and next steps. An audit of version 0.3 has none."""
    weakest_class: str
    """The class that holds up worst."""
    gate: Gate | None = None
    """The test of `fail_under`, if it was asked for."""
    spending: Spending | None = Field(default=None, exclude_if=lambda value: value is None)
    """The cap and what was spent of it, if there was one."""
    answers_by_chance: bool = False
    """Whether the model gave other answers when it was asked again."""
    model: ModelInfo
    """The model that was attacked."""
    data: DataInfo
    """The rows that were audited."""
    settings: SavedSettings = Field(repr=False)
    """The resolved settings."""
    left_out: dict[str, str] = Field(default={}, repr=False)
    """The attacks that were not run although none were named, and why."""
    comparison: Comparison | None = Field(default=None, repr=False)
    """The comparison with an earlier audit, if one was given."""
    attacks: Mapping[str, Effort]
    """The figures of each attack."""
    rows: Sequence[Attempt] = Field(exclude=True, repr=False)
    """The evidence: one record for each attack on each row."""

    @property
    def broke(self) -> bool:
        statuses = {row.status for row in self.rows if row.correct}
        return statuses - {"not_applicable"} == {"error"}

    @property
    def passed(self) -> bool:
        if self.settings.fail_on_regression and self.comparison and not self.comparison.passed:
            return False
        return self.gate is None or self.gate.passed

    @property
    def constant(self) -> bool:
        """Whether the model may ignore its input, so that holding is no evidence."""
        return False

    @property
    def counted_rows(self) -> list[Attempt]:
        """The rows that enter the worst case. Where no attack counts, every text is untested."""
        return _counted(self.rows, self.attacks)

    @abstractmethod
    def standings(self, rows: Sequence[Attempt]) -> Standings:
        """What a gate tests, under the attacks of these rows."""

    @abstractmethod
    def damage(self, rows: Sequence[Attempt]) -> Damage:
        """What the attacks of these rows did in all."""

    def why_unmeasured(self) -> str | None:
        """Why the audit cannot tell how easily the model is fooled, if it cannot."""
        return None

    def flaw(self) -> Headline | None:
        """A fault of the model that comes before anything that the attacks did."""
        return None

    def caveat(self) -> Headline | None:
        """What keeps an audit without a success from being good news."""
        return None

    @abstractmethod
    def finding(self) -> str:
        """The verdict's sentences on the figures of an audit that measured some."""

    def task_notes(self, model: Model) -> list[str]:
        """What a reader must know, besides the notes that every audit has."""
        return []

    @abstractmethod
    def tables(self) -> Summary:
        """Its figures for the terminal."""
