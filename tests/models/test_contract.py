"""Our answers against `transformers.pipeline`, and our gradients against autograd."""

import copy

import numpy as np
import pytest
import torch
import transformers
from models.tiny import (
    CLASSES,
    FAMILIES,
    LONG,
    TAGS,
    TEXTS,
    assert_same_answers,
    own_scores,
    pipeline,
    tiny_network,
    tiny_tokenizer,
)

from textarmor import InputError, load_model
from textarmor.attacks.victim import Victim
from textarmor.core.dataset import Example
from textarmor.explanations.bag import Bag
from textarmor.explanations.gradients import integrated_gradients, token_maps
from textarmor.tasks.classification.loss import ClassificationLoss
from textarmor.tasks.classification.network import NetworkModel
from textarmor.training.objective import Objective
from textarmor.training.problem import Problem

CASES = [pytest.param(name, {}, {}, id=name) for name in FAMILIES] + [
    pytest.param("bert", {}, {"padding_side": "left"}, id="bert-left"),
    pytest.param("gpt2", {}, {"padding_side": "left"}, id="gpt2-left"),
    pytest.param("llama", {}, {"padding_side": "left"}, id="llama-left"),
    pytest.param("gpt2", {"pad_token_id": 2}, {}, id="gpt2-pads-with-its-end-mark"),
    pytest.param("gpt2", {"pad_token_id": None}, {"pad_token": None}, id="gpt2-no-pad"),
    pytest.param("gpt2", {"pad_token_id": -1}, {}, id="gpt2-impossible-pad"),
    pytest.param("qwen2", {"pad_token_id": 3}, {}, id="qwen2-other-pad"),
    pytest.param("roberta", {}, {"pad_token": "<unk>"}, id="roberta-other-pad"),
    pytest.param("roberta", {}, {"split_special_tokens": True}, id="roberta-split-marks"),
    pytest.param("bert", {}, {"truncation_side": "left"}, id="bert-cut-left"),
]


def true_gradient(network, tokenizer, text, objective):
    """By autograd, through the network's ordinary call on one text without padding."""
    inputs = tokenizer(text, return_tensors="pt")
    seen = []
    with network.get_input_embeddings().register_forward_hook(lambda *call: seen.append(call[2])):
        logits = network(**inputs).logits[0]
    (gradients,) = torch.autograd.grad(objective(logits), seen)
    return gradients.flatten(0, 1)[: inputs["input_ids"].shape[1]].numpy()


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    monkeypatch.setenv("TEXTARMOR_BF16", "0")


@pytest.mark.parametrize(("family", "config", "settings"), CASES)
def test_answers_and_gradients_in_any_batch(family, config, settings):
    network, tokenizer = tiny_network(family, **config), tiny_tokenizer(**settings)
    texts = [*TEXTS, LONG]
    expected = own_scores(pipeline(network, tokenizer, truncation=True), texts)
    assert np.ptp(expected, axis=0).max() > 1e-3
    model = assert_same_answers((network, tokenizer), texts, expected)
    if family in ("bart", "t5"):
        assert Victim(model).white_box is None
        return
    assert Victim(model).white_box
    for text, found in zip(TEXTS, model.gradients(TEXTS, [(0, 2)] * len(TEXTS)), strict=True):
        true = true_gradient(network, tokenizer, text, lambda logits: logits[0] - logits[2])
        assert found.gradients == pytest.approx(true, abs=1e-3 * float(np.abs(true).max()))


@pytest.mark.parametrize(
    ("family", "pad"), [("gpt2", 1), ("gpt2", None), ("llama", 2), ("roberta", 1), ("xlnet", 1)]
)
def test_training_takes_true_gradients(family, pad):
    network = tiny_network(family, pad_token_id=pad)
    tokenizer = tiny_tokenizer(padding_side="left")
    encoder = load_model((network, tokenizer), device="cpu").encoder
    problem = Problem([Example(i, text, CLASSES[0]) for i, text in enumerate(TEXTS)], CLASSES)
    task = ClassificationLoss(encoder, CLASSES, np.ones(3))
    objective = Objective(task, problem, problem, np.random.default_rng(0))
    inputs = objective.inputs(objective.examples)
    embedded = objective.network.get_input_embeddings()(inputs["input_ids"])
    outputs = objective.outputs({**inputs, "inputs_embeds": embedded})
    (gradients,) = torch.autograd.grad(task.losses(outputs, objective.examples).sum(), embedded)
    for text, found in zip(TEXTS, gradients.numpy(), strict=True):
        true = true_gradient(network, tokenizer, text, lambda logits: -logits.log_softmax(0)[0])
        assert found[: len(true)] == pytest.approx(true, abs=1e-3 * float(np.abs(true).max()))


