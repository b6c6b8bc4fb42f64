"""The likeliest ways through a passage, given the ways to read each stretch of it."""

from collections import defaultdict
from collections.abc import Mapping
from math import exp, inf
from typing import NamedTuple

from textarmor.core.edits import Candidate, Edit, apply
from textarmor.defenses.correction.usage import EDGE

_BEAM = 8
_MARGIN = 7.5  # a path is dropped when it costs this much more than the best that is as far along
_CONTEXT = 6.5  # the most by which the words around an arc are thought to help it

LEAST_PROBABILITY = 0.01
"""Less likely readings are not given."""


Choice = tuple[Candidate, float]
"""A reading of a passage, and its probability."""


class Passage(NamedTuple):
    """A part of a text that is read by itself."""

    text: str
    starts_text: bool
    ends_text: bool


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


def promising(arcs: list[Arc]) -> list[Arc]:
    """The arcs that lie on a path which context could make the best."""
    arcs = sorted(arcs)
    last = max(arc.end for arc in arcs)
    before = [0.0] + [inf] * last
    for arc in arcs:
        before[arc.end] = min(before[arc.end], before[arc.start] + arc.cost)
    after = [inf] * last + [0.0]
    for arc in reversed(arcs):
        after[arc.start] = min(after[arc.start], after[arc.end] + arc.cost)
    ceiling = after[0] + _CONTEXT
    return [arc for arc in arcs if before[arc.start] + arc.cost + after[arc.end] <= ceiling]


def decode(
    passage: Passage, arcs: list[Arc], pair_costs: Mapping[tuple[str, str], float]
) -> list[Choice]:
    """The likely readings, the likeliest first, by a beam search."""
    if not any(arc.edits for arc in arcs):
        return [((), 1.0)]
    leaving = defaultdict(list)
    for arc in arcs:
        leaving[arc.start].append(arc)
    if passage.ends_text:
        last_node = max(arc.end for arc in arcs)
        leaving[last_node].append(Arc(last_node, last_node + 1, (EDGE,), 0.0))
    paths = defaultdict(list, {0: [_Path(0.0, EDGE if passage.starts_text else "", ())]})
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
    return _probabilities(passage.text, _cheapest(paths[max(paths)]))


def _cheapest(paths: list[_Path]) -> list[_Path]:
    paths.sort()
    return [path for path in paths[:_BEAM] if path.cost <= paths[0].cost + _MARGIN]


def _probabilities(text: str, paths: list[_Path]) -> list[Choice]:
    """Paths that give the same text are one reading, as likely as the likeliest of them."""
    weights: dict[str, tuple[Candidate, float]] = {}
    for path in paths:
        weight = exp(paths[0].cost - path.cost)
        weights.setdefault(apply(text, path.edits), (path.edits, weight))
    total = sum(weight for _, weight in weights.values())
    shares = ((edits, weight / total) for edits, weight in weights.values())
    return [(edits, share) for edits, share in shares if share >= LEAST_PROBABILITY]
