"""What an audit spends on its model: the cap, and the answers that outlive a stop."""

from collections.abc import Sequence

from textarmor.attacks.estimate import estimate_queries
from textarmor.attacks.ledger import Ledger
from textarmor.attacks.recipe import Attack
from textarmor.attacks.runner import AttackPlan
from textarmor.commands.audit.settings import AuditSettings
from textarmor.commands.budgeting import announce, save_count
from textarmor.commands.resuming import another_model, has_finished
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.progress import Progress
from textarmor.jobs.folder import Output
from textarmor.models.adapters.hosted.model import is_hosted
from textarmor.models.meter import run_meter
from textarmor.tasks.audit import Spending
from textarmor.tasks.model import Answer, Model
from textarmor.tasks.table import task_of

_TO_TRANSFER = 4  # queries that confirm the work of one attack on a surrogate
_BATCH = 1024
_RECHECKS = 32  # the most saved answers that a resumed run asks for again
_CAPPED_RECHECKS = 8  # the same under a cap
_CONSTANT_CHECK = 3  # the unrelated texts that tell a constant model
_RESUMING = 12  # the probes and rechecks of a resumed run


def check_one_machine(settings: AuditSettings) -> None:
    """Refuse a cap on a cluster."""
    if settings.max_total_queries and settings.cluster is not None:
        raise InputError(
            "--max-total-queries cannot be kept on a --cluster, whose workers share no count. "
            "Leave out one of them: --concurrency keeps requests in flight from one machine."
        )


def announce_audit(plan: AttackPlan, attacks: Sequence[Attack]) -> None:
    """Tell the user about how many texts a hosted model will be sent."""
    if not is_hosted(plan.model):
        return
    fragile, robust = estimate_queries(attacks, plan.audited, plan.limits)
    cap = run_meter().cap
    if cap and cap < robust:
        announce(plan.model, f"at most {cap:,}, which is the cap")
    elif plan.surrogate:
        announce(plan.model, f"about {len(plan.audited) * (1 + _TO_TRANSFER * len(attacks)):,}")
    elif fragile == robust:
        announce(plan.model, f"at most about {_rounded(robust)}")
    else:
        announce(
            plan.model,
            f"about {_rounded((fragile + robust) / 2)} (from {_rounded(fragile)} if it is easily "
            f"fooled to {_rounded(robust)} if it holds)",
        )


def _rounded(queries: float) -> str:
    """The number to two significant digits, such as "12,000"."""
    return f"{float(f'{queries:.2g}'):,.0f}"


def check_cap_suits(model: Model) -> None:
    """Refuse a cap where each span is scored, since a capped run stops at a row's first success."""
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
        save_count(self._output)
        if not self.ledger.recover(_CAPPED_RECHECKS if self.cap else _RECHECKS):
            raise another_model(self._output)
        if has_finished(self._output):
            self.ledger.clear()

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
