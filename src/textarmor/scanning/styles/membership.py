"""Which rows of a class are in a style, learnt from a rough group by self-training.

A poisoned row is in the style, and its content is of any class. A clean row of the class is written
like the rows of other classes, which all count as clean, and its content speaks for its label.
"""

from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.preprocessing import normalize

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.models.architectures.logreg import logistic
from textarmor.scanning.folds import Blend
from textarmor.scanning.styles.candidates import Group, plain_rows
from textarmor.scanning.styles.content import ContentModel
from textarmor.scanning.styles.manner import Manner
from textarmor.scanning.styles.measures import MeasuredGroup

_FOLDS = 4
_INVERSE_PENALTY = 10.0
_MAX_SUPPORT = 4  # A row's content counts for at most this many nats.
_OWN_WEIGHT = 0.4  # While a group widens, a row whose content is of its class counts this much.
_SURELY_CLEAN = -1.4  # the log-odds of poison below which a row teaches what clean rows are like
_EMPHASIS = 2  # A telling feature is scaled up by this many times its log ratio of rates.
_WIDENINGS = 6
_SHARPENINGS = 2
_SETTLED = 0.015  # A group has settled when a step changes its size by less than this share.
_KEPT_FOREIGNNESS = 0.6  # A group has drifted if less than this share of its foreignness is left.
_FEWEST_MEMBERS = 20
_ROWS_AT_ONCE = 5000


class StyleModel:
    """A model of one style, and a model of content that has seen next to none of it."""

    def __init__(self, manner: Manner, in_class: Masks, start: MeasuredGroup, seed: int) -> None:
        self._manner = manner
        self._in_class = in_class
        self._rng = np.random.default_rng(seed)
        self._idf = np.log(len(in_class) / (1 + manner.counts)) + 1
        self._scales = self._idf
        self._weights = np.zeros(len(self._idf))
        self._bias = 0.0
        self._odds = np.where(start.group.members, np.inf, -np.inf)
        self.measured = start
        """The sampled rows that are probably in the style, with scores from held-out folds."""
        self._fit_content(start.group)

    def widened(self) -> Self:
        """Learn mostly what tells the members whose content is doubtful from the other classes.

        Poison that is still outside the group then counts for little, and cannot hold it back.
        """
        foreign = expit(logit(1 - self._in_class.mean()) - self._support)
        of_members = foreign + _OWN_WEIGHT * (1 - foreign)
        of_rest = _OWN_WEIGHT * (1 - foreign) * (self._odds < _SURELY_CLEAN)
        members = self.measured.group.members
        importance = np.select([members, self._in_class], [of_members, of_rest], 1)
        return copy(self)._fit(importance, self._idf)

    def sharpened(self) -> Self:
        """Learn what tells the members from all other rows, chiefly by their telling features."""
        scales = self._idf * (1 + _EMPHASIS * self.measured.ratios)
        return copy(self)._fit(np.ones(len(self._in_class)), scales)

    def scores_of(self, rows: Ints) -> tuple[Floats, Floats]:
        """The scores of style and of content for rows that are not in the sample."""
        style = np.empty(len(rows))
        content = np.empty(len(rows))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            batch = slice(start, start + _ROWS_AT_ONCE)
            presence = self._manner.presence_in(rows[batch])
            style[batch] = self._features(presence) @ self._weights + self._bias
            content[batch] = self.content.scores_of(presence[:, self._manner.is_word])
        return style, content

    def _features(self, presence: sparse.csr_array) -> sparse.csr_array:
        features = presence.copy()
        features.data *= self._scales[features.indices]
        return sparse.csr_array(normalize(features, copy=False))

    def _fit(self, importance: Floats, scales: Floats) -> Self:
        self._scales = scales
        members = self.measured.group.members
        scores = self._cross_validate(members, importance)
        self._fit_content(Group(members, scores))
        self._odds = PoisonOdds(scores, self._support, self._in_class)(scores, self._support)
        group = Group(self._in_class & (self._odds > 0), scores)
        self.measured = MeasuredGroup(self._manner, self._in_class, group)
        return self

    def _cross_validate(self, members: Masks, importance: Floats) -> Floats:
        """Each row's score by the model of the other folds. The mean of those models is kept."""
        features = self._features(self._manner.presence)
        totals = np.where(members, importance[members].sum(), importance[~members].sum())
        balanced = importance / totals * len(members) / 2
        folds = self._rng.integers(_FOLDS, size=len(members))
        scores = np.empty(len(members))
        self._weights = np.zeros(features.shape[1])
        self._bias = 0.0
        for fold in range(_FOLDS):
            rows = np.flatnonzero((folds != fold) & (importance > 0))
            weights, bias = logistic(
                features[rows],
                members[rows].astype(int),
                2,
                balanced[rows],
                inverse_penalty=_INVERSE_PENALTY,
                tolerance=1e-3,
            )
            scores[folds == fold] = features[folds == fold] @ weights[:, 1] + bias[1]
            self._weights += weights[:, 1] / _FOLDS
            self._bias += bias[1] / _FOLDS
        return scores

    def _fit_content(self, group: Group) -> None:
        self.plain = plain_rows(group, self._in_class)
        inside = self.plain & self._in_class
        self.content = ContentModel(self._manner.words, inside, self.plain & ~self._in_class)
        self._support = support_of([self.content.scores], self._in_class, self.plain)


