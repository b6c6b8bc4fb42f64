"""A model of a given kind."""

import os
import time
from functools import partial
from typing import Any, Unpack

from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.progress import silent
from textarmor.core.results import DataInfo, ModelInfo
from textarmor.core.training import ClassWeights, TrainResult, TrainSettings
from textarmor.data.labels import match_labels, training_classes
from textarmor.data.reading import DataOptions, read_dataset, require_independent_rows
from textarmor.data.tagged import entity_types, match_types, training_tags
from textarmor.loading import Names, split_names
from textarmor.models.saved import model_files, save_model
from textarmor.models.vocabulary import remembering
from textarmor.proofs.fitting import fit_any
from textarmor.proofs.saved import write_any
from textarmor.report.verdict import data_notes, named_data_notes
from textarmor.runtime.collection import seldom_collecting
from textarmor.store.folder import Location, claim
from textarmor.store.layout import AUDITS, RESULT_FILES
from textarmor.training.problem import Problem
from textarmor.training.recipes import ARCHITECTURES, canonical, check_training, recipe_for
from textarmor.workflows.inputs import (
    OutputOptions,
    SampleOptions,
    checked,
    only,
    refuse_unknown,
    sampled,
)
from textarmor.workflows.outputs import save
from textarmor.workflows.predict import predict


class TrainOptions(DataOptions, SampleOptions, OutputOptions, total=False):
    labels: Names | None
    """The classes in order. They name whole-number labels."""
    device: str


@seldom_collecting()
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
    masked: bool = False,
    partitions: int | None = None,
    **options: Unpack[TrainOptions],
) -> TrainResult:
    """Train a classifier or, on tagged data, a tagger. `test` measures it, and is never learnt."""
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
        masked=masked,
        partitions=partitions,
        seed=options.get("seed", 0),
    )
    dataset, held_out, classes = training_data(data, test, options)
    if partitions and (options.get("rows") or options.get("rows_per_class")):
        raise InputError(
            "A sample depends on every row, which would void --partitions. Cut the file."
        )
    if partitions:
        require_independent_rows(dataset)
    check_training(settings.architecture, settings, dataset.tagged)

    progress = options.get("progress", silent)
    job = ["train", settings.model_dump(), classes, dataset.examples]
    inputs = [data, test, embeddings]
    if settings.architecture not in ARCHITECTURES:
        inputs.append(architecture)
    files = [*RESULT_FILES, *_model_files(settings)]
    with claim(options.get("out"), job, options.get("overwrite", False), files, inputs) as output:
        start = time.perf_counter()
        problem = Problem(dataset.examples, classes)
        device = options.get("device", "auto")
        with remembering():
            fitted = fit_any(
                settings.architecture, problem, settings, settings.seed, device, progress
            )
        seconds = time.perf_counter() - start
        save_model(output, partial(write_any, fitted.model, settings.architecture), AUDITS)
        clean = predict(fitted.model, held_out, progress=progress).clean if held_out else None
        notes = data_notes(DataInfo.of(dataset))
        if held_out:
            notes += named_data_notes(DataInfo.of(held_out))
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
            accuracy=getattr(clean, "accuracy", None),
            clean=clean,
            rows=fitted.losses,
            trained=fitted.model,
        )
        return save(result, output)


def _model_files(settings: TrainSettings) -> list[str]:
    name = settings.architecture
    if name == "logreg":  # its partitions share one file
        return model_files(transformer=False)
    transformer = name != "tree" and recipe_for(name).pretrained is not None
    return model_files(transformer, parts=settings.partitions or 0)


def training_data(
    data: Any, test: Any, options: TrainOptions
) -> tuple[Dataset, Dataset | None, tuple[str, ...]]:
    """The rows to train on and those to test on, and their classes or tags."""
    reading, names = only(DataOptions, options), split_names(options.get("labels") or ())
    whole = read_dataset(data, tags=names, **reading)
    held_out = None if test is None else read_dataset(test, tags=names, **reading)
    if held_out and held_out.tagged != whole.tagged:
        raise InputError("Of the training and the test data, only one holds tagged tokens.")
    if whole.tagged:
        held_out = held_out and match_types(held_out, entity_types(whole))
        return sampled(whole, options), held_out, training_tags(whole)
    whole, classes = training_classes(whole, names)
    held_out = held_out and match_labels(held_out, classes, named=bool(names))
    return sampled(whole, options), held_out, classes
