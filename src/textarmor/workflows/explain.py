"""Which words decide, and how has that drifted?"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, Unpack

import numpy as np

from textarmor.core.dataset import Dataset, Skipped
from textarmor.core.errors import InputError, exit_as_error, listing
from textarmor.core.explanation import (
    Drift,
    ExplainResult,
    ExplainSettings,
    ExplanationRow,
    Method,
)
from textarmor.core.model import Floats, Model
from textarmor.core.progress import Progress, silent
from textarmor.core.replies import replies, spread_sample
from textarmor.core.results import DataInfo, ModelInfo
from textarmor.data.labels import class_index
from textarmor.explanations.bag import Bag, why_unexplainable
from textarmor.explanations.drift import against_floor, drifts, entropy, shares, spread
from textarmor.explanations.methods import word_weights
from textarmor.loading import ModelOptions, classifier, load_model
from textarmor.report.verdict import data_notes, drift_verdict
from textarmor.runtime.collection import seldom_collecting
from textarmor.store.folder import Output
from textarmor.workflows.inputs import (
    CommonOptions,
    checked,
    only,
    open_inputs,
    sampled,
    threshold_setting,
)
from textarmor.workflows.outputs import save
from textarmor.workflows.resuming import (
    another_model,
    check_fingerprint,
    discard_if_finished,
    resumable,
)

_WORDS = 15
_RECHECKED = 4  # saved texts that a resumed run explains again
_JITTER = 0.05  # of the largest weight; a change of device moves less


@seldom_collecting()
@exit_as_error()
def explain(
    model: Any,
    data: Any,
    *,
    against: Any = None,
    method: Method = "lime",
    samples: int = 5000,
    **options: Unpack[CommonOptions],
) -> ExplainResult:
    """Weigh each text's words. `against` is a clean baseline model, or a list of them.

    With two or more baselines the result says whether the drift exceeds that among them.
    """
    opened, whole = open_inputs(model, data, options, need_label=False)
    loaded, dataset = classifier(opened, "explain"), sampled(whole, options)
    sources = [] if against is None else against if isinstance(against, list | tuple) else [against]
    loading = only(ModelOptions, options) | {"labels": options.get("labels") and loaded.labels}
    baselines = [classifier(load_model(s, loaded.labels, **loading), "explain") for s in sources]
    settings = checked(
        ExplainSettings,
        method=method,
        samples=samples,
        against=[baseline.name for baseline in baselines],
        threshold=threshold_setting(loaded),
        rows=options.get("rows"),
        rows_per_class=options.get("rows_per_class"),
        seed=options.get("seed", 0),
    )
    for baseline in baselines:
        if len(baseline.labels) != len(loaded.labels):
            raise InputError(
                f"The baseline {baseline.name} has the classes {listing(baseline.labels)}, "
                f"but the model has {listing(loaded.labels)}."
            )
    dataset, models = _with_words(dataset), [loaded, *baselines]
    job = ["explain", settings.model_dump(), loaded.labels, dataset.examples]
    with resumable(options.get("out"), job, options.get("overwrite", False), [data]) as output:
        found = [each.predict(dataset.texts) for each in models]
        check_fingerprint(output, [reply for each in found for reply in replies(each)])
        leader = 1 if baselines else 0
        towards = [models[leader].labels[index] for index in found[leader].decisions]
        bags = [Bag(text) for text in dataset.texts]
        own, *clean = _weigh(
            models, bags, towards, settings, output, options.get("progress", silent)
        )

        observed = drifts([(own, each) for each in clean]).mean(axis=0) if clean else None
        usual = [np.mean(vectors, axis=0) for vectors in zip(*clean, strict=True)]
        rows = [
            ExplanationRow(
                **example._asdict(),
                prediction=loaded.labels[found[0].decisions[i]],
                towards=towards[i],
                weights=_ranked(bags[i].words, own[i]),
                entropy=entropy(own[i]),
                spread=spread(own[i]),
                drift=None if observed is None else observed[i],
                baseline_weights=_ranked(bags[i].words, usual[i]) if clean else None,
            )
            for i, example in enumerate(dataset.examples)
        ]
        comparison = Drift() if observed is None else against_floor(observed, clean)
        changes = [
            (bag, shares(own[i]) - np.mean([shares(each[i]) for each in clean], axis=0))
            for i, bag in enumerate(bags if clean else [])
        ]
        pulls: dict[str, list[tuple[Bag, Floats]]] = defaultdict(list)
        for label, bag, weights in zip(towards, bags, own, strict=True):
            pulls[label].append((bag, shares(weights) * np.sign(weights)))
        result = ExplainResult(
            **dict(comparison),
            verdict=drift_verdict(comparison, len(baselines), len(rows)),
            notes=[*loaded.notes, *data_notes(DataInfo.of(dataset))],
            model=ModelInfo.of(loaded),
            data=DataInfo.of(dataset),
            settings=settings,
            entropy=fmean(row.entropy for row in rows),
            spread=fmean(row.spread for row in rows),
            baseline_entropy=fmean(entropy(w) for each in clean for w in each) if clean else None,
            baseline_spread=fmean(spread(w) for each in clean for w in each) if clean else None,
            top_words={label: _largest(pulls[label]) for label in sorted(pulls)},
            gained=_largest(changes),
            lost=_largest([(bag, -change) for bag, change in changes]),
            rows=rows,
        )
        return save(result, output)


def _with_words(data: Dataset) -> Dataset:
    reasons = {example.row: why_unexplainable(example.text) for example in data.examples}
    examples = tuple(example for example in data.examples if not reasons[example.row])
    if not examples:
        raise InputError(f"No text can be explained: {listing(set(reasons.values()))}.")
    skipped = [Skipped(row, reason) for row, reason in reasons.items() if reason]
    return replace(data, examples=examples, skipped=(*data.skipped, *skipped))


def _weigh(
    models: Sequence[Model],
    bags: Sequence[Bag],
    towards: Sequence[str],
    settings: ExplainSettings,
    output: Output,
    progress: Progress,
) -> list[list[Floats]]:
    """Each model's weights for each text. A text is saved as soon as all models have had it."""

    def weigh(index: int) -> list[Floats]:
        return [
            word_weights(
                settings.method,
                model,
                bags[index],
                [class_index(towards[index], model.labels, "A baseline")],
                settings.samples,
                settings.seed,
            )[:, 0].astype(np.float64)
            for model in models
        ]

    journal = output.journal("weights")
    done = {index: [np.array(w) for w in weights] for index, weights in journal.recover()}
    for index in spread_sample(list(done), _RECHECKED):
        tolerance = _JITTER * np.abs(done[index]).max() + 1e-6
        if not np.allclose(weigh(index), done[index], rtol=0, atol=tolerance):
            raise another_model(output)
    if discard_if_finished(output, [journal]):
        done.clear()
    # Texts with equally many words share their masks, so they go one after the other.
    for index in sorted(range(len(bags)), key=lambda i: len(bags[i].words)):
        progress("explain", len(done), len(bags))
        if index not in done:
            done[index] = weigh(index)
            journal.append([index, [weights.tolist() for weights in done[index]]])
    return [[done[index][m] for index in range(len(bags))] for m in range(len(models))]


def _ranked(words: Sequence[str], weights: Floats) -> dict[str, float]:
    return {words[i]: float(weights[i]) for i in np.argsort(-np.abs(weights), kind="stable")}


def _largest(texts: Sequence[tuple[Bag, Floats]]) -> dict[str, float]:
    """The words with the largest positive mean over the texts, whatever their letter case."""
    means: dict[str, float] = defaultdict(float)
    for bag, values in texts:
        for word, value in zip(bag.words, values.tolist(), strict=True):
            means[word.lower()] += value / len(texts)
    top = sorted(means, key=means.__getitem__, reverse=True)[:_WORDS]
    return {word: means[word] for word in top if means[word] > 1e-9}
