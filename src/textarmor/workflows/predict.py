"""What does the model say?"""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np

from textarmor.core.model import Model, Predictions
from textarmor.core.prediction import PredictionRow, PredictResult, PredictSettings
from textarmor.core.progress import Progress, silent
from textarmor.core.results import DataInfo, ModelInfo
from textarmor.metrics.classification import class_indices, classification
from textarmor.report.verdict import data_notes
from textarmor.store.files import digest
from textarmor.store.folder import claim
from textarmor.workflows.inputs import CommonOptions, open_inputs, threshold_setting
from textarmor.workflows.outputs import save
from textarmor.workflows.witness import check_same_model

_STEP = 1024


def predict(model: Any, data: Any, **options: Unpack[CommonOptions]) -> PredictResult:
    """Classify every row, and measure the model on the rows that have a label."""
    loaded, dataset = open_inputs(model, data, options, need_label=False)
    settings = PredictSettings(
        threshold=threshold_setting(loaded),
        rows=options.get("rows"),
        rows_per_class=options.get("rows_per_class"),
        seed=options.get("seed", 0),
    )
    key = digest(["predict", settings.model_dump(), loaded.labels, dataset.examples])
    with claim(options.get("out"), key, options.get("overwrite", False)) as output:
        found = predict_all(loaded, dataset.texts, options.get("progress", silent))
        check_same_model(output, found.probabilities)
        labelled = np.array([example.label is not None for example in dataset.examples])
        clean = None
        if labelled.any():
            truth = class_indices(dataset.labels, loaded.labels)
            clean = classification(truth, found[labelled], loaded.labels)
        decided = [loaded.labels[index] for index in found.decisions]
        counts = np.bincount(found.decisions, minlength=len(loaded.labels)).tolist()
        result = PredictResult(
            notes=[*loaded.notes, *data_notes(DataInfo.of(dataset))],
            model=ModelInfo.of(loaded),
            data=DataInfo.of(dataset),
            settings=settings,
            labels=loaded.labels,
            counts=dict(zip(loaded.labels, counts, strict=True)),
            accuracy=clean.accuracy if clean else None,
            clean=clean,
            rows=[
                PredictionRow(**example._asdict(), prediction=name, probabilities=chances)
                for example, name, chances in zip(
                    dataset.examples, decided, found.probabilities.tolist(), strict=True
                )
            ],
        )
        return save(result, output)


def predict_all(model: Model, texts: Sequence[str], progress: Progress) -> Predictions:
    parts = []
    for start in range(0, len(texts), _STEP):
        progress("predict", start, len(texts))
        parts.append(model.predict(texts[start : start + _STEP]))
    progress("predict", len(texts), len(texts))
    return Predictions.joined(parts)
