"""Running an audit's attacks, so that a stopped run can go on."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from textarmor.attacks.catalogue import ATTACKS, family_of
from textarmor.attacks.chance import Chance, find_chance
from textarmor.attacks.recipe import Attack
from textarmor.attacks.runner import AttackRunner, Case, FinishedRow, Orders, Shard
from textarmor.commands.audit.focus import add_focus
from textarmor.commands.audit.saved import same_model, save_row, saved_rows
from textarmor.commands.inputs import answer_all
from textarmor.commands.resuming import another_model, check_fingerprint, discard_if_finished
from textarmor.core.dataset import Dataset, Example
from textarmor.core.errors import InputError, Unreachable, cause, listing
from textarmor.core.progress import Progress
from textarmor.jobs.cluster.workers import Workers
from textarmor.jobs.folder import Output
from textarmor.jobs.journal import Journal
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import AttackedRows, Audit, AuditEvidence, Gate
from textarmor.tasks.model import Answer
from textarmor.tasks.outcomes import effort, why_no_evidence
from textarmor.tasks.table import task_of
from textarmor.text.identification import are_english

SHARD_ROWS = 32
_MEASURE_STEP = 128
_SURROGATE_ROWS = 200


class AuditSession:
    def __init__(
        self,
        orders: Orders,
        data: Dataset,
        workers: Workers | None,
        output: Output,
        progress: Progress,
    ) -> None:
        self.data = data
        self.settings = orders.settings
        self._task = task_of(orders.model)
        self.output, self.progress, self._workers = output, progress, workers
        if not any(map(self._chosen, data.examples)):
            raise InputError("No row is left to attack: check --from-class and --target-class.")
        self._runner = AttackRunner(orders, self.settings.device)
        self.victim, self.attacks = self._runner.victim, self._runner.attacks.values()
        self.chance = Chance()
        if workers:
            workers.equip(partial(AttackRunner, orders))

    def result(self) -> Audit:
        """Attack every chosen row, and add up the figures and the gate."""
        model = self.victim.model
        clean = answer_all(model, self.data, self.progress)
        self._task.check_auditable(model, self.data, clean)
        seen: Sequence[Answer] = clean
        if self.victim.transfers:
            seen = self.victim.searched.answer(self.data.inputs[:_SURROGATE_ROWS])
        check_fingerprint(self.output, [answer.reply for answer in (*clean, *seen)])
        self.victim.labels_only = self._task.labels_only(seen) and not self.victim.white_box

        attacks = self._attack_all(clean)
        focus = add_focus(model, [attack.rows for attack in attacks.values()], self.progress)
        evidence = AuditEvidence(
            model, self.data, self.settings, clean, attacks, self.victim.labels_only
        )
        result = self._task.audit(evidence)
        gate = self._gate(result.weakest_figure, evidence.counted, result.constant)
        update: dict[str, object] = {"gate": gate, "answers_by_chance": self.chance.found}
        if focus:
            update["focus"] = focus
        return result.model_copy(update=update)

    def _attack_all(self, clean: Sequence[Answer]) -> dict[str, AttackedRows]:
        """Each attack's rows, and what it spent on them."""
        cases = [c for c in zip(self.data.examples, clean, strict=True) if self._chosen(c[0])]
        saved = self._recover()
        first = [answer.reply for _, answer in cases]
        self.chance = find_chance(self.victim.model, [example for example, _ in cases], first)
        found = {}
        for attack in self.attacks:
            bare, seconds = self._attack(attack, cases, saved.get(attack.name, []))
            if attack.english:
                bare = [self._unless_foreign(row) for row in bare]
            rows: list[Attempt] = []
            while part := bare[len(rows) : len(rows) + _MEASURE_STEP]:
                self.progress(f"{attack.name}: meaning", len(rows), len(bare))
                rows += self._runner.measured(attack, part)
            least = self._runner.limits(attack).min_similarity
            spent = effort(rows, seconds=seconds, min_similarity=least, counted=attack.counted)
            found[attack.name] = AttackedRows(rows, spent, attack.budgeted, family_of(attack.name))
        return found

    def _gate(self, value: float, counted: Sequence[Attempt], constant: bool) -> Gate | None:
        """`value` is the weakest class's figure, in which unresolved rows count as broken."""
        if (least := self.settings.fail_under) is None:
            return None
        doubt = why_no_evidence(counted, constant) or self._why_incomplete()
        passed = value >= least and not doubt
        return Gate(fail_under=least, robust_accuracy=value, passed=passed, doubt=doubt)

    def _why_incomplete(self) -> str | None:
        """The weakest class is unknown if the sample left one out."""
        audited = {name for example in self.data.examples for name in self._task.classes(example)}
        spare = filter(self._chosen, self._runner.orders.spare)
        if missing := {name for example in spare for name in self._task.classes(example)} - audited:
            return f"the sample holds no row of {listing(sorted(missing))}, so audit more rows"
        return None

    def _chosen(self, example: Example) -> bool:
        label, settings = example.stratum, self.settings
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
        kind = self._task.attempt_type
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
        run = self._on_cluster if self._workers else self._runner.attack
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
