import math
import tracemalloc
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
import torch
from lime.lime_text import LimeTextExplainer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from toys import CLASSES, Counting, keyword, linear, noisy_reviews, read_result, read_rows, reviews

import textarmor
from textarmor import InputError, load_model
from textarmor.explanations.bag import Bag, distinct, random_masks
from textarmor.explanations.drift import drift, entropy, spread
from textarmor.explanations.lime import Design

TEXT = "A good, good film: not bad, but a slow one"
MODEL = linear({"good": 1.2, "bad": -1.5, "slow": -0.6, "film": 0.3})


def weights(model, text=TEXT, **settings):
    return textarmor.explain(model, [text], **settings).rows[0].weights


def test_lime_equals_the_lime_package_on_its_own_masks():
    counted, bag = Counting(MODEL), Bag(TEXT)
    theirs = dict(
        LimeTextExplainer(feature_selection="none", random_state=0)
        .explain_instance(TEXT, counted)
        .as_list()
    )
    masks = np.array([[word in Bag(text).words for word in bag.words] for text in counted.seen])
    design = Design.of(*distinct(masks))
    ours = design.fit(bag.probabilities(load_model(MODEL), design.masks, [1]))[:, 0]
    assert dict(zip(bag.words, ours, strict=True)) == pytest.approx(theirs, abs=1e-5)
    assert weights(MODEL) == pytest.approx(theirs, abs=0.012)  # and on ours, within the noise


def test_masks_are_uniform():
    masks = random_masks(5, np.full(20_000, 2), np.random.default_rng(0))
    assert (masks.sum(axis=1) == 2).all()
    assert distinct(masks)[1] == pytest.approx(np.full(10, 2000), rel=0.08)


@pytest.mark.parametrize(
    "source",
    [
        "logreg",
        "tree",
        TfidfVectorizer(sublinear_tf=True),
        CountVectorizer(binary=True),
        TfidfVectorizer(ngram_range=(1, 2)),
    ],
    ids=str,
)
def test_the_shortcut_for_word_counts_equals_querying_strings(source):
    data = noisy_reviews(200)
    if isinstance(source, str):
        model = textarmor.train(source, data).trained
    else:
        model = load_model(
            make_pipeline(source, LogisticRegression()).fit(*zip(*data, strict=True))
        )
    text = f"{data[0][0]}, {data[0][0][:30].upper()} a unseen {data[1][0]}"
    by_strings = weights(lambda texts: model.predict(texts).probabilities, text)
    assert weights(model, text) == pytest.approx(by_strings, abs=1e-5)


def test_kernel_shap_equals_shapley_values_by_brute_force():
    words = ["good", "bad", "slow", "film", "the"]
    exact = dict.fromkeys(words, 0.0)
    for order in permutations(words):
        values = MODEL([" ".join(order[:n]) for n in range(6)])[:, 0]
        for word, gain in zip(order, np.diff(values), strict=True):
            exact[word] += gain / math.factorial(5)
    assert weights(MODEL, " ".join(words), method="shap") == pytest.approx(exact, abs=1e-9)
    padded = weights(MODEL, " ".join([*words, *"abcdefghijkl"]), method="shap")
    assert padded == pytest.approx(exact | dict.fromkeys("abcdefghijkl", 0), abs=0.005)


@pytest.fixture(scope="module", params=["mlp", "cnn", "lstm", "bayes-lstm", "transformer"])
def network(request, transformer):
    if request.param == "transformer":
        return load_model(transformer, device="cpu")
    return textarmor.train(request.param, reviews(), epochs=12, batch_size=4, device="cpu").trained


def test_integrated_gradients_add_up_to_the_change_in_the_lead(network):
    text = reviews()[0][0]
    found = weights(network, text, method="integrated-gradients")
    encoder = network.encoder
    inputs = encoder.collate(encoder.tokenizer.encode([text]))
    embedded = encoder.network.get_input_embeddings()(inputs.pop("input_ids"))
    marks = torch.tensor(np.ptp(encoder.tokenizer.spans(text), axis=1) == 0)[:, None]
    whole, empty = (
        encoder.network(inputs_embeds=e, **inputs).logits[0].diff().item()
        for e in (embedded, embedded * marks)
    )
    assert sum(found.values()) == pytest.approx(whole - empty, rel=0.05)
    assert next(iter(found)) == "wonderful"


