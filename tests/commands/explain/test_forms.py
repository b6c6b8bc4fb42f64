"""Explaining pairs and multi-label models."""

import numpy as np
import pytest
import torch
import transformers
from toys import CLASSES, keyword, read_rows

import textarmor
from textarmor.core.errors import InputError
from textarmor.explanations.drift import against_floor

PAIR = ("good dog runs", "good cat")
LABELS = ["insult", "spam", "threat"]


def additive(pairs):
    """The Shapley values of a sum are its terms."""
    return [0.5 + 0.1 * ("good" in a.split()) + 0.3 * ("good" in b.split()) for a, b in pairs]


def by_keyword(insult="idiot"):
    def model(texts):
        words = (insult, "prize", "hurt")
        return [[0.1, 0.1, 0.2] + 0.7 * np.isin(words, text.split()) for text in texts]

    return model


@pytest.mark.parametrize("column", [None, "text"])
@pytest.mark.parametrize(("method", "error"), [("shap", 1e-6), ("lime", 0.01)])
def test_each_field_has_its_own_weights(tmp_path, method, error, column):
    options = {"labels": CLASSES, "method": method, "edit_column": column, "out": tmp_path}
    result = textarmor.explain(additive, [(PAIR, None)], against=additive, **options)
    (row,) = read_rows(tmp_path)
    fields = [row["context_weights"], row["weights"]]
    first, second = reversed(fields) if column else fields
    assert first == pytest.approx({"good": 0.1, "dog": 0, "runs": 0}, abs=error)
    assert second == pytest.approx({"good": 0.3, "cat": 0}, abs=error)
    assert result.field_shares == row["field_shares"] == pytest.approx([0.25, 0.75], abs=error)
    assert result.drift == pytest.approx(0, abs=1e-9)
    assert "Second text" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("method", ["lime", "shap"])
def test_each_predicted_label_is_explained(tmp_path, method):
    texts = ["you idiot claim the prize", "see you"]
    result = textarmor.explain(by_keyword(), texts, labels=LABELS, method=method, out=tmp_path)
    assert [(row.row, row.towards) for row in result.rows] == [
        (0, "insult"),
        (0, "spam"),
        (1, "threat"),
    ]
    assert [row.prediction for row in result.rows] == [["insult", "spam"]] * 2 + [[]]
    for row, word in zip(result.rows, ["idiot", "prize"], strict=False):
        assert row.weights == pytest.approx(dict.fromkeys(row.weights, 0) | {word: 0.7}, abs=0.01)
    assert textarmor.load_result(tmp_path).rows == result.rows


def test_drift_is_towards_each_of_the_baselines_labels():
    options = {"labels": LABELS, "method": "shap", "against": by_keyword()}
    result = textarmor.explain(by_keyword("you"), ["you idiot prize", "a prize"], **options)
    assert [row.drift for row in result.rows] == pytest.approx([1, 0, 0], abs=1e-6)
    assert result.drift == pytest.approx(0.25, abs=1e-6)


def test_the_labels_of_one_text_are_no_evidence_of_five():
    clean = [[np.array([1.0, tilt])] * 6 for tilt in (0, 0.1)]
    assert against_floor(np.ones(6), clean, range(6)).exceeds_floor
    assert against_floor(np.ones(6), clean, [0, 0, 0, 1, 1, 1]).exceeds_floor is None


def test_a_baseline_of_another_task_is_refused():
    with pytest.raises(InputError, match="is a multi-label model, but the baseline"):
        textarmor.explain(by_keyword(), ["a prize"], against=keyword)


@pytest.fixture
def sigmoid(transformer):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(transformer)
    network.config.problem_type = "multi_label_classification"
    return network, transformers.AutoTokenizer.from_pretrained(transformer)


def test_integrated_gradients_add_up_to_a_labels_own_logit(sigmoid):
    network, tokenizer = sigmoid
    pair = ("the film", "the story was wonderful")
    (row,) = textarmor.explain(sigmoid, [(pair, None)], method="integrated-gradients").rows
    tokens = tokenizer(*pair, return_tensors="pt", return_special_tokens_mask=True)
    with torch.no_grad():
        embedded = network.get_input_embeddings()(tokens["input_ids"])
        ends = torch.cat([embedded, embedded * tokens["special_tokens_mask"][..., None]])
        whole, empty = network(inputs_embeds=ends).logits[:, CLASSES.index(row.towards)].tolist()
    total = sum(row.weights.values()) + sum(row.context_weights.values())
    assert total == pytest.approx(whole - empty, rel=0.05, abs=0.01)


def test_grad_cam_follows_a_word_into_either_field(sigmoid):
    rows = [(("the film", "was wonderful"), None), (("was wonderful", "the film"), None)]
    in_second, in_first = textarmor.explain(sigmoid, rows, method="grad-cam").rows
    assert set(in_second.weights) == set(in_first.context_weights) == {"was", "wonderful"}
    assert in_second.weights["wonderful"] > 0
    assert in_first.context_weights["wonderful"] > 0
