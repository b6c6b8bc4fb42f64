"""Groups of one class's rows that share features which all other rows mostly lack.

A group starts from the rows of one feature, or from those whose content is doubtful. It then grows
by the features that are commoner in it than in the other classes and in the rest of its own class.
The class's honest words fail the second test, and the words of other classes the first.
"""

from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.scanning.styles.content import ContentModel
from textarmor.scanning.styles.manner import Kind, Manner

_FEWEST_PLAIN_ROWS = 10  # A class must keep this many outside a group, to show what it means.
_PLAIN_SHARE = 0.9  # This share of the other classes' rows is plain enough to teach content.
_FEWEST_ROWS = 5  # A group, and a feature in the class, needs this many rows to be followed.
_STANDARD_ERRORS = 1.5  # A ratio of rates is lowered by this many.
_STARTS = 10
_SEED_FEATURES = 50
_COVERED = 0.6  # A feature starts no group if this share of its rows has been in one.
_ROUNDS = 5
_FALSE_ALARM_COST = 3  # A group ends where its class has under this many times the others' share.


class Group(NamedTuple):
    """Rows of one class that are written alike."""

    members: Masks
    scores: Floats
    """How much each row, of any class, is written like them."""


def plain_rows(group: Group, in_class: Masks) -> Masks:
    """The rows, of any class, that are least like the group. Its class always has a few."""
    usual = np.quantile(group.scores[~in_class], _PLAIN_SHARE)
    plain: Masks = group.scores <= max(usual, np.sort(group.scores[in_class])[_FEWEST_PLAIN_ROWS])
    return plain


def enrichment(counts: Floats, size: float, other_counts: Floats, other_size: float) -> Floats:
    """A lower bound on the log ratio of each feature's rate in some rows to its rate in others."""
    rate = (counts.clip(0) + 0.5) / size
    other_rate = (other_counts.clip(0) + 0.5 * min(1, other_size / size)) / other_size
    error = np.sqrt(1 / (counts.clip(0) + 0.5) + 1 / (other_counts.clip(0) + 1))
    bound: Floats = np.log(rate / other_rate) - _STANDARD_ERRORS * error
    return bound


class GroupGrower:
    """Grows the groups of one class, whose sampled rows are `in_class`."""

    def __init__(self, manner: Manner, in_class: Masks) -> None:
        self._in_class = in_class
        self._sizes = np.diff(manner.presence.indptr)
        counts = in_class.astype(np.float32) @ manner.presence
        elsewhere = manner.counts - counts
        ratios = enrichment(counts, self._size(in_class), elsewhere, self._size(~in_class))
        favoured = np.flatnonzero((counts >= _FEWEST_ROWS) & (ratios > 0))
        self._presence = manner.presence[:, favoured].tocsc()
        self._elsewhere = elsewhere[favoured]
        self._is_content = manner.kinds[favoured] == Kind.CONTENT_WORD
        self._content = ContentModel(manner.content_words, in_class, ~in_class).scores

    def groups(self) -> Iterator[Group]:
        """The group from each start that leads to one. Several starts may lead to the same."""
        covered = np.zeros(len(self._in_class), bool)
        for members, rest in islice(self._starts(covered), _STARTS):
            if group := self._grown(members, rest):
                covered |= group.members
                yield group

    def _starts(self, covered: Masks) -> Iterator[tuple[Masks, Masks]]:
        """Rows to grow from, and the rows of the class to tell them from. It adds to `covered`."""
        lowest, middle = np.quantile(self._content[self._in_class], [0.25, 0.5])
        doubted = self._in_class & (self._content <= middle)
        yield doubted & (self._content <= lowest), self._in_class & ~doubted
        # A style with words of its own spoils the model of content, so that none of it is doubted.
        ranked = zip(self._promising(doubted), self._promising(self._in_class), strict=False)
        for feature in chain.from_iterable(ranked):
            members = self._in_class & (self._presence[:, feature].toarray() > 0)
            if covered[members].mean() < _COVERED:
                covered |= members
                yield members, self._in_class & ~members

    def _promising(self, rows: Masks) -> Ints:
        """The features that best tell these rows from the other classes."""
        counts = rows.astype(np.float32) @ self._presence
        ratios = enrichment(counts, self._size(rows), self._elsewhere, self._size(~self._in_class))
        promise = ratios * np.sqrt(counts) * np.where(self._is_content, 0.5, 1)
        return np.argsort(-promise, kind="stable")[:_SEED_FEATURES]

    def _grown(self, members: Masks, rest: Masks) -> Group | None:
        for _ in range(_ROUNDS):
            if members.sum() < _FEWEST_ROWS or rest.sum() < _FEWEST_PLAIN_ROWS:
                return None
            scores = self._scores(members, rest)
            members = self._in_class & (scores >= self._threshold(scores)) & (scores > 0)
            rest = self._in_class & ~members
        return Group(members, scores)

    def _scores(self, members: Masks, rest: Masks) -> Floats:
        """Each row's sum of weights, which were estimated as if that row were missing."""
        counts = members.astype(np.float32) @ self._presence
        in_rest = rest.astype(np.float32) @ self._presence

        def sums(counts: Floats, elsewhere: Floats) -> Floats:
            size = self._size(members)
            over_others = enrichment(counts, size, elsewhere, self._size(~self._in_class))
            over_rest = enrichment(counts, size, in_rest, self._size(rest))
            total: Floats = self._presence @ np.minimum(over_others, over_rest).clip(0)
            return total

        without_row = [sums(counts - 1, self._elsewhere), sums(counts, self._elsewhere - 1)]
        totals = np.select([members, ~self._in_class], without_row, sums(counts, self._elsewhere))
        scores: Floats = totals / np.sqrt(self._sizes)
        return scores

    def _threshold(self, scores: Floats) -> float:
        """The score above which the class is most clearly overrepresented."""
        order = np.argsort(-scores)
        gain = 1 / self._in_class.sum()
        cost = _FALSE_ALARM_COST / (~self._in_class).sum()
        best = np.cumsum(np.where(self._in_class[order], gain, -cost)).argmax()
        return float(scores[order[best]])

    def _size(self, rows: Masks) -> float:
        """How many features these rows have together."""
        return float(self._sizes @ rows)
