"""How an audit's gates ended."""

from textarmor.pages.ci import GateOutcome, gates_of
from textarmor.pages.formats import percent
from textarmor.tasks.audit import Audit, Comparison, Gate


@gates_of.register
def audit_gates(result: Audit) -> list[GateOutcome]:
    """For each gate that was asked for, whether it passed, and why."""
    outcomes = []
    if result.gate:
        outcomes.append(_fail_under(result.gate))
    if result.settings.fail_on_regression and result.comparison:
        outcomes.append(_fail_on_regression(result.comparison))
    return outcomes


def _fail_under(gate: Gate) -> GateOutcome:
    reason = gate.doubt or (
        f"the weakest class keeps {percent(gate.robust_accuracy)}, "
        f"and needs {percent(gate.fail_under)}"
    )
    return GateOutcome("fail-under", gate.passed, reason)


def _fail_on_regression(comparison: Comparison) -> GateOutcome:
    reason = "it is a regression" if comparison.regressed else "no regression"
    return GateOutcome("fail-on-regression", comparison.passed, comparison.doubt or reason)
