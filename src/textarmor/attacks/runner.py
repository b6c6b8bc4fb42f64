"""All that it takes to attack an audit's rows, here or on a worker of a cluster."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from textarmor.attacks.catalogue import ATTACKS, Context
from textarmor.attacks.chance import Chance
from textarmor.attacks.engine import Engine
from textarmor.attacks.limits import Limits, Rule
from textarmor.attacks.recipe import Attack
from textarmor.attacks.victim import Victim
from textarmor.core.dataset import Example
from textarmor.core.errors import exit_as_error
from textarmor.core.replies import Query
from textarmor.pages.result import SavedSettings
from textarmor.runtime.device import pick_device
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.model import Model
from textarmor.text.judge import load_judge
from textarmor.text.similarity import load_similarity

DEFAULT_SIMILARITY = 0.85

Case = tuple[Example, Any]
"""An example, and the model's answer to it."""


class FinishedRow(NamedTuple):
    row: Attempt
    queries: list[Query]
    """A sample of what the model was asked for it."""
    seconds: float
    """Since the row before."""


class Shard(NamedTuple):
    attack: str
    cases: Sequence[Case]
    labels_only: bool
    chance: Chance


@dataclass(frozen=True)
class Orders:
    """What an arsenal is made from. It can be sent to another machine."""

    model: Model
    surrogate: Model | None
    settings: SavedSettings
    own_attacks: Sequence[Attack]
    rules: tuple[Rule, ...]
    synonyms: Mapping[str, list[str]] | None
    audited: Sequence[Example]
    spare: Sequence[Example]
    replays: Mapping[tuple[str, int], Attempt]


class AttackRunner:
    def __init__(self, orders: Orders, device: str) -> None:
        self.orders, settings = orders, orders.settings
        self.victim, self._device = Victim(orders.model, orders.surrogate), pick_device(device)
        context = Context(
            self.victim,
            self._device,
            orders.audited,
            orders.spare,
            orders.synonyms,
            settings.paraphraser or "",
            settings.epsilon,
        )
        own = {attack.name: attack for attack in orders.own_attacks}
        self.attacks = {name: own.get(name) or ATTACKS[name](context) for name in settings.attacks}
        target = orders.model.labels.index(settings.target_class) if settings.target_class else None
        self._engine = Engine(self.victim, self._device, target, settings.seed, orders.replays)
        load_similarity(self._device)  # a failed download should come before the long work
        for attack in self.attacks.values():
            self._engine.entailment(attack, self.limits(attack))
            if attack.judged and settings.judge:
                load_judge(self._device)

    @exit_as_error()
    def __call__(self, shard: Shard) -> list[FinishedRow]:
        """A worker's unit."""
        self.victim.labels_only = shard.labels_only
        attack = self.attacks[shard.attack]
        finished = list(self.attack(attack, shard.cases, shard.chance))
        rows = self.measured(attack, [each.row for each in finished])
        return [each._replace(row=row) for each, row in zip(finished, rows, strict=True)]

    def limits(self, attack: Attack) -> Limits:
        settings, usual = self.orders.settings, DEFAULT_SIMILARITY if attack.judged else 0.0
        similarity = usual if settings.min_similarity is None else settings.min_similarity
        budgets, rules = tuple(settings.budgets), self.orders.rules
        return Limits(budgets, similarity, settings.max_queries, settings.language_rules, rules)

    def attack(
        self, attack: Attack, cases: Sequence[Case], chance: Chance
    ) -> Iterator[FinishedRow]:
        last = time.perf_counter()
        for row, queries in self._engine.run(attack, self.limits(attack), cases, chance):
            now = time.perf_counter()
            yield FinishedRow(row, queries, now - last)
            last = now

    def measured(self, attack: Attack, rows: Sequence[Attempt]) -> list[Attempt]:
        """Each success with its similarity and the judge's opinion, where it has none yet."""
        successes = [row for row in rows if row.status == "success"]
        updates: dict[int, dict[str, Any]] = defaultdict(dict)
        unknown = [row for row in successes if row.similarity is None]
        cosines = load_similarity(self._device).between([(r.text, r.candidate) for r in unknown])
        for row, cosine in zip(unknown, cosines, strict=True):
            updates[row.row]["similarity"] = cosine
        if attack.judged and self.orders.settings.judge:
            judge = load_judge(self._device)
            unjudged = [row for row in successes if row.meaning_kept is None]
            ask = judge.adds_no_contradiction if attack.kind == "additions" else judge.keeps_meaning
            opinions = ask([(row.text, row.candidate) for row in unjudged])
            for row, opinion in zip(unjudged, opinions, strict=True):
                updates[row.row]["meaning_kept"] = opinion
        return [r.model_copy(update=updates[r.row]) if r.row in updates else r for r in rows]
