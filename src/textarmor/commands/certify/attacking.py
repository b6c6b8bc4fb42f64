"""Attacking certified rows, to see how far the certificates are from what an attacker can do."""

from textarmor.core.dataset import Dataset
from textarmor.core.progress import Progress
from textarmor.models.certifiable import Prover
lazy from textarmor.commands.audit.run import audit

MOST_EDITS = 5

type Distances = dict[int, int | None]
"""For each attacked row, the fewest changes that made it wrong. None if no attack did."""


def attack_distances(prover: Prover, data: Dataset, seed: int, progress: Progress) -> Distances:
    """Attack with no limit but the budget, and count each success in the certificate's units."""
    attempts = audit(
        prover.model,
        data,
        attacks=list(prover.attacks),
        max_edits=MOST_EDITS,
        max_queries=prover.attack_queries,
        min_similarity=0,
        language_rules=False,
        judge=False,
        seed=seed,
        progress=progress,
    ).rows
    # A row that was right counts as attacked only if an attack ran on it without an error.
    errors = {attempt.row for attempt in attempts if attempt.status == "error"}
    tried = {attempt.row for attempt in attempts if attempt.status != "not_applicable"}
    broken = {attempt.row for attempt in attempts if attempt.status == "success"}
    distances: dict[int, list[int]] = {row: [] for row in (tried - errors) | broken}
    for attempt in attempts:
        if attempt.adversarial and attempt.within_budget:
            distance = prover.distance(attempt.text, attempt.adversarial)
            if distance is not None:
                distances[attempt.row].append(distance)
    return {row: min(values, default=None) for row, values in distances.items()}
