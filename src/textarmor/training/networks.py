"""Building any network for training, and its loss."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textarmor.core.model import Ints
from textarmor.core.progress import Progress
from textarmor.core.training import Training
from textarmor.data.glove import read_vectors
from textarmor.models.architectures import NETWORKS, BayesLstm
from textarmor.models.network import NetworkModel
from textarmor.models.vocabulary import Vocabulary, most_common, word_counts
from textarmor.runtime import hub
from textarmor.runtime.device import has_bf16, pick_device
from textarmor.runtime.encoder import Encoder, logits
from textarmor.training.loop import optimise
from textarmor.training.problem import Fitted, Problem
from textarmor.training.recipes import Recipe, recipe_for

_WORDS = 20_000
_KL_WEIGHT = 0.01


def fit_network(
    architecture: str,
    whole: Problem,
    training: Training,
    seed: int,
    device: str,
    progress: Progress,
) -> Fitted:
    rng, place, recipe = np.random.default_rng(seed), pick_device(device), recipe_for(architecture)
    learn, held = (whole[rows] for rows in whole.split(300 if recipe.pretrained else 1000, rng))
    recipe = recipe.adjusted(training, len(learn.texts), len(whole.classes))
    weights = torch.tensor(whole.weights(training.class_weights), dtype=torch.float32)

    def cross_entropy(outputs: Tensor, targets: Ints) -> Tensor:
        losses = functional.cross_entropy(
            outputs.float(),
            torch.from_numpy(targets).to(outputs.device),
            weights.to(outputs.device),
            reduction="none",
        )
        return losses.mean()  # the built-in mean would cancel the weights within each batch

    def loss(rows: Ints) -> Tensor:
        with torch.autocast(
            place.type, torch.bfloat16, bool(recipe.pretrained) and has_bf16(place)
        ):
            outputs = logits(network, encoder.collate([tokens[i] for i in rows]))
        value = cross_entropy(outputs, learn.targets[rows])
        return (
            value + _KL_WEIGHT * network.divergence() if isinstance(network, BayesLstm) else value
        )

    def validation_loss() -> float:
        return cross_entropy(torch.from_numpy(encoder.run(held.texts)), held.targets).item()

    with torch.random.fork_rng(devices=[place] if place.type == "cuda" else []):
        torch.manual_seed(seed)
        if recipe.pretrained:
            encoder = _pretrained(recipe, whole.classes, place)
        else:
            encoder = _from_scratch(architecture, recipe, learn, training.embeddings, place)
        adapters = _add_lora(encoder.network) if recipe.lora else None
        network = encoder.streamlined(encoder.network)
        tokens = encoder.tokenizer.encode(learn.texts)
        lengths = np.array([len(row.ids) for row in tokens])
        curve = optimise(
            network, loss, validation_loss if held.texts else None, lengths, recipe, rng, progress
        )
    if adapters is not None:
        adapters.merge_and_unload()
    used = {name: value for name, value in asdict(recipe).items() if name in Training.model_fields}
    model = NetworkModel(architecture, whole.classes, encoder)
    return Fitted(model, curve, training.model_copy(update=used))


def _from_scratch(
    architecture: str,
    recipe: Recipe,
    problem: Problem,
    embeddings: str | None,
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


def _pretrained(recipe: Recipe, classes: tuple[str, ...], device: torch.device) -> Encoder:
    from textarmor.runtime.pretrained import Subwords

    name = str(recipe.pretrained)
    network = hub.load_network(
        "AutoModelForSequenceClassification",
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
    for head in (network.pre_classifier, network.classifier):
        head.requires_grad_()
    return adapters
