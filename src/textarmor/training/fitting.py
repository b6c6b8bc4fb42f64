"""Training one model of any architecture."""

from textarmor.core.progress import Progress, silent
from textarmor.models.architectures.table import architecture_of
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Fitted, Problem
lazy from textarmor.training.classical import fit_classical
lazy from textarmor.training.networks import fit_network
lazy from textarmor.training.votes import fit_votes


def fit_architecture(
    name: str,
    problem: Problem,
    training: TrainingOptions,
    seed: int,
    device: str,
    progress: Progress = silent,
) -> Fitted:
    """Fit the named architecture to the rows as they are: not resampled, masked or partitioned."""
    architecture = architecture_of(name)
    if architecture.is_tfidf:
        return Fitted(fit_classical(name, problem, training, seed), [], training)
    if architecture.is_network:
        return fit_network(name, problem, training, seed, device, progress)
    return fit_votes(problem, training, seed, device, progress)
