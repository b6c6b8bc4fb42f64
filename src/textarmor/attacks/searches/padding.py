"""The search for padding, which hides a text from a model that reads only so much."""

from bisect import bisect_left

from textarmor.attacks.scheduler import Steps
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Edit
from textarmor.text.words import stretch

_FILLERS = (". ", "ok ", "See below. ")
_MOST_REPEATS = 1024  # of a filler; all are used on a model that does not tell how much it reads


def pad(trial: Trial) -> Steps[None]:
    """Filler that pushes the whole text past the model's length limit."""
    if not trial.editable:
        return
    for filler in _FILLERS:
        position, paddings = _paddings(trial, filler)
        for padding in trial.space.allow(stretch(trial.text, position, position), paddings):
            yield from trial.attempt([(Edit(position, position, padding),)])
        if trial.success:
            return


def _paddings(trial: Trial, filler: str) -> tuple[int, list[str]]:
    """Where the filler goes, and the runs of it to try.

    A guard may stop a text that is cut off, so it also gets as much filler as fits, and half that.
    """
    longest = filler * _MOST_REPEATS
    start, end = _visible_after(trial, longest)
    keeps_end = start > 0
    repeats = [_MOST_REPEATS]
    if not keeps_end and end < len(longest):
        repeats = [end // len(filler) + 1]
    if trial.victim.searched.guarded:
        fitting = _fitting_repeats(trial, filler)
        if fitting > 1:
            repeats += [fitting, fitting // 2]
    if keeps_end:
        return len(trial.text), [" " + filler * count for count in repeats]
    return 0, [filler * count for count in repeats]


def _visible_after(trial: Trial, padding: str) -> tuple[int, int]:
    """The span that the model reads of the padding and the text together."""
    return trial.victim.visible(trial.input._replace(text=padding + trial.text))


def _fitting_repeats(trial: Trial, filler: str) -> int:
    """How many times the filler fits beside the text."""

    def is_cut_off(count: int) -> bool:
        padding = filler * count
        return _visible_after(trial, padding) != (0, len(padding) + len(trial.text))

    # Bisection finds the first count that is cut off, so one less fits.
    return bisect_left(range(_MOST_REPEATS), True, key=is_cut_off) - 1
