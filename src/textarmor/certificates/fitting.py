"""Training any architecture, with whatever certificate was asked for."""

from dataclasses import replace
from typing import Any

from textarmor.certificates.masking import MaskedModel, mask_of, masked_copies
from textarmor.certificates.partitions import Committee, LinearCommittee
from textarmor.core.progress import Progress, silent
from textarmor.models.architectures.tfidf import TFIDF_MODELS
from textarmor.runtime import hub
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Fitted, Problem
from textarmor.training.recipes import recipe_for


def fit_any(
    architecture: str,
    problem: Problem,
    training: TrainingOptions,
    seed: int,
    device: str,
    progress: Progress = silent,
) -> Fitted:
    if training.bootstrap:
        problem = problem.resampled(seed)
    plain = replace(training, masked=False, partitions=None, bootstrap=False)
    if (count := training.partitions) and architecture == "logreg":
        return Fitted(LinearCommittee.fitted(problem, count, progress), [], training)
    if count:

        def member(part: Problem) -> Any:
            return fit_any(architecture, part, plain, seed, device).model

        return Fitted(
            Committee.fitted(architecture, problem, count, member, progress), [], training
        )
    if training.masked:
        name = None if architecture in TFIDF_MODELS else recipe_for(architecture).pretrained
        mask = mask_of(name and hub.load_tokenizer(name))
        copies = Problem(masked_copies(problem.examples, mask, seed), problem.classes)
        base, losses, used = fit_any(architecture, copies, plain, seed, device, progress)
        return Fitted(
            MaskedModel(base, mask),
            losses,
            replace(used, masked=True, bootstrap=training.bootstrap),
        )
    if architecture in TFIDF_MODELS:  # each of these three takes seconds to import
        from textarmor.training.classical import fit_classical

        return Fitted(fit_classical(architecture, problem, training, seed), [], training)
    if architecture == "votes":
        from textarmor.certificates.vote_training import fit_votes

        return fit_votes(problem, training, seed, device, progress)
    from textarmor.training.networks import fit_network

    return fit_network(architecture, problem, training, seed, device, progress)
