"""Opening a command's model and data, and making their labels agree."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from textarmor.commands.settings import DataOptions
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.core.options import Options
from textarmor.core.progress import Progress
from textarmor.data.labels import match_labels, numbered, stated_labels
from textarmor.data.options import DataSource, ReadOptions, SampleOptions
from textarmor.data.reading import sample
from textarmor.models.options import ModelOptions, ModelSource
from textarmor.tasks.model import Answer, Model
from textarmor.tasks.reading import read_dataset, require_same_task
from textarmor.tasks.table import task_of
from textarmor.tasks.task import TrainingData
lazy from textarmor.commands.loading import adapt, behind_guard, configure

_BATCH = 1024


def open_inputs(
    source: ModelSource, data: DataSource, settings: Options, *, need_label: bool
) -> tuple[Model, Dataset]:
    """The model, and all the rows, with their labels as the model spells them."""
    options = ModelOptions.of(settings)
    names = options.label_names
    dataset = read_dataset(data, ReadOptions.of(settings), need_label=need_label, names=names)
    if not task_of(dataset).labels_name_model:
        options = replace(options, labels=None)
    known = dataset.class_order or sorted(stated_labels(dataset))
    model = adapt(source, options, known, dataset)
    if _names_data_numbers(options.label_names, model, dataset):
        dataset = match_labels(dataset, names, required=False, named=True)
        options = replace(options, labels=None)
    configure(model, options)
    model = behind_guard(model, options)
    require_same_task(model, dataset, need_label)
    return model, task_of(model).match(model, dataset, names, need_label)


def _names_data_numbers(names: Sequence[str], model: Model, data: Dataset) -> bool:
    """Whether `--labels` is about the data's numbers: it has the model's names, reordered."""
    reordered = len(names) == len(model.labels) and model.contradicts(names)
    return reordered and bool(data.labels) and (numbered(data) or bool(data.class_order))


def open_training_data(data: DataSource, test: DataSource, options: DataOptions) -> TrainingData:
    """The sampled rows to train on, those to test on, and their labels."""
    names = options.label_names
    whole = read_dataset(data, options, names=names)
    held_out = None if test is None else read_dataset(test, options, names=names)
    if held_out and not task_of(whole).takes(held_out):
        raise InputError(
            f"The training data holds {task_of(whole).data_noun}, but the test data holds "
            f"{task_of(held_out).data_noun}."
        )
    prepared = task_of(whole).training_data(whole, held_out, names)
    return prepared._replace(train=sampled(prepared.train, options, options.seed))


def sampled(data: Dataset, options: SampleOptions, seed: int) -> Dataset:
    """The rows that `--rows` or `--rows-per-class` asks for."""
    return sample(data, options.rows, options.rows_per_class, seed, task_of(data).strata(data))


def answer_all(model: Model, data: Dataset, progress: Progress) -> list[Answer]:
    """The model's answer to each row."""
    return ask_all(model.answer, data, progress)


def ask_all[Reply](
    ask: Callable[[Sequence[Text]], Sequence[Reply]], data: Dataset, progress: Progress
) -> list[Reply]:
    """What one of a model's methods gives for each row."""
    inputs = data.inputs
    replies: list[Reply] = []
    for start in range(0, len(inputs), _BATCH):
        progress("predict", start, len(inputs))
        replies += ask(inputs[start : start + _BATCH])
    progress("predict", len(inputs), len(inputs))
    return replies
