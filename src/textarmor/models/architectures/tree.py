"""A decision tree on TF-IDF features."""

import numpy as np
from scipy import sparse
lazy from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from textarmor.core.arrays import Floats, Ints
from textarmor.models.architectures.tfidf import (
    Arrays,
    FeatureRows,
    TfidfArchitecture,
    TfidfClassifier,
    TfidfModel,
    TfidfMultiLabel,
    Variant,
)

_DENSE_ROWS = 2048  # made dense at a time


class _TreeModel(TfidfModel):
    """A node sends a text `left` if its `feature` is at most `cut`. A leaf has class `shares`."""

    def _probabilities(self, features: sparse.csr_array) -> Floats:
        starts = range(0, features.shape[0], _DENSE_ROWS)
        leaves = [self._leaves(features[start : start + _DENSE_ROWS].toarray()) for start in starts]
        return self.arrays["shares"][np.concatenate(leaves)]

    def _leaves(self, features: Floats) -> Ints:
        left = self.arrays["left"]
        right = self.arrays["right"]
        nodes = np.zeros(len(features), np.intp)
        rows = np.arange(len(features))
        while len(rows):
            current = nodes[rows]
            # A child always comes after its parent, so even a damaged file cannot make this loop.
            inner = np.minimum(left[current], right[current]) > current
            rows = rows[inner]
            current = current[inner]
            values = features[rows, self.arrays["feature"][current]]
            goes_left = values <= self.arrays["cut"][current]
            nodes[rows] = np.where(goes_left, left[current], right[current])
        return nodes


class Tree(_TreeModel, TfidfClassifier):
    """A tree that picks one class. The shares of each leaf sum to 1."""


class MultiLabelTree(_TreeModel, TfidfMultiLabel):
    """One tree serves all labels. A leaf has the share of its rows that have each."""


def _fit(rows: FeatureRows, seed: int) -> Arrays:
    classifier = DecisionTreeClassifier(random_state=seed)
    classifier.fit(rows.features, rows.targets, sample_weight=rows.weights[rows.targets])
    shares = np.zeros((classifier.tree_.node_count, len(rows.weights)))
    shares[:, classifier.classes_] = classifier.tree_.value[:, 0]
    return {**_nodes(classifier), "shares": shares}


def _fit_all_labels(rows: FeatureRows, seed: int) -> Arrays:
    """Fit one regression tree to all the labels.

    On targets of 0 and 1, squared error splits as Gini impurity does, and a leaf's mean is a share.
    """
    indicators = rows.indicators.toarray()
    # A row takes the weight of its rarest label, and at least 1.
    weights = (indicators * rows.weights).max(axis=1, initial=1)
    regressor = DecisionTreeRegressor(random_state=seed)
    regressor.fit(rows.features, indicators, sample_weight=weights)
    return {**_nodes(regressor), "shares": regressor.tree_.value[:, :, 0]}


def _nodes(fitted: DecisionTreeClassifier | DecisionTreeRegressor) -> Arrays:
    tree = fitted.tree_
    return {
        "left": tree.children_left,
        "right": tree.children_right,
        "feature": tree.feature,
        "cut": tree.threshold,
    }


_VARIANTS = {
    Tree.task: Variant(Tree, _fit),
    MultiLabelTree.task: Variant(MultiLabelTree, _fit_all_labels),
}
TREE = TfidfArchitecture("tree", _VARIANTS)
