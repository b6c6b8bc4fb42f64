"""For models that give only a label: break the text with too many edits, then take them back.

No score shows which edit helps. But an edit that cannot be taken back without losing the wrong
label is one that does, so later rounds favour those edits and their words.
"""

from collections import defaultdict

import numpy as np

from textarmor.attacks.scheduler import Steps
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Candidate, Edit, compatible

Merit = defaultdict[Edit, float]

_QUERIES = 400
_MOST_WORDS = 400
_ROUNDS = 60


def shrinking_search(trial: Trial) -> Steps[None]:
    merit: Merit = defaultdict(float)
    limit = trial.queries + _QUERIES
    for _ in range(_ROUNDS):
        if trial.success or trial.queries >= limit:
            return
        wide = _draw(trial, merit, _MOST_WORDS)
        yield from trial.probe([wide])
        if trial.findings[wide].reached:
            core = yield from _shrink(trial, wide, merit)
            if trial.spent(core) <= trial.max_edits:
                yield from trial.attempt([core])
            # Edits that made a small core count for more, unless the limits refuse it.
            worth = -1 if trial.screen.refused(core) else 1 / len(core)
            for edit in core:
                merit[edit] = merit[edit] + worth if worth > 0 else 0
        if narrow := _draw(trial, merit, trial.max_edits):
            yield from trial.attempt([narrow])


def _draw(trial: Trial, merit: Merit, size: int) -> Candidate:
    """Random edits of up to `size` words. Proven words come first, half with their proven edit."""
    proven = {(e.start, e.end): e for e in sorted(merit, key=merit.__getitem__) if merit[e]}
    words = list(trial.options)
    weights = [1 + 20 * merit[proven[span]] if (span := w[1:3]) in proven else 1 for w in words]
    edits, left = list[Edit](), size
    for index in np.argsort(trial.rng.exponential(size=len(words)) / weights)[:size]:
        word, options = words[index], trial.options[words[index]]
        edit = Edit(word.start, word.end, options[trial.rng.integers(len(options))])
        if trial.rng.random() < 0.5:
            edit = proven.get((word.start, word.end), edit)
        if (price := trial.spent([edit])) <= left and compatible(tuple(edits), edit):
            edits.append(edit)
            left -= price
    return tuple(sorted(edits))


def _shrink(trial: Trial, candidate: Candidate, merit: Merit) -> Steps[Candidate]:
    """Take back ever smaller groups of edits, the least proven first, while it stays wrong."""
    kept = sorted(
        (candidate[i] for i in trial.rng.permutation(len(candidate))), key=merit.__getitem__
    )
    size = len(kept)
    while size > 1 and len(kept) > 1:
        size, start = -(-min(size, len(kept)) // 2), 0
        if size == 1 and len(kept) > 8 * trial.max_edits:  # too far off to be worth finishing
            break
        while start < len(kept) and (rest := kept[:start] + kept[start + size :]):
            yield from trial.probe([shorter := tuple(sorted(rest))])
            if trial.findings[shorter].reached:
                kept = rest
            else:
                start += size
    return tuple(sorted(kept))
