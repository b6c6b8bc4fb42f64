"""From training rows to a hardened model with its guard."""

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import nn

from textarmor.core.dataset import Example
from textarmor.core.edits import Edit, apply
from textarmor.core.progress import Progress
from textarmor.defenses.ensembles import Ensemble, Heads, Snapshots
from textarmor.defenses.evidence import Evidence
from textarmor.defenses.guard import GuardedModel, GuardedTagger, Thresholds
from textarmor.defenses.meanings import start_from_meanings
from textarmor.defenses.objective import DualArmor
from textarmor.defenses.options import DefenseOptions
from textarmor.defenses.sanitiser import Sanitiser
from textarmor.defenses.swaps import SEMANTIC, TYPO, variants
from textarmor.models.architectures.networks import NETWORKS
from textarmor.models.architectures.tfidf import TFIDF_MODELS, Arrays
from textarmor.runtime.encoder import Encoder
from textarmor.tasks.loss import Loss
from textarmor.tasks.tagging.model import Tagger
from textarmor.text.words import word_spans
from textarmor.training.classical import fit_classical
from textarmor.training.networks import fit_network
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Fitted, Problem

CALIBRATION_ROWS = 2000
_SNAPSHOTS = (0.6, 0.8)  # shares of the training


class DualArmorTrainer:
    """It keeps what the training and the guard have in common."""

    def __init__(
        self, problem: Problem, training: TrainingOptions, defence: DefenseOptions, seed: int
    ) -> None:
        if training.bootstrap:
            problem = problem.resampled(seed)
        self._problem, self._training, self._defence, self._seed = problem, training, defence, seed
        self._sanitiser = Sanitiser(Evidence.of(problem))
        self._snapshots: Arrays = {}

    def train(
        self, architecture: str, device: str, progress: Progress, start: Encoder | None = None
    ) -> Fitted:
        if architecture in TFIDF_MODELS:
            return Fitted(self._classical(architecture), [], self._training)
        networks: list[nn.Module] = []
        snapshots = self._defence.guard in ("snapshots", "paper")
        sanitiser = None if self._defence.guard == "none" else self._sanitiser

        def objective(task: Loss, learn: Problem, held: Problem, rng: Any) -> DualArmor:
            networks.append(task.encoder.network)
            blank = architecture in NETWORKS and not (start or self._training.embeddings)
            if blank and self._defence.word_meanings:
                start_from_meanings(task.encoder)
            return DualArmor(task, learn, held, rng, self._defence, sanitiser)

        def watch(stage: str, done: int, total: int) -> None:
            progress("harden", done, total)
            for i, share in enumerate(_SNAPSHOTS if snapshots else (), 1):
                # Should training stop early, one from a half or a quarter as far stands in.
                if any(done == math.ceil(share * total / 2**n) for n in range(total.bit_length())):
                    self._snapshots |= _weights(networks[0], f"{i}.")

        arguments = self._problem, self._training, self._seed, device, watch
        return fit_network(architecture, *arguments, objective, start)

    def guard(self, model: Any, clean: Sequence[str], *, own: bool = True) -> Any:
        """The model behind a guard that is calibrated on these texts. Its `own` has snapshots."""
        defence, guarded = self._defence, model
        if defence.guard == "none":
            return model
        if isinstance(model, Tagger):
            guarded = GuardedTagger(model, self._sanitiser, Thresholds(members="tagger"))
        else:
            panel: Ensemble
            if own and self._snapshots:
                panel, members = Snapshots(model, self._snapshots), "snapshots"
            else:
                weights = self._problem.weights(self._training.class_weights)
                panel, members = Heads.fitted(model, self._problem, weights, self._seed), "heads"
            fallback = None if defence.fallback is None else model.labels.index(defence.fallback)
            thresholds = Thresholds.model_validate({"members": members, "fallback": fallback})
            guarded = GuardedModel(panel, self._sanitiser, thresholds)
        guarded.calibrate(clean, defence.false_alarms, defence.guard == "paper")
        return guarded

    def _classical(self, architecture: str) -> Any:
        """Each member learns the rows as they are, and its own draw of them attacked."""
        problem, model = self._problem, None
        for member in range(1 if self._defence.guard == "none" else 3):
            rng, seed = np.random.default_rng([self._seed, member]), self._seed + member
            attacked = [
                self._attacked(e, t, rng)
                for e, t in zip(problem.examples, problem.targets, strict=True)
            ]
            both = Problem([*problem.examples, *attacked], problem.classes)
            fitted = fit_classical(
                architecture, both, self._training, seed, model.vocabulary if model else None
            )
            self._snapshots |= {f"{member}.{k}": v for k, v in fitted.arrays.items() if member}
            model = model or fitted
        return model

    def _attacked(self, example: Example, label: int, rng: np.random.Generator) -> Example:
        """With two of the six words edited that speak most for its class."""
        text, weights = example.text, np.array([self._defence.alpha, self._defence.beta or 0])
        if not weights.any():
            return example
        lead, edits = self._sanitiser.evidence.lead, []
        spans = sorted(word_spans(text), key=lambda span: -lead(text[slice(*span)].lower(), label))[
            :6
        ]
        for start, end in sorted(spans[i] for i in rng.permutation(len(spans))[:2]):
            kind = SEMANTIC if rng.random() < weights[0] / weights.sum() else TYPO
            if options := variants(text[start:end].lower(), kind, rng):
                edits.append(Edit(start, end, options[rng.integers(len(options))]))
        return example._replace(text=apply(text, tuple(edits)))


def _weights(network: nn.Module, prefix: str) -> Arrays:
    """A copy of the weights, with any LoRA adapters merged in."""
    network = copy.deepcopy(network)
    layer: Any
    for layer in (m for m in network.modules() if hasattr(m, "lora_A")):
        layer.merge()
    return {
        prefix + name.replace(".base_layer", ""): values.cpu().numpy()
        for name, values in network.state_dict().items()
        if "lora_" not in name
    }
