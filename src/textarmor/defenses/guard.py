"""DUAL-ARMOR's guard: its parts are assembled here, and the model's task decides with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

from textarmor.core.input import Text
from textarmor.core.records import Record
from textarmor.defenses.defense import Defense, StoredGuard, TrainingRecord
from textarmor.defenses.known import KnownWords
from textarmor.defenses.sanitiser import Sanitiser
from textarmor.defenses.snapshots import NetworkSnapshots, TfidfEnsemble
from textarmor.defenses.word_statistics import WordStatistics
from textarmor.models.architectures.tfidf import Arrays, TfidfClassifier
from textarmor.tasks.hardening.guard import Guard, GuardParts, Members, Thresholds
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.model import Model
from textarmor.tasks.table import task_of
from textarmor.text.languages.english import ENGLISH
lazy from textarmor.defenses.heads import Heads, fit_heads
lazy from textarmor.tasks.classification.network import NetworkModel


class _StoredFields(Record):
    thresholds: Thresholds
    words: list[str]


@dataclass(frozen=True)
class DualArmorDefense(Defense):
    """A sanitiser that repairs words, and an ensemble whose members vote on the repaired text.

    The members are whole models (`snapshots.py`) if the training left some, or else linear heads
    on the one network (`heads.py`).
    """

    needs_snapshots: bool = False
    paper: bool = False
    """Whether it has the paper's fixed thresholds, and not calibrated ones."""

    def guard(self, model: Model, training: TrainingRecord, clean_texts: Sequence[Text]) -> Guard:
        fallback = training.options.fallback
        thresholds = Thresholds(
            members="snapshots" if training.snapshots else "heads",
            fallback=None if fallback is None else model.labels.index(fallback),
        )
        guard = _assemble(
            model, training.sanitiser, thresholds, lambda: _member_weights(model, training), {}
        )
        guard.calibrate(clean_texts, training.options.false_alarms, paper=self.paper)
        return guard

    def store(self, guarded: Model) -> StoredGuard:
        guard = cast(Guard, guarded)
        fields = _StoredFields(
            thresholds=guard.review_thresholds, words=list(guard.sanitiser.words)
        )
        return StoredGuard(fields.model_dump(), dict(guard.arrays))

    def restore(self, model: Model, stored: StoredGuard) -> Guard:
        fields = _StoredFields.model_validate(stored.fields)
        arrays = dict(stored.arrays)
        statistics = WordStatistics(fields.words, arrays.pop("counts"), arrays.pop("leads"))
        return _assemble(model, Sanitiser(statistics), fields.thresholds, lambda: arrays, arrays)


def _assemble(
    model: Model,
    sanitiser: Sanitiser,
    thresholds: Thresholds,
    member_weights: Callable[[], Arrays],
    stored: Arrays,
) -> Guard:
    """Build the task's guard. Its members are made on demand, since some guards have none."""

    def make_members() -> Members:
        if model.encoder is None:
            return TfidfEnsemble(cast(TfidfClassifier, model), member_weights())
        if thresholds.members == "heads":
            return Heads(model.encoder, len(model.labels), member_weights())
        return NetworkSnapshots(cast(NetworkModel, model), member_weights())

    known = KnownWords(model, sanitiser.words, ENGLISH)
    parts = GuardParts(sanitiser, known.any_in, make_members, stored)
    return hardening_of(task_of(model)).guard(model, parts, thresholds)


def _member_weights(model: Model, training: TrainingRecord) -> Arrays:
    if training.snapshots or model.encoder is None:
        return training.snapshots
    return fit_heads(model.encoder, training.problem, training.class_weights, training.seed)


HEADS = DualArmorDefense()
SNAPSHOTS = DualArmorDefense(needs_snapshots=True)
PAPER = DualArmorDefense(needs_snapshots=True, paper=True)
