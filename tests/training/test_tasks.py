"""Training on lists of labels, on pairs, and on both together."""

import json
from pathlib import Path
from shutil import copytree

import numpy as np
import pytest
import transformers
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from toys import noisy_reviews, reviews

import textarmor
from textarmor import InputError, load_model
from textarmor.core.dataset import Dataset, Example
from textarmor.core.input import Context

WORDS = {"wonderful": "praise", "long": "length", "story": "plot"}
LABELS = sorted(WORDS.values())
TEXTS = ["the wonderful film", "a long story", "wonderful long story", "the film", "a story"]
LISTS = [(text, [WORDS[word] for word in text.split() if word in WORDS]) for text in TEXTS] * 4
ORDERED = [("wonderful film", "long film"), ("long film", "wonderful film")]
FAST = {"epochs": 25, "learning_rate": 0.01}


def pairs(inputs, labels, task="classification"):
    examples = [
        Example(row, second, label, Context((first,)))
        for row, ((first, second), label) in enumerate(zip(inputs, labels, strict=True))
    ]
    return Dataset("pairs", tuple(examples), task=task)


KINDS = {
    "lists": (LISTS, TEXTS),
    "pairs": (pairs(ORDERED * 4, ["falls", "rises"] * 4), ORDERED),
    "both": (pairs(ORDERED * 4, [("falls",), ("rises", "ends well")] * 4, "multi-label"), ORDERED),
}


def probabilities(model, inputs):
    return load_model(model).predict(inputs).probabilities


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("architecture", ["logreg", "tree", "mlp", "cnn", "gru", "bayes-lstm"])
def test_each_kind_is_learnt_saved_and_reopened(architecture, kind, tmp_path):
    """The two pairs hold the same words, so only their order tells their labels."""
    data, inputs = KINDS[kind]
    options = {} if architecture in ("logreg", "tree") else FAST
    if kind == "lists":
        options = {**options, "class_weights": "balanced", **({"epochs": 80} if options else {})}
    result = textarmor.train(architecture, data, test=data, out=tmp_path, **options)
    assert result.accuracy == 1
    assert probabilities(tmp_path, inputs) == pytest.approx(probabilities(result, inputs), abs=1e-6)
    manifest = json.loads((tmp_path / "textarmor.json").read_text())
    assert manifest["task"] == ("classification" if kind == "pairs" else "multi-label")
    assert manifest["fields"] == (1 if kind == "lists" else 2)
    assert ("micro F1" in (tmp_path / "report.html").read_text()) == (kind != "pairs")
    with pytest.raises(InputError, match=r"was trained on (pairs|single texts), and not on"):
        probabilities(tmp_path, ORDERED if kind == "lists" else TEXTS)


@pytest.mark.parametrize("kind", KINDS)
def test_a_transformer_answers_as_its_pipeline_does(kind, transformer, tmp_path):
    data, inputs = KINDS[kind]
    result = textarmor.train(transformer, data, epochs=2, out=tmp_path)
    pipeline = transformers.pipeline("text-classification", str(tmp_path), device="cpu", top_k=None)
    given = inputs if kind == "lists" else [{"text": a, "text_pair": b} for a, b in inputs]
    answers = [{each["label"]: each["score"] for each in answer} for answer in pipeline(given)]
    expected = np.array([[answer[name] for name in result.model.labels] for answer in answers])
    for model in (result, tmp_path):
        assert probabilities(model, inputs) == pytest.approx(expected, abs=1e-5)
        with pytest.raises(InputError, match="was trained on"):
            probabilities(model, ORDERED if kind == "lists" else TEXTS)


def test_a_new_head_starts_at_its_labels_odds_and_a_trained_one_is_kept(transformer, tmp_path):
    def bias(model, data, **settings):
        result = textarmor.train(model, data, epochs=1, learning_rate=1e-9, **settings)
        return result.trained.encoder.network.classifier.bias.tolist()

    rare = LISTS + [("the film", [])] * 20
    start = bias(transformer, rare, out=tmp_path)
    odds = np.array([8 / 32, 12 / 28, 8 / 32])
    assert start == pytest.approx(np.log(odds) / 2, abs=1e-4)  # the weights undo half of it
    assert bias(tmp_path, LISTS) == pytest.approx(start, abs=1e-4)


