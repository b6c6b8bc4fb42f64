"""A network small enough that the right answer is known."""

import torch
from toys import CLASSES

from textarmor.models.architectures.mlp import Mlp
from textarmor.models.architectures.vocabulary import Vocabulary
from textarmor.runtime.encoder import Encoder
from textarmor.tasks.classification.network import NetworkModel

CPU = torch.device("cpu")


def keyword_network(word):
    """One of our networks, whose only nonzero embedding makes a text positive."""
    network = Mlp(2, 4, 2)
    for parameter in network.parameters():
        parameter.data.zero_()
    network.embedding.weight.data[1, 0] = 200
    for layer in network.dense[::3]:
        layer.weight.data[-(layer.out_features == 2), 0] = 1
    network.dense[-1].bias.data[0] = 1
    return NetworkModel("toy", CLASSES, Encoder(network, Vocabulary([word, "the"]), CPU))
