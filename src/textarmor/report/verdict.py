"""Results in plain words."""

from collections import Counter

from textarmor.core.audit import AuditResult
from textarmor.core.explanation import Drift
from textarmor.core.results import DataInfo
from textarmor.core.study import CLEAN, StudyResult
from textarmor.report.text import bounds, count, number, percent

_FEW_ROWS = 30


def audit_headline(result: AuditResult) -> tuple[str, str]:
    """A grade for the page's colour, and a sentence. One weak class is enough for a bad one."""
    worst = result.worst_case
    weakest = worst.per_class[result.weakest_class]
    if result.constant_model:
        return "bad", "The model is constant"
    if not weakest.correct:
        return "bad", "The model misses a whole class before any attack"
    if any((figures.rdr or 0) >= 0.5 for figures in worst.per_class.values()):
        return "bad", "The model is easily fooled"
    if worst.rdr is None or weakest.unresolved > weakest.broken:
        return "unsure", "The audit is inconclusive"
    if worst.broken:
        return "unsure", "The model can be fooled"
    return "good", "These attacks did not fool the model"


def audit_verdict(result: AuditResult) -> str:
    worst, name = result.worst_case, result.weakest_class
    weakest = worst.per_class[name]
    if result.constant_model:
        return (
            "The model is constant: it gave the same probabilities for every text. Attacks cannot "
            f"move it because it ignores its input. Its weakest class is “{name}”."
        )
    if worst.rdr is None and worst.correct:
        return (
            f"No attack could be tried on any of the {count(worst.correct, 'text')} that the model "
            "gets right, so this audit says nothing about how easily it is fooled."
        )
    sentences = [
        f"With at most {count(result.settings.max_edits, 'word')} changed, the attacks broke "
        f"{worst.broken:,} of the {count(worst.correct, 'text')} that the model gets right: "
        f"accuracy goes from {percent(worst.clean_accuracy)} to {percent(worst.robust_accuracy)} "
        f"(95% interval {bounds(worst, 'robust_accuracy')})."
    ]
    held = weakest.correct - weakest.broken - weakest.unresolved
    sentences.append(
        f"The weakest class is “{name}”: {held:,} of its {count(weakest.rows, 'text')} held."
    )
    if worst.broken and len(result.attacks) > 1:
        attack, figures = max(result.attacks.items(), key=lambda item: item[1].broken)
        sentences.append(f"The {attack} attack broke most: {figures.broken:,} on its own.")
    if worst.unresolved:
        sentences.append(
            f"For {count(worst.unresolved, 'text')} the attacks reached no conclusion. Counted as "
            f"broken, they leave {percent(worst.robust_accuracy_lower_bound)}."
        )
    if not worst.broken:
        sentences.append("That is no proof: a stronger attack may succeed.")
    return " ".join(sentences)


def audit_notes(result: AuditResult) -> list[str]:
    notes = data_notes(result.data)
    for name, figures in result.attacks.items():
        errors = [row.error for row in result.rows if row.attack == name and row.error]
        if errors:
            notes.append(
                f"{name} met an error on {count(len(errors), 'row')}. The first: {errors[0]}"
            )
        if cut := figures.statuses.get("out_of_queries"):
            notes.append(
                f"{name} ran out of queries on {count(cut, 'row')}, so it understates the risk."
            )
        if idle := figures.statuses.get("not_applicable"):
            notes.append(f"{name} had nothing to try on {count(idle, 'row')}.")
    if (rows := result.worst_case.per_class[result.weakest_class].rows) < _FEW_ROWS:
        notes.append(
            f"The weakest class has only {count(rows, 'row')}, so its figures are loose. "
            "Audit more of them, for example with --rows-per-class."
        )
    if not result.settings.language_rules:
        notes.append("The language rules were off, so some successes change what the text means.")
    return notes


def data_notes(data: DataInfo) -> list[str]:
    notes = []
    for reason, amount in Counter(skip.reason for skip in data.skipped).items():
        rows = [str(skip.row) for skip in data.skipped if skip.reason == reason][:8]
        more = ", …" if amount > len(rows) else ""
        notes.append(f"Skipped {count(amount, 'row')} ({reason}): {', '.join(rows)}{more}.")
    return notes


def drift_verdict(found: Drift, baselines: int, texts: int) -> str:
    if found.drift is None:
        return (
            f"Explained {count(texts, 'text')}. To measure drift, name clean models with --against."
        )
    drift = f"The mean drift is {number(found.drift)} ({bounds(found, 'drift', False)})"
    if found.floor is None:
        why = "there is one baseline" if baselines == 1 else "the baselines explain all texts alike"
        return (
            f"{drift}. Its noise floor is unknown, since {why}, so there is no verdict. Give two "
            "or more clean models that were trained with different seeds, or with --bootstrap."
        )
    floor = f"the {number(found.floor)} among the {baselines} clean baselines"
    if found.exceeds_floor is None:
        return f"{drift}, beside {floor}. Too few texts were explained for a verdict."
    if found.exceeds_floor:
        return f"{drift}, which exceeds the noise floor: {floor}. The model relies on other words."
    return f"{drift}, which does not clearly exceed the noise floor: {floor}."


def study_verdict(result: StudyResult) -> str:
    finished = sum(not cell.error for cell in result.cells)
    sentences = [f"{finished:,} of {count(len(result.cells), 'cell')} finished."]
    if clean := [group for group in result.groups if group.poison == CLEAN]:
        best = max(clean, key=lambda group: group.accuracy)
        sentences.append(f"On clean data {best.model} is best, at {percent(best.accuracy)}.")
    effects = []
    for poison in dict.fromkeys(g.poison for g in result.groups if g.change is not None):
        change, model = min(
            (h.changes[poison], h.model) for h in result.harms if poison in h.changes
        )
        cost = (
            f"{model} most, {-100 * change:.1f} points" if change <= -0.01 else "no model a point"
        )
        effects.append(f"{poison} costs {cost}")
    if effects:
        sentences.append(f"Averaged over the rates, {'; '.join(effects)}.")
    if doors := [
        g for g in result.groups if g.poison == "backdoor" and "backdoor_floor" in g.means
    ]:
        top = max(doors, key=lambda group: group.means["backdoor_success"])
        sentences.append(
            f"The trigger works on up to {percent(top.means['backdoor_success'])} of texts "
            f"({top.model}), against {percent(top.means['backdoor_floor'])} without the poison."
        )
    return " ".join(sentences)


def study_notes(result: StudyResult) -> list[str]:
    notes = [
        f"{data.name}: {note}" for data in (result.train, result.test) for note in data_notes(data)
    ]
    failed = [cell for cell in result.cells if cell.error]
    for cell in failed[:5]:
        notes.append(
            f"Failed: {cell.model}, {cell.poison} at {cell.rate:g}, seed {cell.seed}. {cell.error}"
        )
    if failed:
        notes.append(
            f"The same command with the same --out retries the {count(len(failed), 'failed cell')}."
        )
    if len(result.settings.seeds) == 1:
        notes.append("With one seed there are no error bands, t-tests or drift floors.")
    return notes
