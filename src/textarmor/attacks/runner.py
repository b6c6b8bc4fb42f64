"""All that it takes to attack an audit's rows, here or on a worker of a cluster."""

import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from textarmor.attacks.catalogue import ATTACKS
from textarmor.attacks.chance import Chance
from textarmor.attacks.engine import Engine
from textarmor.attacks.limits import Limits
from textarmor.attacks.recipe import Attack
from textarmor.attacks.recipes.base import RecipeContext
from textarmor.attacks.victim import Victim
from textarmor.core.caching import run_scope
from textarmor.core.dataset import Example
from textarmor.core.errors import InputError, exit_as_error
from textarmor.core.replies import Query
from textarmor.runtime import hub
from textarmor.runtime.device import pick_device
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.model import Answer, Model
from textarmor.text.judge import load_judge
from textarmor.text.language import Language

DEFAULT_SIMILARITY = 0.85

Case = tuple[Example, Answer]
"""An example, and the model's answer to it."""


class FinishedRow(NamedTuple):
    """One attack's result on one row, with what a resumed run needs of it."""

    row: Attempt
    queries: list[Query]
    """A sample of what the model was asked for it."""
    seconds: float
    """The time since the row before it finished."""


class Shard(NamedTuple):
    """A worker's unit: some rows for one attack."""

    attack: str
    cases: Sequence[Case]
    labels_only: bool
    chance: Chance


@dataclass(frozen=True, kw_only=True)
class AttackPlan:
    """All that an `AttackRunner` is made from. It can be sent to another machine."""

    model: Model
    surrogate: Model | None
    language: Language
    limits: Limits
    """The limits that all attacks share. The similarity limit is `min_similarity`."""
    min_similarity: float | None
    """The similarity limit. None gives each attack the default of its kind."""
    target_class: str | None
    from_class: str | None = None
    judge: bool
    seed: int
    custom_attacks: Sequence[Attack]
    synonyms: Mapping[str, list[str]] | None
    paraphraser: str
    epsilon: float
    audited: Sequence[Example]
    spare: Sequence[Example]
    """The data's other rows, which a sample left out."""
    replays: Mapping[tuple[str, int], Attempt]
    """The successes of an earlier audit, by attack and row."""


class AttackRunner:
    """Builds a plan's attacks, runs them on rows, and measures their successes."""

    def __init__(self, plan: AttackPlan, device: str) -> None:
        self.plan = plan
        self.victim = Victim(plan.model, plan.surrogate)
        self.context = RecipeContext(
            victim=self.victim,
            device=pick_device(device),
            language=plan.language,
            limits=plan.limits,
            audited=plan.audited,
            spare=plan.spare,
            from_class=plan.from_class,
            synonyms=plan.synonyms,
            paraphraser=plan.paraphraser,
            epsilon=plan.epsilon,
        )
        self._attacks = {attack.name: attack for attack in plan.custom_attacks}
        self.engine = Engine(
            self.victim,
            self.context.device,
            plan.model.labels.index(plan.target_class) if plan.target_class else None,
            plan.seed,
            plan.replays,
            similarity=self.context.similarity,
            source=plan.model.labels.index(plan.from_class) if plan.from_class else None,
        )

    def prepare(self, name: str) -> Attack:
        """The attack of this name, with the helper models that it needs loaded."""
        if name not in self._attacks:
            self._attacks[name] = ATTACKS[name].build(self.context)
        attack = self._attacks[name]
        limits = self.limits(attack)
        if limits.min_similarity:
            self.context.similarity.load()
        self.engine.entailment(attack, limits)
        if self._is_judged(attack):
            load_judge(self.context.device)
        return attack

    def limits(self, attack: Attack) -> Limits:
        """The limits that the attack keeps."""
        min_similarity = self.plan.min_similarity
        if min_similarity is None:
            min_similarity = DEFAULT_SIMILARITY if attack.judged else 0.0
        return replace(self.plan.limits, min_similarity=min_similarity)

    def run(self, attack: Attack, cases: Sequence[Case], chance: Chance) -> Iterator[FinishedRow]:
        """Attack each case, and give its row as soon as it is finished."""
        last = time.perf_counter()
        for row, queries, _ in self.engine.run(attack, self.limits(attack), cases, chance):
            now = time.perf_counter()
            yield FinishedRow(row, queries, now - last)
            last = now

    def measured(self, attack: Attack, rows: Sequence[Attempt]) -> list[Attempt]:
        """The rows, with a similarity and the judge's opinion on each success that lacks them."""
        measured = self._with_similarity(rows)
        if self._is_judged(attack):
            measured = self._with_opinion(attack, measured)
        return measured

    def _is_judged(self, attack: Attack) -> bool:
        return attack.judged and self.plan.judge and self.plan.language.has_meaning_models

    def _with_similarity(self, rows: Sequence[Attempt]) -> list[Attempt]:
        unknown = [row for row in rows if row.status == "success" and row.similarity is None]
        try:
            cosines = self.context.similarity.between(
                [(row.text, row.candidate) for row in unknown]
            )
        except InputError:
            if hub.offline():  # an attack with a similarity limit has loaded the model already
                return list(rows)
            raise
        return _filled(rows, "similarity", unknown, cosines)

    def _with_opinion(self, attack: Attack, rows: Sequence[Attempt]) -> list[Attempt]:
        unknown = [row for row in rows if row.status == "success" and row.meaning_kept is None]
        judge = load_judge(self.context.device)
        ask = judge.adds_no_contradiction if attack.kind == "additions" else judge.keeps_meaning
        opinions = ask([(row.text, row.candidate) for row in unknown])
        return _filled(rows, "meaning_kept", unknown, opinions)


def _filled(
    rows: Sequence[Attempt], field: str, chosen: Sequence[Attempt], values: Sequence[object]
) -> list[Attempt]:
    """The rows, with a field of each chosen one set to its value."""
    updated = {
        row.row: row.model_copy(update={field: value})
        for row, value in zip(chosen, values, strict=True)
    }
    return [updated.get(row.row, row) for row in rows]


class ShardWorker:
    """Attacks shards on a worker of a cluster, and keeps its helper models between them."""

    def __init__(self, plan: AttackPlan, device: str) -> None:
        self._helper_models: dict[Hashable, object] = {}
        with run_scope(self._helper_models):
            self._runner = AttackRunner(plan, device)

    @exit_as_error()
    def __call__(self, shard: Shard) -> list[FinishedRow]:
        """The shard's rows, attacked and measured."""
        with run_scope(self._helper_models):
            self._runner.victim.labels_only = shard.labels_only
            attack = self._runner.prepare(shard.attack)
            finished = list(self._runner.run(attack, shard.cases, shard.chance))
            rows = self._runner.measured(attack, [each.row for each in finished])
        return [each._replace(row=row) for each, row in zip(finished, rows, strict=True)]
