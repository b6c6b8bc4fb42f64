"""Running an audit's attacks, so that a stopped run can go on."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from textarmor.attacks.catalogue import ATTACKS
from textarmor.attacks.chance import Chance, find_chance
from textarmor.attacks.goals import reply_of
from textarmor.attacks.recipe import Attack
from textarmor.core.attempts import AttackRow, Attempt
from textarmor.core.audit import Effort, Gate
from textarmor.core.dataset import Dataset, Example
from textarmor.core.entities import TaggedRow
from textarmor.core.errors import InputError, Unreachable, cause, listing
from textarmor.core.progress import Progress
from textarmor.language.identification import are_english
from textarmor.metrics.robustness import effort, why_no_evidence
from textarmor.store.folder import Output
from textarmor.store.journal import Journal
from textarmor.workflows.auditing.arsenal import Arsenal, Case, FinishedRow, Orders, Shard
from textarmor.workflows.auditing.saved import same_model, save_row, saved_rows
from textarmor.workflows.cluster.workers import Workers
from textarmor.workflows.resuming import another_model, discard_if_finished

SHARD_ROWS = 32
_MEASURE_STEP = 128


class AuditRun:
    def __init__(
        self,
        orders: Orders,
        data: Dataset,
        workers: Workers | None,
        output: Output,
        progress: Progress,
    ) -> None:
        self.data, self.settings = data, orders.settings
        self.output, self.progress, self._workers = output, progress, workers
        if not any(map(self._chosen, data.examples)):
            raise InputError("No row is left to attack: check --from-class and --target-class.")
        self._arsenal = Arsenal(orders, self.settings.device)
        self.victim, self.attacks = self._arsenal.victim, self._arsenal.attacks.values()
        self.chance = Chance()
        if workers:
            workers.equip(partial(Arsenal, orders))

    def attack_all(self, clean: Sequence[Any]) -> dict[str, tuple[list[Any], Effort]]:
        """Each attack's rows, and what it spent on them."""
        cases = [c for c in zip(self.data.examples, clean, strict=True) if self._chosen(c[0])]
        saved = self._recover()
        first = [reply_of(answer) for _, answer in cases]
        self.chance = find_chance(self.victim.model, [example for example, _ in cases], first)
        found = {}
        for attack in self.attacks:
            bare, seconds = self._attack(attack, cases, saved.get(attack.name, []))
            if attack.english:
                bare = [self._unless_foreign(row) for row in bare]
            rows: list[Attempt] = []
            while part := bare[len(rows) : len(rows) + _MEASURE_STEP]:
                self.progress(f"{attack.name}: meaning", len(rows), len(bare))
                rows += self._arsenal.measured(attack, part)
            least = self._arsenal.limits(attack).min_similarity
            spent = effort(rows, seconds=seconds, min_similarity=least, counted=attack.counted)
            found[attack.name] = rows, spent
        return found

    def gate(self, value: float, counted: Sequence[Attempt], constant: bool = False) -> Gate | None:
        """`value` is the weakest class's figure, in which unresolved rows count as broken."""
        if (least := self.settings.fail_under) is None:
            return None
        doubt = why_no_evidence(counted, constant) or self._why_incomplete()
        passed = value >= least and not doubt
        return Gate(fail_under=least, robust_accuracy=value, passed=passed, doubt=doubt)

    def _why_incomplete(self) -> str | None:
        """The weakest class is unknown if the sample left one out."""
        audited = {name for example in self.data.examples for name in _classes(example)}
        spare = filter(self._chosen, self._arsenal.orders.spare)
        if missing := {name for example in spare for name in _classes(example)} - audited:
            return f"the sample holds no row of {listing(sorted(missing))}, so audit more rows"
        return None

    def _chosen(self, example: Example) -> bool:
        label, settings = example.label, self.settings
        return label is None or (
            settings.from_class in (None, label) and label != settings.target_class
        )

    @cached_property
    def _english(self) -> dict[int, bool]:
        rows = [example.row for example in self.data.examples]
        return dict(zip(rows, are_english(self.data.texts), strict=True))

    def _unless_foreign(self, row: Attempt) -> Attempt:
        """Another language holds a few English words, but editing those is no test of the text."""
        if row.status in ("failed", "not_applicable") and not self._english[row.row]:
            return row.untested("the text is not English")
        return row

    def _journal(self, attack: Attack) -> Journal:
        ours = attack.name in ATTACKS and not self.settings.rules  # a user's code may have changed
        return self.output.journal(attack.name) if ours else Journal(None)

    def _recover(self) -> dict[str, list[FinishedRow]]:
        """Each attack's rows from an unfinished run. The folder of another model is refused."""
        kind = TaggedRow if self.data.tagged else AttackRow
        journals = {attack.name: self._journal(attack) for attack in self.attacks}
        saved = {name: saved_rows(journal, kind) for name, journal in journals.items()}
        if not all(same_model(self.victim, rows) for rows in saved.values()):
            raise another_model(self.output)
        return {} if discard_if_finished(self.output, list(journals.values())) else saved

    def _attack(
        self, attack: Attack, cases: Sequence[Case], saved: Sequence[FinishedRow]
    ) -> tuple[list[Attempt], float]:
        """Every row is saved as it finishes, with the time that it took."""
        journal = self._journal(attack)
        rows = {finished.row.row: finished.row for finished in saved}
        seconds = sum(finished.seconds for finished in saved)
        self.progress(attack.name, len(rows), len(cases))
        run = self._on_cluster if self._workers else self._arsenal.attack
        left = [case for case in cases if case[0].row not in rows]
        for finished in run(attack, left, self.chance):
            rows[finished.row.row] = finished.row
            seconds += finished.seconds
            if finished.row.status != "error":  # the next run tries those again
                save_row(journal, finished)
            self.progress(attack.name, len(rows), len(cases))
        return [rows[example.row] for example, _ in cases], seconds

    def _on_cluster(
        self, attack: Attack, cases: Sequence[Case], chance: Chance
    ) -> Iterator[FinishedRow]:
        assert self._workers
        shards = [
            Shard(attack.name, cases[start : start + SHARD_ROWS], self.victim.labels_only, chance)
            for start in range(0, len(cases), SHARD_ROWS)
        ]
        for _, outcome in self._workers.run(shards):
            if isinstance(outcome, BaseException):  # a row's own errors are in the row
                raise Unreachable(f"a worker failed with {cause(outcome)}") from outcome
            yield from outcome


def counted_rows[Row: Attempt](found: Mapping[str, tuple[list[Row], Effort]]) -> list[Row]:
    """The rows that enter the worst case. Where no attack counts, every text is untested."""
    if counted := [row for rows, spent in found.values() if spent.counted for row in rows]:
        return counted
    rows, _ = next(iter(found.values()))
    reason = "it changes the meaning and does not count, so name another attack too"
    return [row.untested(reason) if row.correct else row for row in rows]


def _classes(example: Example) -> list[str]:
    """A row's label, or the types of its entities."""
    if example.entities is None:
        return [str(example.label)]
    return [entity.type for entity in example.entities]
