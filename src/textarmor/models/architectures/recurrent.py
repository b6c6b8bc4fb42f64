"""An LSTM or a GRU on word embeddings."""

from functools import partial

from torch import Tensor, nn

from textarmor.models.architectures.recipe import Recipe
from textarmor.models.architectures.word_network import NetworkArchitecture, WordNetwork

_HIDDEN = 64


class Recurrent(WordNetwork):
    """One recurrent layer, whose states are max-pooled over the text."""

    def __init__(self, words: int, width: int, classes: int, cell: type[nn.LSTM | nn.GRU]) -> None:
        super().__init__(words, width)
        self.recurrent = cell(width, _HIDDEN, batch_first=True)
        self.dense = nn.Sequential(nn.Dropout(0.1), nn.Linear(_HIDDEN, classes))

    def classify(self, embedded: Tensor, mask: Tensor) -> Tensor:
        states, _ = self.recurrent(embedded)
        logits: Tensor = self.dense(max_pool(self.tap(states), mask))
        return logits


def max_pool(states: Tensor, mask: Tensor) -> Tensor:
    """The maximum over each text's tokens. States lie in [-1, 1], and padding is moved below."""
    return (states + 10 * (mask - 1)).max(dim=1).values


_RECIPE = Recipe(4e-3, epochs=1)
LSTM = NetworkArchitecture("lstm", partial(Recurrent, cell=nn.LSTM), _RECIPE, width=300)
GRU = NetworkArchitecture("gru", partial(Recurrent, cell=nn.GRU), _RECIPE, width=300)
