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
    (shortlists,) = yield from batched(scorer.shortlists, [tuple(trial.editable)])
    proposals = {}
    for word, swaps in shortlists.items():
        proposals[word] = [new for new, swap in swaps.items() if wanted(swap)]
        synonyms = (new for new, swap in swaps.items() if swap.is_synonym)
        trial.constraint.vouch_for(Edit(word.start, word.end, new) for new in synonyms)
    trial.constraint.require(scorer.accepts)
    yield from trial.space.offer(proposals)
    yield from search(trial)
    if not trial.limits.thrifty:
        yield from _try_other_words(trial, scorer)


def _try_other_words(trial: Trial, scorer: SwapScorer) -> Steps[None]:
    """Give each edit of the success the best-liked replacement with which it stays one."""
    if not trial.success:
        return
    options_at = {word.start: options for word, options in trial.space.options.items()}
    best = trial.success.edits
    for edit in trial.success.edits:
        others = tuple(other for other in best if other != edit)
        candidates = [extend(others, edit._replace(new=new)) for new in options_at[edit.start]]
        yield from trial.attempt(candidates)
        reached = [candidate for candidate in candidates if trial.findings[candidate].reached]
        yield from batched(scorer.likings, [(trial.text, e) for c in reached for e in c])
        reached.sort(key=lambda candidate: -scorer.preference(trial.text, candidate))
        passed = yield from trial.constraint.first(reached, 1)
        best = passed[0] if passed else best
