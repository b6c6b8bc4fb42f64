"""Spreading a capped audit's queries over its rows and attacks.

Each row climbs a ladder of steps: the likeliest attacks with a few queries, and then all of them
with ever more. A text that an earlier step tried costs nothing. A row leaves once it is broken, and
those that came nearest to breaking climb first. A wave is a set of rows that take a step together.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from textarmor.attacks.chance import VOTES, Chance
from textarmor.attacks.engine import Attacked
from textarmor.attacks.limits import Limits
from textarmor.attacks.recipe import Attack
from textarmor.attacks.runner import AttackRunner, Case
from textarmor.attacks.scheduler import Steps, run_together
from textarmor.core.progress import Progress
from textarmor.tasks.attempts import CUT_SHORT, Attempt

_LIKELIEST = ("evasion", "typo", "disguise", "characters", "homoglyph", "contextual", "synonym")
_FIRST_ALLOWANCE = 16  # the most queries of a row's first step
_GROWTH = 2  # each allowance is this many times the one before
_EARLY_ROUNDS = 4  # rounds for attacks within the word budget, before the others get a turn
_SHORTCUT_QUERIES = 3
_WITH_SHORTCUT = ("padding", "filler", "injection")  # they often succeed at the first try
_LEARNT = "universal"  # its trigger is searched once for all rows, and so cannot be rationed
_CONFIRMATIONS = 2  # queries that are set aside to confirm a success
_SMALLEST_WAVE = 16  # rows, so that requests stay in flight


class _Step(NamedTuple):
    attack: Attack
    allowance: int | None
    """The most queries of the search. None leaves it to the user's limits."""


@dataclass
class _Row:
    case: Case
    attempts: dict[str, Attempt] = field(default_factory=dict)
    """By attack, the result of its latest step."""
    ladder: list[_Step] = field(default_factory=list)
    margin: float = math.inf
    """The nearest that any attack came to the goal."""
    broken: bool = False

    def next_step(self) -> _Step | None:
        """The first step of an attack that has not reached its end here."""
        while self.ladder and not self.broken:
            if self.attempts[self.ladder[0].attack.name].capped:
                return self.ladder[0]
            del self.ladder[0]
        return None

    @property
    def cost(self) -> float:
        """How dear a success seems. It grows with the distance, and with each query in vain."""
        queries = sum(attempt.queries for attempt in self.attempts.values())
        return max(self.margin, 0) * queries if queries else 0