@pytest.mark.parametrize(("family", "pad"), [("gpt2", None), ("longformer", 1), ("xlnet", 1)])
def test_explanations_by_gradients(family, pad):
    network = tiny_network(family, pad_token_id=pad)
    model = load_model((network, tiny_tokenizer()), device="cpu")
    text = "the film was bad"
    size = len(model.encoder.tokenizer.spans(text))
    whole = model.gradients([text], [(0, 1)])[0]
    to_zero = -whole.embeddings
    to_zero[[0, -1]] = 0
    empty = model.gradients([text], [(0, 1)], [to_zero])[0]
    weights = integrated_gradients(model, Bag(text), [0, 1]).sum(axis=0)
    assert (weights[0] - weights[1]) * 2 / 3 == pytest.approx(whole.margin - empty.margin, rel=0.05)
    assert len(token_maps(model, [text, LONG], [0, 0])[0]) == size


def test_a_model_in_half_precision_answers_alike_in_any_batch():
    classifier = pipeline(tiny_network("bert").bfloat16())
    assert_same_answers(classifier, TEXTS, own_scores(classifier, TEXTS))


def test_a_text_without_tokens_has_one_answer_in_any_batch():
    model = load_model((tiny_network("gpt2"), tiny_tokenizer(template="$A")), device="cpu")
    alone = model.predict([""]).probabilities[0]
    assert model.predict(["", *TEXTS]).probabilities[0] == pytest.approx(alone, abs=1e-5)


def test_a_copied_tokenizer_still_splits_special_tokens():
    tokenizer = tiny_tokenizer(split_special_tokens=True)
    subwords = load_model((tiny_network("bert"), tokenizer)).encoder.tokenizer
    assert copy.deepcopy(subwords).encode(["a </s>"])[0].ids == tokenizer("a </s>")["input_ids"]


def test_gradients_under_the_newer_precision_switch():
    model = load_model((tiny_network("bert"), tiny_tokenizer()), device="cpu")
    with torch.backends.flags(fp32_precision="ieee"):
        assert model.gradients(["good"], [(0, 1)])[0].gradients.any()


@pytest.mark.parametrize(
    ("settings", "fast"),
    [
        ({}, True),  # it reads past the length that the tokenizer and the network name
        ({"max_length": 4}, True),
        ({"max_length": 50, "truncation": True, "batch_size": 4}, True),
        ({"truncation": True, "padding": True, "top_k": 2}, True),
        ({"function_to_apply": "softmax"}, True),
        ({"max_length": 4, "padding": True}, False),
        ({"max_length": 16, "padding": "max_length", "truncation": True}, False),
        ({"add_special_tokens": False}, False),
        ({"split_special_tokens": True}, False),
        ({"text_pair": "good"}, False),
    ],
)
@pytest.mark.filterwarnings("ignore:`max_length` is ignored")
def test_a_pipeline_keeps_its_settings(settings, fast):
    classifier = pipeline(tiny_network("llama"), **settings)
    texts = [*TEXTS[3:], LONG]
    model = assert_same_answers(classifier, texts, own_scores(classifier, texts))
    assert isinstance(model, NetworkModel) == fast


class Reversing(transformers.TextClassificationPipeline):
    def preprocess(self, inputs, **settings):
        return super().preprocess(inputs[::-1], **settings)


class ReversingTokenizer(transformers.TokenizersBackend):
    def __call__(self, text, **settings):
        return super().__call__(text[::-1], **settings)


class Cautious(transformers.TextClassificationPipeline):
    def postprocess(self, outputs, **settings):
        best = super().postprocess(outputs)
        return best if best["score"] > 0.6 else {"label": "neutral", "score": 1.0}


def test_subclasses_give_their_own_answers():
    network = tiny_network("bert")
    reversing = pipeline(network, pipeline_class=Reversing, truncation=True)
    expected = own_scores(reversing, TEXTS)
    assert_same_answers(reversing, TEXTS, expected)
    assert_same_answers((network, tiny_tokenizer(ReversingTokenizer)), TEXTS, expected)
    cautious = pipeline(network, pipeline_class=Cautious)
    decisions = load_model(cautious).predict(TEXTS).decisions
    assert [CLASSES[i] for i in decisions] == [answer["label"] for answer in cautious(TEXTS)]


