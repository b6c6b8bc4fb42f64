"""Choosing a model's prover, and running it so that an interrupted run can resume."""

from collections.abc import Sequence

from textarmor.attacks.chance import answers_repeat
from textarmor.certificates.masking import MaskedModel, MaskingProver, mask_of
from textarmor.commands.certify.settings import Threat
from textarmor.commands.resuming import another_model, check_fingerprint, discard_if_finished
from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.core.progress import Progress
from textarmor.core.replies import spread_sample
from textarmor.jobs.folder import Output
from textarmor.models.architectures.transformer import pretrained_tokenizer
from textarmor.models.certifiable import Certificate, Prover, own_prover
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import FINGERPRINT_ROWS

_RECHECKED_ROWS = 32  # a resumed run proves this many saved rows again, as a check
_HOW_TO_TRAIN = {
    "chars": "textarmor train votes DATA --out FOLDER",
    "poison": "textarmor train logreg DATA --partitions 500 --out FOLDER",
}


def choose_prover(model: Classifier, threat: Threat) -> Prover:
    """The model's own prover. Against changed words, any other model votes on masked texts."""
    if prover := own_prover(model, threat):
        return prover
    if threat != "words":
        raise InputError(
            f"{model.name} has no certificate against {threat}. Train one: {_HOW_TO_TRAIN[threat]}"
        )
    tokenizer = pretrained_tokenizer(model.encoder) if model.encoder else None
    return MaskingProver(MaskedModel(model, mask_of(tokenizer)))


def most_queries(prover: Prover, rows: int) -> int:
    """The most texts that a fresh run sends: the proofs, the fingerprint and its repeats."""
    fingerprint = min(rows, FINGERPRINT_ROWS)
    return rows * prover.queries_per_row + fingerprint + min(4 * fingerprint, 128)


def prove_all(
    prover: Prover, texts: Sequence[Text], output: Output, progress: Progress
) -> list[Certificate]:
    """A certificate for each text. Those that an unfinished run left in the folder are kept."""
    _check_voter(prover, texts[:FINGERPRINT_ROWS], output)
    journal = output.journal("radii")
    certificates = [Certificate(*fields) for batch in journal.recover() for fields in batch]
    if not _still_hold(prover, texts, certificates):
        raise another_model(output)
    if discard_if_finished(output, [journal]):
        certificates.clear()
    for start in range(len(certificates), len(texts), prover.batch_rows):
        progress("certify", start, len(texts))
        batch = prover.prove(texts[start : start + prover.batch_rows])
        journal.append(batch)
        certificates += batch
    return certificates


def _check_voter(prover: Prover, texts: Sequence[Text], output: Output) -> None:
    """Refuse a model whose answers vary between calls, or differ from an earlier run's."""
    replies = prover.voter.fingerprint(texts)
    if not answers_repeat(prover.voter, texts, replies):
        raise InputError(
            f"{prover.model.name} answers the same text differently from one call to the next, so "
            "nothing can be proved about it. Turn off its dropout or sampling."
        )
    check_fingerprint(output, replies)


def _still_hold(prover: Prover, texts: Sequence[Text], saved: Sequence[Certificate]) -> bool:
    rows = spread_sample(range(len(saved)), _RECHECKED_ROWS)
    return not rows or prover.prove([texts[i] for i in rows]) == [saved[i] for i in rows]
