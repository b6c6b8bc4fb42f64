"""A model of a given kind."""

import os
import time
from typing import Any, Unpack

from textarmor.core.dataset import Dataset
from textarmor.core.progress import silent
from textarmor.core.results import DataInfo, ModelInfo
from textarmor.core.training import ClassWeights, TrainResult, TrainSettings
from textarmor.data.labels import match_labels, training_classes
from textarmor.data.reading import DataOptions, read_dataset
from textarmor.loading import Names, split_names
from textarmor.metrics.classification import class_indices, classification
from textarmor.models.saved import MODEL_FILES, save_model
from textarmor.models.vocabulary import forget
from textarmor.report.verdict import data_notes
from textarmor.store.files import digest
from textarmor.store.folder import RESULT_FILES, Location, claim
from textarmor.training.fit import fit
from textarmor.training.problem import Problem
from textarmor.training.recipes import canonical, check_training
from textarmor.workflows.inputs import (
    OutputOptions,
    SampleOptions,
    checked,
    only,
    refuse_unknown,
    sampled,
)
from textarmor.workflows.outputs import save
from textarmor.workflows.predict import predict_all


class TrainOptions(DataOptions, SampleOptions, OutputOptions, total=False):
    labels: Names | None
    """The classes in order. They name whole-number labels."""
    device: str


def train(
    architecture: Location,
    data: Any,
    *,
    test: Any = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    max_tokens: int | None = None,
    patience: int | None = None,
    class_weights: ClassWeights = "auto",
    embeddings: Location | None = None,
    bootstrap: bool = False,
    **options: Unpack[TrainOptions],
) -> TrainResult:
    """Train a classifier, and measure it on `test` if that is given. Training never sees `test`."""
    refuse_unknown(TrainOptions, options)
    settings = checked(
        TrainSettings,
        architecture=canonical(os.fspath(architecture)),
        epochs=epochs,
        learning_rate=learning_rate,
        batch_size=batch_size,
        max_tokens=max_tokens,
        patience=patience,
        class_weights=class_weights,
        embeddings=embeddings and os.fspath(embeddings),
        bootstrap=bootstrap,
        seed=options.get("seed", 0),
    )
    reading, names = only(DataOptions, options), options.get("labels")
    whole, classes = training_classes(read_dataset(data, **reading), names and split_names(names))
    dataset = sampled(whole, options)
    held_out = None if test is None else match_labels(read_dataset(test, **reading), classes)
    check_training(settings.architecture, settings)

    progress = options.get("progress", silent)
    key = digest(["train", settings.model_dump(), classes, dataset.examples])
    files = (*RESULT_FILES, *MODEL_FILES)
    with claim(options.get("out"), key, options.get("overwrite", False), files) as output:
        start = time.perf_counter()
        try:
            problem, device = problem_of(dataset, classes), options.get("device", "auto")
            fitted = fit(settings.architecture, problem, settings, settings.seed, device, progress)
        finally:
            forget()
        seconds = time.perf_counter() - start
        if output.path and output.work:
            save_model(fitted.model, settings.architecture, output.path, output.work / "model")
        clean = None
        if held_out:
            found = predict_all(fitted.model, held_out.texts, progress)
            clean = classification(class_indices(held_out.labels, classes), found, classes)
        notes = data_notes(DataInfo.of(dataset))
        if problem.weights(class_weights).max() > 1:
            notes.append(
                "The classes were weighted to count alike. --class-weights none stops that."
            )
        result = TrainResult(
            notes=notes,
            model=ModelInfo.of(fitted.model),
            data=DataInfo.of(dataset),
            settings=settings.model_copy(update=dict(fitted.training)),
            seconds=seconds,
            accuracy=clean.accuracy if clean else None,
            clean=clean,
            rows=fitted.losses,
            trained=fitted.model,
        )
        return save(result, output)


def problem_of(data: Dataset, classes: tuple[str, ...]) -> Problem:
    return Problem(data.texts, class_indices(data.labels, classes), classes)