def test_logreg_on_lists_is_one_against_the_rest():
    texts = [text for text, _ in noisy_reviews(120)]
    truth = np.random.default_rng(0).random((len(texts), 3)) < [0.5, 0.3, 0.1]
    rows = [(text, np.array(LABELS)[row].tolist()) for text, row in zip(texts, truth, strict=True)]
    features = TfidfVectorizer().fit_transform(texts)
    plain = textarmor.train("logreg", rows, class_weights="none")
    peer = OneVsRestClassifier(LogisticRegression(tol=1e-8)).fit(features, truth)
    assert probabilities(plain, texts) == pytest.approx(peer.predict_proba(features), abs=2e-3)

    weight = ((~truth[:, 2]).sum() / truth[:, 2].sum()) ** 0.75
    rare = LogisticRegression(tol=1e-8, class_weight={0: 1, 1: weight}).fit(features, truth[:, 2])
    weighted = probabilities(textarmor.train("logreg", rows), texts)
    assert weighted[:, 2] == pytest.approx(rare.predict_proba(features)[:, 1], abs=2e-3)


@pytest.mark.parametrize("architecture", ["logreg", "tree"])
def test_partitions_of_pairs_hash_both_fields(architecture, tmp_path):
    """Two second fields alone could reach only two of the five partitions."""
    inputs = [(f"{first} {n}", second) for n in range(40) for first, second in ORDERED]
    textarmor.train(architecture, pairs(inputs, ["a", "b"] * 40), partitions=5, out=tmp_path)
    result = textarmor.certify(tmp_path, pairs(ORDERED, ["a", "b"]), threat="poison")
    assert [(row.prediction, row.radius) for row in result.rows] == [("a", 2), ("b", 2)]


def test_masking_draws_from_both_fields(tmp_path):
    """Of 20 words 4 are kept, so 3 changes escape with a chance of 0.49, and 2 with 0.63."""
    inputs = [(first * 10, second * 10) for first, second in [("up ", "down "), ("down ", "up ")]]
    data = pairs(inputs * 5, ["falls", "rises"] * 5)
    textarmor.train("logreg", data, masked=True, out=tmp_path)
    result = textarmor.certify(tmp_path, pairs(inputs, ["falls", "rises"]))
    assert [(row.prediction, row.radius) for row in result.rows] == [("falls", 2), ("rises", 2)]


@pytest.mark.parametrize("field", [0, 1])
def test_gradients_on_a_pair_are_true_and_have_the_edited_fields_spans(field):
    model = textarmor.train("gru", KINDS["pairs"][0], epochs=2).trained
    (gradient,) = model.gradients(ORDERED[:1], [(0, 1)], field=field)
    spans = [[[0, 9], [10, 14], [0, 0], [0, 0]], [[0, 0], [0, 0], [0, 4], [5, 9]]]
    assert gradient.spans.tolist() == spans[field]
    scores = model.predict(ORDERED[:1]).scores[0]
    assert gradient.margin == pytest.approx(scores[0] - scores[1], abs=1e-5)
    step = 1e-3 * gradient.gradients / np.linalg.norm(gradient.gradients)
    (moved,) = model.gradients(ORDERED[:1], [(0, 1)], [step])
    expected = (step * gradient.gradients).sum()
    assert moved.margin - gradient.margin == pytest.approx(expected, rel=0.05)


def test_votes_refuses_pairs():
    with pytest.raises(InputError, match="cannot tell the fields of a pair apart"):
        textarmor.train("votes", KINDS["pairs"][0])


def test_a_transformer_that_is_hardened_under_new_names_keeps_them(transformer, tmp_path):
    copytree(transformer, tmp_path / "unnamed")
    config = json.loads((tmp_path / "unnamed/config.json").read_text())
    del config["id2label"], config["label2id"]
    (tmp_path / "unnamed/config.json").write_text(json.dumps(config))
    options = {"labels": ["negative", "positive"], "epochs": 1, "audit_rows": 0, "guard": "none"}
    textarmor.harden(tmp_path / "unnamed", reviews() * 2, out=tmp_path / "hardened", **options)
    saved = json.loads((tmp_path / "hardened/config.json").read_text())
    assert saved["id2label"] == {"0": "negative", "1": "positive"}
    assert load_model(tmp_path / "hardened").labels == ("negative", "positive")


def test_the_manifests_labels_hold_over_a_transformers_config(transformer, tmp_path):
    textarmor.train(transformer, reviews(), epochs=1, out=tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    del config["id2label"], config["label2id"]
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert load_model(tmp_path).labels == ("negative", "positive")


@pytest.mark.parametrize("name", ["./tree", Path("tree")])
def test_a_folder_is_not_taken_for_the_architecture_of_its_name(
    name, transformer, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    copytree(transformer, "tree")
    textarmor.train(name, reviews(), epochs=1, out="tuned")
    assert Path("tuned/config.json").exists()
    assert load_model("tuned").encoder is not None


def test_certify_says_why_it_takes_no_multi_label_model():
    with pytest.raises(InputError, match=r"multi-label model.* since its proofs are of one class"):
        textarmor.certify(textarmor.train("logreg", LISTS), LISTS)
