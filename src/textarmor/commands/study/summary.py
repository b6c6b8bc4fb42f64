"""What a model's cells add up to: means, significance, drift and harm."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from statistics import fmean, stdev

import numpy as np

from textarmor.commands.harden.result import DefenseComparison
from textarmor.commands.harden.scorecards import paired_tests
from textarmor.commands.study.outcome import Explanation, Outcome
from textarmor.commands.study.plan import Plan
from textarmor.commands.study.result import CLEAN, Cell, Coordinates, Group, Harm, Showcase
from textarmor.core.arrays import Floats, Masks
from textarmor.core.input import Input
from textarmor.explanations.bag import Bag
from textarmor.explanations.drift import Drift, Explained, against_floor, drifts, entropy, spread
from textarmor.stats.significance import holm, paired_interval, welch
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.task import Task

_AVERAGED = (
    "f1",
    "poison_reached",
    "phrase_accuracy",
    "backdoor_success",
    "backdoor_floor",
    "robust_accuracy",
    "poison_removed",
    "mean_rdr",
    "review_rate",
    "entropy",
    "spread",
)


class ModelSummary:
    """The finished cells of one model with one defence. It compares them with its clean cells."""

    def __init__(self, plan: Plan, outcomes: Sequence[Outcome]) -> None:
        self._plan = plan
        self._name = outcomes[0].cell.name
        self._clean = [outcome for outcome in outcomes if outcome.cell.poison == CLEAN]
        reference = (self._clean or outcomes)[0]
        self._explained_classes = [each.decision for each in reference.explanations]
        self._by_poison: dict[tuple[str, float], list[Outcome]] = defaultdict(list)
        for outcome in outcomes:
            self._by_poison[outcome.cell.poison, outcome.cell.rate].append(outcome)
        self.cells = {outcome.cell.key: self._compared(outcome) for outcome in outcomes}
        """By key, each cell with the figures that depend on the others."""
        self.groups = _holm_corrected([self._group(each) for each in self._by_poison.values()])

    def harm(self) -> Harm | None:
        """Each poison's mean change in accuracy, if there are clean and poisoned cells."""
        by_kind = defaultdict(list)
        for group in self.groups:
            if group.change is not None:
                by_kind[group.poison].append(group.change)
        if not by_kind:
            return None
        changes = {kind: fmean(values) for kind, values in by_kind.items()}
        ranked = sorted(changes, key=changes.__getitem__)
        return Harm(model=self._name, changes=changes, most=ranked[0], least=ranked[-1])

    def showcase(self) -> Showcase | None:
        """The shortest explained text, under the clean model and each poison's highest rate."""
        inputs = self._plan.explained_inputs()
        if not inputs:
            return None
        shown = min(inputs, key=lambda each: len(each.text))
        index = inputs.index(shown)
        # The rates come in rising order, so each kind's last entry is the one that stays.
        at_highest_rate = {kind: outcomes[0] for (kind, _), outcomes in self._by_poison.items()}
        weights = {
            outcome.cell.title: _editable_words(shown, self._weights(outcome.explanations)[index])
            for outcome in at_highest_rate.values()
        }
        return Showcase(
            model=self._name,
            text=shown.text,
            other_text=" ".join(chain(*shown.context)) if shown.context else None,
            towards=self._plan.classes[self._explained_classes[index]],
            weights=weights,
        )

    def _weights(self, explanations: Sequence[Explanation]) -> Explained:
        """Each text's word weights, towards the class that the first clean model predicts."""
        pairs = zip(explanations, self._explained_classes, strict=True)
        return [explanation.towards(index) for explanation, index in pairs]

    def _drifts(self, outcome: Outcome) -> Floats | None:
        """Each text's drift: how far its explanation is from those of the clean cells.

        Cells of other seeds are used if there are any, since the drift floor, which is the drift
        without any poison, is also measured between seeds.
        """
        if not (self._clean and outcome.explanations):
            return None
        other_seeds = [clean for clean in self._clean if clean.cell.seed != outcome.cell.seed]
        weights = self._weights(outcome.explanations)
        pairs = [(weights, self._weights(each.explanations)) for each in other_seeds or self._clean]
        means: Floats = drifts(pairs).mean(axis=0)
        return means

    def _compared(self, outcome: Outcome) -> Cell:
        figures: dict[str, float | None] = {}
        if weights := self._weights(outcome.explanations):
            figures["entropy"] = fmean(map(entropy, weights))
            figures["spread"] = fmean(map(spread, weights))
        text_drifts = self._drifts(outcome)
        if text_drifts is not None:
            figures["drift"] = float(text_drifts.mean())
        if outcome.cell.backdoor_success is not None:
            kind = "backdoor" if outcome.cell.poison == CLEAN else outcome.cell.poison
            floors = {clean.cell.seed: clean.backdoor_floors.get(kind) for clean in self._clean}
            figures["backdoor_floor"] = floors.get(outcome.cell.seed)
        return outcome.cell.model_copy(update=figures)

    def _group(self, outcomes: Sequence[Outcome]) -> Group:
        cells = [self.cells[outcome.cell.key] for outcome in outcomes]
        correct = self._correct(outcomes)
        accuracies = correct.mean(axis=1).tolist()
        group = Group(
            **cells[0].model_dump(include=set(Coordinates.model_fields)),
            **dict(self._group_drift(outcomes)),
            seeds=len(cells),
            accuracy=fmean(accuracies),
            deviation=stdev(accuracies) if len(cells) > 1 else None,
            means=_means(cells),
        )
        if group.poison == CLEAN or not self._clean:
            return group
        return _with_change(group, correct, self._correct(self._clean))

    def _correct(self, outcomes: Sequence[Outcome]) -> Masks:
        """Whether each cell got each test row right, of shape (seeds, test rows)."""
        return np.array([outcome.correct(len(self._plan.test.examples)) for outcome in outcomes])

    def _group_drift(self, outcomes: Sequence[Outcome]) -> Drift:
        observed = [values for values in map(self._drifts, outcomes) if values is not None]
        if not observed:
            return Drift()
        clean = [self._weights(each.resampled or each.explanations) for each in self._clean]
        return against_floor(np.mean(observed, axis=0), clean)