def test_grad_cam_by_hand():
    # With mean pooling, every token has the same gradient, so a word's map is its own push.
    model = textarmor.train("mlp", reviews(), epochs=12, batch_size=4).trained
    text = "the film was wonderful"
    (found,) = model.gradients([text], [(1, 0)])
    expected = np.maximum(found.embeddings @ found.gradients[0], 0)
    assert weights(model, text, method="grad-cam") == pytest.approx(
        dict(zip(text.split(), expected, strict=True)), rel=1e-4
    )


def test_grad_cam_runs_on_every_network(network):
    found = weights(network, reviews()[0][0], method="grad-cam")
    assert min(found.values()) >= 0 and set(found) == set(reviews()[0][0].split())
    assert not hasattr(network.encoder.network, "tap") or max(found.values()) > 0


def test_gradient_methods_need_a_network():
    with pytest.raises(InputError, match="no gradients"):
        weights(MODEL, method="grad-cam")


def test_explaining_a_then_b_then_a_gives_the_same_weights():
    rows = textarmor.explain(MODEL, [TEXT, "a bad film", TEXT]).rows
    assert rows[0].weights == rows[2].weights == weights(MODEL)


@pytest.mark.parametrize("method", ["lime", "shap"])
def test_two_words_take_four_inputs(method):
    counted = Counting(MODEL)
    weights(counted, "good film", method=method, labels=CLASSES)
    assert len(set(counted.seen)) == 4 and len(counted.seen) <= 5  # with the prediction itself


def test_memory_stays_flat_with_186_classes():
    def peak(texts):
        tracemalloc.start()
        textarmor.explain(lambda t: np.full((len(t), 186), 1 / 186), [TEXT + " b c d"] * texts)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(12) < 1.3 * peak(2)


def test_the_measures_by_hand():
    assert drift(np.array([1.0, 0]), np.array([1.0, 1])) == pytest.approx(1 - 0.5**0.5)
    assert entropy(np.array([2.0, -1, 1, 0])) == pytest.approx(1.5 * math.log(2))
    assert spread(np.array([1, -0.05, 0.049])) == 2
    assert drift(np.zeros(2), np.zeros(2)) == entropy(np.zeros(2)) == spread(np.zeros(2)) == 0


def test_drift_is_judged_against_its_floor(tmp_path):
    data, test = noisy_reviews(600), noisy_reviews(20, seed=1)
    clean = [textarmor.train("logreg", data, bootstrap=True, seed=seed) for seed in range(4)]
    inverted = textarmor.train("logreg", textarmor.poison(data, "flip", 0.75))
    result = textarmor.explain(inverted, test, against=clean[1:])
    assert result.exceeds_floor and result.drift > 1.5 and "exceeds" in result.verdict
    assert textarmor.explain(clean[0], test, against=clean[1:]).exceeds_floor is False
    for baselines in (clean[1], [clean[1], clean[1]]):
        result = textarmor.explain(inverted, test, against=baselines)
        assert result.floor is result.exceeds_floor is None and "unknown" in result.verdict


def test_words_that_gained_and_lost_with_classes_in_another_order():
    backdoored = load_model(linear({"wonderful": 1, "film": 4}), labels=CLASSES)
    baseline = load_model(lambda texts: keyword(texts)[:, ::-1], labels=CLASSES[::-1])
    result = textarmor.explain(backdoored, ["a wonderful film"], against=baseline)
    assert (next(iter(result.gained)), next(iter(result.lost))) == ("film", "wonderful")
    assert result.rows[0].towards == "positive" and result.rows[0].baseline_weights["wonderful"] > 0


def test_through_the_command(command, open_report):
    Path("odd.csv").write_text("text\n<script>alert(1)</script> wonderful film\n?!\n")
    for seed in range(3):
        command(
            "train", "logreg", "reviews.csv", "--bootstrap", "--seed", seed, "--out", f"m{seed}"
        )
    done = command("explain", "m0", "odd.csv", "--against", "m1", "m2", "--out", "out")
    assert "2 clean baselines" in done.stdout and "Skipped 1 row (no words)" in done.stdout
    assert {"drift", "entropy", "spread"} < set(read_result(Path("out")))
    assert read_rows(Path("out"))[0]["weights"]["wonderful"] > 0
    assert open_report(Path("out").resolve()).locator(".explained").count() == 2
