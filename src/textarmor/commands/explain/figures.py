"""What the explanations of many texts add up to."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from textarmor.commands.explain.report import drift_verdict
from textarmor.commands.explain.result import ExplainResult, ExplanationRow
from textarmor.commands.explain.weighing import Explanation
from textarmor.core.arrays import Floats
from textarmor.core.dataset import Dataset, Example
from textarmor.explanations.bag import Bag
from textarmor.explanations.drift import Drift, against_floor, drift, entropy, shares, spread
from textarmor.pages.notes import data_notes
from textarmor.pages.result import DataInfo, SavedSettings
from textarmor.tasks.explaining import Decision
from textarmor.tasks.model import Model, ModelInfo
from textarmor.tasks.pairs import FixedText

_TOP_WORDS = 15


def explain_result(
    model: Model,
    data: Dataset,
    decisions: Sequence[Decision],
    explanations: Sequence[Explanation],
    settings: SavedSettings,
) -> ExplainResult:
    """The result, from the model's decision on each of the data's rows and their explanations."""
    rows = [_row(data.examples[each.index], decisions[each.index], each) for each in explanations]
    by_baseline = list(zip(*(each.baseline_weights for each in explanations), strict=True))
    baseline_weights = [weights for baseline in by_baseline for weights in baseline]
    comparison = Drift()
    changes = []
    if by_baseline:
        texts = [each.index for each in explanations]
        comparison = against_floor(np.array([row.drift for row in rows]), by_baseline, texts)
        changes = [(each.bag, _change_in_shares(each)) for each in explanations]
    data_info = DataInfo.of(data)
    return ExplainResult(
        **dict(comparison),
        verdict=drift_verdict(comparison, len(by_baseline), len(data.examples)),
        notes=[*model.notes, *data_notes(data_info)],
        model=ModelInfo.of(model),
        data=data_info,
        settings=settings,
        entropy=fmean(row.entropy for row in rows),
        spread=fmean(row.spread for row in rows),
        field_shares=_mean_field_shares(rows),
        baseline_entropy=fmean(map(entropy, baseline_weights)) if by_baseline else None,
        baseline_spread=fmean(map(spread, baseline_weights)) if by_baseline else None,
        top_words=_top_words(explanations),
        gained=_largest(changes),
        lost=_largest([(bag, -change) for bag, change in changes]),
        rows=rows,
    )


def _row(example: Example, decision: Decision, explanation: Explanation) -> ExplanationRow:
    bag = explanation.bag
    weights = explanation.weights
    in_text, in_context = _by_role(example, bag, weights)
    mean_drift = None
    baseline_in_text = None
    baseline_in_context = None
    if baselines := explanation.baseline_weights:
        mean_drift = float(np.mean([drift(weights, baseline) for baseline in baselines]))
        baseline_in_text, baseline_in_context = _by_role(example, bag, np.mean(baselines, axis=0))
    field_shares = [float(part.sum()) for part in bag.by_field(shares(weights))]
    return ExplanationRow(
        row=example.row,
        text=example.text,
        context=FixedText.of(example.context),
        label=example.label,
        prediction=decision.prediction,
        towards=explanation.towards,
        weights=in_text,
        context_weights=in_context,
        field_shares=field_shares if example.context else None,
        entropy=entropy(weights),
        spread=spread(weights),
        drift=mean_drift,
        baseline_weights=baseline_in_text,
        baseline_context_weights=baseline_in_context,
    )


def _by_role(
    example: Example, bag: Bag, weights: Floats
) -> tuple[dict[str, float], dict[str, float] | None]:
    """The ranked words of the example's text, and those of its context if it has one."""
    parts = zip(bag.fields, bag.by_field(weights), strict=True)
    ranked = [_ranked(field.words, part) for field, part in parts]
    if example.context is None:
        return ranked[0], None
    in_text = ranked.pop(len(example.context.before))
    return in_text, ranked[0]


def _mean_field_shares(rows: Sequence[ExplanationRow]) -> list[float] | None:
    """Each field's mean share of the weight, over the pairs in which any word has weight."""
    weighed = [row.field_shares for row in rows if row.field_shares and any(row.field_shares)]
    return [fmean(field) for field in zip(*weighed, strict=True)] or None


def _ranked(words: Sequence[str], weights: Floats) -> dict[str, float]:
    return {words[i]: float(weights[i]) for i in np.argsort(-np.abs(weights), kind="stable")}


def _change_in_shares(explanation: Explanation) -> Floats:
    before: Floats = np.mean([shares(weights) for weights in explanation.baseline_weights], axis=0)
    return shares(explanation.weights) - before


def _top_words(explanations: Sequence[Explanation]) -> dict[str, dict[str, float]]:
    by_class: dict[str, list[tuple[Bag, Floats]]] = defaultdict(list)
    for each in explanations:
        signed_shares = shares(each.weights) * np.sign(each.weights)
        by_class[each.towards].append((each.bag, signed_shares))
    return {label: _largest(by_class[label]) for label in sorted(by_class)}


def _largest(texts: Sequence[tuple[Bag, Floats]]) -> dict[str, float]:
    """The words with the largest positive mean over the texts, whatever their letter case."""
    means: dict[str, float] = defaultdict(float)
    for bag, values in texts:
        for word, value in zip(bag.words, values.tolist(), strict=True):
            means[word.lower()] += value / len(texts)
    top = sorted(means, key=means.__getitem__, reverse=True)[:_TOP_WORDS]
    return {word: means[word] for word in top if means[word] > 1e-9}
