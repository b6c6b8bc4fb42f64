"""How many queries an audit of a model without gradients will take."""

from collections.abc import Sequence
from typing import NamedTuple

from textarmor.attacks.limits import Limits
from textarmor.attacks.recipe import Attack
from textarmor.core.dataset import Example


class _Cost(NamedTuple):
    """The queries that one attack spends on a row that withstands it."""

    per_word: float
    most: int


_SEARCH = _Cost(per_word=45, most=700)
_ADDITIONS = _Cost(per_word=10, most=50)
_COSTS = {
    "synonym": _Cost(2, 100),
    "contextual": _Cost(2, 100),
    "filler": _Cost(10, 150),
    "padding": _Cost(3, 3),
    "universal": _Cost(1, 1),
    "characters": _Cost(350, 1100),
    "disguise": _Cost(200, 1100),
}
_TO_BREAK = 35  # queries for a row that is easily broken, with their confirmations
_COSTED_EDITS = 3  # the word budget that the costs above assume
_TRIGGER = 500  # queries for the search of one class's universal trigger


class Estimate(NamedTuple):
    """The queries of a whole audit, in the two extreme cases."""

    fragile: int
    """If every attack breaks every row early."""
    robust: int
    """If every row withstands every attack."""


def estimate_queries(
    attacks: Sequence[Attack], examples: Sequence[Example], limits: Limits
) -> Estimate:
    """For a model that gets every row right. Rows that it gets wrong cost one query."""
    lengths = [len(example.text.split()) for example in examples]
    searches = [_full_search(attack, words, limits) for attack in attacks for words in lengths]
    fixed = len(examples)
    if any(attack.name == "universal" for attack in attacks):
        fixed += _TRIGGER * len({example.label for example in examples})
    return Estimate(
        fragile=fixed + round(sum(min(queries, _TO_BREAK) for queries in searches)),
        robust=fixed + round(sum(searches)),
    )


def _full_search(attack: Attack, words: int, limits: Limits) -> float:
    cost = _COSTS.get(attack.name, _SEARCH if attack.budgeted else _ADDITIONS)
    queries = min(cost.per_word * words, cost.most)
    if attack.budgeted:
        queries *= sum(limits.budgets) / _COSTED_EDITS
    return min(queries, limits.max_queries or queries)
