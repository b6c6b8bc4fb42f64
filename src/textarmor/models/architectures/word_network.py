"""What our own networks share. They take Hugging Face's arguments, so one runtime serves all."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, cast

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from textarmor.jobs.layout import WEIGHTS
from textarmor.models.architectures.architecture import LOOP_OPTIONS, WordArchitecture
from textarmor.models.architectures.recipe import Recipe
from textarmor.models.architectures.vocabulary import Vocabulary
from textarmor.models.manifest import Manifest
from textarmor.models.trained_networks import trained_network
from textarmor.runtime.device import pick_device
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.seeding import torch_generator
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.multilabel.model import MultiLabelModel
from textarmor.tasks.table import TASKS
from textarmor.tasks.task import Task


class Output(NamedTuple):
    """The part of a Hugging Face model's output that the runtime reads."""

    logits: Tensor


class WordNetwork(nn.Module, ABC):
    """A classifier on word embeddings. Row 0 of the embeddings is that of unknown words."""

    def __init__(self, words: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words + 1, width)
        nn.init.normal_(self.embedding.weight, std=0.05)
        self.tap = nn.Identity()
        """Passes the last activations that still belong to single tokens, for Grad-CAM."""
        self.field_maps: nn.Parameter | None = None
        """For pairs, a linear map of the embeddings for each field, which tells them apart."""
        self.is_multi_label = False
        """Whether each logit goes through a sigmoid of its own, and not a shared softmax."""

    def prepare(self, task: Task, fields: int) -> None:
        """Ready a new network for the task, and for inputs of so many fields."""
        self.is_multi_label = task.independent_labels
        if fields > 1:
            width = self.embedding.embedding_dim
            maps = [nn.init.orthogonal_(torch.empty(width, width)) for _ in range(fields)]
            self.field_maps = nn.Parameter(torch.stack(maps))

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embedding

    def forward(
        self,
        attention_mask: Tensor,
        input_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        token_type_ids: Tensor | None = None,
    ) -> Output:
        embedded = self.embedding(input_ids) if inputs_embeds is None else inputs_embeds
        if self.field_maps is not None and token_type_ids is not None:
            is_in_field = functional.one_hot(token_type_ids, len(self.field_maps)).to(embedded)
            # Multiply each token's embedding by the map of the field that the token is in.
            embedded = torch.einsum("btf,btw,fwv->btv", is_in_field, embedded, self.field_maps)
        mask = attention_mask.unsqueeze(-1).to(embedded.dtype)
        return Output(self.classify(embedded, mask))

    @abstractmethod
    def classify(self, embedded: Tensor, mask: Tensor) -> Tensor:
        """From (texts, tokens, width), and a mask of shape (texts, tokens, 1), to logits."""

    def penalty(self) -> Tensor | float:
        """What the network adds to its training loss."""
        return 0


def penalty_of(network: nn.Module) -> Tensor | float:
    """What any network adds to its training loss. A Hugging Face one adds nothing."""
    return network.penalty() if isinstance(network, WordNetwork) else 0


@dataclass
class NetworkArchitecture(WordArchitecture):
    """A `WordNetwork` that is trained from scratch."""

    name: str
    build: Callable[[int, int, int], WordNetwork]
    """Makes a network from the number of words, the embeddings' width and the number of classes."""
    default_recipe: Recipe
    width: int = 64
    """The width of the embeddings, unless the user gives word vectors."""

    is_network = True
    options = LOOP_OPTIONS | {"embeddings"}

    @property
    def recipe(self) -> Recipe:
        return self.default_recipe

    def learns(self, task: Task) -> bool:
        return task.unit == "text"

    def open(self, folder: Path, manifest: Manifest, device: str) -> Classifier | MultiLabelModel:
        task = TASKS[manifest.task]
        weights = load_file(folder / WEIGHTS)
        vocabulary = Vocabulary(manifest.vocabulary or [], manifest.max_tokens)
        width = weights["embedding.weight"].shape[1]
        # Building draws initial weights, which must not move the caller's random state.
        with torch_generator, torch.random.fork_rng(devices=[]):
            network = self.build(len(vocabulary.words), width, len(manifest.labels))
            network.prepare(task, manifest.fields)
        network.load_state_dict(weights)
        encoder = Encoder(network, vocabulary, pick_device(device))
        model = trained_network(task, str(folder), manifest.labels, encoder, manifest.fields)
        return cast(Classifier | MultiLabelModel, model)
