"""A model of a given kind."""

import time
from functools import partial

import textarmor.commands.train.report  # noqa: F401  (it registers the result's views)
from textarmor.commands.inputs import open_training_data
from textarmor.commands.predict.run import predict
from textarmor.commands.skeleton import Run, command
from textarmor.commands.train.fitting import fit_model
from textarmor.commands.train.result import TrainResult
from textarmor.commands.train.settings import TrainSettings
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.data.reading import require_independent_rows
from textarmor.jobs.layout import AUDITS, RESULT_FILES
from textarmor.models.architectures.table import ARCHITECTURES, architecture_of, canonical
from textarmor.models.saved import save_model, write_model
from textarmor.pages.notes import data_notes, named_data_notes
from textarmor.pages.result import DataInfo
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.table import task_of
from textarmor.training.checks import check_training, require_same_fields
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Problem


@command(TrainSettings)
def train(settings: TrainSettings, run: Run) -> TrainResult:
    """Train a model for the data's task. `test` measures it, and is never learnt.

    Returns:
        The loss curve and the test figures. The result serves as a model in any other call.

    Example:
        >>> rows = [("a wonderful film", "positive"), ("a terrible film", "negative")]
        >>> model = textarmor.train("logreg", rows, test=[("terrible acting", "negative")])
        >>> model.accuracy
        1.0
        >>> textarmor.predict(model, ["wonderful acting"]).rows[0].prediction
        'positive'
    """
    name = canonical(settings.architecture)
    training = TrainingOptions.of(settings)
    data, test, labels = open_training_data(settings.data, settings.test, settings)
    if test:
        require_same_fields(data, test)
    problem = Problem(data.examples, labels, task_of(data))
    if training.partitions:
        _require_independent(data, settings)
    check_training(name, training, problem.task, problem.fields)
    _claim_folder(name, problem, settings, run)

    start = time.perf_counter()
    fitted = fit_model(name, problem, training, settings.seed, settings.device, run.progress)
    seconds = time.perf_counter() - start
    save_model(run.output, partial(write_model, fitted.model, name), AUDITS)

    clean = predict(fitted.model, test, progress=run.progress).clean if test else None
    return TrainResult(
        notes=_notes(data, test, weighted=bool(problem.weights(training.class_weights).max() > 1)),
        model=ModelInfo.of(fitted.model),
        data=DataInfo.of(data),
        settings=run.saved_settings(architecture=name, **vars(fitted.training)),
        seconds=seconds,
        accuracy=dict(clean).get("accuracy") if clean else None,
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


def _claim_folder(name: str, problem: Problem, settings: TrainSettings, run: Run) -> None:
    inputs = [settings.data, settings.test, settings.embeddings]
    if name not in ARCHITECTURES:  # it may be a folder
        inputs.append(name)
    files = [*RESULT_FILES, *architecture_of(name).files(parts=settings.partitions or 0)]
    saved = run.saved_settings(architecture=name)
    run.claim(saved, problem.classes, problem.examples, files=files, inputs=inputs)


def _notes(data: Dataset, test: Dataset | None, weighted: bool) -> list[str]:
    notes = data_notes(DataInfo.of(data))
    if test:
        notes += named_data_notes(DataInfo.of(test))
    if weighted:
        notes.append("Rare classes were weighted to count more. --class-weights none stops that.")
    return notes
