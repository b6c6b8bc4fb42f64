"""The default audit's attacks as one portfolio, which spares the rows that are already broken.

The main answer is each row's worst case, and one success settles that. Only a sample of the rows
meets every attack, so that each attack has figures of its own.
"""

from collections.abc import Iterable, Sequence, Set

from textarmor.attacks.recipe import Attack
from textarmor.tasks.attempts import Attempt

_SMALLEST_SAMPLE = 30
_SMALLEST_SHARE = 0.1


def sampled_share(rows: int) -> float:
    """The share of so many rows that meets every attack."""
    return max(_SMALLEST_SAMPLE / max(rows, _SMALLEST_SAMPLE), _SMALLEST_SHARE)


def in_running_order(attacks: Iterable[Attack]) -> list[Attack]:
    """Those within the word budget first, and of them those that need no helper model."""
    return sorted(attacks, key=lambda attack: (not attack.budgeted, attack.judged))


class Portfolio:
    """Knows which rows the next attack may skip, without moving any worst case."""

    def __init__(self, sample: Set[int], smallest_budget: int) -> None:
        self._sample = sample
        self._smallest_budget = smallest_budget
        self._broken: set[int] = set()
        self._broken_within_budget: set[int] = set()

    def spares(self, attack: Attack, row: int) -> bool:
        """Whether no success of the attack could change how the row is counted."""
        settled = self._broken_within_budget if attack.budgeted else self._broken
        return row in settled and row not in self._sample

    def learn(self, attack: Attack, attempts: Sequence[Attempt]) -> None:
        """Take in an attack's rows. Only a success that counts in every figure settles one."""
        for attempt in attempts:
            if attack.counted and attempt.is_realistic_success:
                self._broken.add(attempt.row)
                if attempt.words <= self._smallest_budget:
                    self._broken_within_budget.add(attempt.row)
