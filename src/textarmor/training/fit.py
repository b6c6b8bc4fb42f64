"""From an architecture's name and labelled texts to a model."""

from textarmor.core.progress import Progress, silent
from textarmor.core.training import Training
from textarmor.models.tfidf import TFIDF_MODELS
from textarmor.training.problem import Fitted, Problem


def fit(
    architecture: str,
    problem: Problem,
    training: Training,
    seed: int,
    device: str,
    progress: Progress = silent,
) -> Fitted:
    if training.bootstrap:
        problem = problem.resampled(seed)
    if architecture in TFIDF_MODELS:
        from textarmor.training.classical import fit_classical

        return Fitted(fit_classical(architecture, problem, training, seed), [], training)
    from textarmor.training.networks import fit_network  # each of the two takes seconds to import

    return fit_network(architecture, problem, training, seed, device, progress)
