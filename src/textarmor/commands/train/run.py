"""A model of a given kind."""

import os
import time
from functools import partial

import textarmor.commands.train.report  # noqa: F401  (it registers the result's views)
from textarmor.certificates.fitting import fit_any
from textarmor.certificates.saved import write_any
from textarmor.commands.inputs import open_training_data
from textarmor.commands.predict.run import predict
from textarmor.commands.skeleton import Run, command
from textarmor.commands.train.result import TrainResult
from textarmor.commands.train.settings import TrainSettings
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.data.reading import require_independent_rows
from textarmor.jobs.layout import AUDITS, RESULT_FILES
from textarmor.models.architectures.vocabulary import remembering
from textarmor.models.saved import save_model
from textarmor.pages.notes import data_notes, named_data_notes
from textarmor.pages.result import DataInfo
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.table import task_of
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Problem
from textarmor.training.recipes import ARCHITECTURES, canonical, check_training, files_of


@command(TrainSettings)
def train(settings: TrainSettings, run: Run) -> TrainResult:
    """Train a classifier or, on tagged data, a tagger. `test` measures it, and is never learnt.

    Returns:
        The loss curve and the test figures. The result serves as a model in any other call.
    """
    architecture = canonical(os.fspath(settings.architecture))
    training = TrainingOptions.of(settings)
    data, test, labels = open_training_data(settings.data, settings.test, settings)
    if training.partitions:
        _require_independent(data, settings)
    check_training(architecture, training, task_of(data))

    inputs = [settings.data, settings.test, settings.embeddings]
    if architecture not in ARCHITECTURES:
        inputs.append(architecture)
    files = [*RESULT_FILES, *files_of(architecture, parts=training.partitions or 0)]
    saved = run.saved_settings(architecture=architecture)
    output = run.claim(saved, labels, data.examples, files=files, inputs=inputs)

    start = time.perf_counter()
    problem = Problem(data.examples, labels, task_of(data))
    with remembering():
        fitted = fit_any(
            architecture, problem, training, settings.seed, settings.device, run.progress
        )
    seconds = time.perf_counter() - start
    save_model(output, partial(write_any, fitted.model, architecture), AUDITS)

    clean = predict(fitted.model, test, progress=run.progress).clean if test else None
    return TrainResult(
        notes=_notes(data, test, weighted=bool(problem.weights(training.class_weights).max() > 1)),
        model=ModelInfo.of(fitted.model),
        data=DataInfo.of(data),
        settings=run.saved_settings(architecture=architecture, **vars(fitted.training)),
        seconds=seconds,
        accuracy=getattr(clean, "accuracy", None),
        clean=clean,
        rows=fitted.losses,
        trained=fitted.model,
    )


def _require_independent(data: Dataset, settings: TrainSettings) -> None:
    """A certificate against poisoning needs each row to reach one partition alone."""
    if settings.rows or settings.rows_per_class:
        raise InputError(
            "A sample depends on every row, which would void --partitions. Cut the file."
        )
    require_independent_rows(data)


def _notes(data: Dataset, test: Dataset | None, weighted: bool) -> list[str]:
    notes = data_notes(DataInfo.of(data))
    if test:
        notes += named_data_notes(DataInfo.of(test))
    if weighted:
        notes.append("The classes were weighted to count alike. --class-weights none stops that.")
    return notes
