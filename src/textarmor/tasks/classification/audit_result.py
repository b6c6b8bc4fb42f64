"""The result of `audit` for a classifier, and how it reads."""

from pydantic import Field

from textarmor.pages.formats import bounds, count, number, percent
from textarmor.pages.terminal import Summary, TerminalTable
from textarmor.tasks.audit import Audit, Damage, Headline
from textarmor.tasks.classification.evidence import AttackRow
from textarmor.tasks.classification.figures import (
    AttackFigures,
    Breakdown,
    Budget,
    Calibration,
    Classification,
    Focus,
    Robustness,
)
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model

_FEW_ROWS = 30


class AuditResult(Audit):
    """The result of `audit` for a classifier."""

    task: str = Classifier.task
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
    focus: list[Focus] = Field(default=[], repr=False)
    rows: list[AttackRow] = Field(exclude=True, repr=False)

    @property
    def constant(self) -> bool:
        return self.constant_model

    @property
    def weakest_figure(self) -> float:
        if self.constant_model:
            return 0.0
        return self.worst_case.per_class[self.weakest_class].robust_accuracy_lower_bound

    @property
    def damage(self) -> Damage:
        worst = self.worst_case
        weakest = worst.per_class[self.weakest_class]
        return Damage(
            largest_loss=max(figures.rdr or 0 for figures in worst.per_class.values()),
            broken=worst.broken,
            unresolved=worst.unresolved,
            inconclusive=worst.rdr is None or weakest.unresolved > weakest.broken,
        )

    def flaw(self) -> Headline | None:
        if self.constant_model:
            return Headline("bad", "The model is constant")
        if not self.worst_case.per_class[self.weakest_class].correct:
            return Headline("bad", "The model misses a whole class before any attack")
        return None

    def caveat(self) -> Headline | None:
        if self.outcomes and self.outcomes["right"] < 0.8 * self.worst_case.clean_accuracy:
            return Headline("unsure", "The guard holds, but attacks fill its review queue")
        return None

    def finding(self) -> str:
        worst, name = self.worst_case, self.weakest_class
        weakest = worst.per_class[name]
        if self.constant_model:
            return (
                "The model is constant: it gave the same probabilities "
                "for every text. Attacks cannot "
                "move it because it ignores its input. Its weakest "
                f"class is “{name}”. If that is a "
                "surprise, check --text-column."
            )
        if not worst.correct:
            return (
                f"The model gets none of the {count(worst.rows, 'text')} "
                "right, so there was nothing "
                "to attack. Check the labels and the columns."
            )
        if worst.rdr is None:
            return (
                "No attack could be tried on any of the "
                f"{count(worst.correct, 'text')} that the model "
                "gets right, so this audit says nothing about how easily it is fooled."
            )
        within, limit = self.worst_case_within_budget, count(self.settings.max_edits, "word")
        alike = within and within.broken == worst.broken
        sentences = [
            f"{f'With at most {limit} changed, the' if alike else 'The'} attacks broke "
            f"{worst.broken:,} of the {count(worst.correct, 'text')} that the model gets right: "
            f"accuracy goes from {percent(worst.clean_accuracy)} to "
            f"{percent(worst.robust_accuracy)} "
            f"(95% interval {bounds(worst, 'robust_accuracy')})."
        ]
        if within and not alike:
            sentences.append(
                f"With at most {limit} changed, and no padding, added phrase or paraphrase, it is "
                f"{percent(within.robust_accuracy)}."
            )
        held = weakest.correct - weakest.broken - weakest.unresolved
        sentences.append(
            f"The weakest class is “{name}”: {held:,} of its {count(weakest.rows, 'text')} held."
        )
        if ends := self.outcomes:
            sentences.append(
                f"Behind its guard, {percent(ends['right'])} of the rows end right, "
                f"{percent(ends['in_review'])} in review and "
                f"{percent(ends['wrongly_accepted'])} wrongly accepted. A "
                "text that an attack sends to "
                "review counts as held."
            )
            if stopped := len({row.row for row in self.rows if row.status == "in_review"}):
                sentences.append(
                    f"The guard sends {count(stopped, 'text')} to review "
                    "before any attack, and such "
                    "texts do not count as right."
                )
        if worst.broken and len(self.attacks) > 1:
            broken = {name: found.broken for name, found in self.attacks.items() if found.counted}
            attack = max(broken, key=broken.__getitem__)
            sentences.append(f"The {attack} attack broke most: {broken[attack]:,} on its own.")
        if worst.unresolved:
            sentences.append(
                f"For {count(worst.unresolved, 'text')} the attacks "
                "reached no conclusion. Counted as "
                f"broken, they leave {percent(worst.robust_accuracy_lower_bound)}."
            )
        if not worst.broken:
            sentences.append("That is no proof: a stronger attack may succeed.")
        return " ".join(sentences)

    def task_notes(self, model: Model) -> list[str]:
        notes = []
        if self.outcomes and "://" in self.model.name:
            notes.append(
                "Over HTTP the search sees neither gradients nor how near the guard is to giving "
                "way. An audit of the model's folder is stronger."
            )
        if model.architecture == "votes" and {"evasion", "homoglyph"} & self.attacks.keys():
            notes.append(
                "A word that is broken into pieces is one changed word here, and several in a "
                "certificate. certify counts attacks in its own units."
            )
        if self.labels_only:
            notes.append(
                "The search saw only labels, so the attacks were weaker than with probabilities. "
                "That makes the model no safer, and its confidence figures say nothing."
            )
        if (rows := self.worst_case.per_class[self.weakest_class].rows) < _FEW_ROWS:
            notes.append(
                f"The weakest class has only {count(rows, 'row')}, so its figures are loose. "
                "Audit more of them, for example with --rows-per-class."
            )
        return notes

    def tables(self) -> Summary:
        def outcome(figures: Robustness) -> list[object]:
            accuracy = f"{percent(figures.robust_accuracy)} {bounds(figures, 'robust_accuracy'):>8}"
            return [percent(figures.rdr), accuracy, figures.unresolved]

        rows = [
            [name, *outcome(figures), number(figures.queries, 0), number(figures.seconds, 1)]
            for name, figures in self.attacks.items()
        ]
        if not self.constant_model:
            titles = ["attack", "success", "robust accuracy", "unresolved", "queries", "seconds"]
            rows.append(["worst case", *outcome(self.worst_case)])
            if (
                within := self.worst_case_within_budget
            ) and within.broken != self.worst_case.broken:
                rows.append(["within budget", *outcome(within)])
            yield TerminalTable(titles, rows)
            if len(self.budgets) > 1:
                sweep = (
                    f"{n}: {percent(b.worst_case.robust_accuracy)}" for n, b in self.budgets.items()
                )
                yield f"Worst case by words changed: {', '.join(sweep)}."