def test_a_zero_shot_pipeline_gives_its_own_answers():
    network, classes = tiny_network("bart"), ["long", "bad", "good"]
    settings = {"task": "zero-shot-classification", "hypothesis_template": "the film was {}"}
    classifier = pipeline(network, candidate_labels=classes, **settings)
    answers = [dict(zip(a["labels"], a["scores"], strict=True)) for a in classifier(TEXTS[:3])]
    expected = np.array([[answer[label] for label in classes] for answer in answers])
    assert assert_same_answers(classifier, TEXTS[:3], expected).labels == tuple(classes)
    named_later = load_model(pipeline(network, **settings), labels=classes)
    assert named_later.predict(TEXTS[:3]).probabilities == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"function_to_apply": "sigmoid", "pipeline_class": Cautious}, "every label"),
        ({"function_to_apply": "none"}, "logits"),
        ({"task": "zero-shot-classification"}, "candidate_labels"),
        ({"task": "zero-shot-classification", "candidate_labels": "a"}, "two or more"),
        ({"task": "feature-extraction"}, "not labels with scores"),
    ],
)
def test_a_pipeline_without_probabilities_of_its_own_is_refused(settings, message):
    classifier = pipeline(tiny_network("bert"), **settings)
    with pytest.raises(InputError, match=message):
        load_model(classifier)


@pytest.mark.parametrize(
    "settings",
    [
        {"aggregation_strategy": "simple"},
        {"aggregation_strategy": "max", "ignore_labels": ["O", "LOC"]},
        {"aggregation_strategy": "average", "stride": 4},
    ],
)
def test_a_tagging_pipeline_gives_its_own_entities(settings):
    tagger = pipeline(tiny_network("bert", "Token", TAGS), task="ner", **settings)
    texts = [*TEXTS, LONG]
    expected = [[(e["start"], e["end"], e["entity_group"]) for e in tagger(t)] for t in texts]
    assert any(expected)
    assert [list(answer.entities) for answer in load_model(tagger).tag(texts)] == expected


@pytest.mark.parametrize("family", ["bert", "roberta", "gpt2", "xlnet"])
@pytest.mark.parametrize("settings", [{}, {"ignore_labels": ["O", "B-PER"]}])
def test_each_word_has_the_tag_that_the_pipeline_gives_its_first_token(family, settings):
    tokenizer = tiny_tokenizer(padding_side="left")
    tagger = pipeline(tiny_network(family, "Token", TAGS), tokenizer, task="ner", **settings)
    texts = [*TEXTS[:3], LONG]
    for text, answer in zip(texts, load_model(tagger).tag(texts), strict=True):
        reported = {token["start"]: token["entity"] for token in tagger(text)}
        expected = [reported.get(start, "O") for start, _ in answer.words]
        assert [TAGS[i] for i in answer.scores.argmax(axis=1)] == expected


PAIRS = [("the film", "was good"), ("bad", LONG), (LONG, "good </s> film"), ("good", ""), ("", "a")]


@pytest.mark.parametrize("family", ["bert", "roberta", "gpt2", "bart"])
@pytest.mark.parametrize("problem_type", [None, "multi_label_classification"])
def test_pairs_get_the_pipelines_answers(family, problem_type):
    network = tiny_network(family, problem_type=problem_type)
    segments = ["token_type_ids"] if family == "bert" else []
    tokenizer = tiny_tokenizer(model_input_names=["input_ids", "attention_mask", *segments])
    direct = pipeline(network, tokenizer, truncation=True)
    called = pipeline(network, tokenizer, truncation="longest_first")
    expected = own_scores(direct, [{"text": a, "text_pair": b} for a, b in PAIRS])
    for source in ((network, tokenizer), direct, called):
        model = assert_same_answers(source, PAIRS, expected)
        with pytest.raises(InputError, match="one text or two"):
            model.predict([("a", "b", "c")])


@pytest.mark.parametrize("problem_type", [None, "multi_label_classification"])
@pytest.mark.parametrize("settings", [{}, {"pipeline_class": Reversing}, {"text_pair": "good"}])
def test_a_sigmoid_pipeline_is_a_multi_label_model(problem_type, settings):
    function = {} if problem_type else {"function_to_apply": "sigmoid"}
    classifier = pipeline(tiny_network("bert", problem_type=problem_type), **function, **settings)
    expected = own_scores(classifier, TEXTS)
    assert np.abs(expected.sum(axis=1) - 1).max() > 0.1
    model = assert_same_answers(classifier, TEXTS, expected)
    assert model.predict(TEXTS).decisions.tolist() == (expected >= 0.5).tolist()
