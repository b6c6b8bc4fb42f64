"""Running an audit's attacks, so that a stopped run can go on."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import batched, compress
from math import ceil

from textarmor.attacks.catalogue import ATTACKS, family_of
from textarmor.attacks.chance import Chance, find_chance
from textarmor.attacks.choice import Choice
from textarmor.attacks.portfolio import Portfolio, in_running_order, sampled_share
from textarmor.attacks.rationing import Rationing
from textarmor.attacks.recipe import Attack
from textarmor.attacks.runner import AttackRunner, Case, FinishedRow, Shard, ShardWorker
from textarmor.commands.audit.focus import add_focus
from textarmor.commands.audit.saved import same_model, save_row, saved_rows
from textarmor.commands.audit.spending import Account, announce_audit
from textarmor.commands.inputs import answer_all
from textarmor.commands.resuming import another_model, check_fingerprint, discard_if_finished
from textarmor.core.dataset import Dataset, Example
from textarmor.core.errors import InputError, Unreachable, cause
from textarmor.core.progress import Progress
from textarmor.data.reading import sample
from textarmor.jobs.cluster.workers import Workers
from textarmor.jobs.folder import Output
from textarmor.jobs.journal import Journal
from textarmor.models.adapters.hosted.model import is_hosted
from textarmor.models.meter import run_meter, unmetered
from textarmor.pages.result import SavedSettings
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import AttackedRows, Audit, AuditEvidence
from textarmor.tasks.model import Answer
from textarmor.tasks.outcomes import effort
from textarmor.tasks.table import task_of
from textarmor.text.identification import are_in_language
from textarmor.text.language import Language
from textarmor.text.languages.english import ENGLISH

SHARD_ROWS = 32
_MEASURED_AT_ONCE = 128  # rows
_SURROGATE_ROWS = 200  # a resumed run recognises the surrogate by its answers to so many rows


class AuditSession:
    """Runs the attacks one after another, here or on workers, and saves each finished row."""

    def __init__(
        self,
        runner: AttackRunner,
        choice: Choice,
        settings: SavedSettings,
        data: Dataset,
        workers: Workers | None,
        output: Output,
        progress: Progress,
    ) -> None:
        self.settings = settings
        self.data = data
        self.output = output
        self.progress = progress
        self.victim = runner.victim
        self.chance = Chance()
        self._runner = runner
        self._choice = choice
        self._workers = workers
        self._account: Account | None = None
        if run_meter().cap or (is_hosted(self.victim.model) and not workers):
            self._account = Account(self.victim.model, output)
        self._sample = {example.row for example in data.examples}
        """The rows that meet every attack."""
        self._rows_by_language: dict[Language, set[int]] = {}
        self._task = task_of(runner.plan.model)
        if not any(map(self._is_chosen, data.examples)):
            raise InputError("No row is left to attack: check --from-class and --target-class.")
        self.attacks = [self._prepared(name) for name in settings.attacks]
        if workers:
            workers.equip(partial(ShardWorker, runner.plan))

    def result(self) -> Audit:
        """Attack every chosen row, and add up the figures."""
        model = self.victim.model
        announce_audit(self._runner.plan, self.attacks)
        clean = self._clean_answers()
        self._task.check_auditable(model, self.data, clean)
        searched: Sequence[Answer] = clean  # the answers of the model that the search sees
        if self.victim.transfers:
            with unmetered():
                searched = self.victim.searched.answer(self.data.inputs[:_SURROGATE_ROWS])
        check_fingerprint(self.output, [answer.reply for answer in (*clean, *searched)])
        self.victim.labels_only = self._task.labels_only(searched) and not self.victim.white_box

        attacks = self._attack_all(clean)
        attempts = [attack.rows for attack in attacks.values()]
        focus = [] if run_meter().cap else add_focus(model, attempts, self.progress)
        evidence = AuditEvidence(
            model, self.data, self.settings, clean, attacks, self.victim.labels_only, self._sample
        )
        result: Audit = self._task.audit(evidence)
        update: dict[str, object] = {"answers_by_chance": self.chance.found}
        if self._account:
            update["spending"] = self._account.spending()
        if focus:
            update["focus"] = focus
        return result.model_copy(update=update)

    def _clean_answers(self) -> Sequence[Answer]:
        if not self._account:
            return answer_all(self.victim.model, self.data, self.progress)
        self._account.recover()
        if self._account.cap:  # a capped run saves the model's answers, and no rows
            discard_if_finished(self.output, [])
        self.victim.ledger = self._account.ledger
        return self._account.clean_answers(self.data, self.progress)

    def _prepared(self, name: str) -> Attack:
        """The named attack. If all were left out, each gives its rows but tries nothing."""
        if name in self._choice.left_out:
            return Attack(name, propose=lambda _: (), kind="characters")
        return self._runner.prepare(name)

    def _attack_all(self, clean: Sequence[Answer]) -> dict[str, AttackedRows]:
        """Each attack's rows, and what it spent on them."""
        answered = zip(self.data.examples, clean, strict=True)
        cases = [(example, answer) for example, answer in answered if self._is_chosen(example)]
        saved = self._recover()
        examples = [example for example, _ in cases]
        replies = [answer.reply for _, answer in cases]
        self.chance = find_chance(self.victim, examples, replies)
        if self._account and self._account.cap:
            return self._attack_within_cap(self._account, cases)
        if self.settings.skip_broken:
            self._sample = self._drawn_sample(cases)
        portfolio = Portfolio(self._sample, self.settings.budgets[0])
        attacked = {}
        for attack in in_running_order(self.attacks):
            rows, seconds = self._attack_needed(attack, cases, saved, portfolio)
            attacked[attack.name] = self._attacked_rows(attack, rows, seconds)
            portfolio.learn(attack, attacked[attack.name].rows)
        return {attack.name: attacked[attack.name] for attack in self.attacks}

    def _drawn_sample(self, cases: Sequence[Case]) -> set[int]:
        """A seeded share of the data, which holds enough rows that attacks can aim at."""
        untried = partial(self._runner.engine.untried, self.attacks[0], chance=self.chance)
        aimed = sum(untried(example, clean).attackable for example, clean in cases)
        size = ceil(len(self.data.examples) * sampled_share(aimed))
        drawn = sample(self.data, size, None, self.settings.seed, self._task.strata(self.data))
        return {example.row for example in drawn.examples}

    def _attack_needed(
        self,
        attack: Attack,
        cases: Sequence[Case],
        saved: Mapping[str, Sequence[FinishedRow]],
        portfolio: Portfolio,
    ) -> tuple[list[Attempt], float]:
        """The attack's rows and their seconds, with those that the portfolio spares skipped."""
        skipped = {
            example.row: self._runner.engine.untried(attack, example, clean, self.chance).skipped()
            for example, clean in cases
            if portfolio.spares(attack, example.row)
        }
        needed = [(example, clean) for example, clean in cases if example.row not in skipped]
        attempts, seconds = self._attack(attack, needed, saved.get(attack.name, []))
        by_number = skipped | {attempt.row: attempt for attempt in attempts}
        for number in by_number.keys() - self._sample:
            by_number[number] = by_number[number].model_copy(update={"in_sample": False})
        return [by_number[example.row] for example, _ in cases], seconds

    def _attack_within_cap(
        self, account: Account, cases: Sequence[Case]
    ) -> dict[str, AttackedRows]:
        rationing = Rationing(
            self._runner,
            self.attacks,
            self.chance,
            account.available,
            self.progress,
            within_budget=self.settings.gate_within_budget,
        )
        rows = rationing.run(cases)
        account.release()
        return {
            attack.name: self._attacked_rows(
                attack, rows[attack.name], rationing.seconds[attack.name]
            )
            for attack in self.attacks
        }

    def _attacked_rows(self, attack: Attack, rows: list[Attempt], seconds: float) -> AttackedRows:
        if reason := self._choice.left_out.get(attack.name):
            rows = [row.untested(reason) if row.correct else row for row in rows]
        elif language := self._bound_language(attack):
            rows = self._unless_foreign(rows, language)
        rows = self._measured(attack, rows)
        spent = effort(
            rows,
            seconds=seconds,
            min_similarity=self._runner.limits(attack).min_similarity,
            counted=attack.counted,
        )
        return AttackedRows(rows, spent, attack.budgeted, family_of(attack.name))

    def _measured(self, attack: Attack, rows: Sequence[Attempt]) -> list[Attempt]:
        measured: list[Attempt] = []
        for batch in batched(rows, _MEASURED_AT_ONCE, strict=False):
            self.progress(f"{attack.name}: meaning", len(measured), len(rows))
            measured += self._runner.measured(attack, batch)
        return measured

    def _is_chosen(self, example: Example) -> bool:
        """Whether `from_class` and `target_class` leave the row to be attacked."""
        return self._task.is_chosen(example, self.settings.from_class, self.settings.target_class)

    def _bound_language(self, attack: Attack) -> Language | None:
        """The only language in which the attack tests a text, if it has one."""
        if attack.english:
            return ENGLISH
        if attack.name in ATTACKS and ATTACKS[attack.name].language_bound:
            return self._runner.plan.language
        return None

    def _unless_foreign(self, rows: Sequence[Attempt], language: Language) -> list[Attempt]:
        """Mark failures on texts in another language as untested: few of their words apply."""
        native = self._rows_in(language)
        return [
            row.untested(f"the text is not {language.name}")
            if row.status in ("failed", "not_applicable") and row.row not in native
            else row
            for row in rows
        ]

    def _rows_in(self, language: Language) -> set[int]:
        if language not in self._rows_by_language:
            rows = (example.row for example in self.data.examples)
            is_native = are_in_language(self.data.texts, language.code)
            self._rows_by_language[language] = set(compress(rows, is_native))
        return self._rows_by_language[language]

    def _journal(self, attack: Attack) -> Journal:
        """Nothing is saved of a run with the user's own code, which may change before the next."""
        if attack.name not in ATTACKS or self.settings.rules:
            return Journal(None)
        return self.output.journal(attack.name)

    def _recover(self) -> dict[str, list[FinishedRow]]:
        """Each attack's rows from an unfinished run. The folder of another model is refused."""
        kind = self._task.attempt_type
        journals = {attack.name: self._journal(attack) for attack in self.attacks}
        saved = {name: saved_rows(journal, kind) for name, journal in journals.items()}
        is_rechecked = self._account and not self.victim.transfers
        if not is_rechecked and not all(
            same_model(self.victim, rows, self.data.examples) for rows in saved.values()
        ):
            raise another_model(self.output)
        if discard_if_finished(self.output, list(journals.values())):
            return {}
        return saved

    def _attack(
        self, attack: Attack, cases: Sequence[Case], saved: Sequence[FinishedRow]
    ) -> tuple[list[Attempt], float]:
        """The attack's rows, and the seconds that they took. Each is saved as it finishes."""
        journal = self._journal(attack)
        rows = {finished.row.row: finished.row for finished in saved}
        seconds = sum(finished.seconds for finished in saved)
        self.progress(attack.name, len(rows), len(cases))
        is_remote = self._workers and attack.name not in self._choice.left_out
        run = self._on_cluster if is_remote else self._runner.run
        left = [(example, answer) for example, answer in cases if example.row not in rows]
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
