import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, LinearSVC
from toys import CLASSES, keyword, reviews

import textarmor
from textarmor import InputError, load_model
from textarmor.explanations.bag import Bag
from textarmor.runtime.batching import batches
from textarmor.runtime.packing import Packed
from textarmor.tasks.classification.model import Predictions

TEXTS = [text for text, _ in reviews()] + ["x", "the film " * 200, "[SEP] wonderful [MASK]"]
DEVICES = [
    pytest.param(name, marks=pytest.mark.skipif(not present, reason=f"there is no {name} device"))
    for name, present in [
        ("cpu", 1),
        ("cuda", torch.cuda.is_available()),
        ("mps", torch.mps.is_available()),
    ]
]


@given(st.lists(st.integers(1, 600)), st.integers(0, 2000))
def test_batches_hold_each_text_once_within_the_budget(lengths, budget):
    found = list(batches(lengths, budget, 50))
    assert sorted(i for batch in found for i in batch) == list(range(len(lengths)))
    assert all(len(b) == 1 or len(b) * max(lengths[i] for i in b) <= budget for b in found)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("bf16", [False, True])
def test_a_transformer_answers_as_in_plain_transformers(transformer, device, bf16, monkeypatch):
    monkeypatch.setattr("textarmor.runtime.encoder.has_bf16", lambda _: bf16)
    pipeline = transformers.pipeline("text-classification", str(transformer), device="cpu")
    scores = pipeline(TEXTS, top_k=None, truncation=True)
    expected = [next(s["score"] for s in row if s["label"] == "positive") for row in scores]
    for source in (transformer, pipeline, (pipeline.model, pipeline.tokenizer)):
        model = load_model(source, device=device)
        draft = model.predict(TEXTS, draft=True).probabilities[:, 1]
        assert draft == pytest.approx(expected, abs=0.03 if bf16 else 1e-4)
        assert model.predict(TEXTS).probabilities[:, 1] == pytest.approx(expected, abs=1e-4)
        assert model.gradients(TEXTS[:1], [(0, 1)])[0].gradients.any()


def test_a_known_family_is_packed(transformer):
    assert isinstance(load_model(transformer, device="cpu").encoder.exact, Packed)


def test_gradients_match_finite_differences(transformer, monkeypatch):
    monkeypatch.setattr("textarmor.runtime.encoder.has_bf16", lambda _: False)
    model = load_model(transformer, device="cpu")
    found = model.gradients(["the film was long indeed", "long"], [(1, 0), (0, 1)])[0]
    step = torch.tensor(found.gradients / np.linalg.norm(found.gradients)) * 1e-3
    ends = torch.tensor(found.embeddings) + torch.stack([step, -step])
    logits = model.encoder.network(inputs_embeds=ends).logits.detach()
    lead = logits[:, 1] - logits[:, 0]
    assert float(lead[0] - lead[1]) / 2e-3 == pytest.approx(
        np.linalg.norm(found.gradients), rel=0.05
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"problem_type": "regression"}, "regression"),
        ({"architectures": ["DistilBertForMaskedLM"]}, "no trained head"),
        ({"n_layers": 3}, "no trained weights"),
    ],
)
def test_other_heads_are_refused_by_name(transformer, tmp_path, change, message):
    config = shutil.copytree(transformer, tmp_path / "m") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m")


def test_broken_model_folders(transformer, tmp_path):
    folder = shutil.copytree(transformer, tmp_path / "m")
    (folder / "tokenizer.json").unlink()
    with pytest.raises(InputError, match="tokenizer"):
        load_model(folder)
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="whole safetensors"):
        load_model(folder)
    with pytest.raises(InputError, match="pickle"):
        load_model("model.pkl")


@pytest.mark.parametrize(
    "last",
    [
        LogisticRegression(),
        LinearSVC(),
        FixedThresholdClassifier(LogisticRegression(), threshold=0.99),
    ],
)
def test_a_pipeline_makes_its_own_decisions(last):
    pipeline = make_pipeline(TfidfVectorizer(), last).fit(*zip(*reviews(), strict=True))
    result = textarmor.predict(pipeline, TEXTS)
    assert [row.prediction for row in result.rows] == list(pipeline.predict(TEXTS))
    assert result.accuracy is None


class Sampler:
    """Like imbalanced-learn's, it has no `transform`."""

    def fit_resample(self, features, labels):
        return features, labels


class SamplingPipeline(Pipeline):
    """Like imbalanced-learn's, it passes over its sampler when it predicts."""

    def _iter(self, *args, **options):
        return (step for step in super()._iter(*args, **options) if step[1] != "sampler")


def test_a_pipeline_with_a_stateless_step_or_a_sampler():
    dense = FunctionTransformer(lambda features: features.toarray())
    stateless = make_pipeline(TfidfVectorizer(), "passthrough", dense, LogisticRegression())
    stateless.fit(*zip(*reviews(), strict=True))
    first, *rest = stateless.steps
    for pipeline in (stateless, SamplingPipeline([first, ("sampler", Sampler()), *rest])):
        found = load_model(pipeline).predict(TEXTS).probabilities
        assert found == pytest.approx(pipeline.predict_proba(TEXTS))


