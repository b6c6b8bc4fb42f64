"""What does the model say?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Unpack

import numpy as np

from textarmor.core.dataset import Dataset
from textarmor.core.entities import TaggingResult, TaggingRow, mentions
from textarmor.core.errors import exit_as_error
from textarmor.core.model import VERDICTS, Model, Predictions
from textarmor.core.prediction import PredictionRow, PredictResult, PredictSettings
from textarmor.core.progress import Progress, silent
from textarmor.core.replies import replies
from textarmor.core.results import DataInfo, ModelInfo
from textarmor.core.tagger import Tagger, Tagging, tags_of
from textarmor.metrics.classification import class_indices, classification
from textarmor.metrics.entities import recognition
from textarmor.report.verdict import data_notes
from textarmor.runtime.collection import seldom_collecting
from textarmor.workflows.inputs import CommonOptions, open_inputs, sampled, threshold_setting
from textarmor.workflows.outputs import save
from textarmor.workflows.resuming import (
    check_fingerprint,
    resumable,
)

_STEP = 1024


@seldom_collecting()
@exit_as_error()
def predict(
    model: Any, data: Any, **options: Unpack[CommonOptions]
) -> PredictResult | TaggingResult:
    """Classify or tag every row, and measure the model on the rows that have a label."""
    loaded, whole = open_inputs(model, data, options, need_label=False)
    dataset, progress = sampled(whole, options), options.get("progress", silent)
    settings = PredictSettings(
        threshold=threshold_setting(loaded),
        rows=options.get("rows"),
        rows_per_class=options.get("rows_per_class"),
        seed=options.get("seed", 0),
    )
    common = {
        "notes": [*loaded.notes, *data_notes(DataInfo.of(dataset))],
        "model": ModelInfo.of(loaded),
        "data": DataInfo.of(dataset),
        "settings": settings,
    }
    job = ["predict", settings.model_dump(), loaded.labels, dataset.examples]
    with resumable(options.get("out"), job, options.get("overwrite", False), [data]) as output:
        if isinstance(loaded, Tagger):
            taggings = tag_all(loaded, dataset.texts, progress)
            check_fingerprint(output, replies(taggings))
            return save(_tagged(loaded, dataset, taggings, common), output)
        found = predict_all(loaded, dataset.texts, progress)
        check_fingerprint(output, replies(found))
        return save(_classified(loaded, dataset, found, common), output)


def _classified(model: Model, data: Dataset, found: Predictions, common: Any) -> PredictResult:
    labelled, clean = np.array([example.label is not None for example in data.examples]), None
    if labelled.any():
        truth = class_indices(data.labels, model.labels)
        clean = classification(truth, found[labelled], model.labels)
    decided = [model.labels[index] for index in found.decisions]
    verdicts = [VERDICTS[index] if model.guarded else None for index in found.verdicts]
    counts = np.bincount(found.decisions, minlength=len(model.labels)).tolist()
    answers = zip(data.examples, decided, found.probabilities.tolist(), verdicts, strict=True)
    return PredictResult(
        **common,
        labels=model.labels,
        counts=dict(zip(model.labels, counts, strict=True)),
        verdicts={name: verdicts.count(name) for name in VERDICTS if model.guarded},
        accuracy=clean.accuracy if clean else None,
        clean=clean,
        rows=[
            PredictionRow(**e._asdict(), prediction=name, probabilities=chances, verdict=verdict)
            for e, name, chances, verdict in answers
        ],
    )


def _tagged(model: Tagger, data: Dataset, found: Sequence[Tagging], common: Any) -> TaggingResult:
    rows = [
        TaggingRow(
            row=example.row,
            text=example.text,
            label=mentions(example.text, example.entities or ()) if data.tagged else None,
            prediction=mentions(example.text, answer.entities),
            tokens=[example.text[start:end] for start, end in answer.words],
            tags=tags_of(answer.words, answer.entities),
            verdict=VERDICTS[answer.verdict] if model.guarded else None,
        )
        for example, answer in zip(data.examples, found, strict=True)
    ]
    clean = recognition([(r.label or (), r.prediction) for r in rows]) if data.tagged else None
    counts = Counter(mention.type for row in rows for mention in row.prediction)
    return TaggingResult(
        **common, counts=counts, f1=clean.f1 if clean else None, clean=clean, rows=rows
    )


def _steps(texts: Sequence[str], progress: Progress) -> Iterator[Sequence[str]]:
    for start in range(0, len(texts), _STEP):
        progress("predict", start, len(texts))
        yield texts[start : start + _STEP]
    progress("predict", len(texts), len(texts))


def predict_all(model: Model, texts: Sequence[str], progress: Progress) -> Predictions:
    return Predictions.joined([model.predict(part) for part in _steps(texts, progress)])


def tag_all(model: Tagger, texts: Sequence[str], progress: Progress) -> list[Tagging]:
    return [answer for part in _steps(texts, progress) for answer in model.tag(part)]
