"""The default guard: its parts are fitted, stored and assembled here. It suits any model."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from textarmor.core.errors import InputError, listing
from textarmor.core.input import Text
from textarmor.core.records import Record
from textarmor.data.labels import label_key
from textarmor.defenses.calibration import calibrated
from textarmor.defenses.correction.corrector import Corrector
from textarmor.defenses.defense import Defense, StoredGuard, TrainingRecord
from textarmor.defenses.filler import ClassEvidence, FittedEvidence, fit_evidence
from textarmor.defenses.known import KnownWords
from textarmor.defenses.options import DefenseOptions
from textarmor.models.architectures.vocabulary import most_common, word_counts
from textarmor.tasks.hardening.correcting import CorrectingGuard, CorrectingParts, ReviewRules
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.model import Answer, Model
from textarmor.tasks.table import TASKS, task_of
from textarmor.text.languages.table import language_of
from textarmor.training.problem import Problem

_MOST_WORDS = 100_000
_FEWEST_IN_CLASS = 10

type _Guard = CorrectingGuard[Answer]


class _StoredFields(Record):
    task: str
    labels: list[str]
    """The classes of the model that it was fitted for. The rules hold indices into them."""
    rules: ReviewRules
    language: str
    words: list[str]
    """The words of the training data."""
    evidence: ClassEvidence | None
    corrector: dict[str, str]


def fit_corrector(problem: Problem, options: DefenseOptions) -> Corrector:
    """A corrector that knows the words of the problem's texts."""
    return Corrector.fit(problem.all_texts, language_of(options.language or "en"))


def corrected(
    model: Model,
    corrector: Corrector,
    problem: Problem,
    options: DefenseOptions,
    clean_texts: Sequence[Text],
) -> Model:
    """The model behind a guard that learns from the problem's rows, and is set on clean texts."""
    filler = _fit_filler(problem, options.protected)
    words = most_common(word_counts(problem.all_texts), _MOST_WORDS)
    known = KnownWords(model, words, language_of(options.language or "en"))
    parts = CorrectingParts(corrector, known, filler.evidence if filler else None)
    strictest = ReviewRules(
        protected=_index(options.from_class, model), fallback=_index(options.fallback, model)
    )
    guard = hardening_of(task_of(model)).correcting_guard(model, parts, strictest)
    clean = guard.inspect(clean_texts)
    guard.rules = calibrated(strictest, clean, options.false_alarms, filler)
    return guard


class CorrectorDefense(Defense):
    """A corrector in front of the model, and a filler defence for a protected class."""

    corrects = True

    def guard(self, model: Model, training: TrainingRecord, clean_texts: Sequence[Text]) -> Model:
        assert training.corrector
        return corrected(model, training.corrector, training.problem, training.options, clean_texts)

    def store(self, guarded: Model) -> StoredGuard:
        guard = cast(_Guard, guarded)
        known = cast(KnownWords, guard.parts.known_words)
        corrector, arrays = cast(Corrector, guard.parts.corrector).stored()
        fields = _StoredFields(
            task=guard.task,
            labels=list(guard.labels),
            rules=guard.rules,
            language=known.language,
            words=list(known.training_words),
            evidence=cast(ClassEvidence | None, guard.parts.evidence),
            corrector=dict(corrector),
        )
        return StoredGuard(fields.model_dump(), dict(arrays))

    def restore(self, model: Model, stored: StoredGuard) -> Model:
        fields = _StoredFields.model_validate(stored.fields)
        places = _places(fields, model)
        indices = {"protected": fields.rules.protected, "fallback": fields.rules.fallback}
        moved = {name: places[index] for name, index in indices.items() if index is not None}
        parts = CorrectingParts(
            Corrector.restore(fields.corrector, stored.arrays),
            KnownWords(model, fields.words, language_of(fields.language)),
            fields.evidence,
        )
        rules = fields.rules.model_copy(update=moved)
        return hardening_of(task_of(model)).correcting_guard(model, parts, rules)


def rules_of(guarded: Model) -> ReviewRules:
    """When a model that `corrected` returned sends a text to review."""
    return cast(_Guard, guarded).rules


def _index(name: str | int | None, model: Model) -> int | None:
    return None if name is None else model.labels.index(str(name))


def rows_in_class(problem: Problem, name: str) -> list[bool]:
    """Whether each row has the class. Too few rows on either side are refused."""
    in_class = [name in problem.task.classes(example) for example in problem.examples]
    if min(in_class.count(True), in_class.count(False)) < _FEWEST_IN_CLASS:
        raise InputError(
            f"--from-class needs {_FEWEST_IN_CLASS} training rows with {name} and as many without. "
            f"{sum(in_class):,} of the {len(in_class):,} have it, so give more rows."
        )
    return in_class


def _fit_filler(problem: Problem, name: str | None) -> FittedEvidence | None:
    if name is None:
        return None
    return fit_evidence(problem.inputs, np.array(rows_in_class(problem, name)))


def _places(fields: _StoredFields, model: Model) -> list[int]:
    """Where the model has each of the guard's classes. A guard for other classes is refused."""
    if fields.task != model.task:
        raise InputError(
            f"The guard was made for a {TASKS[fields.task].model_noun}, but {model.name} is a "
            f"{task_of(model).model_noun}. Run harden on this model."
        )
    keys = [label_key(label) for label in model.labels]
    if sorted(keys) != sorted(map(label_key, fields.labels)):
        raise InputError(
            f"The guard was made for the classes {listing(fields.labels)}, but {model.name} has "
            f"{listing(model.labels)}. Name its classes with --labels, or run harden on this model."
        )
    return [keys.index(label_key(label)) for label in fields.labels]


CORRECTOR = CorrectorDefense()
