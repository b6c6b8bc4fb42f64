"""An audit in plain words."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from textarmor.commands.audit.cap_report import cap_notes, cap_verdict
from textarmor.commands.audit.comparison import LEVEL
from textarmor.pages.formats import count, percent, points
from textarmor.pages.notes import data_notes
from textarmor.tasks.audit import Audit, Change, Comparison, Headline
from textarmor.tasks.model import Model
from textarmor.tasks.scopes import without_padding

_EASILY_FOOLED = 0.5  # a class that loses this share of its right answers earns a bad grade


def audit_headline(result: Audit) -> Headline:
    """A grade for the page's colour, and a sentence. One weak class is enough for a bad one.

    Padding only keeps the grade from being good.
    """
    if result.comparison and result.comparison.regressed:
        return Headline("bad", "The model holds up worse than before")
    if flaw := result.flaw():
        return flaw
    damage = result.damage(without_padding(result.counted_rows))
    if damage.largest_loss >= _EASILY_FOOLED:
        return Headline("bad", "The model is easily fooled")
    if damage.inconclusive:
        return Headline("unsure", "The audit is inconclusive")
    if damage.broken:
        return Headline("unsure", "The model can be fooled")
    if result.answers_by_chance:
        return Headline("unsure", "The model answers partly by chance")
    if damage.unresolved or (result.comparison and result.comparison.doubt):
        return Headline("unsure", "The audit is inconclusive")
    if any(row.status == "success" for row in result.counted_rows):
        return Headline("unsure", "No realistic edit fooled the model")
    if not result.passed:
        return Headline("unsure", "These attacks did not fool the model, but it fails the gate")
    return result.caveat() or Headline("good", "These attacks did not fool the model")


def audit_verdict(result: Audit, sentence: str) -> str:
    """The main `sentence`, the comparison with an earlier audit, if any, and the figures."""
    parts = [sentence]
    if result.comparison:
        parts.append(_comparison_verdict(result.comparison))
    if not result.why_unmeasured():
        parts.append(result.finding())
    return " ".join([*parts, *cap_verdict(result)])


def _comparison_verdict(comparison: Comparison) -> str:
    worst = comparison.worst_case
    low, high = worst.intervals["change"]
    hold = "hold within the word budget" if comparison.within_budget else "hold"
    return (
        f"{percent(worst.after)} of the rows {hold}, where {percent(worst.before)} did for "
        f"{comparison.model} ({points(low)} to {points(high)} points), with "
        f"{count(len(worst.newly_broken), 'row')} newly broken. {_regression_verdict(comparison)}"
    )


def _regression_verdict(comparison: Comparison) -> str:
    if comparison.doubt:
        return f"A regression cannot be ruled out: {comparison.doubt}."
    if not any(change.before for change in comparison.attacks.values()):
        return "No row held against any attack before, so no regression could show."
    if not comparison.regressed:
        return _no_regression(comparison)
    if fallen := _fallen(comparison.attacks | comparison.per_class):
        return f"That is a regression, clearest in {fallen}."
    return "That is a regression."


def _no_regression(comparison: Comparison) -> str:
    if fallen := _fallen(comparison.per_class):  # the gate is on all rows
        return f"Over all rows no regression beyond chance was found, although {fallen} fell."
    return "No regression beyond chance was found."


def _fallen(changes: Mapping[str, Change]) -> str:
    return ", ".join([name for name, change in changes.items() if change.p_value < LEVEL][:5])


def audit_notes(result: Audit, model: Model) -> list[str]:
    """What a reader must know to trust the figures."""
    notes = data_notes(result.data)
    for name in result.attacks:
        notes += _attack_notes(result, name)
    notes += cap_notes(result)
    notes += _untested_notes(result)
    notes += _chance_notes(result)
    for reason in dict.fromkeys(result.left_out.values()):
        names = [name for name, why in result.left_out.items() if why == reason]
        notes.append(f"Left out: {', '.join(names)} ({reason}).")
    if result.settings.surrogate:
        notes.append(
            f"The search saw only {result.settings.surrogate}, and its successes were tried on the "
            "model. An attacker who can query the model does better."
        )
    notes += result.task_notes(model)
    if not result.settings.language_rules:
        notes.append("The language rules were off, so some successes change what the text means.")
    settings = result.settings
    has_gate = result.gate or settings.fail_on_regression
    if not has_gate and (settings.gate_on != "weakest-class" or settings.gate_within_budget):
        notes.append("No gate was set. Add --fail-under or --fail-on-regression to have one.")
    return notes


def _attack_notes(result: Audit, name: str) -> list[str]:
    figures = result.attacks[name]
    notes = []
    if errors := [row.error for row in result.rows if row.attack == name and row.error]:
        notes.append(f"{name} met an error on {count(len(errors), 'row')}. The first: {errors[0]}")
    ran_out = [row for row in result.rows if row.attack == name and row.status == "out_of_queries"]
    if unfinished := sum(not row.capped for row in ran_out):
        notes.append(
            f"{name} ran out of queries on {count(unfinished, 'row')}, so it understates the risk."
        )
    if not figures.counted:
        notes.append(f"{name} changes the meaning, so it is no part of the worst case.")
    return notes


def _untested_notes(result: Audit) -> list[str]:
    by_reason: dict[str | None, Counter[str]] = defaultdict(Counter)
    for row in result.rows:
        if row.status == "not_applicable":
            by_reason[row.reason][row.attack] += 1
    notes = []
    for reason, attacks in by_reason.items():
        listed = ", ".join(f"{name} on {count(rows, 'row')}" for name, rows in attacks.items())
        notes.append(f"Nothing could be tested by {listed}: {reason}.")
    return notes


def _chance_notes(result: Audit) -> list[str]:
    flukes = sum(row.candidates.refused_as_chance for row in result.rows)
    if not flukes and not result.answers_by_chance:
        return []
    return [
        "The model answers partly by chance: asked again, it gave other answers to the same texts. "
        "A wrong answer counts as a success only if it comes back in three of four calls. Chance "
        "also misleads the search, so audit the model with its dropout or sampling turned off."
    ]
