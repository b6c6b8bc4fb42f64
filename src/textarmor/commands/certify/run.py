"""What can be proved?"""

from collections.abc import Sequence

import numpy as np

from textarmor.commands.budgeting import plan_queries, save_count, start_count
from textarmor.commands.certify.attacking import MOST_EDITS, Distances, attack_distances
from textarmor.commands.certify.proving import choose_prover, most_queries, prove_all
from textarmor.commands.certify.report import certify_verdict, coverage
from textarmor.commands.certify.result import CertifiedRow, CertifyResult
from textarmor.commands.certify.settings import CertifySettings
from textarmor.commands.inputs import open_inputs, sampled
from textarmor.commands.skeleton import Run, command
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.data.reading import sample
from textarmor.models.certifiable import NO_THRESHOLD, Certificate, Prover
from textarmor.pages.notes import data_notes
from textarmor.pages.result import DataInfo, SavedSettings
from textarmor.stats.intervals import wilson
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.reading import require_classifier


@command(CertifySettings)
def certify(settings: CertifySettings, run: Run) -> CertifyResult:
    """Find, for each row, the most changes that provably leave its prediction as it is.

    Returns:
        Each row's radius, and the `certified_accuracy` at each radius.

    Example:
        >>> words = {"wonderful": "positive", "terrible": "negative"}
        >>> rows = [(f"{word} film {n}", words[word]) for word in words for n in range(50)]
        >>> model = textarmor.train("logreg", rows, partitions=5)
        >>> result = textarmor.certify(model, [("wonderful", "positive")], threat="poison")
        >>> result.rows[0].radius  # no two poisoned rows can change this prediction
        2
    """
    if settings.threshold:
        raise InputError(NO_THRESHOLD)
    start_count(settings, run)
    opened, whole = open_inputs(settings.model, settings.data, settings, need_label=True)
    model = require_classifier(opened, "certify", "its proofs are of one class that wins a vote")
    data = sampled(whole, settings, settings.seed)
    prover = choose_prover(model, settings.threat)
    attack_rows = prover.attack_rows if settings.attack_rows is None else settings.attack_rows
    if settings.max_total_queries:
        if settings.attack_rows:
            raise InputError("A cap would weaken the attacks of --attack-rows. Leave out one.")
        attack_rows = 0
    plan_queries(model, most_queries(prover, len(data.examples)))
    saved = run.saved_settings(attack_rows=attack_rows)
    output = run.claim(saved, model.labels, data.examples, inputs=[settings.data])
    save_count(output)

    certificates = prove_all(prover, data.inputs, output, run.progress)
    distances: Distances = {}
    if attack_rows and prover.attacks:
        attacked = sample(data, attack_rows, None, 0)
        distances = attack_distances(prover, attacked, settings.seed, run.progress)
    rows = _rows(data, model.labels, certificates, distances)
    result = _result(model, prover, data, saved, rows, distances)
    return result.model_copy(update={"verdict": certify_verdict(result)})


def _rows(
    data: Dataset, labels: Sequence[str], certificates: Sequence[Certificate], distances: Distances
) -> list[CertifiedRow]:
    return [
        CertifiedRow(
            row=example.row,
            text=example.text,
            label=example.label,
            prediction=None if decision is None else labels[decision],
            radius=radius,
            attack_distance=distances.get(example.row),
        )
        for example, (decision, radius) in zip(data.examples, certificates, strict=True)
    ]


def _result(
    model: Classifier,
    prover: Prover,
    data: Dataset,
    settings: SavedSettings,
    rows: list[CertifiedRow],
    distances: Distances,
) -> CertifyResult:
    largest = max([1, *(row.radius or 0 for row in rows if row.correct)])
    radii = range(largest + 2)  # up to the first at which no row is certified
    certified = _certified_accuracy(rows, radii)
    attacked = [row for row in rows if row.row in distances]
    attacked_radii = radii[: MOST_EDITS + 1] if attacked else ()
    return CertifyResult(
        covers=coverage(prover.method, settings.threat, wrapped=prover.model is not model),
        notes=[*model.notes, *data_notes(DataInfo.of(data))],
        model=ModelInfo.of(model),
        data=DataInfo.of(data),
        settings=settings,
        method=prover.method,
        confidence=prover.confidence,
        accuracy=certified[0],
        abstained=sum(row.prediction is None for row in rows),
        certified_accuracy=certified,
        intervals={str(r): wilson(round(certified[r] * len(rows)), len(rows)) for r in radii},
        attacked_rows=len(attacked),
        attacked_accuracy={r: _attacked_accuracy(attacked, r) for r in attacked_radii},
        certified_accuracy_of_attacked=_certified_accuracy(attacked, attacked_radii),
        broken_certificates=sum(row.is_broken(row.radius or 0) for row in attacked),
        rows=rows,
    )


def _certified_accuracy(rows: Sequence[CertifiedRow], radii: Sequence[int]) -> dict[int, float]:
    proved = np.sort([row.radius or 0 for row in rows if row.correct])
    # searchsorted counts the right rows whose radius is below r.
    return {r: float(len(proved) - np.searchsorted(proved, r)) / len(rows) for r in radii}


def _attacked_accuracy(rows: Sequence[CertifiedRow], radius: int) -> float:
    return sum(row.correct and not row.is_broken(radius) for row in rows) / len(rows)
