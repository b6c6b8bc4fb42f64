"""A search among the swaps that the scorer accepts."""

from collections.abc import Callable

from textarmor.attacks.recipe import Search
from textarmor.attacks.scheduler import Steps, batched
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Edit, extend
lazy from textarmor.text.swap_scorer import Swap, SwapScorer


def scored_search(
    trial: Trial, scorer: SwapScorer, wanted: Callable[[Swap], bool], search: Search
) -> Steps[None]:
    """Offer the `wanted` swaps, run `search`, and try to better the wording of its success."""
    (accepted,) = yield from batched(scorer.swaps, [tuple(trial.editable)])
    proposals = {}
    for word, swaps in accepted.items():
        proposals[word] = [new for new, swap in swaps.items() if wanted(swap)]
        synonyms = (new for new, swap in swaps.items() if swap.is_synonym)
        trial.constraint.vouch_for(Edit(word.start, word.end, new) for new in synonyms)
    yield from trial.space.offer(proposals)
    yield from search(trial)
    if not trial.limits.thrifty:
        yield from _try_better_liked(trial)


def _try_better_liked(trial: Trial) -> Steps[None]:
    """Put better-liked replacements in the success, word by word, as long as it stays one."""
    if not trial.success:
        return
    options_at = {word.start: options for word, options in trial.space.options.items()}
    best = trial.success.edits
    for edit in trial.success.edits:
        options = options_at[edit.start]  # the best liked come first
        others = tuple(other for other in best if other != edit)
        better = options[: options.index(edit.new)]
        candidates = [extend(others, edit._replace(new=new)) for new in better]
        yield from trial.attempt(candidates)
        reached = [candidate for candidate in candidates if trial.findings[candidate].reached]
        passed = yield from trial.constraint.first(reached, 1)
        best = passed[0] if passed else best
