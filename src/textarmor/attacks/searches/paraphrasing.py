"""Paraphrasing a sentence at a time, the sentences that matter most first."""

from collections.abc import Callable, Sequence

from textarmor.attacks.scheduler import Steps, batched
from textarmor.attacks.trial import Trial
from textarmor.core.edits import Candidate, Edit, apply, extend
from textarmor.text.paraphraser import clauses, fitted
from textarmor.text.rewrites import rewrites
from textarmor.text.words import Word, sentences, word_spans

type Paraphrase = Callable[[list[str]], list[list[str]]]
"""Writes some paraphrases of each text."""

_MOST_RANKED = 40
_MOST_SENTENCES = 4
_SENTENCE_WORDS = range(2, 80)


def paraphrase(trial: Trial, generate: Paraphrase) -> Steps[None]:
    """Try rewrites by rule and then generated ones. Each sentence's best stays for the next."""
    ranked = yield from _ranked_sentences(trial)
    base: Candidate = ()
    for sentence in ranked[:_MOST_SENTENCES]:
        tried = yield from _try_forms(trial, base, sentence, rewrites(sentence.text))
        if not trial.settled:
            tried += yield from _try_generated(trial, base, sentence, generate)
        if trial.settled:
            return
        best = yield from _best(trial, base, tried)
        base = best or base


def _ranked_sentences(trial: Trial) -> Steps[list[Word]]:
    """The visible sentences. Queries allowing, those whose deletion hurts most come first."""
    start, end = trial.visible
    visible = [s for s in sentences(trial.text) if start < s.end and s.start < end]
    usable = [s for s in visible if len(word_spans(s.text)) in _SENTENCE_WORDS][:_MOST_RANKED]
    if len(usable) > 1 and trial.queries_left >= 2 * len(usable):
        deletions = {sentence: (Edit(sentence.start, sentence.end, ""),) for sentence in usable}
        yield from trial.probe(list(deletions.values()))
        usable.sort(key=lambda sentence: trial.margin(deletions[sentence]))
    return usable


def _try_generated(
    trial: Trial, base: Candidate, sentence: Word, generate: Paraphrase
) -> Steps[list[Candidate]]:
    """Each clause paraphrased on its own, and then the best for every clause together."""
    parts = clauses(sentence.text)
    generated = yield from batched(generate, [part.text for part in parts])
    tried: list[Candidate] = []
    best_edits: list[Edit] = []
    for part, options in zip(parts, generated, strict=True):
        edits = (Edit(part.start, part.end, new) for new in fitted(part.text, options))
        forms = {apply(sentence.text, (edit,)): edit for edit in edits}
        candidates = yield from _try_forms(trial, base, sentence, list(forms))
        tried += candidates
        if len(parts) > 1:
            best = yield from _best(trial, base, candidates)
            best_edits += [forms[edit.new] for edit in best if edit not in base]
    if len(best_edits) > 1:
        combined = apply(sentence.text, tuple(best_edits))
        tried += yield from _try_forms(trial, base, sentence, [combined])
    return tried


def _best(trial: Trial, base: Candidate, tried: Sequence[Candidate]) -> Steps[Candidate]:
    """The strongest candidate that beats `base` and keeps the limits. It is empty if none does."""
    better = [c for c in sorted(tried, key=trial.margin) if trial.margin(c) < trial.margin(base)]
    passed = yield from trial.constraint.first(better, count=1, most=4)
    return passed[0] if passed else ()


def _try_forms(
    trial: Trial, base: Candidate, sentence: Word, forms: Sequence[str]
) -> Steps[list[Candidate]]:
    """Attempt these forms of the sentence on top of `base`, and give the attempted candidates."""
    allowed = trial.space.allow(sentence, forms)
    candidates = [extend(base, Edit(sentence.start, sentence.end, form)) for form in allowed]
    # A query costs less than the entailment filter, so the filter waits for the best candidates.
    candidates = yield from trial.constraint.passing(candidates, meaning=False)
    yield from trial.attempt(candidates)
    return candidates
