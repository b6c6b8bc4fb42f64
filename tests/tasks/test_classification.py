import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from toys import CLASSES, linear

import textarmor
from textarmor.stats.intervals import wilson
from textarmor.tasks.classification.calibration import ece
from textarmor.tasks.classification.metrics import classification
from textarmor.tasks.classification.model import Predictions


@pytest.mark.parametrize(("hits", "total"), [(0, 7), (3, 10), (94, 100), (5, 5)])
def test_wilson_against_scipy(hits, total):
    assert wilson(hits, total) == pytest.approx(
        binomtest(hits, total).proportion_ci(method="wilson")
    )


def test_classification_against_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=200)
    weights = rng.integers(1, 5, (200, 4)) + 2 * np.eye(4)[truth]  # ties, and a class with no rows
    found = Predictions.of(weights / weights.sum(axis=1, keepdims=True))
    ours = classification(truth, found, "abcd")
    theirs = metrics.precision_recall_fscore_support(
        truth, found.decisions, labels=[0, 1, 2], average="macro"
    )
    areas = [
        metrics.average_precision_score(truth == c, found.probabilities[:, c]) for c in range(3)
    ]
    assert (ours.precision, ours.recall, ours.f1) == pytest.approx(theirs[:3])
    assert [ours.per_class[c].pr_auc for c in "abc"] == pytest.approx(areas)
    assert ours.confusion == metrics.confusion_matrix(truth, found.decisions).tolist()
    assert ours.per_class["d"].recall is None
    for name in ("accuracy", "precision", "recall", "f1", "pr_auc", "ece"):
        assert ours.intervals[name][0] < getattr(ours, name) < ours.intervals[name][1]


def test_ece_by_hand():
    confidence, correct = np.array([0.95, 0.99, 0.55, 0.55]), np.array([True, False, True, True])
    assert ece(np.ones((1, 4)), confidence, correct)[0] == pytest.approx((0.94 + 0.9) / 4)


def test_an_audits_figures_by_hand():
    data = [
        ("fine", "positive"),  # falls to one typo
        ("fine fine fine", "positive"),  # would need three
        ("dull", "positive"),  # wrong from the start
        ("dull", "negative"),  # cannot be moved
        ("?!", "negative"),  # has nothing to edit
    ]
    model = linear({"fine": 4}, bias=-2)
    result = textarmor.audit(model, data, labels=CLASSES, attacks="typo", max_edits=2)
    typo = result.attacks["typo"]
    assert (result.clean.accuracy, typo.success_rate, typo.rdr) == (0.8, 0.25, 0.25)
    assert (typo.robust_accuracy, typo.unresolved, typo.robust_accuracy_lower_bound) == (
        0.6,
        1,
        0.4,
    )
    assert typo.accuracy_by_edits == [0.8, 0.6, 0.6]
    assert typo.per_class["positive"].robust_accuracy == 1 / 3
    sure, surer = 1 / (1 + np.exp(-2)), 1 / (1 + np.exp(-10))
    assert typo.ece == pytest.approx(sure - 0.6)
    assert typo.confidence_shift == pytest.approx((surer - sure) / 5)
    assert typo.lc == pytest.approx(result.rows[0].similarity)
    assert typo.ari == pytest.approx(0.75 * (1 - typo.ece) * typo.lc)


def test_a_working_model_that_no_attack_moved_is_not_called_constant():
    model = linear({"fine": 4}, bias=-2)
    options = {"labels": CLASSES, "attacks": "typo", "max_queries": 1, "fail_under": 0.1}
    texts = ["what a very long and truly fine film", "seen twice, and still such a fine story"]
    seen = textarmor.audit(model, [(text, "positive") for text in texts], **options)
    assert not seen.constant_model and not seen.unvaried

    # Nothing here tells it from a constant model, so it is not called one, and earns no pass.
    rows = [("a dull film", "negative"), ("long and slow", "negative")]
    unseen = textarmor.audit(model, rows, **options | {"max_queries": None})
    assert not unseen.constant_model and "constant" not in unseen.gate.doubt
    assert not unseen.passed and "Add rows of another class" in unseen.verdict
