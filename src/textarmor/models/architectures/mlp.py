"""A multilayer perceptron on the mean of a text's word embeddings."""

from functools import partial

from torch import Tensor, nn

from textarmor.models.architectures.recipe import Recipe
from textarmor.models.architectures.word_network import NetworkArchitecture, WordNetwork


class Mlp(WordNetwork):
    """Three hidden layers, each followed by `dropout`."""

    def __init__(self, words: int, width: int, classes: int, dropout: float = 0.0) -> None:
        super().__init__(words, width)
        layers: list[nn.Module] = []
        for inputs, outputs in ((width, 128), (128, 64), (64, 32)):
            layers += [nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(dropout)]
        self.dense = nn.Sequential(*layers, nn.Linear(32, classes))

    def classify(self, embedded: Tensor, mask: Tensor) -> Tensor:
        sums = (mask.transpose(1, 2) @ self.tap(embedded)).squeeze(1)
        logits: Tensor = self.dense(sums / mask.sum(dim=1))
        return logits


MLP = NetworkArchitecture("mlp", Mlp, Recipe(4e-3, epochs=2, max_tokens=1000))
REGULARISED_MLP = NetworkArchitecture(
    "mlp-reg", partial(Mlp, dropout=0.5), Recipe(4e-3, epochs=3, max_tokens=1000, weight_decay=0.05)
)
