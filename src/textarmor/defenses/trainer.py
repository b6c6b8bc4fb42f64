"""From training rows to a hardened model with its guard."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
lazy from torch import nn

from textarmor.core.input import Text
from textarmor.core.progress import Progress
from textarmor.defenses.augmentation import Augmenter
from textarmor.defenses.correcting import fit_corrector
from textarmor.defenses.correction.corrector import Corrector
from textarmor.defenses.defense import TrainingRecord, defense_of
from textarmor.defenses.editor import Editor, Reader, reader_of
from textarmor.defenses.options import DefenseOptions
from textarmor.defenses.sanitiser import Sanitiser
from textarmor.defenses.snapshots import EXTRA_MEMBERS, of_member
from textarmor.defenses.variants import SEMANTIC, TYPO
from textarmor.defenses.word_statistics import WordStatistics
from textarmor.models.architectures.table import architecture_of
from textarmor.models.architectures.tfidf import Arrays, TfidfModel
from textarmor.tasks.hardening.guard import likeliest
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.model import Model
from textarmor.text.identification import find_language
from textarmor.text.languages.table import language_of
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Fitted, Problem
lazy from textarmor.defenses.meanings import start_from_meanings
lazy from textarmor.defenses.objective import DualArmor
lazy from textarmor.runtime.encoder import Encoder
lazy from textarmor.runtime.weights import merged_weights
lazy from textarmor.tasks.loss import Loss
lazy from textarmor.training.classical import fit_classical
lazy from textarmor.training.networks import fit_network

CALIBRATION_ROWS = 2000
"""The most clean texts that a guard is calibrated on."""

_SNAPSHOT_SHARES = (0.6, 0.8)  # how far into training each snapshot is taken


class DualArmorTrainer:
    """Trains a model with DUAL-ARMOR, and keeps what its guard needs from that training."""

    def __init__(
        self, problem: Problem, training: TrainingOptions, options: DefenseOptions, seed: int
    ) -> None:
        self._problem = problem.resampled(seed) if training.bootstrap else problem
        self._training = training
        self._options = options
        self._seed = seed
        self._defense = defense_of(options.guard)
        self.corrector: Corrector | None = None
        """What the guard will correct texts with, if it is of that kind."""
        self._has_members = False
        if self._defense and self._defense.corrects:
            self.corrector = fit_corrector(problem, options)
        elif self._defense:
            self._has_members = hardening_of(problem.task).has_members
        self._sanitiser = Sanitiser(WordStatistics.of(self._problem))
        self._snapshots: Arrays = {}

    def train(
        self, architecture: str, device: str, progress: Progress, start: Encoder | None = None
    ) -> Fitted:
        """The hardened model, without a guard. With a `start`, a copy of it goes on learning."""
        if architecture_of(architecture).is_tfidf:
            return Fitted(self._train_tfidf(architecture), [], self._training)
        return self._train_network(architecture, device, progress, start)

    def guard(self, model: Model, clean_texts: Sequence[Text], *, hardened: bool = True) -> Model:
        """The model behind a guard that is calibrated on these texts, if the options ask for one.

        Only the `hardened` model, which `train` returned, can have snapshots as members.
        """
        if self._defense is None:
            return model
        record = TrainingRecord(
            problem=self._problem,
            class_weights=self._problem.weights(self._training.class_weights),
            options=self._options,
            seed=self._seed,
            sanitiser=self._sanitiser,
            snapshots=self._snapshots if hardened else {},
            corrector=self.corrector,
        )
        return self._defense.guard(model, record, clean_texts)

    @property
    def _reader(self) -> Reader | None:
        """What will correct the texts in front of the model."""
        if self.corrector:
            return reader_of(self.corrector)
        if self._defense is None:
            return None
        return lambda texts: [likeliest(self._sanitiser.repairs(text)) for text in texts]

    def _editor(self, device: str | None = None) -> Editor:
        options = self._options
        weights = {SEMANTIC: options.alpha, TYPO: options.beta or 0}
        language = language_of(options.language or find_language(self._problem.texts))
        return Editor(self._problem, language, weights, self._reader, self._seed, device)

    def _train_tfidf(self, architecture: str) -> TfidfModel:
        plain = fit_classical(architecture, self._problem, self._training, self._seed)
        editor = self._editor()
        model = self._fit_member(plain, editor, 0)
        if self._has_members:
            for member in EXTRA_MEMBERS:
                self._snapshots |= of_member(member, self._fit_member(plain, editor, member).arrays)
        return model

    def _fit_member(self, plain: TfidfModel, editor: Editor, member: int) -> TfidfModel:
        """Fit one model of the guard's ensemble, on the rows and on attacked copies of its own."""
        examples = self._problem.examples
        copies = examples
        if editor.weights:
            copies = Augmenter(plain, self._sanitiser.statistics, editor).copies(examples)
        problem = replace(self._problem, examples=[*examples, *copies])
        seed = self._seed + member
        return fit_classical(plain.name, problem, self._training, seed, plain.vocabulary)

    def _train_network(
        self, architecture: str, device: str, progress: Progress, start: Encoder | None
    ) -> Fitted:
        untrained = not (
            start or self._training.embeddings or architecture_of(architecture).pretrained
        )
        network: nn.Module

        def make_objective(
            loss: Loss, training: Problem, validation: Problem, rng: np.random.Generator
        ) -> DualArmor:
            nonlocal network
            network = loss.encoder.network
            if untrained and self._options.word_meanings:
                start_from_meanings(loss.encoder)
            return DualArmor(loss, training, validation, rng, self._options, self._editor(device))

        def after_step(stage: str, done: int, total: int) -> None:
            progress("harden", done, total)
            if self._defense and self._has_members and self._defense.needs_snapshots:
                self._take_snapshots(network, done, total)

        return fit_network(
            architecture,
            self._problem,
            self._training,
            self._seed,
            device,
            after_step,
            make_objective,
            start,
        )

    def _take_snapshots(self, network: nn.Module, step: int, steps: int) -> None:
        """Copy the weights for each ensemble member whose snapshot is due at this step.

        Training may stop early, so a snapshot is also due at half its step, a quarter and so on.
        Each copy replaces the one before.
        """
        for member, share in zip(EXTRA_MEMBERS, _SNAPSHOT_SHARES, strict=True):
            due = (math.ceil(share * steps / 2**halvings) for halvings in range(steps.bit_length()))
            if step in due:
                self._snapshots |= of_member(member, merged_weights(network))
