"""What does the model say?"""

from typing import cast

from textarmor.commands.budgeting import plan_queries, save_count, start_count
from textarmor.commands.inputs import ask_all, open_inputs, sampled
from textarmor.commands.predict.settings import PredictSettings
from textarmor.commands.resuming import check_fingerprint
from textarmor.commands.skeleton import Run, command
from textarmor.core.dataset import Example
from textarmor.core.input import Text, fields_of
from textarmor.core.records import Record
from textarmor.core.replies import spread_sample
from textarmor.pages.notes import data_notes
from textarmor.tasks.model import FINGERPRINT_ROWS
from textarmor.tasks.table import AnyPrediction, task_of


@command(PredictSettings)
def predict(settings: PredictSettings, run: Run) -> AnyPrediction:
    """Classify or tag every row, and measure the model on the rows that have a label.

    Returns:
        Each row's prediction, and the `accuracy` or, for a tagger, the `f1`.

    Example:
        >>> import textarmor
        >>> def model(texts):
        ...     return ["spam" if "prize" in text else "ham" for text in texts]
        >>> rows = [("claim your prize", "spam"), ("see you soon", "ham")]
        >>> textarmor.predict(model, rows).accuracy
        1.0
    """
    start_count(settings, run)
    model, whole = open_inputs(settings.model, settings.data, settings, need_label=False)
    data = sampled(whole, settings, settings.seed)
    plan_queries(model, len(data.examples))
    saved = run.saved_settings(threshold=model.named_threshold)
    output = run.claim(saved, model.labels, data.examples, inputs=[settings.data])
    save_count(output)

    answers, read = zip(*ask_all(model.answer_and_read, data, run.progress), strict=True)
    check_fingerprint(output, [answer.reply for answer in spread_sample(answers, FINGERPRINT_ROWS)])
    result = task_of(model).prediction(model, data, answers, saved)
    notes = [*model.notes, *data_notes(result.data)]
    rows = list(map(_with_reading, result.rows, data.examples, read, strict=True))
    return cast(AnyPrediction, result.model_copy(update={"notes": notes, "rows": rows}))


def _with_reading(row: Record, example: Example, read: Text | None) -> Record:
    """The row with its `text` as a guard read it."""
    if read is None:
        return row
    field = len(example.context.before) if example.context else 0
    return row.model_copy(update={"read": fields_of(read)[field]})
