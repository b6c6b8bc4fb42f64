"""A guard's three members, their consensus, and the estimated radius of their joint answer."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor, nn

from textarmor.core.arrays import Floats, Ints
from textarmor.models.architectures.tfidf import Arrays, TfidfModel
from textarmor.runtime.encoder import Encoder, Inputs, last_token_layer, logits
from textarmor.runtime.families import texts_first
from textarmor.runtime.packing import Packed
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.classification.network import NetworkModel
from textarmor.training.classical import logistic
from textarmor.training.problem import Problem

_PROBE_ROWS = 1500
_RIVALS = 3  # whose gradients are taken; the radius is least for a close one


class Opinions(NamedTuple):
    logits: Floats
    """The members' mean."""
    consensus: Floats
    radius: Floats


class Ensemble(ABC):
    def __init__(self, model: Classifier, arrays: Arrays) -> None:
        self.model, self.arrays = model, arrays

    def opinions(self, texts: Sequence[str], draft: bool) -> Opinions:
        each = self._logits(texts, draft)
        mean = each.mean(axis=0)
        decided = mean.argmax(axis=1)
        margins = mean.max(axis=1, keepdims=True) - mean
        margins[np.arange(len(texts)), decided] = np.inf
        slopes = self._slopes(texts, decided, margins, draft)
        radius = (margins / np.maximum(slopes, 1e-9)).min(axis=1)
        return Opinions(mean, (each.argmax(axis=2) == decided).mean(axis=0), radius)

    @abstractmethod
    def _logits(self, texts: Sequence[str], draft: bool) -> Floats:
        """Of shape (members, texts, classes)."""

    @abstractmethod
    def _slopes(self, texts: Sequence[str], decided: Ints, margins: Floats, draft: bool) -> Floats:
        """The length of each margin's gradient."""


class Heads(Ensemble):
    """The network's own head, and linear ones on its mean token states and its mean embedding.

    One pass serves all three. The radius lies in the space of their inputs, where it is free.
    """

    def __init__(self, model: NetworkModel, arrays: Arrays) -> None:
        super().__init__(model, arrays)
        self._encoder, classes = model.encoder, len(model.labels)
        linear = (m for m in model.encoder.network.modules() if isinstance(m, nn.Linear))
        own = [layer for layer in linear if layer.out_features == classes][-1].weight
        weights = np.c_[own.detach().float().cpu().numpy(), arrays["scaled"].T]
        self._spread = cdist(weights, weights) / 3

    @classmethod
    def fitted(cls, model: NetworkModel, problem: Problem, weights: Floats, seed: int) -> Heads:
        rows = problem[np.random.default_rng(seed).permutation(len(problem.texts))[:_PROBE_ROWS]]
        features = model.encoder.run(rows.texts, _features, draft=True)[:, len(model.labels) :]
        width = model.encoder.network.get_input_embeddings().weight.shape[1]
        arrays: Arrays = {}
        for name, part in (("states", features[:, :-width]), ("words", features[:, -width:])):
            centre, scale = part.mean(axis=0), np.linalg.norm(part.std(axis=0)) / 4 + 1e-9
            head, bias = logistic(
                (part - centre) / scale, rows.targets, len(model.labels), weights[rows.targets]
            )
            arrays["scaled"] = np.r_[arrays.get("scaled", head[:0]), head]
            arrays[name] = head / scale
            arrays[f"{name}.bias"] = bias - centre @ arrays[name]
        return cls(model, arrays)

    def _logits(self, texts: Sequence[str], draft: bool) -> Floats:
        found = self._encoder.run(texts, _features, draft=draft).astype(np.float64)
        own, *parts = np.split(found, [len(self.model.labels), -len(self.arrays["words"])], axis=1)
        heads = (
            np.einsum("ij,jk", part, self.arrays[name]) + self.arrays[f"{name}.bias"]
            for name, part in zip(("states", "words"), parts, strict=True)
        )
        return np.stack([own, *heads])

    def _slopes(self, texts: Sequence[str], decided: Ints, margins: Floats, draft: bool) -> Floats:
        slopes: Floats = self._spread[decided]
        return slopes


def _features(network: nn.Module, inputs: Inputs) -> Tensor:
    """Each text's logits, the mean of its token states, and the mean of its embeddings."""
    inner: Any = getattr(network, "inner", network)
    seen: list[Tensor] = []
    with last_token_layer(inner).register_forward_pre_hook(lambda _, args: seen.append(args[0])):
        outputs = logits(network, inputs)
    kept, lengths = inputs["attention_mask"].bool(), inputs["attention_mask"].sum(dim=1)
    tapped = texts_first(inner, seen[0])
    states = tapped.flatten(0, 1)
    texts, places = kept.nonzero(as_tuple=True)
    rows = (
        torch.arange(len(states))
        if isinstance(network, Packed)
        else texts * tapped.shape[1] + places
    )
    words = inputs["input_ids"][texts, places], inner.get_input_embeddings().weight.detach()
    sums = (  # a sum has a much faster kernel than a mean
        nn.functional.embedding_bag(ids, table, lengths.cumsum(0) - lengths, mode="sum")
        for ids, table in ((rows, states), words)
    )
    return torch.cat([outputs.float(), *(own.float() / lengths[:, None] for own in sums)], dim=1)


class Snapshots(Ensemble):
    """Three whole models, as in the paper. A network's radius lies in its embedding space."""

    def __init__(self, model: Classifier, arrays: Arrays) -> None:
        super().__init__(model, arrays)
        self._members = [model, *(_with_weights(model, arrays, f"{i}.") for i in (1, 2))]

    def _logits(self, texts: Sequence[str], draft: bool) -> Floats:
        floor = 1e-3 if isinstance(self.model, TfidfModel) else 1e-30  # a tree's leaves are pure
        answers = [member.predict(texts, draft=draft).probabilities for member in self._members]
        logits: Floats = np.log(np.stack(answers) + floor)
        return logits

    def _slopes(self, texts: Sequence[str], decided: Ints, margins: Floats, draft: bool) -> Floats:
        if not isinstance(self.model, NetworkModel):
            return np.ones_like(margins)
        slopes = np.zeros_like(margins)
        for rivals in np.argsort(margins, axis=1).T[: min(_RIVALS, margins.shape[1] - 1)]:
            found = self.model.gradients(
                texts, list(zip(decided, rivals, strict=True)), draft=draft
            )
            slopes[np.arange(len(texts)), rivals] = [np.linalg.norm(g.gradients) for g in found]
        return slopes


def _with_weights(model: Classifier, arrays: Arrays, prefix: str) -> Classifier:
    own = {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
    if isinstance(model, TfidfModel):
        return type(model)(model.name, model.labels, model.vocabulary, own)
    assert isinstance(model, NetworkModel)
    network = copy.deepcopy(model.encoder.network)
    network.load_state_dict({name: torch.from_numpy(array) for name, array in own.items()})
    encoder = Encoder(network, model.encoder.tokenizer, model.encoder.device)
    return NetworkModel(model.name, model.labels, encoder)
