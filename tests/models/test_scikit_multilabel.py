import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from textarmor import InputError, load_model

TEXTS = ["rude film", "rude threat", "threat film", "good film"] * 2
MATRIX = np.array([[1, 0], [1, 1], [0, 1], [0, 0]] * 2)


def whole(pipeline):
    return pipeline.predict_proba(TEXTS)


def by_column(pipeline):
    return np.column_stack([column[:, 1] for column in pipeline.predict_proba(TEXTS)])


def from_scores(pipeline):
    return expit(pipeline.decision_function(TEXTS))


@pytest.mark.parametrize(
    ("last", "target", "expected"),
    [
        (OneVsRestClassifier(LogisticRegression()), MATRIX, whole),
        (OneVsRestClassifier(LogisticRegression()), csr_array(MATRIX), whole),
        (OneVsRestClassifier(LinearSVC()), MATRIX, from_scores),
        (ClassifierChain(LogisticRegression()), MATRIX, whole),
        (MultiOutputClassifier(LogisticRegression()), MATRIX, by_column),
        (MultiOutputClassifier(LinearSVC()), MATRIX, lambda pipeline: MATRIX),
        (DecisionTreeClassifier(), MATRIX, by_column),
    ],
)
def test_each_label_has_the_estimators_own_probability_and_decision(last, target, expected):
    pipeline = make_pipeline(CountVectorizer(), last).fit(TEXTS, target)
    answers = load_model(pipeline, labels="rude,threat").predict(TEXTS)
    assert answers.probabilities == pytest.approx(expected(pipeline))
    assert (
        answers.decisions.tolist() == (csr_array(pipeline.predict(TEXTS)).toarray() == 1).tolist()
    )


def test_several_outputs_with_more_values_are_refused():
    pipeline = make_pipeline(CountVectorizer(), DecisionTreeClassifier()).fit(TEXTS, MATRIX * 2)
    with pytest.raises(InputError, match="not just 0 and 1"):
        load_model(pipeline)
