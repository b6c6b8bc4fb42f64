"""Tiny random networks of transformers, and how to compare a model with their pipelines."""

import string

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from textarmor import load_model
from textarmor.runtime.families import PADDABLE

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


def tiny_tokenizer(kind=transformers.TokenizersBackend, template="<s> $A </s>", **settings):
    letters = [prefix + c for c in string.ascii_lowercase for prefix in ("", "##")]
    vocabulary = {token: i for i, token in enumerate([*MARKS, *WORDS, *letters])}
    backend = Tokenizer(models.WordPiece(vocabulary, unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.TemplateProcessing(
        template, "<s> $A </s> $B:1 </s>:1", [("<s>", 0), ("</s>", 2)]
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
