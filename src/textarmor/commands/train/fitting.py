"""Training any architecture, with whatever certificate was asked for."""

from dataclasses import replace
from typing import cast

from textarmor.certificates.committee import Committee
from textarmor.certificates.linear_committee import LinearCommittee
from textarmor.certificates.masking import MaskedModel, mask_of, masked_copies
from textarmor.core.progress import Progress, silent
from textarmor.models.architectures.table import architecture_of
from textarmor.tasks.classification.model import Classifier
from textarmor.training.fitting import fit_architecture
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Fitted, Problem
lazy from textarmor.runtime import hub


def fit_model(
    name: str,
    problem: Problem,
    training: TrainingOptions,
    seed: int,
    device: str,
    progress: Progress = silent,
) -> Fitted:
    """Train the named architecture with every one of the training options."""
    architecture = architecture_of(name)
    if training.bootstrap:
        problem = problem.resampled(seed)

    def fit_member(part: Problem) -> Classifier:
        return cast(Classifier, fit_architecture(name, part, training, seed, device).model)

    if training.partitions and architecture.linear:
        return Fitted(LinearCommittee.fitted(problem, training.partitions, progress), [], training)
    if training.partitions:
        committee = Committee.fitted(name, problem, training.partitions, fit_member, progress)
        return Fitted(committee, [], training)
    if not training.masked:
        return fit_architecture(name, problem, training, seed, device, progress)

    mask = mask_of(hub.load_tokenizer(architecture.pretrained) if architecture.pretrained else None)
    copies = replace(problem, examples=masked_copies(problem.examples, mask, seed))
    fitted = fit_architecture(name, copies, training, seed, device, progress)
    return fitted._replace(model=MaskedModel(cast(Classifier, fitted.model), mask))
