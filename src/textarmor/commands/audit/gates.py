"""An audit's gates: what they test, and how they ended."""

from collections.abc import Sequence

from textarmor.commands.audit.cap_report import cap_failure
from textarmor.commands.audit.comparison import compare
from textarmor.commands.audit.earlier import Earlier
from textarmor.core.dataset import Example
from textarmor.core.errors import listing
from textarmor.pages.ci import GateOutcome, gates_of
from textarmor.pages.formats import percent
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Audit, Comparison, Gate
from textarmor.tasks.outcomes import capped_rows, why_no_evidence
from textarmor.tasks.scopes import within_budget
from textarmor.tasks.table import task_of


def threshold_gate(
    result: Audit, audited: Sequence[Example], spare: Sequence[Example], missed: str | None
) -> Gate | None:
    """The test of `fail_under`, if one was set.

    `spare` are the rows that a sample left out, and `missed` says which attacks could not run.
    """
    settings = result.settings
    least = settings.fail_under
    if least is None:
        return None
    rows = _gated(result.counted_rows, result)
    figure = _figure(result, rows)
    doubt = why_no_evidence(rows, result.constant)
    if not doubt and settings.gate_on == "weakest-class":
        doubt = _why_incomplete(result, audited, spare)
    if figure < least or doubt:
        doubt = _why_cap_fails(result, rows) or doubt
    doubt = missed or doubt
    return Gate(
        fail_under=least,
        robust_accuracy=figure,
        passed=figure >= least and not doubt,
        doubt=doubt,
        on=settings.gate_on,
        within_budget=settings.gate_within_budget,
    )


def gated_comparison(result: Audit, earlier: Earlier, missed: str | None) -> Comparison:
    """The comparison that `fail_on_regression` tests. `missed` is as for `threshold_gate`."""
    settings = result.settings
    rows = result.counted_rows
    shared = earlier.counted & {row.attack for row in rows}
    before = _gated([row for row in earlier.rows if row.attack in shared], result)
    after = _gated([row for row in rows if row.attack in shared], result)
    by_class = settings.gate_on == "weakest-class"
    comparison = compare(before, after, earlier.model, result.constant, by_class=by_class)
    doubt = missed if missed and not comparison.regressed else comparison.doubt
    return comparison.model_copy(
        update={
            "doubt": doubt,
            "on": settings.gate_on,
            "within_budget": settings.gate_within_budget,
        }
    )


def _gated(rows: Sequence[Attempt], result: Audit) -> Sequence[Attempt]:
    return within_budget(rows) if result.settings.gate_within_budget else rows


def _figure(result: Audit, rows: Sequence[Attempt]) -> float:
    standings = result.standings(rows)
    if result.settings.gate_on == "all-rows":
        return standings.overall.attacked
    return min(standing.attacked for standing in standings.per_class.values())


def _why_cap_fails(result: Audit, rows: Sequence[Attempt]) -> str | None:
    """Blame the cap for a failed gate, unless it would fail even if the capped rows had held."""
    capped = capped_rows(rows)
    if not capped:
        return None
    held = {"status": "failed", "reason": None}
    at_best = [row.model_copy(update=held) if row.capped else row for row in rows]
    if _figure(result, at_best) < result.settings.fail_under:
        return None
    return cap_failure(len(capped))


def _why_incomplete(
    result: Audit, audited: Sequence[Example], spare: Sequence[Example]
) -> str | None:
    """Why the weakest class is unknown, if the sample left a class out."""
    task = task_of(result)
    source = result.settings.from_class
    chosen = (each for each in spare if task.is_chosen(each, source, result.settings.target_class))
    missing = {name for example in chosen for name in task.classes(example)}
    missing -= {name for example in audited for name in task.classes(example)}
    if source:  # a row's other labels do not count
        missing &= {source}
    if missing:
        return f"the sample holds no row of {listing(sorted(missing))}, so audit more rows"
    return None


@gates_of.register
def audit_gates(result: Audit) -> list[GateOutcome]:
    """For each gate that was asked for, whether it passed, and why."""
    outcomes = []
    if result.gate:
        outcomes.append(_fail_under(result.gate, result.class_noun))
    if result.settings.fail_on_regression and result.comparison:
        outcomes.append(_fail_on_regression(result.comparison))
    return outcomes


def _fail_under(gate: Gate, class_noun: str) -> GateOutcome:
    kept = percent(gate.robust_accuracy)
    if gate.within_budget:
        kept += " within the word budget"
    needed = percent(gate.fail_under)
    if gate.on == "all-rows":
        reason = f"all rows together keep {kept}, and need {needed}"
    else:
        reason = f"the weakest {class_noun} keeps {kept}, and needs {needed}"
    return GateOutcome("fail-under", gate.passed, gate.doubt or reason)


def _fail_on_regression(comparison: Comparison) -> GateOutcome:
    reason = "it is a regression" if comparison.regressed else "no regression"
    if comparison.on == "all-rows":
        reason += " over all rows"
    if comparison.within_budget:
        reason += " within the word budget"
    return GateOutcome("fail-on-regression", comparison.passed, comparison.doubt or reason)
