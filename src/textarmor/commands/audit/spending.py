"""What an audit spends on its model: the cap, and the count and the answers that outlive a stop."""

from collections.abc import Sequence
from pathlib import Path

from textarmor.attacks.ledger import Ledger
from textarmor.commands.audit.settings import AuditSettings
from textarmor.commands.resuming import another_model, has_finished
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.progress import Progress
from textarmor.jobs.folder import Output, occupied
from textarmor.models.meter import run_meter
from textarmor.tasks.audit import Spending
from textarmor.tasks.model import Answer, Model
from textarmor.tasks.table import task_of

_COUNT = "run.spent"
_BATCH = 1024
_RECHECKS = 32
_CAPPED_RECHECKS = 8
_CONSTANT_CHECK = 3  # the unrelated texts that tell a constant model
_RESUMING = 12  # the probes and rechecks of a resumed run


def count_earlier_spending(settings: AuditSettings) -> None:
    """Start from a stopped run's count, before the model is opened with a query of its own."""
    if settings.max_total_queries is None:
        return
    if settings.cluster is not None:
        raise InputError(
            "--max-total-queries cannot be kept on a --cluster, whose workers share no count. "
            "Leave out one of them: --concurrency keeps requests in flight from one machine."
        )
    if settings.out is None or settings.overwrite:
        return
    output = Output(Path(settings.out).expanduser())
    if not has_finished(output):
        for _, spent in output.journal(_COUNT).recover()[-1:]:
            run_meter().spent = spent


def check_cap_suits(model: Model) -> None:
    """A cap stops at a row's first success, which says too little where each span is scored."""
    task = task_of(model)
    if run_meter().cap and task.unit != "text":
        raise InputError(
            f"--max-total-queries would overstate a {task.model_noun}'s F1, since it stops at a "
            "row's first success. Limit the audit with --rows and --max-queries."
        )


class Account:
    """The queries of an audit that has a cap, or a hosted model."""

    def __init__(self, model: Model, output: Output) -> None:
        self._meter = run_meter()
        self._output = output
        self.cap = self._meter.cap
        self.ledger = Ledger(model, output.journal("run.answers"), shares_drafts=bool(self.cap))

    def recover(self) -> None:
        """Take up a stopped run's answers. The folder of another model is refused."""
        counts = self._output.journal(_COUNT)
        is_finished = has_finished(self._output)
        if is_finished and any(cap != self.cap for cap, _ in counts.recover()[-1:]):
            raise occupied(self._output.path)
        if not is_finished:
            self._save_counts()
        if not self.ledger.recover(_CAPPED_RECHECKS if self.cap else _RECHECKS):
            raise another_model(self._output)
        if is_finished:
            self.ledger.clear()
            counts.clear()
            self._save_counts()

    def _save_counts(self) -> None:
        if self.cap:
            counts = self._output.journal(_COUNT)
            counts.append([self.cap, self._meter.spent])
            self._meter.on_change = lambda spent: counts.append([self.cap, spent])

    def clean_answers(self, data: Dataset, progress: Progress) -> Sequence[Answer]:
        """The answer to each row. From here on, the queries of the last checks are held back."""
        inputs = data.inputs
        unpaid = len(inputs) - self.ledger.credit
        if unpaid > 0:
            self._meter.require(unpaid + _CONSTANT_CHECK, "Checking the clean rows alone")
        answers: list[Answer] = []
        for start in range(0, len(inputs), _BATCH):
            progress("predict", start, len(inputs))
            answers += self.ledger.answer(inputs[start : start + _BATCH])
        progress("predict", len(inputs), len(inputs))
        if self.cap:
            resuming = min(_RESUMING, self.cap // 20) if self._output.path else 0
            self._meter.reserved = _CONSTANT_CHECK + resuming
        return answers

    def available(self) -> int:
        """The answers that a capped audit can still get: new ones, and those that are paid for."""
        return int(self._meter.left) + self.ledger.credit

    def release(self) -> None:
        """Free what was held back, once the attacks have ended."""
        self._meter.reserved = 0

    def spending(self) -> Spending | None:
        """The cap and what was spent of it, if there is one."""
        return Spending(cap=self.cap, spent=self._meter.spent) if self.cap else None
