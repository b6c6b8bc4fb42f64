"""The network and the tokenizer that training starts from."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
lazy from peft import LoraConfig, get_peft_model

from textarmor.core.options import Location
from textarmor.data.glove import read_vectors
from textarmor.models.architectures.vocabulary import Vocabulary, most_common, word_counts
from textarmor.models.architectures.word_network import NetworkArchitecture
from textarmor.runtime import hub
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.pretrained import Subwords
from textarmor.training.problem import Problem

_VOCABULARY_SIZE = 20_000


def copied_encoder(trained: Encoder, device: torch.device) -> Encoder:
    """A copy of a trained network, in full precision and with every weight trainable."""
    network = copy.deepcopy(trained.network).float().requires_grad_()
    return Encoder(network, trained.tokenizer, device)


def new_encoder(
    architecture: NetworkArchitecture,
    problem: Problem,
    max_tokens: int,
    embeddings: Location | None,
    device: torch.device,
) -> Encoder:
    """One of our own networks on the problem's words. It is random, but for any `embeddings`."""
    counts = word_counts(problem.all_texts)
    vectors = read_vectors(embeddings, counts) if embeddings else {}
    # Words seen once are left unknown, so that the network learns what to do with unknown words.
    known = {word: count for word, count in counts.items() if count > 1 or word in vectors}
    vocabulary = Vocabulary(most_common(known or counts, _VOCABULARY_SIZE), max_tokens)
    width = len(next(iter(vectors.values()))) if vectors else architecture.width
    network = architecture.build(len(vocabulary.words), width, len(problem.classes))
    network.prepare(problem.task, problem.fields)
    _start_rare_labels_low(network, problem)
    for index, word in enumerate(vocabulary.words, 1):
        if word in vectors:
            network.embedding.weight.data[index] = torch.from_numpy(vectors[word])
    return Encoder(network, vocabulary, device)


def pretrained_encoder(
    name: str, problem: Problem, max_tokens: int, device: torch.device
) -> Encoder:
    """A Hugging Face model, with a new head for the problem's task and classes."""
    network = hub.load_network(
        f"AutoModel{problem.task.head}",
        name,
        new_head=True,
        dtype=torch.float32,
        id2label=dict(enumerate(problem.classes)),
        label2id={label: i for i, label in enumerate(problem.classes)},
        problem_type=problem.task.problem_type,
        ignore_mismatched_sizes=True,
    )
    if _has_new_head(network):
        _start_rare_labels_low(network, problem)
    tokenizer = Subwords(hub.load_tokenizer(name), network, max_tokens)
    tokenizer.original.model_max_length = tokenizer.max_tokens  # so that the saved copy cuts alike
    return Encoder(network, tokenizer, device)


def _start_rare_labels_low(network: nn.Module, problem: Problem) -> None:
    """Set each sigmoid's bias to its label's weighted log-odds.

    Otherwise the first steps learn only that labels are rare, and erase what was pretrained.
    """
    bias = _last_bias(network)
    if problem.task.independent_labels and bias is not None and len(bias) == len(problem.classes):
        bias.data.copy_(-torch.from_numpy(problem.weights("auto")).log())


def _has_new_head(network: nn.Module) -> bool:
    """Hugging Face gives a new head a bias of zero, which no trained one has."""
    bias = _last_bias(network)
    return bias is not None and not bias.any()


def _last_bias(network: nn.Module) -> Tensor | None:
    """The bias of the last dense layer. A decoder's head has none."""
    dense_layers = [module for module in network.modules() if isinstance(module, nn.Linear)]
    return dense_layers[-1].bias if dense_layers else None


@contextmanager
def lora_adapters(encoder: Encoder) -> Iterator[None]:
    """Train only a DistilBERT's head and low-rank adapters, which are merged in at the end.

    The adapters are on the attention of the upper blocks, so the backward pass skips the rest.
    """
    network = encoder.network
    depth = network.config.num_hidden_layers
    config = LoraConfig(
        r=16,
        lora_alpha=32,
        target_modules=["q_lin", "k_lin", "v_lin", "out_lin"],
        layers_to_transform=list(range(depth // 2, depth)),
    )
    adapted = get_peft_model(network, config)
    for name, layer in network.named_children():
        if name in ("pre_classifier", "classifier"):
            layer.requires_grad_()
    yield
    adapted.merge_and_unload()
