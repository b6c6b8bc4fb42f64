import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from toys import noisy_reviews, read_result, reviews

import textarmor
from textarmor import InputError, load_model
from textarmor.core.caching import run_scope
from textarmor.models.architectures import vocabulary
from textarmor.models.architectures.cnn import CNN
from textarmor.models.architectures.table import ARCHITECTURES, architecture_of

THREE = [*reviews(), *((text.replace("long", "fine"), "mixed") for text, _ in reviews()[1::2])]
LABEL_LISTS = [("you idiot", ["insult"]), ("idiot, I will hurt you", ["insult", "threat"])] * 3
TEXTS = [text for text, _ in THREE] + ["?!", "wonderful " * 2000]


def probabilities(model, texts=TEXTS):
    return load_model(model).predict(texts).probabilities


@pytest.fixture
def small_pretrained(transformer, monkeypatch):
    """Lets the tiny transformer stand in for the downloads of the named architectures."""
    for name in ("distilbert-lora", "bert", "roberta"):
        monkeypatch.setattr(architecture_of(name), "pretrained", str(transformer))
        monkeypatch.setattr(architecture_of(name), "learning_rate", 5e-3)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_architecture_learns_saves_and_can_be_audited(
    architecture, tmp_path, small_pretrained, few_common_words
):
    few = {} if architecture in ("logreg", "tree") else {"epochs": 70, "batch_size": 12}
    result = textarmor.train(architecture, THREE, test=THREE, out=tmp_path, **few)
    assert result.accuracy >= (0.95 if architecture == "votes" else 1)  # it trades some for proofs
    assert probabilities(tmp_path) == pytest.approx(probabilities(result), abs=1e-5)
    assert probabilities(tmp_path, TEXTS[:1]) == pytest.approx(probabilities(result)[:1], abs=1e-5)
    assert not few or result.rows[-1].training < result.rows[0].training
    assert {file.suffix for file in tmp_path.glob("[!.]*")} <= {
        ".json",
        ".jsonl",
        ".html",
        ".safetensors",
    }
    rows = textarmor.audit(tmp_path, THREE[:6], attacks="typo", max_queries=40).rows
    assert {row.status for row in rows} <= {"success", "failed", "out_of_queries"}


@pytest.mark.parametrize("architecture", ["distilbert-lora", "folder"])
def test_a_transformers_folder_loads_in_plain_transformers(
    architecture, transformer, tmp_path, small_pretrained
):
    name = transformer if architecture == "folder" else architecture
    result = textarmor.train(name, THREE, epochs=2, max_tokens=10, out=tmp_path)
    answers = transformers.pipeline("text-classification", str(tmp_path), device="cpu")(
        TEXTS, truncation=True
    )
    assert [a["score"] for a in answers] == pytest.approx(
        probabilities(result).max(axis=1), abs=1e-4
    )
    assert {a["label"] for a in answers} <= {"mixed", "negative", "positive"}


@pytest.mark.parametrize("classes", [2, 3])
def test_logreg_equals_scikit_learn(classes):
    data = noisy_reviews(300, classes)
    texts, labels = zip(*data, strict=True)
    theirs = make_pipeline(TfidfVectorizer(), LogisticRegression(tol=1e-8)).fit(texts, labels)
    ours = textarmor.train("logreg", data)
    assert probabilities(ours, texts) == pytest.approx(theirs.predict_proba(texts), abs=2e-3)


def test_the_saved_tree_walks_like_scikit_learns(monkeypatch):
    fitted, fit = [], DecisionTreeClassifier.fit
    monkeypatch.setattr(
        DecisionTreeClassifier, "fit", lambda *a, **k: fitted.append(fit(*a, **k)) or fitted[0]
    )
    model = textarmor.train("tree", noisy_reviews(300, 3)).trained
    texts = [text for text, _ in noisy_reviews(200, 3, seed=1)]
    vectoriser = TfidfVectorizer(vocabulary=model.vocabulary.words).fit(
        t for t, _ in noisy_reviews(300, 3)
    )
    assert (
        probabilities(model, texts) == fitted[0].predict_proba(vectoriser.transform(texts))
    ).all()


@run_scope({})
def test_remembering_texts_changes_no_result():
    words = vocabulary.Vocabulary(["film", "ভালো", "好", "the"], max_tokens=3)
    texts = ["The FILM, the end", "ছবিটা ভালো film", "很好 film", "?"]
    before = words.counts(texts).toarray(), [list(row.ids) for row in words.encode(texts)]
    assert before[1] == [[4, 1, 4], [0, 2, 1], [0, 3, 1], [0]]
    vocabulary.remember(["something else", *texts])
    assert (words.counts(texts).toarray() == before[0]).all()
    assert [list(row.ids) for row in words.encode(texts)] == before[1]


@pytest.mark.filterwarnings("ignore:Using padding")
def test_the_cnns_shortcut_in_training_equals_a_real_convolution():
    torch.manual_seed(0)
    network = CNN.build(20, 8, 2)
    network.dense[0].p = 0
    ids, mask = torch.randint(21, (3, 9)), (torch.arange(9) < torch.tensor([[9], [4], [1]])).long()

    def by_convolution():
        inputs = (network.embedding(ids) * mask[..., None]).transpose(1, 2)
        maps = [
            torch.conv1d(inputs, f.weight.view(128, -1, 8).transpose(1, 2), f.bias, padding="same")
            for f in network.filters
        ]
        return network.dense((torch.cat(maps, 1).relu() * mask[:, None]).amax(2))

    outputs = [by_convolution(), *(network.train(mode)(mask, ids).logits for mode in (True, False))]
    slopes = [
        torch.autograd.grad(out.square().sum(), network.embedding.weight)[0] for out in outputs
    ]
    for output, slope in zip(outputs[1:], slopes[1:], strict=True):
        assert torch.allclose(output, outputs[0], atol=1e-6) and torch.allclose(
            slope, slopes[0], atol=1e-6
        )


