"""Entity precision, recall and F1, as CoNLL's scorer counts them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.stats.intervals import bootstrap
from textarmor.tasks.outcomes import row_outcomes
from textarmor.tasks.tagging.results import EntityRobustness, EntityScores, Recognition, TaggedRow

Pair = tuple[Collection[Any], Collection[Any]]
"""A text's gold entities and those that were found."""


def recognition(pairs: Sequence[Pair]) -> Recognition:
    """Micro-averaged. The intervals resample whole texts."""
    types = sorted({entity.type for pair in pairs for side in pair for entity in side})
    counts = np.zeros((3, len(pairs), len(types) + 1))  # hits, gold, found; all types come last
    for row, (gold, found) in enumerate(pairs):
        for plane, entities in enumerate(({*gold} & {*found}, gold, found)):
            for entity in entities:
                counts[plane, row, [types.index(entity.type), -1]] += 1

    def statistics(weights: Floats) -> dict[str, Floats]:
        hits, size, calls = weights @ counts
        scores = {"precision": hits / calls, "recall": hits / size, "f1": 2 * hits / (size + calls)}
        return {f"{n} {i}": v[:, i] for n, v in scores.items() for i in range(len(types) + 1)}

    values, intervals = bootstrap(statistics, len(pairs))

    def of_type(i: int) -> dict[str, Any]:
        keys = {name: f"{name} {i}" for name in ("precision", "recall", "f1")}
        bounds = {name: intervals[key] for name, key in keys.items() if key in intervals}
        scores = {name: values[key] for name, key in keys.items()}
        return {"entities": int(counts[1, :, i].sum()), "intervals": bounds, **scores}

    per_class = {name: EntityScores(**of_type(i)) for i, name in enumerate(types)}
    return Recognition(**of_type(len(types)), per_class=per_class)


def entity_robustness(rows: Sequence[TaggedRow], clean: Recognition) -> EntityRobustness:
    """Each text counts as the attack that left it fewest right entities, and most wrong ones."""
    by_row = defaultdict(list)
    for row in rows:
        by_row[row.row].append((row.strongest.label, row.strongest.prediction))
    attacked = recognition(
        [
            min(pairs, key=lambda p: (len({*p[0]} & {*p[1]}), -len(p[1])))
            for pairs in by_row.values()
        ]
    )
    found = [outcome for outcome in row_outcomes(rows) if outcome.correct and outcome.first.label]
    f1 = attacked.f1 if not found or any(outcome.tested for outcome in found) else None
    return EntityRobustness(
        correct=len(found),
        broken=sum(not outcome.held for outcome in found),
        unresolved=sum(outcome.unresolved for outcome in found),
        robust_f1=f1,
        rdr=1 - f1 / clean.f1 if clean.f1 and f1 is not None else None,
        attacked=attacked,
        intervals={} if f1 is None else {"robust_f1": attacked.intervals["f1"]},
    )