class Rationing:
    """Runs all of an audit's attacks together, within the queries that `available` gives."""

    def __init__(
        self,
        runner: AttackRunner,
        attacks: Sequence[Attack],
        chance: Chance,
        available: Callable[[], int],
        progress: Progress,
        *,
        within_budget: bool,
    ) -> None:
        """With `within_budget`, only a success that keeps to the word budget settles a row."""
        self._within_budget = within_budget
        self._runner = runner
        self._attacks = sorted(attacks, key=_rank)
        self._chance = chance
        self._available = available
        self._progress = progress
        self._total = available()
        self._confirmations = VOTES if chance.found else _CONFIRMATIONS
        self._rows: list[_Row] = []
        self.seconds: defaultdict[str, float] = defaultdict(float)
        """The time that each attack took."""

    def run(self, cases: Sequence[Case]) -> dict[str, list[Attempt]]:
        """Each attack's rows, in the order of the cases."""
        self._rows = [self._unattacked(case) for case in cases]
        counted = [attack for attack in self._attacks if attack.counted]
        searches = [attack for attack in self._attacks if attack.name != _LEARNT]
        within_budget = [attack for attack in counted if attack.budgeted]
        shortcuts = [
            _Step(attack, _SHORTCUT_QUERIES) for attack in counted if attack.name in _WITH_SHORTCUT
        ]
        reserve = len(shortcuts) * (_SHORTCUT_QUERIES + _CONFIRMATIONS)
        early = self._allowances(reserve)[:_EARLY_ROUNDS]

        self._climb(self._replays)
        self._climb(lambda _: _ladder(within_budget, early), reserve)
        self._climb(lambda _: list(shortcuts))
        self._climb(lambda _: _ladder(searches, self._allowances(0)))
        self._climb(lambda _: [_Step(each, None) for each in counted if each.name == _LEARNT])
        return {
            attack.name: [_final(row, attack) for row in self._rows] for attack in self._attacks
        }

    def _unattacked(self, case: Case) -> _Row:
        attempts = {
            attack.name: self._runner.engine.untried(attack, *case, self._chance)
            for attack in self._attacks
        }
        return _Row(case, attempts)

    def _replays(self, row: _Row) -> list[_Step]:
        """An attack that broke the row in an earlier audit replays that success after one query."""
        example, _ = row.case
        replays = self._runner.plan.replays
        attacks = [attack for attack in self._attacks if attack.name != _LEARNT]
        return [_Step(attack, 1) for attack in attacks if (attack.name, example.row) in replays]

    def _allowances(self, reserve: int) -> list[int]:
        """The steps' query limits, from one that every surviving row can get up to the total."""
        each = self._available() // max(len(self._survivors()), 1)
        share = max(each - reserve, each // 2) - 1
        allowances = [max(min(share, _FIRST_ALLOWANCE), 1)]
        while allowances[-1] < self._total:
            allowances.append(allowances[-1] * _GROWTH)
        return allowances

    def _survivors(self) -> list[_Row]:
        unbroken = [row for row in self._rows if not row.broken]
        return [row for row in unbroken if any(each.capped for each in row.attempts.values())]

    def _climb(self, ladder: Callable[[_Row], list[_Step]], reserve: int = 0) -> None:
        """Take steps until none is left, or only the `reserve` for each surviving row is."""
        for row in self._rows:
            row.ladder = [step for step in ladder(row) if _adds_to(row, step)]
        most_kept = self._available() // 2
        while wave := self._next_wave(
            self._available() - min(reserve * len(self._survivors()), most_kept)
        ):
            last = time.perf_counter()
            jobs = ((self._take(row, step), len(row.case[0].text)) for row, step in wave)
            for name in run_together(jobs):
                now = time.perf_counter()
                self.seconds[name] += now - last
                last = now
            self._progress("queries", max(self._total - self._available(), 0), self._total)

    def _next_wave(self, queries: int) -> list[tuple[_Row, _Step]]:
        """The next steps of the cheapest rows, as far as the queries cover them in full.

        A wave's first step may be shortened to fit the queries that are left.
        """
        waiting = sorted((row for row in self._rows if row.next_step()), key=lambda row: row.cost)
        untouched = sum(not row.cost for row in waiting)
        wave: list[tuple[_Row, _Step]] = []
        for row in waiting[: max(untouched, len(waiting) // 3, _SMALLEST_WAVE)]:
            step = row.ladder[0]
            price = (step.allowance or 1) + self._confirmations  # it may repeat no earlier text
            if price > queries:
                if wave or not self._is_worth_a_step(queries):
                    break
                step = step._replace(allowance=step.allowance and queries - self._confirmations)
            del row.ladder[0]
            wave.append((row, step))
            queries -= price
        return wave

    def _is_worth_a_step(self, queries: int) -> bool:
        """Whether the last queries merit a step. A few would go in tiny requests, in vain."""
        is_all = self._available() == self._total
        return queries > self._confirmations and (is_all or queries >= _FIRST_ALLOWANCE)

    def _take(self, row: _Row, step: _Step) -> Steps[str]:
        """Take the step, and give its attack's name."""
        attack = step.attack
        limits = self._limits(step)
        attacked: Attacked = yield from self._runner.engine.attack(
            attack, limits, *row.case, self._chance
        )
        attempt = attacked.row
        is_rationed = limits.max_queries != self._runner.plan.limits.max_queries
        if attempt.status == "out_of_queries" and is_rationed:
            attempt = attempt.stopped_by_cap()
        earlier = row.attempts[attack.name]
        if attempt.capped and earlier.reason == CUT_SHORT and not attempt.queries > earlier.queries:
            attempt = earlier
        row.attempts[attack.name] = attempt
        row.margin = min(row.margin, attacked.margin)
        settles = attack.counted and (attack.budgeted or not self._within_budget)
        if attempt.status == "success" and settles:
            row.broken = True
        return attack.name

    def _limits(self, step: _Step) -> Limits:
        limits = self._runner.limits(step.attack)
        bounds = [most for most in (step.allowance, limits.max_queries) if most]
        most_queries = min(bounds, default=None)
        return replace(limits, max_queries=most_queries, thrifty=True)


def _rank(attack: Attack) -> int:
    return _LIKELIEST.index(attack.name) if attack.name in _LIKELIEST else len(_LIKELIEST)


def _ladder(attacks: Sequence[Attack], allowances: Sequence[int]) -> list[_Step]:
    """Each attack at each allowance, with the likeliest attack a round ahead of the others."""
    first = [_Step(attack, allowance) for attack in attacks[:1] for allowance in allowances[:2]]
    return first + list(_later_rounds(attacks, allowances))


def _later_rounds(attacks: Sequence[Attack], allowances: Sequence[int]) -> Iterator[_Step]:
    for index, allowance in enumerate(allowances):
        yield from (_Step(attack, allowance) for attack in attacks[1:])
        for ahead in allowances[index + 2 : index + 3]:
            yield from (_Step(attack, ahead) for attack in attacks[:1])


def _adds_to(row: _Row, step: _Step) -> bool:
    """Whether the step goes further than its attack has gone on the row."""
    spent = row.attempts[step.attack.name].queries
    return step.allowance is None or step.allowance > spent


def _final(row: _Row, attack: Attack) -> Attempt:
    attempt = row.attempts[attack.name]
    return attempt.skipped() if row.broken and attempt.capped else attempt
