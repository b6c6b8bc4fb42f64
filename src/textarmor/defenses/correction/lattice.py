"""The likeliest ways through a passage, given the ways to read each stretch of it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import exp
from typing import NamedTuple

from textarmor.core.edits import Candidate, Edit, apply

_BEAM = 8
_MARGIN = 9.0  # a path is dropped when it costs this much more than the best that is as far along
_TEMPERATURE = 1.0

LEAST_PROBABILITY = 0.01
"""Less likely readings are not given."""


class Arc(NamedTuple):
    """One way to read the pieces from `start` up to `end`."""

    start: int
    end: int
    tokens: tuple[str, ...]
    cost: float
    """The cost of the tokens, each by itself, and of writing them as they were written."""
    edits: Candidate = ()


class _Path(NamedTuple):
    cost: float
    last: str
    edits: tuple[Edit, ...]


def decode(
    text: str, arcs: Iterable[Arc], pair_costs: Mapping[tuple[str, str], float], before: str
) -> list[tuple[Candidate, float]]:
    """The likely readings with their probabilities, the likeliest first, by a beam search.

    `before` is the token that precedes the first arc. It is empty if that is not known.
    """
    leaving = defaultdict(list)
    for arc in arcs:
        leaving[arc.start].append(arc)
    paths = defaultdict(list, {0: [_Path(0.0, before, ())]})
    for node in sorted(leaving):
        for cost, last, edits in _cheapest(paths.pop(node, [])):
            for arc in leaving[node]:
                total = cost + arc.cost
                previous = last
                for token in arc.tokens:
                    if previous:
                        total += pair_costs[previous, token]
                    previous = token
                paths[arc.end].append(_Path(total, previous, edits + arc.edits))
    return _probabilities(text, _cheapest(paths[max(paths)]))


def _cheapest(paths: list[_Path]) -> list[_Path]:
    paths.sort()
    return [path for path in paths[:_BEAM] if path.cost <= paths[0].cost + _MARGIN]


def _probabilities(text: str, paths: list[_Path]) -> list[tuple[Candidate, float]]:
    """Paths that give the same text are one reading, as likely as the likeliest of them."""
    weights: dict[str, tuple[Candidate, float]] = {}
    for path in paths:
        weight = exp((paths[0].cost - path.cost) / _TEMPERATURE)
        weights.setdefault(apply(text, path.edits), (path.edits, weight))
    total = sum(weight for _, weight in weights.values())
    shares = ((edits, weight / total) for edits, weight in weights.values())
    return [(edits, share) for edits, share in shares if share >= LEAST_PROBABILITY]
