"""What can be proved?"""

from collections.abc import Callable, Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from textarmor.attacks.chance import answers_repeat
from textarmor.certificates.masking import MaskedModel, mask_of
from textarmor.certificates.partitions import PartitionVote, poison_radii
from textarmor.certificates.votes import VotesModel, words_of
from textarmor.commands.certify.report import certify_verdict, coverage
from textarmor.commands.certify.result import CertifiedRow, CertifyResult
from textarmor.commands.certify.settings import CertifySettings, Threat
from textarmor.commands.inputs import open_inputs, sampled
from textarmor.commands.resuming import another_model, check_fingerprint, discard_if_finished
from textarmor.commands.skeleton import Run, command
from textarmor.core.arrays import Ints
from textarmor.core.dataset import Dataset
from textarmor.core.errors import InputError
from textarmor.core.progress import Progress
from textarmor.core.replies import spread_sample
from textarmor.data.reading import sample
from textarmor.jobs.folder import Output
from textarmor.pages.notes import data_notes
from textarmor.pages.result import DataInfo
from textarmor.stats.intervals import wilson
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import ModelInfo
from textarmor.tasks.reading import require_classifier

_STEPS = {"votes": 8192, "partitions": 2048, "masking": 64}  # rows that are saved at a time
_MOST_EDITS = 5
_RECHECKED = 32  # saved rows that a resumed run proves again
_NO_THRESHOLD = (
    "A certificate is for the class with the most votes, so it takes no --threshold. "
    "Load the model without one."
)
_HOW = {
    "chars": "textarmor train votes DATA --out FOLDER",
    "poison": "textarmor train logreg DATA --partitions 500 --out FOLDER",
}

Proved = tuple[int | None, int | None]
"""A prediction and its radius."""
Prover = Callable[[Sequence[str]], list[Proved]]


@command(CertifySettings)
def certify(settings: CertifySettings, run: Run) -> CertifyResult:
    """Find, for each row, the most changes that provably leave its prediction as it is.

    Returns:
        Each row's radius, and the `certified_accuracy` at each radius.
    """
    if settings.threshold:
        raise InputError(_NO_THRESHOLD)
    opened, whole = open_inputs(settings.model, settings.data, settings, need_label=True)
    given = require_classifier(opened, "certify")
    dataset = sampled(whole, settings, settings.seed)
    proved, method, prove = _prover(given, settings.threat)
    attack_rows = settings.attack_rows
    if attack_rows is None:
        attack_rows = 100 if method == "votes" else 0
    progress = run.progress
    saved = run.saved_settings(attack_rows=attack_rows)
    output = run.claim(saved, given.labels, dataset.examples, inputs=[settings.data])
    _check_model(given, dataset.texts[:500], output)
    found = _prove_all(prove, dataset.texts, _STEPS[method], output, progress)
    distances: dict[int, int | None] = {}
    if attack_rows and settings.threat != "poison":
        distances = _attack(proved, sample(dataset, attack_rows, None, 0), settings, progress)
    rows = [
        CertifiedRow(
            **example._asdict(),
            prediction=None if index is None else given.labels[index],
            radius=radius,
            attack_distance=distances.get(example.row),
        )
        for example, (index, radius) in zip(dataset.examples, found, strict=True)
    ]
    attacked = [row for row in rows if row.row in distances]
    radii = range(max([1, *(row.radius or 0 for row in rows if row.prediction == row.label)]) + 2)
    certified, tried = _curve(rows, radii), radii[: _MOST_EDITS + 1] if attacked else ()
    right = [row for row in attacked if row.prediction == row.label]
    result = CertifyResult.model_validate(
        {
            "covers": coverage(method, settings.threat, wrapped=proved is not given),
            "notes": [*given.notes, *data_notes(DataInfo.of(dataset))],
            "model": ModelInfo.of(given),
            "data": DataInfo.of(dataset),
            "settings": saved,
            "method": method,
            "confidence": 1 - getattr(proved, "error", 0),
            "accuracy": certified[0],
            "abstained": sum(row.prediction is None for row in rows),
            "certified_accuracy": certified,
            "intervals": {
                str(r): wilson(round(v * len(rows)), len(rows)) for r, v in certified.items()
            },
            "attacked_rows": len(attacked),
            "attacked_accuracy": {
                r: sum((row.attack_distance or np.inf) > r for row in right) / len(attacked)
                for r in tried
            },
            "certified_accuracy_of_attacked": _curve(attacked, tried),
            "broken_certificates": sum(
                (row.attack_distance or np.inf) <= (row.radius or 0) for row in right
            ),
            "rows": rows,
        }
    )
    return result.model_copy(update={"verdict": certify_verdict(result)})


