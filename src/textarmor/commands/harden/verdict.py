"""A defense's figures in plain words."""

from collections.abc import Iterator

from textarmor.commands.harden.gains import (
    clearly_better,
    gains_within_budget,
    shortfall,
    weakest_class,
)
from textarmor.commands.harden.hundred import in_words
from textarmor.commands.harden.result import (
    NO_FALSE_LABEL,
    DefenseComparison,
    HardenResult,
)
from textarmor.pages.formats import bounds, count, percent

_BASELINES = {"standard": "the standard model", "threshold": "a plain confidence threshold"}


def headline(comparison: DefenseComparison) -> str:
    """The finding in one line."""
    if clearly_better(comparison):
        return "The model is harder to fool"
    if gains_within_budget(comparison):
        return "Harder to fool with a few edits, but no clear gain against all attacks"
    return "The audit shows no clear gain"


def comparison_verdict(comparison: DefenseComparison) -> str:
    """The comparison in a few sentences. The first says how attacked texts end."""
    return " ".join([*_answer(comparison), *_cost(comparison), *caveats(comparison)])


def _answer(comparison: DefenseComparison) -> Iterator[str]:
    before = comparison.versions["standard"]
    after = comparison.defended
    if after.endings:
        yield (
            f"Of 100 attacked texts, the defence leaves {in_words(after.endings)}, against "
            f"{in_words(before.endings)} without it."
        )
    if after.budget_endings and before.budget_endings:
        yield (
            f"Within the word budget, with no added text, it is {in_words(after.budget_endings)}, "
            f"against {in_words(before.budget_endings)}."
        )


def _cost(comparison: DefenseComparison) -> Iterator[str]:
    before = comparison.versions["standard"]
    after = comparison.defended
    yield f"On clean rows it scores {percent(after.accuracy)}, against {percent(before.accuracy)}."
    if after.review_rate is not None:
        yield f"The guard sends {percent(after.review_rate)} of them to review."
    if times := comparison.times:
        yield f"A text takes {milliseconds(times[1])}, against {milliseconds(times[0])}."


def milliseconds(amount: float) -> str:
    """A time to two significant digits, such as "0.35 ms"."""
    return f"{float(f'{amount:.2g}'):,g} ms"


def caveats(comparison: DefenseComparison) -> Iterator[str]:
    """How sure the figures are, where the defence is weakest, and why it shows no gain."""
    after = comparison.defended
    if not after.endings:
        return
    yield (
        f"This rests on {count(len(after.endings), 'row')}, so the share that end right lies "
        f"in {bounds(after, 'right_without_review')}."
    )
    if comparison.meaning_of_right:
        yield comparison.meaning_of_right
    if unresolved := sum(ending.end == "unresolved" for ending in after.endings.values()):
        yield (
            f"On {count(unresolved, 'row')} the attacks did not apply or did not finish, and such "
            "a row never counts as right."
        )
    yield from _weakest(comparison)
    yield from _doubts(comparison)


def _weakest(comparison: DefenseComparison) -> list[str]:
    label = weakest_class(comparison.defended)
    if label is None or len(comparison.defended.per_class) == 1:
        return []
    endings = comparison.defended.per_class[label]
    if not endings.rows:
        return [f"No row of the class {label} was attacked."]
    return [
        f"The weakest class is {label}: of its {count(endings.rows, 'row')}, "
        f"{percent(endings.right)} end right without review, and "
        f"{percent(endings.wrongly_accepted)} are wrongly accepted."
    ]


def _doubts(comparison: DefenseComparison) -> list[str]:
    """Why the figures are no evidence of a gain, if they are not."""
    gain = shortfall(comparison)
    if gain and gain.label == NO_FALSE_LABEL:
        return [
            f"The gain has a price: {count(gain.lost, 'clean row')} get a false label only with "
            f"the defence, and {gain.won:,} only without it."
        ]
    if gain:
        where = "" if gain.label is None else f" in the class {gain.label}"
        return [
            f"There is no clear gain over {_BASELINES[gain.baseline]}{where}: the defence wins "
            f"{count(gain.won, 'row')} and loses {gain.lost:,}."
        ]
    if comparison.maybe_seen:
        return [
            "The gain is not confirmed, since the model may have been trained on these rows. "
            "Give new ones with --test."
        ]
    return []


def how_to_use(result: HardenResult, folder: str) -> str:
    """The sentence that says how to use what was saved in the folder."""
    if result.guard_alone:
        return f"To use the guard, give {folder} as --with-guard to audit, predict or serve."
    return f"To use the model, give {folder} as the MODEL of audit, predict or serve."
