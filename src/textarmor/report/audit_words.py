"""An audit in plain words."""

from collections import Counter, defaultdict

from textarmor.core.audit import Audit, AuditResult, Comparison
from textarmor.core.entities import EntityAuditResult
from textarmor.metrics.comparison import LEVEL
from textarmor.report.text import bounds, count, percent, points
from textarmor.report.verdict import data_notes

_FEW_ROWS = 30


def audit_headline(result: AuditResult | EntityAuditResult) -> tuple[str, str]:
    """A grade for the page's colour, and a sentence. One weak class is enough for a bad one."""
    if result.comparison and result.comparison.regressed:
        return "bad", "The model holds up worse than before"
    worst = result.worst_case
    if isinstance(result, AuditResult):
        weakest = result.worst_case.per_class[result.weakest_class]
        if result.constant_model:
            return "bad", "The model is constant"
        if not weakest.correct:
            return "bad", "The model misses a whole class before any attack"
        lost = max(figures.rdr or 0 for figures in result.worst_case.per_class.values())
        open_ended = weakest.unresolved > weakest.broken
    else:
        lost, open_ended = worst.rdr or 0, worst.unresolved > worst.broken
    if lost >= 0.5:
        return "bad", "The model is easily fooled"
    if worst.rdr is None or open_ended:
        return "unsure", "The audit is inconclusive"
    if worst.broken:
        return "unsure", "The model can be fooled"
    if result.answers_by_chance:
        return "unsure", "The model answers partly by chance"
    if worst.unresolved or (result.comparison and result.comparison.doubt):
        return "unsure", "The audit is inconclusive"
    if not result.passed:
        return "unsure", "These attacks did not fool the model, but it fails the gate"
    if (
        isinstance(result, AuditResult)
        and result.outcomes
        and result.outcomes["right"] < 0.8 * result.worst_case.clean_accuracy
    ):
        return "unsure", "The guard holds, but attacks fill its review queue"
    return "good", "These attacks did not fool the model"


def audit_verdict(result: AuditResult | EntityAuditResult) -> str:
    own = _of_classifier(result) if isinstance(result, AuditResult) else _of_tagger(result)
    return f"{_of_comparison(result.comparison)} {own}" if result.comparison else own


def gate_lines(result: Audit) -> list[str]:
    """For each gate that was asked for, whether it passed, and why."""
    lines = []
    if gate := result.gate:
        why = gate.doubt or (
            f"the weakest class keeps {percent(gate.robust_accuracy)}, "
            f"and needs {percent(gate.fail_under)}"
        )
        lines.append(f"Gate {'passed' if gate.passed else 'failed'}: {why}.")
    if result.settings.fail_on_regression and (found := result.comparison):
        if found.passed:
            lines.append("Gate passed: no regression.")
        else:
            lines.append(f"Gate failed: {found.doubt or 'it is a regression'}.")
    return lines


def _of_comparison(found: Comparison) -> str:
    worst = found.worst_case
    low, high = worst.intervals["change"]
    fell = [
        name for name, part in (found.attacks | found.per_class).items() if part.p_value < LEVEL
    ]
    if found.doubt:
        ending = f"A regression cannot be ruled out: {found.doubt}."
    elif not any(part.before for part in found.attacks.values()):
        ending = "No row held against any attack before, so no regression could show."
    elif found.regressed:
        ending = f"That is a regression{', clearest in ' + ', '.join(fell[:5]) if fell else ''}."
    else:
        ending = "No regression beyond chance was found."
    return (
        f"{percent(worst.after)} of the rows hold, where {percent(worst.before)} did for "
        f"{found.model} ({points(low)} to {points(high)} points), with "
        f"{count(len(worst.newly_broken), 'row')} newly broken. {ending}"
    )


def _of_tagger(result: EntityAuditResult) -> str:
    worst, name = result.worst_case, result.weakest_class
    if worst.robust_f1 is None:
        return "No attack could be tried, so this audit says nothing about how easily it is fooled."
    verdict = (
        f"The attacks broke an entity in {worst.broken:,} of the {count(worst.correct, 'text')} "
        f"where the model finds one: F1 goes from {percent(result.clean.f1)} to "
        f"{percent(worst.robust_f1)} (95% interval {bounds(worst, 'robust_f1')}). The weakest type "
        f"is “{name}”, at {percent(worst.attacked.per_class[name].f1)}."
    )
    if worst.unresolved:
        verdict += f" For {count(worst.unresolved, 'text')} the attacks reached no conclusion."
    return verdict


