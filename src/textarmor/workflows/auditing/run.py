"""Running an audit's attacks, so that a stopped run can go on."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textarmor.attacks.catalogue import ATTACKS
from textarmor.attacks.engine import Engine
from textarmor.attacks.recipe import Attack, Limits, Rule
from textarmor.core.attempts import AttackRow, Attempt
from textarmor.core.audit import AuditSettings, Effort, Gate
from textarmor.core.dataset import Dataset, Example
from textarmor.core.entities import TaggedRow, mentions
from textarmor.core.errors import InputError
from textarmor.core.progress import Progress
from textarmor.language.judge import load_judge
from textarmor.language.similarity import load_similarity
from textarmor.metrics.robustness import effort
from textarmor.store.folder import Output, occupied
from textarmor.store.journal import Journal
from textarmor.workflows.witness import require_same

DEFAULT_SIMILARITY = 0.85
_REPLAYED = 200  # saved attacks that a resumed run gives to the model again
_MEASURE_STEP = 64

Case = tuple[Example, Any]
"""An example, and the model's answer to it."""


@dataclass(frozen=True)
class AuditRun:
    engine: Engine
    data: Dataset
    settings: AuditSettings
    attacks: Sequence[Attack]
    rules: tuple[Rule, ...]
    output: Output
    progress: Progress

    def __post_init__(self) -> None:
        if not any(map(self._chosen, self.data.examples)):
            raise InputError("No row is left to attack: check --from-class and --target-class.")
        load_similarity(self.engine.device)  # a failed download should come before the long work
        for attack in self.attacks:
            self.engine.entailment(attack, self._limits(attack))
            if attack.judged and self.settings.judge:
                load_judge(self.engine.device)

    def attack_all(self, clean: Sequence[Any]) -> dict[str, tuple[list[Any], Effort]]:
        """Each attack's rows, and what it spent on them."""
        cases = [c for c in zip(self.data.examples, clean, strict=True) if self._chosen(c[0])]
        found = {}
        for attack in self.attacks:
            limits = self._limits(attack)
            rows, seconds = self._attack(attack, limits, cases)
            rows = self._measure(attack, rows)
            facts = {"seconds": seconds, "min_similarity": limits.min_similarity}
            found[attack.name] = rows, effort(rows, **facts, counted=attack.counted)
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

    def _limits(self, attack: Attack) -> Limits:
        settings, usual = self.settings, DEFAULT_SIMILARITY if attack.judged else 0.0
        similarity = usual if settings.min_similarity is None else settings.min_similarity
        budgets = tuple(settings.budgets)
        return Limits(
            budgets, similarity, settings.max_queries, settings.language_rules, self.rules
        )

    def _attack(
        self, attack: Attack, limits: Limits, cases: Sequence[Case]
    ) -> tuple[list[Attempt], float]:
        """Every row is saved as it finishes, with the time since the one before."""
        ours = attack.name in ATTACKS and not self.rules  # a user's code may have changed since
        journal = self.output.journal(attack.name) if ours else Journal(None)
        saved, kind = journal.recover(), TaggedRow if self.data.tagged else AttackRow
        rows: dict[int, Attempt] = {record["row"]["row"]: kind(**record["row"]) for record in saved}
        seconds = sum(record["seconds"] for record in saved)
        self._replay([row for row in rows.values() if row.status == "success"][:_REPLAYED])
        self.progress(attack.name, len(rows), len(cases))
        last = time.perf_counter()
        for row in self.engine.run(attack, limits, [c for c in cases if c[0].row not in rows]):
            elapsed = (now := time.perf_counter()) - last
            rows[row.row], seconds, last = row, seconds + elapsed, now
            if row.status != "error":  # the next run tries those again
                journal.append({"seconds": elapsed, "row": row.model_dump()})
            self.progress(attack.name, len(rows), len(cases))
        return [rows[example.row] for example, _ in cases], seconds

    def _replay(self, saved: Sequence[Any]) -> None:
        """A model that was hardened since may differ from the saved one only on attacked texts."""
        victim = self.engine.victim
        fresh = victim.exact([row.adversarial for row in saved]) if saved else []
        for row, answer in zip(saved, fresh, strict=True):
            if isinstance(row, AttackRow):
                chance = answer.probabilities[victim.model.labels.index(row.prediction)]
                require_same(self.output, np.array(row.confidence), np.array(chance))
            elif row.prediction != mentions(row.adversarial, answer.entities):
                raise occupied(self.output.path, "the results of another model")

    def _measure(self, attack: Attack, rows: list[Attempt]) -> list[Attempt]:
        """Give each success its similarity and the judge's opinion."""
        successes, measured = [row for row in rows if row.status == "success"], {}
        for start in range(0, len(successes), _MEASURE_STEP):
            self.progress(f"{attack.name}: meaning", start, len(successes))
            part = successes[start : start + _MEASURE_STEP]
            unknown = [(row.text, row.candidate) for row in part if row.similarity is None]
            cosines = iter(load_similarity(self.engine.device).between(unknown))
            kept: Sequence[bool | None] = [None] * len(part)
            if attack.judged and self.settings.judge:
                judge, adds = load_judge(self.engine.device), attack.kind == "additions"
                ask = judge.adds_no_contradiction if adds else judge.keeps_meaning
                kept = ask([(row.text, row.candidate) for row in part])
            for row, opinion in zip(part, kept, strict=True):
                cosine = next(cosines) if row.similarity is None else row.similarity
                update = {"similarity": cosine, "meaning_kept": opinion}
                measured[row.row] = row.model_copy(update=update)
        self.progress(f"{attack.name}: meaning", len(successes), len(successes))
        return [measured.get(row.row, row) for row in rows]
