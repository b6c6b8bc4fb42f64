"""Labels that were flipped wholesale, which only rows that are known to be right can reveal."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.input import Text
from textarmor.scanning.findings import Trust
from textarmor.scanning.folds import fit_linear
from textarmor.scanning.texts import ScannedTexts
from textarmor.tasks.classification.relabelling import best_order, clear_gain


class TrustedModel:
    """A model that learns the data's labels, and predicts the trusted rows.

    The data may hold the trusted texts too, so it learns only from the other rows.
    """

    def __init__(self, inputs: Sequence[Text], trusted: Sequence[Text], classes: int) -> None:
        texts = ScannedTexts([*trusted, *inputs])
        self._offset = len(trusted)
        self._classes = classes
        self._features = texts.word_features(classes, np.arange(len(texts.repeats)))
        # The trusted rows come first, so a data row that duplicates one points below the offset.
        self._others = np.flatnonzero(texts.duplicates()[self._offset :] >= self._offset)

    def logits(self, targets: Ints) -> list[Floats]:
        """Fit these labels, and return the logits of the trusted rows and those of the data's."""
        training = self._features[self._offset + self._others]
        weights, bias = fit_linear(training, targets[self._others], self._classes)
        return np.split(self._features @ weights + bias, [self._offset])


def undo_inversions(
    model: TrustedModel, indicators: Masks, truth: Masks, names: Sequence[str]
) -> tuple[Masks, Trust]:
    """Invert each label of multi-label data that the trusted rows show to be the wrong way round.

    A trusted row is right if all of its labels are.
    """
    logits = [model.logits(column.astype(np.int64))[0] for column in indicators.T]
    right = truth == np.argmax(logits, axis=2).T
    inverted = np.array([clear_gain(column, ~column) for column in right.T])
    trust = Trust(
        rows=len(truth),
        agreement=right.all(axis=1).mean(),
        agreement_after=(right ^ inverted).all(axis=1).mean(),
        relabelled={name: f"not {name}" for name in compress(names, inverted)},
        inverted=False,
    )
    return indicators ^ inverted, trust


def undo_flipping(
    model: TrustedModel, targets: Ints, truth: Ints, classes: Sequence[str]
) -> tuple[Ints, Trust]:
    """Each row's class with any wholesale flipping undone, and how the trusted rows compare.

    Two repairs are tried: renaming the classes, and giving each row its least likely class. The
    better one is made only if it clearly gets more of the trusted rows right.
    """
    trusted_logits, data_logits = model.logits(targets)
    predicted = trusted_logits.argmax(axis=1)
    order = best_order(predicted, truth, len(classes))
    right = predicted == truth
    right_if_renamed = order[predicted] == truth
    right_if_inverted = trusted_logits.argmin(axis=1) == truth
    inverted = bool(right_if_inverted.sum() > right_if_renamed.sum())
    right_after = right_if_inverted if inverted else right_if_renamed

    relabelled = {}
    if not clear_gain(right, right_after):
        right_after = right
        inverted = False
    elif inverted:
        targets = data_logits.argmin(axis=1)
    else:
        targets = order[targets]
        relabelled = {classes[old]: classes[new] for old, new in enumerate(order) if old != new}
    trust = Trust(
        rows=len(truth),
        agreement=right.mean(),
        agreement_after=right_after.mean(),
        relabelled=relabelled,
        inverted=inverted,
    )
    return targets, trust
