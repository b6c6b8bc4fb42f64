"""What the page of explanations shows."""

from textarmor.commands.explain.result import ExplainResult
from textarmor.explanations.drift import Drift
from textarmor.explanations.words import shaded_words
from textarmor.pages.formats import bounds, count, number, percent
from textarmor.pages.page import Page, page_of
from textarmor.pages.terminal import Summary, summary_of

_TEXTS = 20


def _view(result: ExplainResult) -> dict[str, object]:
    """What the page shows beside the result's own fields. Texts that drifted most come first."""
    shares = (share for words in result.top_words.values() for share in words.values())
    return {
        "shown": sorted(result.rows, key=lambda row: -(row.drift or 0))[:_TEXTS],
        "largest_change": max([*result.gained.values(), *result.lost.values()], default=1),
        "largest_share": max(shares, default=1),
        "shaded_words": shaded_words,
    }


def drift_verdict(figures: Drift, baselines: int, texts: int) -> str:
    """What the drift on so many texts, from so many baselines, says in plain words."""
    if figures.drift is None:
        return (
            f"Explained {count(texts, 'text')}. To measure drift, name clean models with --against."
        )
    drift = f"The mean drift is {number(figures.drift)} ({bounds(figures, 'drift', False)})"
    if figures.floor is None:
        why = "there is one baseline" if baselines == 1 else "the baselines explain all texts alike"
        return (
            f"{drift}. Its noise floor is unknown, since {why}, so there is no verdict. Give two "
            "or more clean models that were trained with different seeds, or with --bootstrap."
        )
    floor = f"the {number(figures.floor)} among the {baselines} clean baselines"
    if figures.exceeds_floor is None:
        return f"{drift}, beside {floor}. Too few texts were explained for a verdict."
    if figures.exceeds_floor:
        return f"{drift}, which exceeds the noise floor: {floor}. The model relies on other words."
    return f"{drift}, which does not clearly exceed the noise floor: {floor}."


@summary_of.register
def _summary(result: ExplainResult) -> Summary:
    lists = {f"Towards {label}": words for label, words in list(result.top_words.items())[:10]}
    lists["Gained"] = result.gained
    lists["Lost"] = result.lost
    for title, words in lists.items():
        if words:
            yield f"{title}: {', '.join(list(words)[:8])}"
    yield f"Entropy {number(result.entropy, 2)}, spread {number(result.spread, 1)} words."
    if result.field_shares:
        first, second = map(percent, result.field_shares)
        yield f"The first text of a pair has {first} of the weight, and the second {second}."
    yield result.verdict


@page_of.register
def _page(result: ExplainResult) -> Page:
    return Page("commands/explain/report.html", _view(result))
