"""An ensemble of three at the cost of one forward pass: a network's head, and two linear ones."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist
from torch import nn

from textarmor.core.arrays import Floats, Ints
from textarmor.core.input import Text
from textarmor.models.architectures.logreg import logistic
from textarmor.models.architectures.tfidf import Arrays
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.pooling import pooled_features
from textarmor.training.problem import Problem

_FITTING_ROWS = 1500
_MEMBERS = 3
_LINEAR_HEADS = ("states", "words")  # on the mean token state, and on the mean embedding


class Heads:
    """The network's own head, and linear ones on its mean token state and its mean embedding.

    The guard estimates the distance to a decision boundary as a margin over its gradient's length.
    Here that is measured among the heads' inputs, where the gradients are the weights themselves.
    """

    def __init__(self, encoder: Encoder, classes: int, arrays: Arrays) -> None:
        self.arrays = arrays
        self._encoder = encoder
        self._classes = classes
        weights = np.c_[_head_weights(encoder.network, classes), arrays["scaled"].T]
        # The mean margin of class i over class j has the gradient (weights[i] - weights[j]) / 3.
        self._gradient_norms = cdist(weights, weights) / _MEMBERS

    def logits(self, texts: Sequence[Text], draft: bool) -> Floats:
        """Each head's logits, of shape (members, texts, classes)."""
        features = self._encoder.run(texts, pooled_features, draft=draft).astype(np.float64)
        width = len(self.arrays["words"])
        # A row of features holds the logits, the mean token state and the mean embedding.
        network_logits, *head_inputs = np.split(features, [self._classes, -width], axis=1)
        head_logits = (
            np.einsum("ij,jk", inputs, self.arrays[name]) + self.arrays[f"{name}.bias"]
            for name, inputs in zip(_LINEAR_HEADS, head_inputs, strict=True)
        )
        return np.stack([network_logits, *head_logits])

    def gradient_norms(
        self, texts: Sequence[Text], decisions: Ints, margins: Floats, draft: bool
    ) -> Floats:
        """The length of each margin's gradient, which depends only on the two classes."""
        norms: Floats = self._gradient_norms[decisions]
        return norms


def fit_heads(encoder: Encoder, problem: Problem, class_weights: Floats, seed: int) -> Arrays:
    """The weights of the two linear heads. Under "scaled" are those for standardised inputs."""
    classes = len(problem.classes)
    rows = problem[np.random.default_rng(seed).permutation(len(problem.texts))[:_FITTING_ROWS]]
    features = encoder.run(rows.inputs, pooled_features, draft=True)
    width = encoder.network.get_input_embeddings().weight.shape[1]
    _, *head_inputs = np.split(features, [classes, -width], axis=1)
    arrays: Arrays = {}
    scaled = []
    for name, inputs in zip(_LINEAR_HEADS, head_inputs, strict=True):
        centre = inputs.mean(axis=0)
        scale = np.linalg.norm(inputs.std(axis=0)) / 4 + 1e-9
        standardised = (inputs - centre) / scale
        weights, bias = logistic(standardised, rows.targets, classes, class_weights[rows.targets])
        scaled.append(weights)
        # Fold the standardisation into the weights and the bias, so that they take raw inputs.
        arrays[name] = weights / scale
        arrays[f"{name}.bias"] = bias - centre @ arrays[name]
    return arrays | {"scaled": np.concatenate(scaled)}


def _head_weights(network: nn.Module, classes: int) -> Floats:
    """The weights of the last linear layer that has an output for each class."""
    layers = (module for module in network.modules() if isinstance(module, nn.Linear))
    head = [layer for layer in layers if layer.out_features == classes][-1]
    return head.weight.detach().float().cpu().numpy()