@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize("searched", [False, True])
def test_scores_of_pairs_become_scores_of_classes(classes, searched):
    texts = [f"{word} film {i}{i}" for word in ("red", "blue", "green", "grey") for i in range(4)]
    labels = [i // 4 % classes for i in range(len(texts))]
    pairs, rest = (
        make_pipeline(TfidfVectorizer(), SVC(decision_function_shape=shape))
        for shape in ("ovo", "ovr")
    )
    if searched:
        pairs = GridSearchCV(pairs, {"svc__C": [1]}, cv=2)
    scores = rest.fit(texts, labels).decision_function(texts)
    if classes == 2:
        scores = np.c_[np.zeros_like(scores), scores]
    found = load_model(pairs.fit(texts, labels)).predict(texts)
    assert found.probabilities == pytest.approx(softmax(scores, axis=1))
    assert found.decisions.tolist() == pairs.predict(texts).tolist()


@pytest.mark.parametrize(
    "text", ["good x² film", "½cup of x², bad", "ΟΔΟΣ.Α good", "Good good, bad"]
)
@pytest.mark.parametrize("steps", [[TfidfVectorizer], [CountVectorizer, TfidfTransformer]])
def test_an_explanation_rests_on_the_estimators_own_probabilities(text, steps):
    pipeline = make_pipeline(*(step() for step in steps), LogisticRegression(alpha=0.01))
    pipeline.fit(["good x² ½cup οδος", "bad film cup οδοσ"], [1, 0])
    bag = Bag(text)
    masks = np.random.default_rng(0).random((40, len(bag.words))) < 0.5
    found = bag.probabilities(load_model(pipeline), masks, [0, 1])
    assert found == pytest.approx(pipeline.predict_proba(bag.fields[0].texts(masks)), abs=1e-5)


def test_no_texts_get_no_answers(transformer, tagger):
    for source in (keyword, transformer):
        model = load_model(source, threshold={1: 0.9})
        assert model.predict([]).probabilities.shape == (0, 2)
    assert load_model(tagger).tag([]) == []


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (lambda n: np.tile([2.0, -1.0], (n, 1)), "logits"),
        (lambda n: np.full((n, 2), np.nan), "NaN"),
        (lambda n: np.full((n + 1, 2), 0.5), "wrong shape"),
        (lambda n: np.full((n, 4), 0.25), "wrong shape"),
        (lambda n: np.full((n, 2), 0.9), "multi-label"),
        (lambda n: [{"label": "positive"}] * n, "wrong shape or type"),
    ],
)
def test_a_function_with_bad_output(output, message):
    with pytest.raises(InputError, match=message):
        textarmor.audit(lambda texts: output(len(texts)), reviews(), labels=CLASSES)


def test_a_function_may_give_only_the_second_class():
    assert textarmor.predict(lambda t: keyword(t)[:, 1], reviews(), labels=CLASSES).accuracy == 1


def test_a_function_without_class_names_is_not_guessed_at():
    assert textarmor.predict(keyword, [("wonderful", 1), ("no", 0)]).accuracy == 1
    with pytest.raises(InputError, match="`labels`"):
        textarmor.predict(keyword, reviews())


def test_labels_may_not_contradict_the_model(transformer):
    assert load_model(transformer, labels="bad,good").labels == ("bad", "good")
    with pytest.raises(InputError, match="own order"):
        load_model(transformer, labels="positive,negative")


def test_a_threshold_works_in_both_directions():
    found = Predictions.of(np.array([[0.5, 0.3, 0.2], [0.1, 0.2, 0.7], [0.6, 0.3, 0.1]]))
    assert found.with_threshold(2, 0.2).decisions.tolist() == [2, 2, 0]
    strict = found.with_threshold(2, 0.8)
    assert strict.decisions.tolist() == strict.scores.argmax(axis=1).tolist() == [0, 1, 0]


def test_a_label_only_model_may_spell_the_datas_classes_otherwise():
    data = [("a", "very good"), ("b", "bad")]
    result = textarmor.predict(lambda texts: ["VERY  GOOD"] * len(texts), data)
    assert result.labels == ("bad", "very good") and result.accuracy == 0.5


def test_a_wide_transformer_answers_as_in_plain_transformers_from_any_thread(transformer):
    tokenizer = transformers.AutoTokenizer.from_pretrained(transformer)
    config = transformers.AutoConfig.from_pretrained(transformer, dim=256, hidden_dim=256)
    network = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    texts = [text for text, _ in reviews()]
    wanted = network(**tokenizer(texts, padding=True, return_tensors="pt")).logits.softmax(1)
    model = textarmor.load_model((network, tokenizer), device="cpu")
    with ThreadPoolExecutor(4) as threads:
        for start, found in enumerate(threads.map(lambda i: model.predict(texts[i:]), range(12))):
            assert np.allclose(found.probabilities, wanted[start:].detach(), atol=1e-5)


def test_a_lone_text_is_not_read_as_its_characters(tagger):
    for call in (textarmor.load_model(keyword).predict, textarmor.load_model(tagger).tag):
        with pytest.raises(InputError, match="list of texts"):
            call("wonderful")