def _check_model(model: Classifier, texts: Sequence[str], output: Output) -> None:
    """It must give the same answers each time, and the same as to an earlier run in the folder."""
    voter = model.base if isinstance(model, MaskedModel) else model
    clean = voter.fingerprint(texts)
    if not answers_repeat(voter, texts, clean):
        raise InputError(
            f"{model.name} answers the same text differently from one call to the next, so "
            "nothing can be proved about it. Turn off its dropout or sampling."
        )
    check_fingerprint(output, clean)


def _prover(model: Classifier, threat: Threat) -> tuple[Classifier, str, Prover]:
    """The model that the proof is about, the method's name, and the proof."""
    if model.threshold and isinstance(model, PartitionVote | VotesModel | MaskedModel):
        raise InputError(_NO_THRESHOLD)
    if threat == "poison" and isinstance(ensemble := model, PartitionVote):

        def by_parts(texts: Sequence[str]) -> list[Proved]:
            counts = ensemble.counts(texts)
            return _paired(counts.argmax(axis=1), poison_radii(counts))

        return model, "partitions", by_parts
    if threat != "poison" and isinstance(votes := model, VotesModel):

        def by_votes(texts: Sequence[str]) -> list[Proved]:
            return _paired(*votes.certificates(texts, threat))

        return model, "votes", by_votes
    if threat != "words":
        raise InputError(
            f"{model.name} has no certificate against {threat}. Train one: {_HOW[threat]}"
        )
    tokenizer = getattr(
        getattr(getattr(model, "encoder", None), "tokenizer", None), "original", None
    )
    voter = model if isinstance(model, MaskedModel) else MaskedModel(model, mask_of(tokenizer))

    def by_masks(texts: Sequence[str]) -> list[Proved]:
        return [(p.choice, p.radius) if p.radius >= 0 else (None, None) for p in voter.polls(texts)]

    return voter, "masking", by_masks


def _paired(decisions: Ints, radii: Ints) -> list[Proved]:
    return list(zip(decisions.tolist(), radii.tolist(), strict=True))


def _prove_all(
    prove: Prover, texts: Sequence[str], step: int, output: Output, progress: Progress
) -> list[Proved]:
    journal = output.journal("radii")
    found = [(index, radius) for part in journal.recover() for index, radius in part]
    rechecked = spread_sample(range(len(found)), _RECHECKED)
    if rechecked and prove([texts[i] for i in rechecked]) != [found[i] for i in rechecked]:
        raise another_model(output)
    if discard_if_finished(output, [journal]):
        found.clear()
    while len(found) < len(texts):
        progress("certify", len(found), len(texts))
        journal.append(part := prove(texts[len(found) : len(found) + step]))
        found += part
    return found


def _curve(rows: Sequence[CertifiedRow], radii: Sequence[int]) -> dict[int, float]:
    proved = np.sort([row.radius or 0 for row in rows if row.prediction == row.label])
    return {r: float(len(proved) - np.searchsorted(proved, r)) / len(rows) for r in radii}


def _attack(
    model: Classifier, data: Dataset, settings: CertifySettings, progress: Progress
) -> dict[int, int | None]:
    """With no limit but the budget. Each success is counted in the certificate's units."""
    from textarmor.commands.audit.run import audit  # it needs torch

    voting = isinstance(model, MaskedModel)
    result = audit(
        model,
        data,
        attacks=["typo"] if voting else ["synonym", "typo", "homoglyph", "evasion"],
        max_edits=_MOST_EDITS,
        max_queries=60 if voting else 150,
        min_similarity=0,
        language_rules=False,
        judge=False,
        seed=settings.seed,
        progress=progress,
    )
    # A row that was right counts as attacked only if an attack ran on it without an error.
    errors = {row.row for row in result.rows if row.status == "error"}
    tried = {row.row for row in result.rows if row.status != "not_applicable"}
    broken = {row.row for row in result.rows if row.status == "success"}
    found: dict[int, list[int]] = {row: [] for row in (tried - errors) | broken}
    for row in (row for row in result.rows if row.adversarial and row.within_budget):
        texts = row.text, str(row.adversarial)
        if not voting:
            found[row.row].append(
                Levenshtein.distance(
                    *(texts if settings.threat == "chars" else map(words_of, texts))
                )
            )
        elif len(before := texts[0].split()) == len(after := texts[1].split()):
            found[row.row].append(sum(a != b for a, b in zip(before, after, strict=True)))
    return {row: min(own, default=None) for row, own in found.items()}
