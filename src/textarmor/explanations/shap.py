"""KernelSHAP over a text's distinct words. A word that is absent is deleted."""

from collections.abc import Sequence

import numpy as np
from scipy.special import comb

from textarmor.core.arrays import Floats, Masks
from textarmor.explanations.bag import Bag, distinct, random_masks
from textarmor.tasks.explaining import Explainable


def _coalitions(words: int, samples: int, seed: int) -> tuple[Masks, Floats]:
    """Masks of the words to keep, and each mask's weight in the regression.

    If `samples` allows, these are all masks but the empty and the full one, with SHAP's kernel
    weights. Otherwise masks are drawn by those weights, and each comes with its complement.
    """
    if 2**words <= samples:
        # The bits of each number are one mask.
        masks = (np.arange(1, 2**words - 1)[:, None] >> np.arange(words) & 1).astype(bool)
        sizes = masks.sum(axis=1)
        return masks, 1 / (comb(words, sizes) * sizes * (words - sizes))
    rng = np.random.default_rng([seed, words])
    sizes = np.arange(1, words)
    kernel = 1 / (sizes * (words - sizes))
    drawn_sizes = rng.choice(sizes, samples // 2 - 1, p=kernel / kernel.sum())
    half = random_masks(words, drawn_sizes, rng)
    return distinct(np.concatenate([half, ~half]))


def kernel_shap(
    model: Explainable, bag: Bag, classes: Sequence[int], samples: int, seed: int
) -> Floats:
    """Each word's SHAP value for each class, of shape (words, classes).

    A class's values add up to its probability for the text, less that for the text without words.
    """
    words = len(bag.words)
    masks, weights = _coalitions(words, samples, seed)
    empty_and_whole = np.array([[False] * words, [True] * words])
    outputs = bag.probabilities(model, np.concatenate([empty_and_whole, masks]), classes)
    total = outputs[1] - outputs[0]
    gains = outputs[2:] - outputs[0]
    # Start from equal shares, and fit only the differences between them, which sum to zero.
    shares = masks.mean(axis=1, keepdims=True)
    roots = np.sqrt(weights)[:, None]
    features = (masks - shares) * roots
    residuals = (gains - shares * total) * roots
    differences, *_ = np.linalg.lstsq(features, residuals, rcond=1e-8)
    values: Floats = total / words + differences
    return values
