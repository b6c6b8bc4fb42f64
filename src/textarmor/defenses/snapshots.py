"""Three whole models as the members of a guard's ensemble, as in the DUAL-ARMOR paper.

A text's "radius" is its estimated distance to a decision boundary: a margin over the length of
that margin's gradient.
"""

import copy
from collections.abc import Sequence

import numpy as np
lazy import torch

from textarmor.core.arrays import Floats, Ints
from textarmor.core.input import Text
from textarmor.models.architectures.tfidf import Arrays, TfidfClassifier
from textarmor.tasks.classification.model import Classifier
lazy from textarmor.runtime.encoder import Encoder
lazy from textarmor.tasks.classification.network import NetworkModel

EXTRA_MEMBERS = (1, 2)
"""The numbers of the members besides the model itself."""

_RIVALS = 3  # gradients are taken only for this many classes, those with the smallest margins


class NetworkSnapshots:
    """A network, and two earlier stages of its training. The radius lies in its embedding space."""

    def __init__(self, model: NetworkModel, arrays: Arrays) -> None:
        self.arrays = arrays
        self._model = model
        self._members = [model, *(_with_weights(model, each) for each in _by_member(arrays))]

    def logits(self, texts: Sequence[Text], draft: bool) -> Floats:
        """Each member's log-probabilities, of shape (members, texts, classes)."""
        return _log_probabilities(self._members, texts, draft, epsilon=1e-30)

    def gradient_norms(
        self, texts: Sequence[Text], decisions: Ints, margins: Floats, draft: bool
    ) -> Floats:
        """The length of the gradient of each margin to a close class. The others get 0."""
        norms = np.zeros_like(margins)
        closest = np.argsort(margins, axis=1)[:, : min(_RIVALS, margins.shape[1] - 1)]
        for rivals in closest.T:
            pairs = list(zip(decisions, rivals, strict=True))
            gradients = self._model.gradients(texts, pairs, draft=draft)
            lengths = [np.linalg.norm(gradient.gradients) for gradient in gradients]
            norms[np.arange(len(texts)), rivals] = lengths
        return norms


class TfidfEnsemble:
    """Three TF-IDF models that learnt different attacked texts. The margin is the radius."""

    def __init__(self, model: TfidfClassifier, arrays: Arrays) -> None:
        self.arrays = arrays
        self._members = [model]
        for weights in _by_member(arrays):
            self._members.append(type(model)(model.name, model.labels, model.vocabulary, weights))

    def logits(self, texts: Sequence[Text], draft: bool) -> Floats:
        """Each member's log-probabilities, of shape (members, texts, classes)."""
        # The epsilon is large, since a tree's leaves give probabilities of exactly 0.
        return _log_probabilities(self._members, texts, draft, epsilon=1e-3)

    def gradient_norms(
        self, texts: Sequence[Text], decisions: Ints, margins: Floats, draft: bool
    ) -> Floats:
        """Ones, since these models have no gradients."""
        return np.ones_like(margins)


def of_member(member: int, weights: Arrays) -> Arrays:
    """Prefix the names of a member's weights with its number, so that one file can hold all."""
    return {f"{member}.{name}": array for name, array in weights.items()}


def _by_member(arrays: Arrays) -> list[Arrays]:
    prefixes = [f"{member}." for member in EXTRA_MEMBERS]
    return [
        {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
        for prefix in prefixes
    ]


def _with_weights(model: NetworkModel, weights: Arrays) -> NetworkModel:
    network = copy.deepcopy(model.encoder.network)
    network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    encoder = Encoder(network, model.encoder.tokenizer, model.encoder.device)
    return NetworkModel(model.name, model.labels, encoder)


def _log_probabilities(
    members: Sequence[Classifier], texts: Sequence[Text], draft: bool, epsilon: float
) -> Floats:
    probabilities = [member.predict(texts, draft=draft).probabilities for member in members]
    logs: Floats = np.log(np.stack(probabilities) + epsilon)
    return logs
