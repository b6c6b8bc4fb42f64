"""A study in plain words."""

from textarmor.commands.study.result import CLEAN, StudyResult
from textarmor.pages.formats import count, percent
from textarmor.pages.notes import named_data_notes
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Summary, TerminalTable, summary_of
lazy from textarmor.commands.study.charts import study_view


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


@summary_of.register
def _summary(result: StudyResult) -> Summary:
    accuracy = {(group.title, group.name): group.accuracy for group in result.groups}
    models, titles = result.names, dict.fromkeys(title for title, _ in accuracy)
    yield TerminalTable(
        ["accuracy", *models],
        ([title, *(percent(accuracy.get((title, model))) for model in models)] for title in titles),
    )
    yield result.verdict


@page_of.register
def _page(result: StudyResult) -> Page:
    return Page("commands/study/report.html", study_view(result))
