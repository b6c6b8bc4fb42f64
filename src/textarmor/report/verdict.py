"""Results in plain words."""

from collections import Counter

from textarmor.core.explanation import Drift
from textarmor.core.results import DataInfo
from textarmor.core.study import CLEAN, StudyResult
from textarmor.report.text import bounds, count, number, percent


def data_notes(data: DataInfo) -> list[str]:
    """The rows that were skipped, and how the rest were read."""
    notes = []
    for reason, amount in Counter(skip.reason for skip in data.skipped).items():
        rows = [str(skip.row) for skip in data.skipped if skip.reason == reason][:8]
        more = ", …" if amount > len(rows) else ""
        notes.append(f"Skipped {count(amount, 'row')} ({reason}): {', '.join(rows)}{more}.")
    # That 0 was read as LABEL_0 is no news.
    if any(not name.endswith(number) for number, name in data.guessed.items()):
        pairs = [f"{number} = {name}" for number, name in data.guessed.items()]
        more = ", …" if len(pairs) > 6 else ""
        notes.append(
            f"The labels are numbers, read as {', '.join(pairs[:6])}{more}. "
            "If they mean other classes, name them in order with --labels."
        )
    return [*notes, *data.notes]


def named_data_notes(data: DataInfo) -> list[str]:
    """For a result that has several data sets."""
    return [f"{data.name}: {note}" for note in data_notes(data)]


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
        sentences.append(f"On clean data {best.name} is best, at {percent(best.accuracy)}.")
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
            f"The trigger works best on {top.name} at {top.rate * 100:g}%: on average on "
            f"{percent(top.means['backdoor_success'])} of texts, against "
            f"{percent(top.means['backdoor_floor'])} without the poison."
        )
    return " ".join(sentences)


def study_notes(result: StudyResult) -> list[str]:
    notes = [*named_data_notes(result.train), *named_data_notes(result.test)]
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
