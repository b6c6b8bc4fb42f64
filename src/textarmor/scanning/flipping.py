"""Labels that were flipped wholesale, which only rows that are known to be right can reveal."""

from collections.abc import Sequence

import numpy as np

from textarmor.core.arrays import Floats, Ints
from textarmor.core.dataset import Example
from textarmor.scanning.corpus import Corpus
from textarmor.scanning.findings import Trust
from textarmor.scanning.folds import fit_linear, tfidf_of
from textarmor.scanning.repeats import find_duplicates
from textarmor.tasks.classification.metrics import class_indices
from textarmor.tasks.classification.relabelling import best_order, clear_gain
from textarmor.training.problem import Problem


def undo_flipping(problem: Problem, trusted: Sequence[Example]) -> tuple[Ints, Trust]:
    """Each row's class with any wholesale flipping undone, and how the trusted rows compare.

    Two repairs are tried: renaming the classes, and giving each row its least likely class. The
    better one is made only if it clearly gets more of the trusted rows right.
    """
    classes = problem.classes
    trusted_logits, data_logits = np.split(_logits(problem, trusted), [len(trusted)])
    truth = class_indices([str(example.label) for example in trusted], classes)
    predicted = trusted_logits.argmax(axis=1)
    order = best_order(predicted, truth, len(classes))
    right = predicted == truth
    right_if_renamed = order[predicted] == truth
    right_if_inverted = trusted_logits.argmin(axis=1) == truth
    inverted = bool(right_if_inverted.sum() > right_if_renamed.sum())
    right_after = right_if_inverted if inverted else right_if_renamed

    relabelled = {}
    if not clear_gain(right, right_after):
        targets = problem.targets
        right_after = right
        inverted = False
    elif inverted:
        targets = data_logits.argmin(axis=1)
    else:
        targets = order[problem.targets]
        relabelled = {classes[old]: classes[new] for old, new in enumerate(order) if old != new}
    trust = Trust(
        rows=len(trusted),
        agreement=right.mean(),
        agreement_after=right_after.mean(),
        relabelled=relabelled,
        inverted=inverted,
    )
    return targets, trust


def _logits(problem: Problem, trusted: Sequence[Example]) -> Floats:
    """The logits of the trusted rows and then of the data's, by a model of the data's labels.

    The data may hold the trusted texts too, so the model learns only from its other rows.
    """
    offset = len(trusted)
    classes = len(problem.classes)
    corpus = Corpus([*(example.text for example in trusted), *problem.texts])
    grams = [corpus.grams(length=1, fewest=2), corpus.grams(length=2, fewest=3)]
    features, _ = tfidf_of(grams, classes, np.arange(len(corpus.texts)))
    others = np.flatnonzero(find_duplicates(corpus)[offset:] >= offset)
    weights, bias = fit_linear(features[offset + others], problem.targets[others], classes)
    logits: Floats = features @ weights + bias
    return logits
