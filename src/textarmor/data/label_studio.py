"""Label Studio's JSON: tasks that hold their data, and what each annotator chose."""

from collections.abc import Sequence

from pydantic import BaseModel, JsonValue, TypeAdapter, ValidationError

from textarmor.core.errors import InputError, listing
from textarmor.data.columns import Columns, is_label_title
from textarmor.data.table import Cell, Table

type _Choices = dict[str, list[str]]
"""The labels chosen for each question, by the question's `from_name` in Label Studio."""


class _Value(BaseModel, defer_build=True, coerce_numbers_to_str=True):
    choices: list[str] | None = None
    start: JsonValue = None
    """Set if the choices are about a span of the text."""


class _Region(BaseModel, defer_build=True):
    type: str = "choices"
    from_name: str = "label"
    value: _Value | None = None


class _Annotation(BaseModel, defer_build=True):
    result: list[_Region] = []
    was_cancelled: bool | None = False
    ground_truth: bool | None = False

    def choices(self) -> _Choices:
        """What was chosen for the text as a whole."""
        return {
            region.from_name: sorted(region.value.choices)
            for region in self.result
            if region.value and region.value.choices and region.value.start is None
        }


class _Task(BaseModel, defer_build=True):
    id: JsonValue = None
    data: dict[str, JsonValue]
    annotations: list[_Annotation] | None = None

    def answers(self) -> list[_Choices]:
        """Each annotator's choices, or only those that are marked as the ground truth."""
        finished = [each for each in self.annotations or () if not each.was_cancelled]
        trusted = [each for each in finished if each.ground_truth] or finished
        return [each.choices() for each in trusted]


def looks_like_label_studio(items: Sequence[Cell]) -> bool:
    """Whether the records are tasks, which keep their texts under "data"."""
    return any(
        isinstance(item, dict) and isinstance(item.get("data"), dict) and "annotations" in item
        for item in items
    )


def read_label_studio(name: str, items: Sequence[Cell], columns: Columns) -> Table:
    """A row for each task, with its data and a column for each question. Predictions are unused."""
    tasks = _parse(name, items)
    answers = [task.answers() for task in tasks]
    questions = sorted({question for each in answers for choices in each for question in choices})
    if not questions:
        _refuse_other_annotations(name, tasks)
    titles = {question: question for question in questions}
    if len(questions) == 1 and columns.label is None:
        titles[questions[0]] = "label"
    records = []
    disputed = 0
    for task, task_answers in zip(tasks, answers, strict=True):
        given = {titles[question]: _distinct(task_answers, question) for question in questions}
        if any(len(each) > 1 for each in given.values()):
            disputed += 1
        labels = {title: _agreed(each) for title, each in given.items()}
        records.append({"id": task.id, **_data_beside(task, questions), **labels})
    table = Table.of_records(name, records)
    if not disputed:
        return table
    return table.noting(
        f"Annotators disagree on {disputed:,} of the tasks, and such an answer is no label. "
        "To use one annotation, mark it as the ground truth."
    )


def _parse(name: str, items: Sequence[Cell]) -> list[_Task]:
    try:
        return TypeAdapter(list[_Task]).validate_python(items)
    except ValidationError as error:
        first = error.errors()[0]
        row, *path = first["loc"]
        raise InputError(
            f"Row {row} of {name} is not a task of Label Studio "
            f"({'.'.join(map(str, path)) or 'the row'}: {first['msg']})."
        ) from None


def _refuse_other_annotations(name: str, tasks: Sequence[_Task]) -> None:
    annotations = (annotation for task in tasks for annotation in task.annotations or ())
    kinds = {region.type for annotation in annotations for region in annotation.result}
    if others := sorted(kinds - {"choices"}):
        raise InputError(
            f"{name} holds Label Studio's {listing(others)}, and only choices for a whole text "
            "are read. Export entities as CONLL2003."
        )


def _distinct(answers: Sequence[_Choices], question: str) -> set[tuple[str, ...]]:
    return {tuple(choices[question]) for choices in answers if question in choices}


def _agreed(given: set[tuple[str, ...]]) -> Cell:
    """The label or labels that all annotators gave, or else None."""
    if len(given) != 1:
        return None
    (labels,) = given
    return labels[0] if len(labels) == 1 else list(labels)


def _data_beside(task: _Task, questions: Sequence[str]) -> dict[str, Cell]:
    """The task's data fields. One that could pass for the annotators' label is prefixed "data."."""
    fields: dict[str, Cell] = {}
    for key, value in task.data.items():
        is_rival = key in questions or (bool(questions) and is_label_title(key))
        fields[f"data.{key}" if is_rival else key] = value
    return fields
