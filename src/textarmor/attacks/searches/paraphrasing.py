"""Paraphrasing a sentence at a time, the sentences that matter most first."""

from collections.abc import Callable, Sequence

from textarmor.attacks.scheduler import Steps, batched
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Candidate, Edit, apply, extend
from textarmor.text.paraphraser import clauses, fitted
from textarmor.text.rewrites import rewrites
from textarmor.text.words import Word, sentences, word_spans

Generator = Callable[[list[str]], list[list[str]]]

_MOST_RANKED = 40
_MOST_SENTENCES = 4
_WORDS = range(2, 80)


def paraphrase(trial: Trial, generate: Generator) -> Steps[None]:
    start, end = trial.visible
    found = [
        s
        for s in sentences(trial.text)
        if start < s.end and s.start < end and len(word_spans(s.text)) in _WORDS
    ][:_MOST_RANKED]
    if len(found) > 1 and trial.queries_left >= 2 * len(found):
        gaps = {s: (Edit(s.start, s.end, ""),) for s in found}
        yield from trial.probe(list(gaps.values()))
        found.sort(key=lambda sentence: trial.margin(gaps[sentence]))
    base: Candidate = ()
    for sentence in found[:_MOST_SENTENCES]:
        tried = yield from _try(trial, base, sentence, rewrites(sentence.text))
        if not trial.strongest.settled:
            tried += yield from _generated(trial, base, sentence, generate)
        if trial.strongest.settled:
            return
        base = next(iter((yield from _best(trial, base, tried))), base)


def _generated(
    trial: Trial, base: Candidate, sentence: Word, generate: Generator
) -> Steps[list[Candidate]]:
    """Each clause paraphrased on its own, and then the best for every clause together."""
    parts = clauses(sentence.text)
    written = yield from batched(generate, [part.text for part in parts])
    tried, chosen = [], []
    for part, options in zip(parts, written, strict=True):
        edits = (Edit(part.start, part.end, new) for new in fitted(part.text, options))
        forms = {apply(sentence.text, (edit,)): edit for edit in edits}
        own = yield from _try(trial, base, sentence, list(forms))
        tried += own
        for best in (yield from _best(trial, base, own)) if len(parts) > 1 else ():
            chosen += [forms[edit.new] for edit in best if edit not in base]
    if len(chosen) > 1:
        tried += yield from _try(trial, base, sentence, [apply(sentence.text, tuple(chosen))])
    return tried


def _best(trial: Trial, base: Candidate, tried: Sequence[Candidate]) -> Steps[list[Candidate]]:
    better = [c for c in sorted(tried, key=trial.margin) if trial.margin(c) < trial.margin(base)]
    return (yield from trial.screen.first(better, 1, 4))


def _try(
    trial: Trial, base: Candidate, sentence: Word, options: Sequence[str]
) -> Steps[list[Candidate]]:
    """A query costs less than the entailment filter, which so sees only what would be taken."""
    edits = (Edit(sentence.start, sentence.end, new) for new in trial.allow(sentence, options))
    candidates = yield from trial.screen.passing([extend(base, e) for e in edits], meaning=False)
    yield from trial.attempt(candidates)
    return candidates
