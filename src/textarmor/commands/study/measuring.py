"""What a study measures on each trained model."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from textarmor.commands.harden.result import GuardFigures, Scorecard
from textarmor.commands.study.outcome import Explanation
from textarmor.commands.study.plan import Plan
from textarmor.commands.study.result import Cell
from textarmor.core.arrays import Ints, Masks
from textarmor.core.dataset import Example
from textarmor.data.reading import sample
from textarmor.explanations.bag import Bag
from textarmor.explanations.lime import lime
from textarmor.models.architectures.vocabulary import remember
from textarmor.poisoning.poison import Change, Poison
from textarmor.poisoning.poisons import change
from textarmor.tasks.classification.metrics import class_indices, confusion, macro_scores
from textarmor.tasks.classification.model import Classifier
lazy from textarmor.attacks.catalogue import attack_names
lazy from textarmor.commands.harden.assessing import Assessor

_PHRASE_ROWS = 2000  # test rows that are given the phrase or the trigger

type CellFields = dict[str, object]
"""Values for some of the fields of a `Cell`."""


class Assessment(NamedTuple):
    """A model under attack, and its guard."""

    fields: CellFields
    versions: dict[str, Scorecard]
    guard: GuardFigures | None


class Evaluator:
    """Measures models on a plan's test rows."""

    def __init__(self, plan: Plan, device: str) -> None:
        self._plan = plan
        self._device = device
        self._truth = class_indices(plan.test.labels, plan.classes)
        self._phrase_rows = sample(plan.test, _PHRASE_ROWS, None, 0).examples
        self.bags = [Bag(text) for text in plan.explained_texts()]

    def clean_figures(self, model: Classifier) -> tuple[CellFields, Masks]:
        """The figures on the test rows as they are, and which of those rows are right."""
        decisions = _decisions(model, self._plan.test.texts)
        correct = decisions == self._truth
        counts = confusion(self._truth, decisions, len(self._plan.classes))
        fields = {"accuracy": float(correct.mean()), "confusion": counts.tolist()}
        return {**fields, **macro_scores(counts)}, correct

    def phrase_figures(self, model: Classifier, poison: Poison | None) -> CellFields:
        """The figures on test rows that are given the phrase. A clean model gets the backdoor's."""
        applied = poison or self._plan.backdoor
        if applied is None or applied.kind == "flip":
            return {}
        # A backdoor succeeds only on rows of other classes than its target.
        rows = [example for example in self._phrase_rows if example.label != applied.target]
        if not rows:
            return {}
        predictions = self._predictions_with_phrase(model, rows, applied)
        fields: CellFields = {}
        if poison:
            pairs = zip(predictions, rows, strict=True)
            fields["phrase_accuracy"] = fmean(predicted == row.label for predicted, row in pairs)
        if applied.kind == "backdoor":
            fields["backdoor_success"] = predictions.count(str(applied.target)) / len(rows)
        return fields

    def _predictions_with_phrase(
        self, model: Classifier, rows: Sequence[Example], poison: Poison
    ) -> list[str]:
        classes = self._plan.classes
        draws = np.random.default_rng(0).random(len(rows))
        texts = [
            change(row, classes, poison, draw).after.text
            for row, draw in zip(rows, draws, strict=True)
        ]
        return [classes[decision] for decision in _decisions(model, texts)]

    def assess(self, model: Classifier, cell: Cell) -> Assessment:
        """Score each version of the model, if the study has attacks or defences."""
        if not self._plan.spec.is_assessed:
            return Assessment({}, {}, None)
        assessor = self._assessor(cell.seed)
        if cell.defense != "dual-armor":
            versions = {"standard": assessor.score("standard", model)}
        else:
            versions = {"hardened": assessor.score("hardened", model.unwrap())}
            if model.guarded:
                versions["guarded"] = assessor.score("guarded", model)
        last = list(versions)[-1]
        fields = versions[last].model_dump(include={"robust_accuracy", "mean_rdr", "review_rate"})
        if audit := assessor.audits.get(last):
            shown = {"success_rate", "robust_accuracy", "rdr", "queries"}
            fields["attacks"] = {
                name: figures.model_dump(include=shown) for name, figures in audit.attacks.items()
            }
        return Assessment(fields, versions, assessor.guard_figures(model, None))

    def _assessor(self, seed: int) -> Assessor:
        spec = self._plan.spec
        return Assessor(
            self._plan.test,
            spec.attack_rows,
            attack_names(spec.attacks),
            options={
                "max_edits": spec.max_edits,
                "min_similarity": spec.min_similarity,
                "seed": seed,
                "device": self._device,
            },
        )

    def explain(self, model: Classifier) -> list[Explanation]:
        """Towards every class, since only later is it known what the clean model predicts."""
        classes = list(range(len(model.labels)))
        samples = self._plan.spec.explain_samples
        return [
            Explanation(
                decision=model.predict([bag.text]).decisions[0],
                weights=lime(model, bag, classes, samples, 0).round(7).tolist(),
            )
            for bag in self.bags
        ]


def poison_figures(model: Classifier, changes: Sequence[Change]) -> CellFields:
    """How many rows were poisoned, and the share whose poison the model can read."""
    reached = fmean(_is_visible(model, each) for each in changes) if changes else None
    return {"poisoned_rows": len(changes), "poison_reached": reached}


def _is_visible(model: Classifier, poisoning: Change) -> bool:
    addition = poisoning.addition
    if addition is None:
        return True
    start, end = model.visible(poisoning.after.text)
    return start <= addition.start + 1 and addition.start + len(addition.new.rstrip()) <= end


def _decisions(model: Classifier, texts: Sequence[str]) -> Ints:
    remember(texts)  # every later cell reads them too
    return model.predict(texts).decisions
