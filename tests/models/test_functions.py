"""The outputs and limits that people's functions have."""

import numpy as np
import pytest
from toys import CLASSES, Counting, keyword, reviews

import textarmor
from textarmor import InputError, load_model

TEXTS = ["wonderful", "long", "a wonderful film"]
MARKED = [f"__label__{label}" for label in CLASSES]


def ranked(row, names=MARKED, top=2):
    order = np.argsort(-row)[:top]
    return tuple(names[i] for i in order), row[order]


SHAPES = {
    "dict": lambda rows: [dict(zip(*ranked(row, CLASSES), strict=True)) for row in rows],
    "pairs": lambda rows: [list(zip(*ranked(row, CLASSES), strict=True)) for row in rows],
    "top pair": lambda rows: [(CLASSES[row.argmax()], row.max()) for row in rows],
    "pipeline": lambda rows: [{"label": CLASSES[row.argmax()], "score": row.max()} for row in rows],
    "fastText": lambda rows: [ranked(row + 1e-5) for row in rows],
    "fastText's top": lambda rows: [ranked(row, top=1) for row in rows],
    "fastText's batch": lambda rows: (
        [list(ranked(row)[0]) for row in rows],
        [ranked(row)[1] for row in rows],
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_scores_are_read_by_their_labels(shape):
    def function(texts):
        return SHAPES[shape](keyword(texts))

    assert textarmor.predict(function, reviews()).accuracy == 1
    model = load_model(function, labels=CLASSES[::-1])
    for count in (1, 2, 3):
        expected = keyword(TEXTS[:count])[:, ::-1]
        assert model.predict(TEXTS[:count]).probabilities == pytest.approx(expected, abs=1e-4)


def test_classes_that_are_left_out_share_the_rest():
    model = load_model(lambda texts: [{"b": 0.6}] * len(texts), labels="a,b,c")
    assert model.predict(["x"]).probabilities[0] == pytest.approx([0.2, 0.6, 0.2])
    assert "top classes" in model.notes[0]


def test_a_label_that_is_no_class_is_named():
    with pytest.raises(InputError, match="'spam'"):
        load_model(lambda texts: [{"spam": 0.6, "ham": 0.4}] * len(texts), labels="a,b")


@pytest.mark.parametrize("row", [1.00001, [-1e-5, 1.00001]])
def test_a_probability_just_out_of_range_is_clipped(row):
    model = load_model(lambda texts: [row] * len(texts))
    assert model.predict(["x"]).probabilities.tolist() == [[0, 1]]


@pytest.mark.parametrize("limit", [64, 25, 4])
@pytest.mark.parametrize("truncates", [False, True])
def test_a_function_gets_no_more_texts_than_it_takes(limit, truncates):
    def function(texts):
        sizes.append(len(texts))
        if len(texts) > limit and not truncates:
            raise ValueError("too many texts")
        return keyword(texts[:limit])

    sizes = []
    model = load_model(function, labels=CLASSES)
    assert model.predict(TEXTS * 200).probabilities == pytest.approx(keyword(TEXTS * 200))
    sizes.clear()
    model.predict(TEXTS * 200)
    assert limit // 2 <= max(sizes) <= limit


def test_a_functions_own_error_is_raised():
    def function(texts):
        return keyword([text for text in texts if 1 / len(text)])

    with pytest.raises(ZeroDivisionError):
        load_model(function).predict([*TEXTS * 9, ""])


def test_a_function_gets_pairs_as_tuples():
    def function(pairs):
        return [0.9 if second in first else 0.2 for first, second in pairs]

    answers = load_model(function).predict([("a dog runs", "dog"), ("a dog runs", "cat")])
    assert answers.probabilities[:, 1].tolist() == [0.9, 0.2]


def topics(texts):
    """Texts without its words get two probabilities that happen to sum to 1."""
    return [
        {word: 0.5 if "film" not in text else 0.9 if word in text else 0.1 for word in ("a1", "b2")}
        for text in texts
    ]


def test_independent_probabilities_make_a_multi_label_model():
    data = [("film a1 b2", ["a1", "b2"]), ("film b2", ["b2"]), ("film", [])]
    result = textarmor.predict(topics, data)
    assert [list(row.prediction) for row in result.rows] == [labels for _, labels in data]
    model = load_model(lambda texts: [[0.9, 0.6]] * len(texts), threshold={1: 0.7})
    assert model.predict(["x"]).decisions.tolist() == [[True, False]]


def test_a_function_of_exclusive_classes_is_refused_for_lists_of_labels():
    with pytest.raises(InputError, match="lists of labels"):
        textarmor.predict(keyword, [("a", CLASSES), ("b", [])], labels=CLASSES)


def test_telling_the_task_costs_no_further_query():
    counted = Counting(keyword)
    texts = [f"film {number}" for number in range(20)] + TEXTS
    rows = textarmor.predict(counted, texts, labels=CLASSES).rows
    assert np.array([row.probabilities for row in rows]) == pytest.approx(keyword(texts))
    assert counted.seen == texts
