"""What a reader of a result of `harden` must know."""

from collections import Counter
from collections.abc import Iterator

from textarmor.commands.harden.plan import Plan
from textarmor.commands.harden.result import HardenResult, Scorecard
from textarmor.commands.harden.settings import HardenSettings
from textarmor.defenses.correcting import rules_of
from textarmor.pages.formats import count
from textarmor.pages.notes import data_notes
from textarmor.tasks.rarity import rare_classes
from textarmor.tasks.table import task_of

_FEW_ROWS = 300


def harden_notes(result: HardenResult, plan: Plan, settings: HardenSettings) -> list[str]:
    """The notes on the data, on the guard and on the audit."""
    notes = [*data_notes(result.data), *_on_model(plan, settings)]
    if settings.guard == "corrector":
        notes += _on_rules(result, plan)
    if plan.calibration:
        notes += _on_calibration(plan, settings)
    if result.comparison and plan.test:
        notes += _on_audit(result.comparison.defended, plan, len(plan.test.examples))
    return notes


def _on_model(plan: Plan, settings: HardenSettings) -> Iterator[str]:
    if plan.method == "refit":
        yield "The refitted estimator is in result.estimator, and is not saved."
    if settings.threshold:
        yield "The threshold is not saved. Give --threshold again wherever the model is used."
    if plan.method == "guard" and plan.test and settings.test is None:
        yield (
            "If the model learnt from this data, it does better here than on new texts, with or "
            "without the guard. Give new rows with --test."
        )


def _on_rules(result: HardenResult, plan: Plan) -> Iterator[str]:
    task = task_of(plan.whole)
    rare = rare_classes(plan.whole.examples, task) if task.unit == "text" else []
    if rare and plan.defense.protected is None:
        counts = Counter(name for row in plan.whole.examples for name in task.classes(row))
        name = max(rare, key=counts.__getitem__)
        yield (
            f"The class {name} is rare. If attackers want to escape it, add --from-class {name}, "
            "so that filler cannot hide it."
        )
    rules = rules_of(result.trained)
    too_many = "More clean texts are so than --false-alarms allows."
    if not rules.legible:
        yield f"A text without a word that the model knows does not go to review. {too_many}"
    if not rules.whole:
        yield f"A text that is too long does not go to review, so padding can hide it. {too_many}"


def _on_calibration(plan: Plan, settings: HardenSettings) -> Iterator[str]:
    if len(plan.calibration) < _FEW_ROWS:
        yield (
            f"The guard was calibrated on only {count(len(plan.calibration), 'row')}, so its "
            "review rate is loose. Give more with --calibration."
        )
    if plan.trained and settings.calibration is None:
        yield (
            "If the model was first trained on this data, the calibration rows are not new to it. "
            "Give new ones with --calibration."
        )


def _on_audit(card: Scorecard, plan: Plan, test_rows: int) -> Iterator[str]:
    if len(card.endings) < test_rows:
        spread = ", shared evenly among the classes" if card.per_class else ""
        if plan.defense.protected is not None:
            spread = f", all of the class {plan.defense.protected}"
        yield (
            f"The clean figures are on {count(test_rows, 'row')}. Those under attack are on "
            f"{len(card.endings):,} of them{spread}. Give more with --audit-rows."
        )
    if left_out := [name for name in plan.attacks or () if name not in (*card.attacks, "all")]:
        yield f"These attacks do not apply to this model: {', '.join(left_out)}."
    if plan.defense.guard not in ("corrector", "none"):
        yield (
            "The guard's sanitiser was made from the tables of our first character attacks. "
            "Other disguises will break more rows than these figures show."
        )
