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
from textarmor.tasks.model import Model, ModelInfo

_TOP_WORDS = 15


def explain_result(
    model: Model,
    data: Dataset,
    predictions: Sequence[str],
    explanations: Sequence[Explanation],
    settings: SavedSettings,
) -> ExplainResult:
    """The result, from the model's prediction and the explanation for each of the data's rows."""
    rows = list(map(_row, data.examples, predictions, explanations, strict=True))
    by_baseline = list(zip(*(each.baseline_weights for each in explanations), strict=True))
    baseline_weights = [weights for baseline in by_baseline for weights in baseline]
    comparison = Drift()
    changes = []
    if by_baseline:
        comparison = against_floor(np.array([row.drift for row in rows]), by_baseline)
        changes = [(each.bag, _change_in_shares(each)) for each in explanations]
    data_info = DataInfo.of(data)
    return ExplainResult(
        **dict(comparison),
        verdict=drift_verdict(comparison, len(by_baseline), len(rows)),
        notes=[*model.notes, *data_notes(data_info)],
        model=ModelInfo.of(model),
        data=data_info,
        settings=settings,
        entropy=fmean(row.entropy for row in rows),
        spread=fmean(row.spread for row in rows),
        baseline_entropy=fmean(map(entropy, baseline_weights)) if by_baseline else None,
        baseline_spread=fmean(map(spread, baseline_weights)) if by_baseline else None,
        top_words=_top_words(explanations),
        gained=_largest(changes),
        lost=_largest([(bag, -change) for bag, change in changes]),
        rows=rows,
    )


def _row(example: Example, prediction: str, explanation: Explanation) -> ExplanationRow:
    words = explanation.bag.words
    weights = explanation.weights
    mean_drift = None
    mean_baseline = None
    if baselines := explanation.baseline_weights:
        mean_drift = float(np.mean([drift(weights, baseline) for baseline in baselines]))
        mean_baseline = _ranked(words, np.mean(baselines, axis=0))
    return ExplanationRow(
        row=example.row,
        text=example.text,
        label=example.label,
        prediction=prediction,
        towards=explanation.towards,
        weights=_ranked(words, weights),
        entropy=entropy(weights),
        spread=spread(weights),
        drift=mean_drift,
        baseline_weights=mean_baseline,
    )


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
