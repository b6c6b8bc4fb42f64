"""A study in plain words."""

from collections.abc import Sequence

from textarmor.commands.study.result import CLEAN, Group, Harm, StudyResult
from textarmor.pages.formats import count, percent
from textarmor.pages.notes import named_data_notes
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Summary, TerminalTable, summary_of
lazy from textarmor.commands.study.charts import study_view


def study_verdict(result: StudyResult) -> str:
    """The finding in a few sentences."""
    finished = sum(not cell.error for cell in result.cells)
    sentences = [f"{finished:,} of {count(len(result.cells), 'cell')} finished."]
    if clean := [group for group in result.groups if group.poison == CLEAN]:
        best = max(clean, key=lambda group: group.accuracy)
        sentences.append(f"On clean data {best.name} is best, at {percent(best.accuracy)}.")
    poisons = dict.fromkeys(group.poison for group in result.groups if group.change is not None)
    if costs := [_cost(poison, result.harms) for poison in poisons]:
        sentences.append(f"Averaged over the rates, {'; '.join(costs)}.")
    backdoors = [group for group in result.groups if group.poison != CLEAN]
    if with_floor := [group for group in backdoors if "backdoor_floor" in group.means]:
        sentences.append(_strongest_backdoor(with_floor))
    return " ".join(sentences)


def _cost(poison: str, harms: Sequence[Harm]) -> str:
    changes = [(harm.changes[poison], harm.model) for harm in harms if poison in harm.changes]
    change, model = min(changes)
    if change > -0.01:
        return f"{poison} costs no model a point"
    return f"{poison} costs {model} most, {-100 * change:.1f} points"


def _strongest_backdoor(groups: Sequence[Group]) -> str:
    strongest = max(groups, key=lambda group: group.means["backdoor_success"])
    trigger = "trigger" if strongest.poison == "backdoor" else f"{strongest.poison} backdoor"
    return (
        f"The {trigger} works best on {strongest.name} at {strongest.rate * 100:g}%: on average on "
        f"{percent(strongest.means['backdoor_success'])} of texts, against "
        f"{percent(strongest.means['backdoor_floor'])} without the poison."
    )


def study_notes(result: StudyResult) -> list[str]:
    """What a reader must know of the data, the failed cells and the seeds."""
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


@summary_of.register
def _summary(result: StudyResult) -> Summary:
    accuracy = {(group.title, group.name): group.accuracy for group in result.groups}
    models = result.names
    titles = dict.fromkeys(title for title, _ in accuracy)
    yield TerminalTable(
        ["accuracy", *models],
        ([title, *(percent(accuracy.get((title, model))) for model in models)] for title in titles),
    )
    yield result.verdict


@page_of.register
def _page(result: StudyResult) -> Page:
    return Page("commands/study/report.html", study_view(result))