def test_the_seed_decides_and_the_callers_generator_is_left_alone():
    state = torch.get_rng_state()
    first, again, other = (
        probabilities(textarmor.train("bayes-lstm", THREE, epochs=2, seed=seed))
        for seed in (0, 0, 1)
    )
    assert (first == again).all() and (first != other).any()
    assert (torch.get_rng_state() == state).all()


def test_early_stopping_keeps_the_best_epoch():
    rng = np.random.default_rng(5)
    data = [(text, rng.choice(["a", "b"])) for text, _ in noisy_reviews(400)]
    stopped, full = (textarmor.train("mlp", data, test=data, epochs=30, patience=p) for p in (2, 0))
    checks = [point.validation for point in stopped.rows if point.validation]
    assert len(checks) == np.argmin(checks) + 3 < 30
    assert stopped.accuracy < full.accuracy - 0.1  # only the full run memorises the noise


@pytest.mark.parametrize("architecture", ["logreg", "mlp"])
def test_a_rare_class_is_weighted_up(architecture):
    data = [("the usual", "ham")] * 500 + [("an offer", "ham")] * 40 + [("an offer", "spam")] * 20
    for weights, expected in (("auto", "spam"), ("none", "ham")):
        model = textarmor.train(architecture, data, class_weights=weights)
        assert textarmor.predict(model, ["an offer"]).rows[0].prediction == expected


def test_glove_vectors_start_the_embeddings(tmp_path):
    (tmp_path / "v.txt").write_text("3 2\nThe 0.5 -0.5\nunused 9 9\nfilm 1 2\n")
    model = textarmor.train(
        "gru", THREE, embeddings=tmp_path / "v.txt", epochs=1, learning_rate=1e-9
    ).trained
    assert model.embed(["the", "film"]) == pytest.approx(np.array([[0.5, -0.5], [1, 2]]), abs=1e-5)


def test_training_in_bf16(transformer, monkeypatch):
    monkeypatch.setattr("textarmor.training.objective.has_bf16", lambda _: True)
    assert textarmor.train(transformer, reviews(), test=reviews(), epochs=2).accuracy == 1


@pytest.mark.parametrize(
    ("architecture", "data", "settings", "message"),
    [
        ("logreg", reviews()[::2], {}, "only one class"),
        ("logreg", [("a b", -1), ("c d", 1)], {}, "-1 means none"),
        ("logreg", [(f"text {i}", i) for i in range(30)], {}, "`label_column`"),
        ("logreg", reviews(), {"epochs": 3}, "no use for 'epochs'"),
        ("mlp", reviews(), {"learning_rate": 0}, "`learning_rate`"),
        ("lstm", reviews(), {"embeddings": "none.txt"}, "no embeddings file"),
        ("votes", LABEL_LISTS, {}, "one class wins a vote"),
        ("mlp", LABEL_LISTS, {"masked": True}, "one class wins a vote"),
        ("logreg", LABEL_LISTS, {"partitions": 3}, "one class wins a vote"),
        ("logrge", reviews(), {}, "Did you mean logreg"),
    ],
)
def test_bad_input(architecture, data, settings, message):
    with pytest.raises(InputError, match=message):
        textarmor.train(architecture, data, **settings)


@pytest.mark.parametrize("architecture", ["logreg", "mlp"])
def test_damaged_and_newer_models_are_named(architecture, tmp_path):
    whole = textarmor.train(architecture, reviews(), out=tmp_path / "whole").folder
    for name in ("model.safetensors", "textarmor.json"):
        file = shutil.copytree(whole, tmp_path / name) / name
        file.write_bytes(file.read_bytes()[:-9])
        with pytest.raises(InputError, match="damaged or truncated"):
            load_model(file.parent)
    manifest = whole / "textarmor.json"
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "format": 2}))
    with pytest.raises(InputError, match=r"format 2.*Upgrade"):
        load_model(whole)


def test_a_model_is_replaced_only_on_request_and_survives_a_failed_run(tmp_path, monkeypatch):
    before = probabilities(textarmor.train("logreg", reviews(), out=tmp_path))
    with pytest.raises(InputError, match="`overwrite=True`"):
        textarmor.train("tree", reviews(), out=tmp_path)
    monkeypatch.setattr("textarmor.models.architectures.tfidf.save_file", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        textarmor.train("tree", reviews(), out=tmp_path, overwrite=True)
    assert (probabilities(tmp_path) == before).all()


def test_through_the_command(command, open_report):
    assert (
        command("train", "MLP", "reviews.csv", "--test", "reviews.csv", "--out", "m").exit_code == 0
    )
    assert read_result(Path("m"))["settings"]["epochs"] == 60
    assert "Accuracy 100.0%" in command("predict", "m", "reviews.csv").stdout
    assert open_report(Path("m").resolve()).locator("figure svg").count() == 1
