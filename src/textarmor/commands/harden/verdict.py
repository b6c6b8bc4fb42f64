"""A defense's figures in plain words."""

from textarmor.commands.harden.gains import shortfall, weakest_class
from textarmor.commands.harden.result import (
    NO_FALSE_LABEL,
    DefenseComparison,
    HardenResult,
    Scorecard,
)
from textarmor.pages.formats import bounds, count, percent
from textarmor.pages.notes import data_notes

_BASELINES = {"standard": "the standard model", "threshold": "a plain confidence threshold"}
_FEW_ROWS = 300


def comparison_verdict(comparison: DefenseComparison) -> str:
    """The comparison in a few sentences. The first gives the share of rows that end right."""
    before = comparison.versions["standard"]
    after = comparison.defended
    sentences = []
    if after.endings:
        sentences.append(_headline(comparison))
        if comparison.meaning_of_right:
            sentences.append(comparison.meaning_of_right)
        sentences += _other_ends(after)
        sentences += _weakest(comparison)
        sentences += _doubts(comparison)
    sentences.append(
        f"On clean rows it scores {percent(after.accuracy)}, against {percent(before.accuracy)}."
    )
    if after.review_rate is not None:
        sentences.append(f"The guard sends {percent(after.review_rate)} of them to review.")
    return " ".join(sentences)


def _headline(comparison: DefenseComparison) -> str:
    after = comparison.defended
    baselines = " and ".join(
        f"{percent(comparison.versions[name].right_without_review)} for {title}"
        for name, title in _BASELINES.items()
        if name in comparison.versions
    )
    return (
        f"Under attack, {percent(after.right_without_review)} "
        f"({bounds(after, 'right_without_review')}) of {count(len(after.endings), 'row')} end "
        f"right without review, against {baselines}."
    )


def _other_ends(card: Scorecard) -> list[str]:
    ends = [ending.end for ending in card.endings.values()]
    sentences = []
    if card.review_rate is not None:
        sentences.append(
            f"{percent(ends.count('in_review') / len(ends))} end in review, and "
            f"{percent(ends.count('wrongly_accepted') / len(ends))} are wrongly accepted."
        )
    if unresolved := ends.count("unresolved"):
        sentences.append(
            f"On {count(unresolved, 'row')} the attacks did not apply or did not finish, and such "
            "a row never counts as right."
        )
    return sentences


def _weakest(comparison: DefenseComparison) -> list[str]:
    label = weakest_class(comparison.defended)
    if label is None:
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


def harden_notes(
    result: HardenResult, calibration_rows: int, test_rows: int, maybe_seen: bool
) -> list[str]:
    """The result's notes. `maybe_seen` says that the model may have learnt the calibration rows."""
    notes = data_notes(result.data)
    if result.comparison:
        notes += _audit_notes(result.comparison.defended, result.settings.attacks, test_rows)
    if 0 < calibration_rows < _FEW_ROWS:
        notes.append(
            f"The guard was calibrated on only {count(calibration_rows, 'row')}, so its review "
            "rate is loose. Give more with --calibration."
        )
    if maybe_seen:
        notes.append(
            "If the model was first trained on this data, the calibration rows are not new to it. "
            "Give new ones with --calibration."
        )
    return notes


def _audit_notes(card: Scorecard, attacks: list[str], test_rows: int) -> list[str]:
    notes = []
    if len(card.endings) < test_rows:
        spread = ", shared evenly among the classes" if card.per_class else ""
        notes.append(
            f"The clean figures are on {count(test_rows, 'row')}. Those under attack are on "
            f"{len(card.endings):,} of them{spread}. Give more with --audit-rows."
        )
    if left_out := [name for name in attacks if name not in (*card.attacks, "all")]:
        notes.append(f"These attacks do not apply to this model: {', '.join(left_out)}.")
    if card.review_rate is not None:
        notes.append(
            "The guard's sanitiser shares its tables with our character attacks. Other disguises "
            "will break more rows than these figures show."
        )
    return notes
