"""The result of an audit whose main figure is accuracy under attack, and how it reads."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from pydantic import Field

from textarmor.pages.formats import bounds, count, number, percent
from textarmor.pages.terminal import Summary, TerminalTable
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Audit, Damage, Headline, Standing, Standings
from textarmor.tasks.model import Model
from textarmor.tasks.outcomes import row_outcomes
from textarmor.tasks.robustness import (
    AttackBreakdown,
    Breakdown,
    Budget,
    Robustness,
    class_outcomes,
    robustness,
)
from textarmor.tasks.scopes import in_sample

_FEW_ROWS = 30
_CLEAR_MISS = 5  # rows; of many small classes, even a good model misses some
_FULL_QUEUE = 0.8  # if less than this share of clean accuracy ends right, review is no real defence


class AccuracyAudit(Audit):
    """An audit in which each text is either right or wrong."""

    constant_model: bool
    """Whether the model gave the same probabilities for every text, whatever its label."""
    unvaried: bool = False
    """Whether no answer differed from another. On rows of one class, a working model may do so."""
    labels_only: bool
    """Whether the search saw only decisions, and no probabilities."""
    attacks: Mapping[str, AttackBreakdown]
    """The figures of each attack."""
    worst_case: Breakdown
    """The figures when a text must survive every attack."""
    worst_case_within_budget: Breakdown | None = Field(repr=False)
    """The same without the attacks that have no word budget."""
    budgets: dict[int, Budget] = Field(repr=False)
    """The figures at each value of `max_edits`."""
    outcomes: dict[str, float] | None
    """For a guarded model: the shares of rows that end right, in review and wrongly accepted."""

    @property
    def constant(self) -> bool:
        return self.constant_model or self.unvaried

    @property
    def sampled(self) -> int | None:
        """How many rows each attack's own figures come from, if those are not all the rows."""
        rows = next(iter(self.attacks.values())).rows
        return rows if rows < self.worst_case.rows else None

    @property
    def weakest(self) -> Robustness:
        """The worst case of the weakest class."""
        return self.worst_case.per_class[self.weakest_class]

    @property
    def milder_within_budget(self) -> Breakdown | None:
        """The worst case within the word budget, if it differs from the worst case."""
        within = self.worst_case_within_budget
        if within and within.broken != self.worst_case.broken:
            return within
        return None

    def standings(self, rows: Sequence[Attempt]) -> Standings:
        def standing(figures: Robustness) -> Standing:
            attacked = 0.0 if self.constant_model else figures.robust_accuracy_lower_bound
            return Standing(figures.rows, figures.clean_accuracy, attacked)

        overall, classes = _figures(rows)
        per_class = {name: standing(figures) for name, figures in classes.items()}
        return Standings(standing(overall), per_class)

    def damage(self, rows: Sequence[Attempt]) -> Damage:
        overall, classes = _figures(rows)
        weakest = min(classes.values(), key=lambda figures: figures.robust_accuracy_lower_bound)
        mostly_unresolved = weakest.unresolved > weakest.broken
        return Damage(
            largest_loss=max(figures.rdr or 0 for figures in classes.values()),
            broken=overall.broken,
            unresolved=overall.unresolved,
            inconclusive=self.unvaried or overall.rdr is None or mostly_unresolved,
        )

    def flaw(self) -> Headline | None:
        if self.constant_model:
            return Headline("bad", "The model is constant")
        missed = self._missed_classes
        if not self.worst_case.correct or any(each.rows >= _CLEAR_MISS for each in missed):
            return Headline("bad", "The model misses a whole class before any attack")
        return None

    @property
    def _missed_classes(self) -> list[Robustness]:
        return [figures for figures in self.worst_case.per_class.values() if not figures.correct]

    def caveat(self) -> Headline | None:
        if self._missed_classes:
            return Headline("unsure", "The model misses a small class before any attack")
        if self.outcomes and self.outcomes["right"] < _FULL_QUEUE * self.worst_case.clean_accuracy:
            return Headline("unsure", "The guard holds, but attacks fill its review queue")
        return None

    def finding(self) -> str:
        return " ".join([*self._on_accuracy(), *self._on_guard(), *self._on_attacks()])

    def why_unmeasured(self) -> str | None:
        worst = self.worst_case
        if self.constant_model:
            return (
                "The model is constant: it gave the same probabilities for every text. "
                "Attacks cannot move it because it ignores its input. "
                f"Its weakest class is “{self.weakest_class}”. "
                "If that is a surprise, check --text-column."
            )
        if self.unvaried:
            return (
                "The model gave the same answer to every text, but all the rows have the same "
                "label, so this audit cannot tell a working model from a constant one. "
                "Add rows of another class."
            )
        if not worst.correct:
            return (
                f"The model gets none of the {count(worst.rows, 'text')} right, "
                "so there was nothing to attack. Check the labels and the columns."
            )
        if worst.rdr is None:
            texts = count(worst.correct, "text")
            return (
                f"No attack could be tried on any of the {texts} that the model gets right, "
                "so this audit says nothing about how easily it is fooled."
            )
        return None

    def _on_accuracy(self) -> Iterator[str]:
        worst = self.worst_case
        milder = self.milder_within_budget
        yield (
            f"Under all attacks together, accuracy goes from {percent(worst.clean_accuracy)} to "
            f"{percent(worst.robust_accuracy)} (95% interval {bounds(worst, 'robust_accuracy')})."
        )
        if milder:
            yield f"Within the word budget, it is {percent(milder.robust_accuracy)}."
        held = self.weakest.correct - self.weakest.broken - self.weakest.unresolved
        texts = count(self.weakest.rows, "text")
        yield f"The weakest class is “{self.weakest_class}”: {held:,} of its {texts} held."

    def _on_guard(self) -> Iterator[str]:
        if not self.outcomes:
            return
        shares = {name: percent(share) for name, share in self.outcomes.items()}
        yield (
            f"Behind its guard, {shares['right']} of the rows end right, "
            f"{shares['in_review']} in review and {shares['wrongly_accepted']} wrongly accepted."
        )
        yield "A text that an attack sends to review counts as held."
        if in_review := {row.row for row in self.rows if row.status == "in_review"}:
            yield (
                f"The guard sends {count(len(in_review), 'text')} to review before any attack, "
                "and such texts do not count as right."
            )

    def _on_attacks(self) -> Iterator[str]:
        worst = self.worst_case
        successes = [row for row in in_sample(self.counted_rows) if row.status == "success"]
        broken = Counter(row.attack for row in successes if not row.is_padding)
        if len(broken) > 1:
            ((best, texts),) = broken.most_common(1)
            alone = f"{texts:,} of a sample of {self.sampled:,}" if self.sampled else f"{texts:,}"
            yield f"The {best} attack broke {alone} on its own, the most of any realistic one."
        if worst.unresolved:
            yield f"For {count(worst.unresolved, 'text')} the attacks reached no conclusion."
            yield f"Counted as broken, they leave {percent(worst.robust_accuracy_lower_bound)}."
        if not worst.broken:
            yield "That is no proof: a stronger attack may succeed."

    def task_notes(self, model: Model) -> list[str]:
        notes = []
        if self.sampled:
            notes.append(
                f"Each attack's own figures come from a sample of {self.sampled:,} rows, and the "
                "worst case from all. Outside the sample, a broken row skips the later attacks. "
                "--no-skip-broken runs each attack on every row."
            )
        if self.outcomes and "://" in self.model.name:
            notes.append(
                "Over HTTP the search sees neither gradients nor how near the guard is to giving "
                "way. An audit of the model's folder is stronger."
            )
        splitting = {"evasion", "homoglyph", "characters", "disguise"}
        if model.counts_pieces and splitting & self.attacks.keys():
            notes.append(
                "A word that is broken into pieces is one changed word here, and several in a "
                "certificate. certify counts attacks in its own units."
            )
        if self.labels_only:
            notes.append(
                "The search saw only labels, so the attacks were weaker than with probabilities. "
                "That makes the model no safer, and its confidence figures say nothing."
            )
        if self.weakest.rows < _FEW_ROWS:
            rows = count(self.weakest.rows, "row")
            notes.append(
                f"The weakest class has only {rows}, so its figures are loose. "
                "Audit more of them, for example with --rows-per-class."
            )
        return notes

    def tables(self) -> Summary:
        if self.constant_model:
            return
        lines = [
            [name, *_cells(figures), number(figures.queries, 0), number(figures.seconds, 1)]
            for name, figures in self.attacks.items()
        ]
        lines.append(["worst case", *_cells(self.worst_case)])
        if milder := self.milder_within_budget:
            lines.append(["within budget", *_cells(milder)])
        titles = ["attack", "success", "robust accuracy", "unresolved", "queries", "seconds"]
        yield TerminalTable(titles, lines)
        if len(self.budgets) > 1:
            sweep = [
                f"{words}: {percent(budget.worst_case.robust_accuracy)}"
                for words, budget in self.budgets.items()
            ]
            yield f"Worst case by words changed: {', '.join(sweep)}."


def _figures(rows: Sequence[Attempt]) -> tuple[Robustness, dict[str, Robustness]]:
    """The figures of all the texts that give an attack an aim, and those of each class."""
    outcomes = row_outcomes([row for row in rows if row.attackable])
    classes = {name: robustness(each) for name, each in class_outcomes(outcomes).items()}
    return robustness(outcomes), classes


def _cells(figures: Robustness) -> list[object]:
    accuracy = f"{percent(figures.robust_accuracy)} {bounds(figures, 'robust_accuracy'):>8}"
    return [percent(figures.rdr), accuracy, figures.unresolved]
