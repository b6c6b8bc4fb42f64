"""An audit in plain words."""

from collections import Counter

from textarmor.core.audit import AuditResult
from textarmor.core.results import DataInfo
from textarmor.report.text import bounds, count, percent

_FEW_ROWS = 30


def audit_headline(result: AuditResult) -> tuple[str, str]:
    """A grade for the page's colour, and a sentence. Both follow the weakest class."""
    worst = result.worst_case
    weakest = worst.per_class[result.weakest_class]
    if result.constant_model:
        return "bad", "The model is constant"
    if not weakest.correct:
        return "bad", "The model misses a whole class before any attack"
    if weakest.rdr is not None and weakest.rdr >= 0.5:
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
