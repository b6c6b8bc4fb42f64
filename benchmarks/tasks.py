"""Whether answers and successes on multi-label data and pairs are those of `transformers.pipeline`.

python -m benchmarks.tasks --data FOLDER [--models FOLDER] [CASE ...]

`--models` keeps the two models that it trains, and uses those that are there.
"""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import transformers

import textarmor
from benchmarks.figures import arguments, record
from textarmor.core.caching import run_scope
from textarmor.tasks.pairs import input_of

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TRAINING = {"rows": 4000, "epochs": 1, "batch_size": 16, "learning_rate": 2e-4, "patience": 0}
PREDICTED_ROWS = 60
CHEAP_AUDIT = {"attacks": "typo,homoglyph,synonym", "max_queries": 60, "rows": 40}
TYPO_AUDIT = {"attacks": "typo", "max_queries": 60, "rows": 40}
TOXIC_LABELS = "toxic,severe_toxic,obscene,threat,insult,identity_hate"


class Case(NamedTuple):
    data: str
    model: str | None = None
    """None for one that is trained here."""
    label_column: str | None = None
    audit: dict = CHEAP_AUDIT
    most_characters: int | None = None
    """Longer texts are left out, to spare a large model."""


CASES = {
    "jigsaw_toxic": Case("jigsaw_toxic", "unitary/toxic-bert", TOXIC_LABELS, TYPO_AUDIT, 100),
    "goemotions": Case("goemotions"),
    "snli": Case("snli"),
    "snli_default": Case("snli", audit={"rows": 5}),
}


class Oracle:
    """The model as `transformers.pipeline` runs it, one text at a time."""

    def __init__(self, model: str) -> None:
        self._pipeline = transformers.pipeline("text-classification", model, top_k=None)
        self._is_multi_label = self._pipeline.model.config.problem_type.startswith("multi")

    def scores(self, text: str, context) -> dict[str, float]:
        fields = input_of(text, context).edited()
        given = {"text": fields[0], "text_pair": fields[1]} if context else fields
        (answer,) = self._pipeline([given], truncation=True)
        return {each["label"]: each["score"] for each in answer}

    def labels(self, scores: dict[str, float]) -> set[str]:
        if self._is_multi_label:
            return {label for label in scores if scores[label] >= 0.5}
        return {max(scores, key=scores.get)}

    def confirms(self, success) -> bool:
        """Whether it finds a true label in the clean text, and none in the attacked one."""
        before = self.labels(self.scores(success.text, success.context))
        after = self.labels(self.scores(success.adversarial, success.context))
        truth = as_set(success.label)
        return bool(before & truth) and not after & truth and after == as_set(success.prediction)


def as_set(labels: str | list[str]) -> set[str]:
    return {labels} if isinstance(labels, str) else set(labels)


def clean_figures(result, oracle: Oracle) -> dict:
    theirs = [oracle.scores(row.text, row.context) for row in result.rows]
    ours = [as_set(row.prediction) for row in result.rows]
    expected = np.array([[scores[label] for label in result.labels] for scores in theirs])
    gap = np.abs(expected - [row.probabilities for row in result.rows]).max()
    return {
        "predicted_rows": len(ours),
        "same_answers": sum(a == oracle.labels(b) for a, b in zip(ours, theirs, strict=True)),
        "largest_probability_gap": f"{gap:.0e}",
        "clean_score": result.score,
    }


def audit_figures(result, oracle: Oracle) -> dict:
    successes = [row for row in result.rows if row.status == "success"]
    return {
        "attacks": list(result.attacks),
        "audited_rows": result.data.rows,
        "right_rows": len({row.row for row in result.rows if row.correct and row.attackable}),
        "broken_rows": len({row.row for row in successes}),
        "errors": sum(row.status == "error" for row in result.rows),
        "successes": len(successes),
        "confirmed": sum(map(oracle.confirms, successes)),
    }


def measure(case: Case, data: Path, models: Path) -> dict:
    model = case.model or str(models / case.data)
    train = data / case.data / "train.parquet"
    if not (case.model or Path(model, "result.json").exists()):
        textarmor.train(ENCODER, train, out=model, **TRAINING)
    test = pd.read_parquet(data / case.data / "test.parquet")
    if case.most_characters:
        test = test[test["text"].str.len() <= case.most_characters]
    oracle = Oracle(model)
    options = {"label_column": case.label_column}
    clean = textarmor.predict(model, test, rows=PREDICTED_ROWS, **options)
    audit = textarmor.audit(model, test, **options, **case.audit)
    return {
        "model": case.model or ENCODER,
        **clean_figures(clean, oracle),
        **audit_figures(audit, oracle),
    }


if __name__ == "__main__":
    parser = arguments(__doc__, CASES)
    parser.add_argument("--models", type=Path, help="keeps the trained models")
    given = parser.parse_args()
    with run_scope(), tempfile.TemporaryDirectory() as scratch:
        for name in given.cases:
            record("tasks", name, measure(CASES[name], given.data, given.models or Path(scratch)))