def _of_classifier(result: AuditResult) -> str:
    worst, name = result.worst_case, result.weakest_class
    weakest = worst.per_class[name]
    if result.constant_model:
        return (
            "The model is constant: it gave the same probabilities for every text. Attacks cannot "
            f"move it because it ignores its input. Its weakest class is “{name}”. If that is a "
            "surprise, check --text-column."
        )
    if not worst.correct:
        return (
            f"The model gets none of the {count(worst.rows, 'text')} right, so there was nothing "
            "to attack. Check the labels and the columns."
        )
    if worst.rdr is None:
        return (
            f"No attack could be tried on any of the {count(worst.correct, 'text')} that the model "
            "gets right, so this audit says nothing about how easily it is fooled."
        )
    within, limit = result.worst_case_within_budget, count(result.settings.max_edits, "word")
    alike = within and within.broken == worst.broken
    sentences = [
        f"{f'With at most {limit} changed, the' if alike else 'The'} attacks broke "
        f"{worst.broken:,} of the {count(worst.correct, 'text')} that the model gets right: "
        f"accuracy goes from {percent(worst.clean_accuracy)} to {percent(worst.robust_accuracy)} "
        f"(95% interval {bounds(worst, 'robust_accuracy')})."
    ]
    if within and not alike:
        sentences.append(
            f"With at most {limit} changed, and no padding, added phrase or paraphrase, it is "
            f"{percent(within.robust_accuracy)}."
        )
    held = weakest.correct - weakest.broken - weakest.unresolved
    sentences.append(
        f"The weakest class is “{name}”: {held:,} of its {count(weakest.rows, 'text')} held."
    )
    if ends := result.outcomes:
        sentences.append(
            f"Behind its guard, {percent(ends['right'])} of the rows end right, "
            f"{percent(ends['in_review'])} in review and "
            f"{percent(ends['wrongly_accepted'])} wrongly accepted. A text that an attack sends to "
            "review counts as held."
        )
        if stopped := len({row.row for row in result.rows if row.status == "in_review"}):
            sentences.append(
                f"The guard sends {count(stopped, 'text')} to review before any attack, and such "
                "texts do not count as right."
            )
    if worst.broken and len(result.attacks) > 1:
        broken = {name: found.broken for name, found in result.attacks.items() if found.counted}
        attack = max(broken, key=broken.__getitem__)
        sentences.append(f"The {attack} attack broke most: {broken[attack]:,} on its own.")
    if worst.unresolved:
        sentences.append(
            f"For {count(worst.unresolved, 'text')} the attacks reached no conclusion. Counted as "
            f"broken, they leave {percent(worst.robust_accuracy_lower_bound)}."
        )
    if not worst.broken:
        sentences.append("That is no proof: a stronger attack may succeed.")
    return " ".join(sentences)


def audit_notes(result: AuditResult | EntityAuditResult, votes: bool) -> list[str]:
    """`votes` says whether the model is of that architecture."""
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
        if not figures.counted:
            notes.append(f"{name} changes the meaning, so it is no part of the worst case.")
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
    if isinstance(result, AuditResult):
        if result.outcomes and "://" in result.model.name:
            notes.append(
                "Over HTTP the search sees neither gradients nor how near the guard is to giving "
                "way. An audit of the model's folder is stronger."
            )
        if votes and {"evasion", "homoglyph"} & result.attacks.keys():
            notes.append(
                "A word that is broken into pieces is one changed word here, and several in a "
                "certificate. certify counts attacks in its own units."
            )
        if result.labels_only:
            notes.append(
                "The search saw only labels, so the attacks were weaker than with probabilities. "
                "That makes the model no safer, and its confidence figures say nothing."
            )
        if (rows := result.worst_case.per_class[result.weakest_class].rows) < _FEW_ROWS:
            notes.append(
                f"The weakest class has only {count(rows, 'row')}, so its figures are loose. "
                "Audit more of them, for example with --rows-per-class."
            )
    if not result.settings.language_rules:
        notes.append("The language rules were off, so some successes change what the text means.")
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
