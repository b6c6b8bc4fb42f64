"""A decision tree on TF-IDF features."""

import numpy as np
from scipy import sparse
lazy from sklearn.tree import DecisionTreeClassifier

from textarmor.core.arrays import Floats, Ints
from textarmor.models.architectures.tfidf import Arrays, FeatureRows, TfidfArchitecture, TfidfModel

_DENSE_ROWS = 2048  # made dense at a time


class Tree(TfidfModel):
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


def _fit(rows: FeatureRows, seed: int) -> Arrays:
    classifier = DecisionTreeClassifier(random_state=seed)
    tree = classifier.fit(rows.features, rows.targets, sample_weight=rows.weights).tree_
    shares = np.zeros((tree.node_count, rows.classes))
    shares[:, classifier.classes_] = tree.value[:, 0]
    return {
        "left": tree.children_left,
        "right": tree.children_right,
        "feature": tree.feature,
        "cut": tree.threshold,
        "shares": shares,
    }


TREE = TfidfArchitecture("tree", Tree, _fit)
