"""Training a network: one of our own, a pretrained one, or one that was trained before."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import cast

import numpy as np
import torch

from textarmor.core.progress import Progress
from textarmor.models.architectures.architecture import Architecture
from textarmor.models.architectures.recipe import Recipe
from textarmor.models.architectures.table import architecture_of
from textarmor.models.architectures.transformer import pretrained_config, recipe_for_size
from textarmor.models.architectures.word_network import NetworkArchitecture
from textarmor.models.trained_networks import trained_network
from textarmor.runtime.device import pick_device
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.seeding import torch_generator
from textarmor.tasks.loss import Loss
from textarmor.training.encoders import (
    copied_encoder,
    lora_adapters,
    new_encoder,
    pretrained_encoder,
)
from textarmor.training.loop import optimise
from textarmor.training.objective import Objective
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Fitted, Problem
from textarmor.training.recipes import adjusted, filled_in

type ObjectiveMaker = Callable[[Loss, Problem, Problem, np.random.Generator], Objective]
"""Takes the task's loss, the training rows, the validation rows and the run's generator."""


def fit_network(
    name: str,
    problem: Problem,
    training: TrainingOptions,
    seed: int,
    device: str,
    progress: Progress,
    make_objective: ObjectiveMaker = Objective,
    start: Encoder | None = None,
) -> Fitted:
    """Train the named architecture. With a `start`, a copy of that network goes on learning."""
    architecture = architecture_of(name)
    rng = np.random.default_rng(seed)
    place = pick_device(device)
    recipe = _default_recipe(architecture, start)
    train_rows, validation_rows = problem.split(recipe.validation_rows, rng)
    train = problem[train_rows]
    recipe = adjusted(recipe, training, train)
    with _seeded(seed, place):
        if start:
            encoder = copied_encoder(start, place)
        else:
            encoder = _initial_encoder(architecture, train, recipe, training, place)
        with lora_adapters(encoder) if recipe.lora else nullcontext():
            weights = problem.weights(training.class_weights)
            loss = problem.task.loss(encoder, problem.classes, weights)
            objective = make_objective(loss, train, problem[validation_rows], rng)
            curve = optimise(objective, recipe, rng, progress)
    model = trained_network(problem.task, name, problem.classes, encoder, problem.fields)
    model.architecture = name
    return Fitted(model, curve, filled_in(training, recipe, architecture))


def _default_recipe(architecture: Architecture, start: Encoder | None) -> Recipe:
    """A transformer that was trained before is fine-tuned whole, at the rate for its size."""
    config = pretrained_config(start) if start else None
    if config is not None:
        return recipe_for_size(config)
    return cast(Recipe, architecture.recipe)


def _initial_encoder(
    architecture: Architecture,
    problem: Problem,
    recipe: Recipe,
    training: TrainingOptions,
    device: torch.device,
) -> Encoder:
    if architecture.pretrained:
        return pretrained_encoder(architecture.pretrained, problem, recipe.max_tokens, device)
    from_scratch = cast(NetworkArchitecture, architecture)
    return new_encoder(from_scratch, problem, recipe.max_tokens, training.embeddings, device)


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's generator, keep other threads from it, and give the caller's state back."""
    devices = [device] if device.type == "cuda" else []
    with torch_generator, torch.random.fork_rng(devices=devices):
        if device.type == "cpu":
            torch.default_generator.manual_seed(seed)  # and leave every GPU's generator alone
        else:
            torch.manual_seed(seed)
        yield
