"""What a study measures on each trained model."""

from collections.abc import Sequence
from operator import eq
from statistics import fmean
from typing import NamedTuple, cast

import numpy as np

from textarmor.commands.harden.result import GuardFigures, Scorecard
from textarmor.commands.study.outcome import Explanation
from textarmor.commands.study.plan import Plan
from textarmor.commands.study.result import Cell
from textarmor.core.arrays import Masks
from textarmor.core.dataset import Example
from textarmor.core.input import Text, fields_of
from textarmor.data.reading import sample
from textarmor.explanations.bag import Bag
from textarmor.explanations.lime import lime
from textarmor.models.architectures.vocabulary import remember
from textarmor.poisoning.backdoor import is_as_wanted
from textarmor.poisoning.poison import Change, Poison
from textarmor.poisoning.poisons import change
from textarmor.tasks.explaining import Explainable, decision_of
from textarmor.tasks.labelling import Label
from textarmor.tasks.model import Model
from textarmor.tasks.scoring import scoring_of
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
        self._scoring = scoring_of(plan.test)
        self._phrase_rows = sample(plan.test, _PHRASE_ROWS, None, 0).examples
        self.bags = [Bag(each.edited()) for each in plan.explained_inputs()]

    def clean_figures(self, model: Model) -> tuple[CellFields, Masks]:
        """The figures on the test rows as they are, and which of those rows are right."""
        truth = [example.label for example in self._plan.test.examples]
        predictions = self._predictions(model, self._plan.test.inputs)
        correct = np.array(list(map(eq, predictions, truth, strict=True)))
        figures = self._scoring.figures(truth, predictions, self._plan.classes)
        return {"accuracy": float(correct.mean()), **figures}, correct

    def phrase_figures(self, model: Model, poison: Poison) -> CellFields:
        """The figures on test rows that are given the poison's phrase, or its style."""
        # A backdoor succeeds only on rows whose own label is not already what it wants.
        rows = [row for row in self._phrase_rows if not is_as_wanted(poison, row.label)]
        if poison.kind == "flip" or not rows:
            return {}
        predictions = self._predictions_with_phrase(model, rows, poison)
        pairs = zip(predictions, rows, strict=True)
        fields: CellFields = {
            "phrase_accuracy": fmean(answer == row.label for answer, row in pairs)
        }
        if poison.is_backdoor:
            fields["backdoor_success"] = fmean(is_as_wanted(poison, each) for each in predictions)
        return fields

    def backdoor_floors(self, model: Model) -> dict[str, float | None]:
        """The success of each kind of backdoor on a clean model."""
        figures = {each.kind: self.phrase_figures(model, each) for each in self._plan.backdoors}
        return {
            kind: cast(float | None, each.get("backdoor_success")) for kind, each in figures.items()
        }

    def _predictions_with_phrase(
        self, model: Model, rows: Sequence[Example], poison: Poison
    ) -> list[Label]:
        draws = np.random.default_rng(0).random(len(rows))
        texts = [
            change(row, self._plan.classes, poison, draw).after.input.edited()
            for row, draw in zip(rows, draws, strict=True)
        ]
        return self._predictions(model, texts)

    def _predictions(self, model: Model, texts: Sequence[Text]) -> list[Label]:
        remember(field for text in texts for field in fields_of(text))  # later cells read them too
        return self._scoring.predictions(model, texts)

    def assess(self, model: Model, cell: Cell) -> Assessment:
        """Score each version of the model, if the study has attacks or defences."""
        if not self._plan.spec.is_assessed:
            return Assessment({}, {}, None)
        assessor = self._assessor(cell.seed)
        if not self._plan.spec.hardening_options(cell.defense):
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

    def explain(self, model: Explainable) -> list[Explanation]:
        """Explain each text for every class, as the clean model's prediction is not yet known."""
        classes = list(range(len(model.labels)))
        samples = self._plan.spec.explain_samples
        return [
            Explanation(
                decision=_explained_class(model, bag.text),
                weights=lime(model, bag, classes, samples, 0).round(7).tolist(),
            )
            for bag in self.bags
        ]


def _explained_class(model: Explainable, text: Text) -> int:
    (answer,) = model.answer([text])
    return model.labels.index(decision_of(model, answer).towards[0])


def poison_figures(model: Model, changes: Sequence[Change]) -> CellFields:
    """How many rows were poisoned, and the share whose poison the model can read."""
    reached = fmean(_is_visible(model, each) for each in changes) if changes else None
    return {"poisoned_rows": len(changes), "poison_reached": reached}


def _is_visible(model: Model, poisoning: Change) -> bool:
    addition = poisoning.addition
    if addition is None:
        return True
    start, end = model.visible_in(poisoning.after.input)
    return start <= addition.start + 1 and addition.start + len(addition.new.rstrip()) <= end
