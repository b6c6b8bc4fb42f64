"""Building any network, and training it."""

import copy
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch

from textarmor.core.options import Location
from textarmor.core.progress import Progress
from textarmor.data.glove import read_vectors
from textarmor.models.architectures.networks import NETWORKS
from textarmor.models.architectures.vocabulary import Vocabulary, most_common, word_counts
from textarmor.runtime import hub
from textarmor.runtime.device import pick_device
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.pretrained import Subwords
from textarmor.runtime.seeding import torch_generator
from textarmor.tasks.loss import Loss
from textarmor.training.loop import optimise
from textarmor.training.objective import Objective
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Fitted, Problem
from textarmor.training.recipes import Recipe, encoder_recipe, recipe_for

_WORDS = 20_000

ObjectiveMaker = Callable[[Loss, Problem, Problem, np.random.Generator], Objective]


def fit_network(
    architecture: str,
    whole: Problem,
    training: TrainingOptions,
    seed: int,
    device: str,
    progress: Progress,
    make_objective: ObjectiveMaker = Objective,
    start: Encoder | None = None,
) -> Fitted:
    """With a `start`, a copy of that trained network goes on learning."""
    rng, place = np.random.default_rng(seed), pick_device(device)
    config = getattr(start and start.network, "config", None)
    recipe = encoder_recipe(architecture, config) if config else recipe_for(architecture)
    learn, held = (whole[rows] for rows in whole.split(300 if recipe.pretrained else 1000, rng))
    recipe = recipe.adjusted(training, len(learn.texts), len(whole.classes))
    with torch_generator, torch.random.fork_rng(devices=[place] if place.type == "cuda" else []):
        torch.manual_seed(seed)
        if start:
            encoder = Encoder(
                copy.deepcopy(start.network).float().requires_grad_(), start.tokenizer, place
            )
        elif recipe.pretrained:
            encoder = _pretrained(recipe, whole, place)
        else:
            encoder = _from_scratch(architecture, recipe, learn, training.embeddings, place)
        adapters = _add_lora(encoder.network) if recipe.lora else None
        task = whole.task.loss(encoder, whole.classes, whole.weights(training.class_weights))
        curve = optimise(make_objective(task, learn, held, rng), recipe, rng, progress)
    if adapters is not None:
        adapters.merge_and_unload()
    used = {name: value for name, value in asdict(recipe).items() if hasattr(training, name)}
    model = whole.task.network_model(architecture, whole.classes, encoder)
    model.architecture = architecture
    return Fitted(model, curve, replace(training, **used))


def _from_scratch(
    architecture: str,
    recipe: Recipe,
    problem: Problem,
    embeddings: Location | None,
    device: torch.device,
) -> Encoder:
    counts = word_counts(problem.texts)
    vectors = read_vectors(embeddings, counts) if embeddings else {}
    # Words seen once are left unknown, so that the network learns what to do with unknown words.
    known = {word: n for word, n in counts.items() if n > 1 or word in vectors}
    vocabulary = Vocabulary(most_common(known or counts, _WORDS), recipe.max_tokens)
    width = len(next(iter(vectors.values()))) if vectors else recipe.width
    network = NETWORKS[architecture](len(vocabulary.words), width, len(problem.classes))
    for index, word in enumerate(vocabulary.words, 1):
        if word in vectors:
            network.embedding.weight.data[index] = torch.from_numpy(vectors[word])
    return Encoder(network, vocabulary, device)


def _pretrained(recipe: Recipe, problem: Problem, device: torch.device) -> Encoder:
    name, classes = str(recipe.pretrained), problem.classes
    network = hub.load_network(
        f"AutoModel{problem.task.head}",
        name,
        new_head=True,
        dtype=torch.float32,
        id2label=dict(enumerate(classes)),
        label2id={label: i for i, label in enumerate(classes)},
        problem_type="single_label_classification",
        ignore_mismatched_sizes=True,
    )
    tokenizer = Subwords(hub.load_tokenizer(name), network, recipe.max_tokens)
    tokenizer.original.model_max_length = tokenizer.max_tokens  # so that the saved copy cuts alike
    return Encoder(network, tokenizer, device)


def _add_lora(network: Any) -> Any:
    """Adapts the attention of the upper blocks in place. The backward pass then skips the rest."""
    from peft import LoraConfig, get_peft_model

    depth = network.config.num_hidden_layers
    config = LoraConfig(
        r=16,
        lora_alpha=32,
        target_modules=["q_lin", "k_lin", "v_lin", "out_lin"],
        layers_to_transform=list(range(depth // 2, depth)),
    )
    adapters = get_peft_model(network, config)
    for name in ("pre_classifier", "classifier"):  # a tagger has only the second
        getattr(network, name, network.classifier).requires_grad_()
    return adapters
