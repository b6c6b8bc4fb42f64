"""Running an audit's attacks, so that a stopped run can go on."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from textarmor.attacks.catalogue import ATTACKS
from textarmor.attacks.recipe import Attack
from textarmor.core.attempts import AttackRow, Attempt
from textarmor.core.audit import Effort, Gate
from textarmor.core.dataset import Dataset, Example
from textarmor.core.entities import TaggedRow, mentions
from textarmor.core.errors import InputError, Unreachable, cause
from textarmor.core.progress import Progress
from textarmor.metrics.robustness import effort
from textarmor.store.folder import Output, occupied
from textarmor.store.journal import Journal
from textarmor.workflows.auditing.arsenal import Arsenal, Case, Orders, Shard, Timed
from textarmor.workflows.cluster.workers import Workers
from textarmor.workflows.witness import require_same

SHARD_ROWS = 32
_REPLAYED = 200  # saved attacks that a resumed run gives to the model again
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
        if workers:
            workers.equip(partial(Arsenal, orders))

    def attack_all(self, clean: Sequence[Any]) -> dict[str, tuple[list[Any], Effort]]:
        """Each attack's rows, and what it spent on them."""
        cases = [c for c in zip(self.data.examples, clean, strict=True) if self._chosen(c[0])]
        found = {}
        for attack in self.attacks:
            bare, seconds = self._attack(attack, cases)
            rows: list[Attempt] = []
            while part := bare[len(rows) : len(rows) + _MEASURE_STEP]:
                self.progress(f"{attack.name}: meaning", len(rows), len(bare))
                rows += self._arsenal.measured(attack, part)
            least = self._arsenal.limits(attack).min_similarity
            spent = effort(rows, seconds=seconds, min_similarity=least, counted=attack.counted)
            found[attack.name] = rows, spent
        return found

    def gate(self, value: float) -> Gate | None:
        if (least := self.settings.fail_under) is None:
            return None
        return Gate(fail_under=least, robust_accuracy=value, passed=value >= least)

    def _chosen(self, example: Example) -> bool:
        label, settings = example.label, self.settings
        return label is None or (
            settings.from_class in (None, label) and label != settings.target_class
        )

    def _attack(self, attack: Attack, cases: Sequence[Case]) -> tuple[list[Attempt], float]:
        """Every row is saved as it finishes, with the time that it took."""
        ours = attack.name in ATTACKS and not self.settings.rules  # a user's code may have changed
        journal = self.output.journal(attack.name) if ours else Journal(None)
        saved, kind = journal.recover(), TaggedRow if self.data.tagged else AttackRow
        rows: dict[int, Attempt] = {record["row"]["row"]: kind(**record["row"]) for record in saved}
        seconds = sum(record["seconds"] for record in saved)
        self._replay([row for row in rows.values() if row.status == "success"][:_REPLAYED])
        self.progress(attack.name, len(rows), len(cases))
        run = self._on_cluster if self._workers else self._arsenal.attack
        for row, elapsed in run(attack, [case for case in cases if case[0].row not in rows]):
            rows[row.row], seconds = row, seconds + elapsed
            if row.status != "error":  # the next run tries those again
                journal.append({"seconds": elapsed, "row": row.model_dump()})
            self.progress(attack.name, len(rows), len(cases))
        return [rows[example.row] for example, _ in cases], seconds

    def _on_cluster(self, attack: Attack, cases: Sequence[Case]) -> Iterator[Timed]:
        assert self._workers
        shards = [
            Shard(attack.name, cases[start : start + SHARD_ROWS], self.victim.labels_only)
            for start in range(0, len(cases), SHARD_ROWS)
        ]
        for _, outcome in self._workers.run(shards):
            if isinstance(outcome, BaseException):  # a row's own errors are in the row
                raise Unreachable(f"a worker failed with {cause(outcome)}") from outcome
            yield from outcome

    def _replay(self, saved: Sequence[Any]) -> None:
        """A model that was hardened since may differ from the saved one only on attacked texts."""
        fresh = self.victim.exact([row.adversarial for row in saved]) if saved else []
        for row, answer in zip(saved, fresh, strict=True):
            if isinstance(row, AttackRow):
                chance = answer.probabilities[self.victim.model.labels.index(row.prediction)]
                require_same(self.output, np.array(row.confidence), np.array(chance))
            elif row.prediction != mentions(row.adversarial, answer.entities):
                raise occupied(self.output.path, "the results of another model")
