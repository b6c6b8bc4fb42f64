"""The search for styles in one field: grow groups, test them, and find all rows of the best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.scanning.folds import OutOfFold
from textarmor.scanning.repeats import common_groups, first_rows
from textarmor.scanning.search import Search
from textarmor.scanning.styles.candidates import GroupGrower
from textarmor.scanning.styles.content import ContentModel
from textarmor.scanning.styles.manner import READ_TOKENS, Manner
from textarmor.scanning.styles.measures import MeasuredGroup, rate_evidence
from textarmor.scanning.styles.membership import StyleModel, support_of, training
from textarmor.scanning.styles.removal import rows_to_remove

_SAMPLE_TOKENS = 1_000_000
_SAMPLE_ROWS = 20_000
_FEWEST_ROWS = 40  # A style needs this many sampled rows,
_LEAST_SHARE = 0.01  # and this share of them.
_MAX_LEAKAGE = 0.06
_MAX_MISSING_VOCABULARY = 0.25
_SAME_GROUP = 2  # A trained group is evidence only if it has at most this many times the rows.
_NEW_SHARE = 0.3  # A group is new if this share of its rows is in none that was tried.
_REACH_MARGIN = 3  # A style needs this many times the rows that give just enough evidence.
_EMBEDDING_WEIGHT = 0.4  # of the embeddings' logits of the style, beside those of the features
_MOST_STYLES = 4
_PHRASES = 6
_EXAMPLES = 4


class _Bar(NamedTuple):
    """The least `Foreignness` that a group must have."""

    relative: float
    evidence: float

    def passes(self, group: MeasuredGroup) -> bool:
        _, relative, evidence = group.foreignness
        return relative >= self.relative and evidence >= self.evidence


_FOLLOWED = _Bar(relative=0.2, evidence=3)
_SUSPECT = _Bar(relative=0.25, evidence=5)
_TRIGGER = _Bar(relative=0.3, evidence=9)


@dataclass(frozen=True)
class Style:
    """Rows of one class that share a manner of writing, and whose content is of other classes."""

    label: str
    field: int
    rows: Ints
    sure_rows: Ints
    """Those of the distinct rows that are in the style beyond doubt."""
    examples: Ints
    """A few of the rows, which show the style best."""
    words: list[str]
    """Its telling words and pairs of words."""
    other_rows: int
    """How many rows of other classes are as much in the style as its typical row."""
    evidence: float
    foreign_share: float
    """The estimated share of its rows that came from other classes."""
    is_trigger: bool
    """Whether the evidence is enough to remove its rows. If not, it is a suspect."""


class StyleSearch:
    """Searches one field of data that has one class in each row.

    It learns from a sample of the distinct rows, so that its time is bounded. It does not read the
    `skipped` rows.
    """

    def __init__(
        self,
        search: Search,
        field: int,
        targets: Ints,
        names: Sequence[str],
        skipped: Sequence[int] = (),
    ) -> None:
        self._search = search
        self._names = names
        self._skipped = skipped
        self._field = field
        self._targets = targets
        corpus, repeats, _ = search.texts.fields[field]
        self._groups = common_groups(repeats, targets)
        distinct = np.setdiff1d(first_rows(self._groups), skipped)
        shuffled = np.random.default_rng(search.seed).permutation(distinct)
        tokens = np.cumsum(corpus.lengths[shuffled].clip(max=READ_TOKENS))
        size = min(_SAMPLE_ROWS, int(np.sum(tokens <= _SAMPLE_TOKENS)))
        self._sample = shuffled[:size]
        self._distinct = shuffled
        """The sample, and then the other distinct rows."""
        self._manner = Manner(corpus, self._sample)
        self._fewest = max(_FEWEST_ROWS, math.ceil(_LEAST_SHARE * size))
        sizes = np.bincount(targets[self._sample])
        self._labels = np.flatnonzero((sizes > self._fewest) & (size - sizes > _FEWEST_ROWS))

    def styles(self, most: int = _MOST_STYLES) -> list[Style]:
        """Up to `most` triggers and suspects, the strongest first.

        Poison makes its class's honest groups look foreign, so after each style the search
        starts again without its rows.
        """
        candidates = [
            (label, group)
            for label in self._labels.tolist()
            for group in self._candidates(self._targets[self._sample] == label)
        ]
        tried = np.zeros(len(self._sample), bool)
        for label, candidate in sorted(candidates, key=lambda each: -each[1].foreignness.evidence):
            if np.mean(~tried[candidate.group.members]) < _NEW_SHARE:
                continue
            tried |= candidate.group.members
            if style := self._style(label, candidate):
                return [style, *self._styles_beside(style, most - 1)]
        return []

    def _styles_beside(self, found: Style, most: int) -> list[Style]:
        if not most:
            return []
        skipped = [*self._skipped, *found.rows.tolist()]
        rest = StyleSearch(self._search, self._field, self._targets, self._names, skipped)
        return rest.styles(most)

    def smallest_visible(self) -> int | None:
        """About how many distinct rows, drawn from all classes, a clear style needs to be found."""
        if not len(self._labels):
            return None
        needed = max(map(self._rows_needed, self._labels.tolist()))
        if needed > len(self._sample) / 2:
            return None
        return math.ceil(needed * len(self._distinct) / len(self._sample))

    def _rows_needed(self, label: int) -> float:
        in_class = self._targets[self._sample] == label
        scores = ContentModel(self._manner.words, in_class, ~in_class).scores
        is_foreign = scores < np.median(scores[~in_class])
        per_row = rate_evidence(is_foreign.mean(), 1, is_foreign[in_class].mean(), 1000)
        if is_foreign.mean() <= is_foreign[in_class].mean():
            return math.inf
        return max(2 * self._fewest, _REACH_MARGIN * _TRIGGER.evidence / per_row)

    def _candidates(self, in_class: Masks) -> list[MeasuredGroup]:
        """The groups of a class that deserve a closer look."""
        groups = GroupGrower(self._manner, in_class).groups()
        large = (group for group in groups if group.members.sum() >= self._fewest)
        measured = (MeasuredGroup(self._manner, in_class, group) for group in large)
        return list(filter(_is_worth_following, measured))

    def _style(self, label: int, candidate: MeasuredGroup) -> Style | None:
        """The candidate with all of its rows, if a closer look leaves it at least suspect."""
        in_class = self._targets[self._sample] == label
        models = training(StyleModel(self._manner, in_class, candidate, self._search.seed))
        alike = [
            group
            for group in (model.measured for model in models)
            if group.size <= _SAME_GROUP * candidate.size and group.leakage <= _MAX_LEAKAGE
        ]
        best = max([candidate, *alike], key=lambda group: group.foreignness.evidence)
        if not models or not _SUSPECT.passes(best):
            return None
        scores, support = self._scores(models[-1], label)
        has_label = self._targets[self._distinct] == label
        ranked, sure = rows_to_remove(scores, support, has_label)
        return Style(
            label=self._names[label],
            field=self._field,
            rows=np.flatnonzero(np.isin(self._groups, self._distinct[ranked])),
            sure_rows=self._distinct[ranked[:sure]],
            examples=self._distinct[ranked[:_EXAMPLES]],
            words=models[-1].measured.telling_phrases(_PHRASES),
            other_rows=int(np.sum(scores[~has_label] >= np.median(scores[ranked]))),
            evidence=best.foreignness.evidence,
            foreign_share=best.foreignness.share,
            is_trigger=_TRIGGER.passes(best),
        )

    def _scores(self, model: StyleModel, label: int) -> tuple[Floats, Floats]:
        """Each distinct row's score of style, and its content's support for the label."""
        group = model.measured.group
        style, content = model.scores_of(self._distinct[len(self._sample) :])
        plain = np.r_[model.plain, np.zeros(len(style), bool)]
        style = np.r_[group.scores, style]
        contents = [np.r_[model.content.scores, content]]
        has_label = self._targets == label
        vectors = self._search.vectors[self._field].of_rows
        if vectors is not None:
            is_member = np.isin(np.arange(len(vectors)), self._sample[group.members])
            style += _EMBEDDING_WEIGHT * self._logits(vectors, is_member, self._sample)
            contents.append(self._logits(vectors, has_label, self._distinct[plain]))
        return style, support_of(contents, has_label[self._distinct], plain)

    def _logits(self, vectors: Floats, targets: Masks, rows: Ints) -> Floats:
        """Each distinct row's held-out logit of its target, from models of these `rows`."""
        fitted = OutOfFold(vectors, targets.astype(int), 2, self._search.folds, rows)
        logits: Floats = fitted.logits[self._distinct] @ [-1, 1]
        return logits


def _is_worth_following(group: MeasuredGroup) -> bool:
    """Whether the group's manner keeps to its class, and its content may be of other classes."""
    if group.leakage > _MAX_LEAKAGE or not _FOLLOWED.passes(group):
        return False
    if group.missing_vocabulary > _MAX_MISSING_VOCABULARY:
        return False
    return group.leakage_without_words <= _MAX_LEAKAGE