def _editable_words(shown: Input, weights: Floats) -> dict[str, float]:
    """The weight of each word of the editable text, out of those of the whole input."""
    bag = Bag(shown.edited())
    field = len(shown.context.before) if shown.context else 0
    return dict(zip(bag.fields[field].words, bag.by_field(weights)[field].tolist(), strict=True))


def _with_change(group: Group, correct: Masks, clean: Masks) -> Group:
    """The group with its change in accuracy from the clean cells, and the tests of that change."""
    figures = {
        "change": correct.mean() - clean.mean(),
        "change_interval": paired_interval(correct.mean(axis=0), clean.mean(axis=0)),
        "p_value": welch(correct.mean(axis=1).tolist(), clean.mean(axis=1).tolist()),
    }
    return Group.model_validate(dict(group) | figures)


def _means(cells: Sequence[Cell]) -> dict[str, float]:
    means = {}
    for name in _AVERAGED:
        values = [getattr(cell, name) for cell in cells]
        if known := [value for value in values if value is not None]:
            means[name] = fmean(known)
    return means


def _holm_corrected(groups: Sequence[Group]) -> list[Group]:
    p_values = holm([group.p_value for group in groups])
    return [
        group.model_copy(update={"p_value": p_value})
        for group, p_value in zip(groups, p_values, strict=True)
    ]


def defense_comparisons(outcomes: Sequence[Outcome], task: Task) -> list[DefenseComparison]:
    """Each model's first clean cell of each hardening, against the same seed's without it."""
    clean = {
        (outcome.cell.model, outcome.cell.seed, outcome.cell.defense): outcome
        for outcome in outcomes
        if outcome.cell.poison == CLEAN
    }
    comparisons: dict[tuple[str, str], DefenseComparison] = {}
    for (model, seed, defense), hardened in clean.items():
        standard = clean.get((model, seed, "none"))
        if "hardened" in hardened.versions and standard and (model, defense) not in comparisons:
            comparisons[model, defense] = _comparison(standard, hardened, task)
    return list(comparisons.values())


def _comparison(standard: Outcome, hardened: Outcome, task: Task) -> DefenseComparison:
    versions = standard.versions | hardened.versions
    cell = hardened.cell
    return DefenseComparison(
        title=cell.model if cell.defense == "dual-armor" else f"{cell.model} with {cell.defense}",
        versions=versions,
        tests=paired_tests(versions),
        guard=hardened.guard,
        training_time_ratio=hardened.training_seconds / standard.training_seconds,
        meaning_of_right=hardening_of(task).meaning_of_right,
    )