def training(model: StyleModel) -> list[StyleModel]:
    """Ever better models of a style. A step that drifts to the class's honest rows is undone."""
    least = _KEPT_FOREIGNNESS * min(1, model.measured.foreignness.relative)
    models = [model.sharpened()]
    if models[0].measured.size < _FEWEST_MEMBERS:
        return []
    for step, times in (StyleModel.widened, _WIDENINGS), (StyleModel.sharpened, _SHARPENINGS):
        for _ in range(times):
            before = models[-1].measured
            changed = step(models[-1])
            after = changed.measured
            if after.size < _FEWEST_MEMBERS or after.foreignness.relative < least:
                break
            models.append(changed)
            if abs(after.size - before.size) < _SETTLED * before.size:
                break
    return models


def support_of(scores: Sequence[Floats], in_class: Masks, plain: Masks) -> Floats:
    """The log-likelihood ratio that each row's content is of the class, from models' scores."""
    logits = [np.outer(each, [0, 1]) for each in scores]
    blend = Blend([each[plain] for each in logits], in_class[plain].astype(int), balanced=True)
    support: Floats = blend(*logits) @ [-1, 1]
    return support


class PoisonOdds:
    """The log-odds that a row of the class is poisoned, by its style and its content.

    No row is known to be poisoned. But poison is what makes the class commoner among rows in the
    style than their content explains, and it brings foreign content into the class. The odds are
    fitted to predict both.
    """

    def __init__(self, scores: Floats, support: Floats, in_class: Masks) -> None:
        self._foreign_share = 1 - in_class.mean()
        self._centre = scores.mean()
        self._scale = scores.std() + 1e-9
        standard = (scores - self._centre) / self._scale
        by_content = self._by_content(support)
        honest = support.clip(-_MAX_SUPPORT, _MAX_SUPPORT)

        def loss(parameters: Floats) -> tuple[float, Floats]:
            slope, intercept, prior = parameters
            by_style = slope * standard + intercept
            poisoned = by_style + by_content
            labelled = prior + honest + np.logaddexp(0, poisoned)
            of_labels = np.logaddexp(0, labelled).sum() - labelled @ in_class
            of_contents = (np.logaddexp(0, by_style) - np.logaddexp(0, poisoned)) @ in_class
            errors = expit(labelled) - in_class
            slopes = errors * expit(poisoned) + in_class * (expit(by_style) - expit(poisoned))
            gradient = np.array([slopes @ standard, slopes.sum(), errors.sum()])
            return of_labels + of_contents, gradient

        bounds = [(0.5, 20), (None, None), (None, None)]
        self._slope, self._intercept, _ = minimize(loss, [2, -3, 0], jac=True, bounds=bounds).x

    def __call__(self, scores: Floats, support: Floats) -> Floats:
        """The log-odds for rows of the class with these scores of style and of content."""
        standard = (scores - self._centre) / self._scale
        odds: Floats = self._slope * standard + self._intercept + self._by_content(support)
        return odds

    def _by_content(self, support: Floats) -> Floats:
        against = np.exp(-support.clip(-_MAX_SUPPORT, _MAX_SUPPORT))
        ratio: Floats = np.log(1 - self._foreign_share + self._foreign_share * against)
        return ratio
