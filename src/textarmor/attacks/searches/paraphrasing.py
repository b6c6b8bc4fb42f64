"""Paraphrasing a sentence at a time, the sentences that matter most first."""

from collections.abc import Callable, Sequence

from textarmor.attacks.scheduler import Steps, batched
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Candidate, Edit, extend
from textarmor.language.rewrites import rewrites
from textarmor.language.words import Word, sentences, word_spans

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
            (written,) = yield from batched(generate, [sentence.text])
            tried += yield from _try(trial, base, sentence, written)
        if trial.strongest.settled:
            return
        better = [
            c for c in sorted(tried, key=trial.margin) if trial.margin(c) < trial.margin(base)
        ]
        base = next(iter((yield from trial.screen.first(better, 1))), base)


def _try(
    trial: Trial, base: Candidate, sentence: Word, options: Sequence[str]
) -> Steps[list[Candidate]]:
    edits = (Edit(sentence.start, sentence.end, new) for new in trial.allow(sentence, options))
    candidates = yield from trial.screen.passing([extend(base, edit) for edit in edits])
    yield from trial.attempt(candidates)
    return candidates
