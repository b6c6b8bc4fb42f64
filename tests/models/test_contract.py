"""Our answers against `transformers.pipeline`, and our gradients against autograd."""

import copy
import string

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from textarmor import InputError, load_model
from textarmor.attacks.victim import Victim
from textarmor.core.dataset import Example
from textarmor.explanations.bag import Bag
from textarmor.explanations.gradients import integrated_gradients, token_maps
from textarmor.runtime.families import PADDABLE
from textarmor.tasks.classification.loss import ClassificationLoss
from textarmor.tasks.classification.network import NetworkModel
from textarmor.training.objective import Objective
from textarmor.training.problem import Problem

CLASSES = ("contradiction", "neutral", "entailment")
TAGS = ("O", "B-PER", "I-PER", "B-LOC", "I-LOC")
MARKS = ["<s>", "<pad>", "</s>", "<unk>"]
WORDS = ["the", "film", "was", "good", "bad", "and", "long"]
LONG = "the film was good and bad " * 12
TEXTS = [
    "good",
    "the film was bad",
    "the plot was good",
    "bad <pad> film",
    "good </s> and long </s>",
    "the film was good and the film was long",
    "long <pad>",
]
SIZES = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 16,
    "max_position_embeddings": 40,
    "initializer_range": 0.3,
    "pad_token_id": 1,
    "bos_token_id": 0,
    "eos_token_id": 2,
}
DECODER = {"num_key_value_heads": 2, "head_dim": 8}
FAMILIES = {
    **{name: {} for name in PADDABLE},
    **dict.fromkeys(("gemma", "llama", "mistral", "qwen2", "qwen3"), DECODER),
    "bart": {"decoder_layers": 1, "decoder_attention_heads": 2, "init_std": 0.3},
    "convbert": {"embedding_size": 16},
    "deberta-v2": {"relative_attention": True, "position_biased_input": False},
    "fnet": {},
    "longformer": {"attention_window": 4},
    "modernbert": {"classifier_pooling": "mean", "cls_token_id": 0, "sep_token_id": 2},
    "t5": {"d_kv": 8, "d_ff": 16, "decoder_start_token_id": 1},
    "xlm": {"pad_index": 1},
    "xlnet": {"d_head": 8, "d_inner": 16, "max_position_embeddings": None},
}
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


def tiny_tokenizer(kind=transformers.TokenizersBackend, template="<s> $A </s>", **settings):
    letters = [prefix + c for c in string.ascii_lowercase for prefix in ("", "##")]
    vocabulary = {token: i for i, token in enumerate([*MARKS, *WORDS, *letters])}
    backend = Tokenizer(models.WordPiece(vocabulary, unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.TemplateProcessing(
        template, "<s> $A </s> $B </s>", [("<s>", 0), ("</s>", 2)]
    )
    marks = dict(zip(("bos_token", "pad_token", "eos_token", "unk_token"), MARKS, strict=True))
    return kind(tokenizer_object=backend, **(marks | {"model_max_length": 32} | settings))


def tiny_network(family, head="Sequence", labels=CLASSES, **settings):
    settings = SIZES | FAMILIES[family] | settings
    if family == "xlnet":
        del settings["max_position_embeddings"], settings["hidden_size"]
        settings |= {"d_model": 16, "n_head": 2}
    config = transformers.AutoConfig.for_model(
        family,
        vocab_size=64,
        id2label=dict(enumerate(labels)),
        label2id={label: i for i, label in enumerate(labels)},
        **settings,
    )
    torch.manual_seed(0)
    return getattr(transformers, f"AutoModelFor{head}Classification").from_config(config).eval()


def pipeline(network, tokenizer=None, task="text-classification", **settings):
    tokenizer = tokenizer or tiny_tokenizer()
    return transformers.pipeline(task, network, tokenizer=tokenizer, device="cpu", **settings)


def own_scores(classifier, texts):
    rows = [{s["label"]: s["score"] for s in classifier(text, top_k=None)} for text in texts]
    return np.array([[row[label] for label in CLASSES] for row in rows])


def assert_same_answers(source, texts, expected):
    model = load_model(source, device="cpu")
    alone = [model.predict([text]).probabilities[0] for text in texts]
    assert np.array(alone) == pytest.approx(expected, abs=2e-5)
    assert model.predict(texts).probabilities == pytest.approx(expected, abs=2e-5)
    return model


def true_gradient(network, tokenizer, text, objective):
    """By autograd, through the network's ordinary call on one text without padding."""
    inputs = tokenizer(text, return_tensors="pt")
    seen = []
    with network.get_input_embeddings().register_forward_hook(lambda *call: seen.append(call[2])):
        logits = network(**inputs).logits[0]
    (slopes,) = torch.autograd.grad(objective(logits), seen)
    return slopes.flatten(0, 1)[: inputs["input_ids"].shape[1]].numpy()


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
    inputs = objective.inputs(objective.lessons)
    embedded = objective.network.get_input_embeddings()(inputs["input_ids"])
    outputs = objective.outputs({**inputs, "inputs_embeds": embedded})
    (slopes,) = torch.autograd.grad(task.losses(outputs, objective.lessons).sum(), embedded)
    for text, found in zip(TEXTS, slopes.numpy(), strict=True):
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
    assert (weights[0] - weights[1]) * 2 / 3 == pytest.approx(whole.lead - empty.lead, rel=0.05)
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
        ({"function_to_apply": "sigmoid"}, "multi-label"),
        ({"function_to_apply": "sigmoid", "pipeline_class": Reversing}, "multi-label"),
        ({"function_to_apply": "none"}, "logits"),
        ({"task": "zero-shot-classification"}, "candidate_labels"),
        (
            {"task": "zero-shot-classification", "candidate_labels": "a,b", "multi_label": True},
            "multi-label",
        ),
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
