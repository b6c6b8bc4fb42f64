"""The methods of explanation, by name."""

from collections.abc import Sequence

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.explanations.bag import Bag
from textarmor.explanations.lime import lime
from textarmor.explanations.options import Method
from textarmor.explanations.shap import kernel_shap
from textarmor.tasks.explaining import Explainable
lazy from textarmor.explanations.gradients import grad_cam, integrated_gradients


def word_weights(
    method: Method, model: Explainable, bag: Bag, classes: Sequence[int], samples: int, seed: int
) -> Floats:
    """The weight of each of the bag's words towards each class, of shape (words, classes)."""
    if not bag.words:
        return np.zeros((0, len(classes)))
    match method:
        case "lime":
            return lime(model, bag, classes, samples, seed)
        case "shap":
            return kernel_shap(model, bag, classes, samples, seed)
        case "integrated-gradients":
            return integrated_gradients(model, bag, classes)
        case "grad-cam":
            return grad_cam(model, bag, classes)
