"""Weighing the words of many texts for several models, so that a stopped run can go on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textarmor.commands.explain.settings import ExplainSettings
from textarmor.commands.resuming import another_model, discard_if_finished
from textarmor.core.arrays import Floats
from textarmor.core.input import Text
from textarmor.core.progress import Progress
from textarmor.core.replies import spread_sample
from textarmor.data.labels import class_index
from textarmor.explanations.bag import Bag
from textarmor.explanations.methods import word_weights
from textarmor.jobs.folder import Output
from textarmor.tasks.explaining import Explainable

_RECHECKED = 4  # A resumed run explains this many saved texts again, to detect another model.
_TOLERANCE = 0.05  # Weights may move by this share of the largest. Another device moves them less.


@dataclass(frozen=True)
class Explanation:
    """One text's word weights towards one label, by the model and by each of its baselines."""

    index: int
    """The text's place among those that were explained."""
    bag: Bag
    towards: str
    """The class that the weights point to."""
    weights: Floats
    baseline_weights: Sequence[Floats]


def explain_texts(
    models: Sequence[Explainable],
    texts: Sequence[Text],
    towards: Sequence[Sequence[str]],
    settings: ExplainSettings,
    output: Output,
    progress: Progress,
) -> list[Explanation]:
    """Explain each text towards its labels, and save it. The model comes before its baselines."""
    bags = [Bag(text) for text in texts]

    def weigh(index: int) -> list[Floats]:
        return [_weights(model, bags[index], towards[index], settings) for model in models]

    journal = output.journal("weights")
    done = {index: [np.array(each) for each in weights] for index, weights in journal.recover()}
    for index in spread_sample(list(done), _RECHECKED):
        tolerance = _TOLERANCE * np.abs(done[index]).max() + 1e-6
        if not np.allclose(weigh(index), done[index], rtol=0, atol=tolerance):
            raise another_model(output)
    if discard_if_finished(output, [journal]):
        done.clear()
    # Texts with equally many words share their masks, so they go one after the other.
    for index in sorted(range(len(bags)), key=lambda index: len(bags[index].words)):
        progress("explain", len(done), len(bags))
        if index not in done:
            done[index] = weigh(index)
            journal.append([index, [weights.tolist() for weights in done[index]]])
    explanations = []
    for index, bag in enumerate(bags):
        by_label = np.split(np.array(done[index]), len(towards[index]), axis=1)
        for label, (weights, *baselines) in zip(towards[index], by_label, strict=True):
            explanations.append(Explanation(index, bag, label, weights, baselines))
    return explanations


def _weights(
    model: Explainable, bag: Bag, towards: Sequence[str], settings: ExplainSettings
) -> Floats:
    """The word weights towards each label, end to end in one flat array."""
    classes = [class_index(label, model.labels, "A baseline") for label in towards]
    weights = word_weights(settings.method, model, bag, classes, settings.samples, settings.seed)
    return weights.T.ravel().astype(np.float64)
