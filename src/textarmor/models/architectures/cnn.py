"""A convolutional network on word embeddings (Kim 2014)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from textarmor.models.architectures.recipe import Recipe
from textarmor.models.architectures.word_network import NetworkArchitecture, WordNetwork

_WINDOW_SIZES = (3, 4, 5)
_FILTERS = 128  # of each window size
_PADDING = 2  # tokens at each end of a text, so that the widest window fits around every token


class Cnn(WordNetwork):
    """Each convolution is a dense layer on windows of tokens, and is max-pooled over the text."""

    def __init__(self, words: int, width: int, classes: int) -> None:
        super().__init__(words, width)
        self.filters = nn.ModuleList(nn.Linear(size * width, _FILTERS) for size in _WINDOW_SIZES)
        features = len(_WINDOW_SIZES) * _FILTERS
        self.dense = nn.Sequential(nn.Dropout(0.5), nn.Linear(features, classes))

    def classify(self, embedded: Tensor, mask: Tensor) -> Tensor:
        padded = functional.pad(embedded * mask, (0, 0, _PADDING, _PADDING))
        layers = zip(self.filters, _WINDOW_SIZES, strict=True)
        if self.training:
            maxima = [_max_pooled(layer, size, padded, mask) for layer, size in layers]
            pooled = torch.cat(maxima, dim=1)
        else:
            scores = torch.cat([layer(_windows(padded, size)) for layer, size in layers], dim=2)
            pooled = self.tap(scores.relu_() * mask).amax(dim=1)
        logits: Tensor = self.dense(pooled)
        return logits


def _first_window(size: int) -> int:
    """Where, in a padded text, the window around the first token starts."""
    return _PADDING - (size - 1) // 2


def _windows(padded: Tensor, size: int) -> Tensor:
    """The window around each token as one vector, without a copy."""
    texts, length, width = padded.shape
    flat = padded.view(texts, -1)[:, _first_window(size) * width :]
    return flat.unfold(1, size * width, width)[:, : length - 2 * _PADDING]


def _max_pooled(layer: nn.Module, size: int, padded: Tensor, mask: Tensor) -> Tensor:
    """Each filter's maximum over a text, with a backward pass that visits only the best windows."""
    texts, length, width = padded.shape
    with torch.no_grad():
        # The mask's logarithm is -inf at padding, so the maximum is never there.
        scores = layer(_windows(padded, size)).add_(mask.log())
        # max_pool2d finds each filter's best position. It takes (texts, filters, tokens, 1).
        image = scores.unsqueeze(1).permute(0, 3, 2, 1)
        _, best = functional.max_pool2d(image, (length - 2 * _PADDING, 1), return_indices=True)
    # Gather those windows from the flattened batch, and score them again with gradients.
    offsets = torch.arange(size, device=padded.device) + _first_window(size)
    text_starts = length * torch.arange(texts, device=padded.device).view(-1, 1, 1)
    positions = best.view(texts, -1, 1) + offsets + text_starts
    windows = padded.view(-1, width).index_select(0, positions.flatten()).view(texts, _FILTERS, -1)
    products = windows * layer.get_parameter("weight")
    return (products.sum(dim=2) + layer.get_parameter("bias")).relu()


CNN = NetworkArchitecture("cnn", Cnn, Recipe(4e-3, epochs=2))
