"""Entity precision, recall and F1, as CoNLL's scorer counts them."""

from collections.abc import Collection, Sequence

import numpy as np

from textarmor.core.arrays import Floats
from textarmor.stats.intervals import bootstrap
from textarmor.tasks.outcomes import by_row, row_outcomes
from textarmor.tasks.tagging.entities import Entity
from textarmor.tasks.tagging.results import (
    EntityRobustness,
    EntityScores,
    Mention,
    Recognition,
    TaggedRow,
)

type Entities = Collection[Entity | Mention]


def recognition(pairs: Sequence[tuple[Entities, Entities]]) -> Recognition:
    """Micro-averaged scores from each text's gold and predicted entities.

    The intervals resample whole texts.
    """
    types = sorted({entity.type for pair in pairs for side in pair for entity in side})
    hits = _counts([set(gold) & set(predicted) for gold, predicted in pairs], types)
    actual = _counts([gold for gold, _ in pairs], types)
    predicted = _counts([predicted for _, predicted in pairs], types)
    columns = range(len(types) + 1)

    def statistics(weights: Floats) -> dict[str, Floats]:
        scores = _scores(weights @ hits, weights @ actual, weights @ predicted)
        return {f"{name} {i}": score[:, i] for name, score in scores.items() for i in columns}

    values, intervals = bootstrap(statistics, len(pairs))

    def scores_of(column: int) -> EntityScores:
        keys = {name: f"{name} {column}" for name in ("precision", "recall", "f1")}
        return EntityScores(
            entities=int(actual[:, column].sum()),
            intervals={name: intervals[key] for name, key in keys.items() if key in intervals},
            **{name: values[key] for name, key in keys.items()},
        )

    per_class = {name: scores_of(column) for column, name in enumerate(types)}
    return Recognition(**dict(scores_of(len(types))), per_class=per_class)


def _counts(texts: Sequence[Entities], types: list[str]) -> Floats:
    """How many entities of each type each text has. The last column is their total."""
    counts = np.zeros((len(texts), len(types) + 1))
    for row, entities in enumerate(texts):
        for entity in entities:
            counts[row, types.index(entity.type)] += 1
        counts[row, -1] = len(entities)
    return counts


def _scores(hits: Floats, actual: Floats, predicted: Floats) -> dict[str, Floats]:
    return {
        "precision": hits / predicted,
        "recall": hits / actual,
        "f1": 2 * hits / (actual + predicted),
    }


def entity_robustness(rows: Sequence[TaggedRow], clean: Recognition) -> EntityRobustness:
    """The figures when each text counts under the attack that harmed it most."""
    worst = [max(attempts, key=_harm).strongest for attempts in by_row(rows)]
    attacked = recognition([(text.label, text.prediction) for text in worst])
    outcomes = [
        outcome for outcome in row_outcomes(rows) if outcome.correct and outcome.first.label
    ]
    measured = not outcomes or any(outcome.tested for outcome in outcomes)
    f1 = attacked.f1 if measured else None
    return EntityRobustness(
        correct=len(outcomes),
        broken=sum(outcome.broken for outcome in outcomes),
        unresolved=sum(outcome.unresolved for outcome in outcomes),
        robust_f1=f1,
        rdr=1 - f1 / clean.f1 if clean.f1 and f1 is not None else None,
        attacked=attacked,
        intervals={} if f1 is None else {"robust_f1": attacked.intervals["f1"]},
    )


def _harm(row: TaggedRow) -> tuple[int, int]:
    """Fewer right entities are worse, and after that more wrong ones."""
    right = set(row.strongest.label) & set(row.strongest.prediction)
    return -len(right), len(row.strongest.prediction)
