"""Which words decide, and how has that drifted?"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from textarmor.commands.explain.report import drift_verdict
from textarmor.commands.explain.result import ExplainResult, ExplanationRow
from textarmor.commands.explain.settings import ExplainSettings
from textarmor.commands.inputs import open_inputs, sampled
from textarmor.commands.loading import open_model
from textarmor.commands.resuming import another_model, check_fingerprint, discard_if_finished
from textarmor.commands.skeleton import Run, command
from textarmor.core.arrays import Floats
from textarmor.core.dataset import Dataset, Skipped
from textarmor.core.errors import InputError, listing
from textarmor.core.progress import Progress
from textarmor.core.replies import spread_sample
from textarmor.data.labels import class_index
from textarmor.explanations.bag import Bag, why_unexplainable
from textarmor.explanations.drift import Drift, against_floor, drifts, entropy, shares, spread
from textarmor.explanations.methods import word_weights
from textarmor.jobs.folder import Output
from textarmor.models.options import ModelOptions
from textarmor.pages.notes import data_notes
from textarmor.pages.result import DataInfo
from textarmor.tasks.classification.model import Classifier, answers
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.reading import require_classifier

_WORDS = 15
_RECHECKED = 4  # saved texts that a resumed run explains again
_JITTER = 0.05  # of the largest weight; a change of device moves less


@command(ExplainSettings)
def explain(settings: ExplainSettings, run: Run) -> ExplainResult:
    """Weigh each text's words. `against` is a clean baseline model, or a list of them.

    Returns:
        Each text's word weights and, with two or more baselines, whether the drift from them
        exceeds that among them.
    """
    opened, whole = open_inputs(settings.model, settings.data, settings, need_label=False)
    loaded = require_classifier(opened, "explain")
    dataset = sampled(whole, settings, settings.seed)
    baselines = _open_baselines(settings, loaded)
    for baseline in baselines:
        if len(baseline.labels) != len(loaded.labels):
            raise InputError(
                f"The baseline {baseline.name} has the classes {listing(baseline.labels)}, "
                f"but the model has {listing(loaded.labels)}."
            )
    dataset, models = _with_words(dataset), [loaded, *baselines]
    names = [baseline.name for baseline in baselines]
    saved = run.saved_settings(against=names, threshold=loaded.named_threshold)
    output = run.claim(saved, loaded.labels, dataset.examples, inputs=[settings.data])
    found = [each.predict(dataset.texts) for each in models]
    check_fingerprint(output, [answer.reply for each in found for answer in answers(each)])
    leader = 1 if baselines else 0
    towards = [models[leader].labels[index] for index in found[leader].decisions]
    bags = [Bag(text) for text in dataset.texts]
    own, *clean = _weigh(models, bags, towards, settings, output, run.progress)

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
    return ExplainResult(
        **dict(comparison),
        verdict=drift_verdict(comparison, len(baselines), len(rows)),
        notes=[*loaded.notes, *data_notes(DataInfo.of(dataset))],
        model=ModelInfo.of(loaded),
        data=DataInfo.of(dataset),
        settings=saved,
        entropy=fmean(row.entropy for row in rows),
        spread=fmean(row.spread for row in rows),
        baseline_entropy=fmean(entropy(w) for each in clean for w in each) if clean else None,
        baseline_spread=fmean(spread(w) for each in clean for w in each) if clean else None,
        top_words={label: _largest(pulls[label]) for label in sorted(pulls)},
        gained=_largest(changes),
        lost=_largest([(bag, -change) for bag, change in changes]),
        rows=rows,
    )


def _open_baselines(settings: ExplainSettings, model: Classifier) -> list[Classifier]:
    if settings.against is None:
        return []
    sources = settings.against if isinstance(settings.against, list | tuple) else [settings.against]
    options = replace(ModelOptions.of(settings), labels=model.labels if settings.labels else None)
    opened = [open_model(source, options, model.labels) for source in sources]
    return [require_classifier(baseline, "explain") for baseline in opened]


def _with_words(data: Dataset) -> Dataset:
    reasons = {example.row: why_unexplainable(example.text) for example in data.examples}
    examples = tuple(example for example in data.examples if not reasons[example.row])
    if not examples:
        raise InputError(f"No text can be explained: {listing(set(reasons.values()))}.")
    skipped = [Skipped(row, reason) for row, reason in reasons.items() if reason]
    return replace(data, examples=examples, skipped=(*data.skipped, *skipped))


def _weigh(
    models: Sequence[Classifier],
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
