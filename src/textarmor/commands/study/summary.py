"""What a model's cells add up to: means, significance, drift and harm."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, stdev

import numpy as np

from textarmor.commands.harden.result import DefenseComparison
from textarmor.commands.harden.scorecards import paired_tests
from textarmor.commands.study.cell import Explanation, Outcome, explained_texts
from textarmor.commands.study.result import CLEAN, Cell, Group, Harm, Showcase
from textarmor.commands.study.spec import Plan
from textarmor.core.arrays import Floats
from textarmor.explanations.bag import Bag
from textarmor.explanations.drift import Drift, Explained, against_floor, drifts, entropy, spread
from textarmor.stats.significance import holm, paired_interval, welch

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
    """The finished cells of one model. All comparisons are with its clean cells."""

    def __init__(self, plan: Plan, outcomes: Sequence[Outcome]) -> None:
        self._plan, self._outcomes = plan, outcomes
        self._clean = [o for o in outcomes if o.cell.poison == CLEAN]
        self._towards = [e.decision for e in (self._clean or outcomes)[0].explanations]
        self._groups: dict[tuple[str, float, str], list[Outcome]] = defaultdict(list)
        for outcome in outcomes:
            self._groups[outcome.cell.poison, outcome.cell.rate, outcome.cell.defense].append(
                outcome
            )
        self.cells = {o.cell.key: self._completed(o) for o in outcomes}
        groups = [self._group(members) for members in self._groups.values()]
        corrected = holm([group.p_value for group in groups])
        self.groups = [
            g.model_copy(update={"p_value": p}) for g, p in zip(groups, corrected, strict=True)
        ]

    def _weights(self, explanations: Sequence[Explanation]) -> Explained:
        return [e.towards(c) for e, c in zip(explanations, self._towards, strict=True)]

    def _drifts(self, outcome: Outcome) -> Floats | None:
        """From the clean cells of other seeds, if any, since the floor is among those."""
        baselines = [o for o in self._clean if o.cell.seed != outcome.cell.seed] or self._clean
        if not (baselines and outcome.explanations):
            return None
        own = self._weights(outcome.explanations)
        means: Floats = drifts([(own, self._weights(o.explanations)) for o in baselines]).mean(
            axis=0
        )
        return means

    def _completed(self, outcome: Outcome) -> Cell:
        figures: dict[str, float | None] = {}
        if weights := self._weights(outcome.explanations):
            figures = {
                "entropy": fmean(map(entropy, weights)),
                "spread": fmean(map(spread, weights)),
            }
        if (found := self._drifts(outcome)) is not None:
            figures["drift"] = float(found.mean())
        if outcome.cell.backdoor_success is not None:
            twins = (o.cell for o in self._clean if o.cell.seed == outcome.cell.seed)
            figures["backdoor_floor"] = next((twin.backdoor_success for twin in twins), None)
        return outcome.cell.model_copy(update=figures)

    def _group(self, members: Sequence[Outcome]) -> Group:
        cells = [self.cells[o.cell.key] for o in members]
        right, usual = (
            np.array([o.correct(len(self._plan.test.examples)) for o in outcomes])
            for outcomes in (members, self._clean)
        )
        accuracies = right.mean(axis=1).tolist()
        comparison = {}
        if self._clean and cells[0].poison != CLEAN:
            comparison = {
                "change": right.mean() - usual.mean(),
                "change_interval": paired_interval(right.mean(axis=0), usual.mean(axis=0)),
                "p_value": welch(accuracies, usual.mean(axis=1).tolist()),
            }
        drift = Drift()
        if observed := [found for o in members if (found := self._drifts(o)) is not None]:
            chance = [self._weights(o.resampled or o.explanations) for o in self._clean]
            drift = against_floor(np.mean(observed, axis=0), chance)
        values = {
            n: [v for cell in cells if (v := getattr(cell, n)) is not None] for n in _AVERAGED
        }
        return Group.model_validate(
            {
                **cells[0].model_dump(include={"model", "poison", "rate", "defense"}),
                **dict(drift),
                **comparison,
                "seeds": len(cells),
                "accuracy": fmean(accuracies),
                "deviation": stdev(accuracies) if len(cells) > 1 else None,
                "means": {name: fmean(found) for name, found in values.items() if found},
            }
        )

    def harm(self) -> Harm | None:
        by_poison = defaultdict(list)
        for group in self.groups:
            if group.change is not None:
                by_poison[group.poison].append(group.change)
        changes = {poison: fmean(values) for poison, values in by_poison.items()}
        ranked = sorted(changes, key=changes.__getitem__)
        model = self.groups[0].name
        return (
            Harm(model=model, changes=changes, most=ranked[0], least=ranked[-1]) if ranked else None
        )

    def showcase(self) -> Showcase | None:
        """The shortest explained text, under the clean model and each poison's highest rate."""
        if not (texts := explained_texts(self._plan)):
            return None
        index = min(range(len(texts)), key=lambda i: len(texts[i]))
        words, weights = Bag(texts[index]).words, {}
        for outcome in {
            poison: members[0] for (poison, *_), members in self._groups.items()
        }.values():
            values = self._weights(outcome.explanations)[index].tolist()
            weights[outcome.cell.title] = dict(zip(words, values, strict=True))
        towards = self._plan.classes[self._towards[index]]
        return Showcase(
            model=self.groups[0].name, text=texts[index], towards=towards, weights=weights
        )


def duels(outcomes: Sequence[Outcome]) -> list[DefenseComparison]:
    """Each model's first clean cell with DUAL-ARMOR, against the same seed's without it."""
    clean = [outcome for outcome in outcomes if outcome.cell.poison == CLEAN]
    plain = {(o.cell.model, o.cell.seed): o for o in clean if o.cell.defense == "none"}
    found: dict[str, DefenseComparison] = {}
    for armored in (outcome for outcome in clean if "hardened" in outcome.versions):
        model = armored.cell.model
        if model not in found and (standard := plain.get((model, armored.cell.seed))):
            versions = standard.versions | armored.versions
            found[model] = DefenseComparison(
                title=model,
                versions=versions,
                tests=paired_tests(versions),
                guard=armored.guard,
                training_time_ratio=armored.training_seconds / standard.training_seconds,
            )
    return list(found.values())
