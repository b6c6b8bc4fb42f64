"""Integrated gradients and Grad-CAM, behind a guard and on tokens that are no words."""

import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers
from toys import TESTS

import textarmor

METHODS = ["integrated-gradients", "grad-cam"]
VOCABULARY = {"<end>": 0, "the": 1, "film": 2, "was": 3, "good": 4, "电影": 5, ":)": 6}


def weights(model, text, method="integrated-gradients"):
    return textarmor.explain(model, [text], method=method).rows[0].weights


@pytest.mark.parametrize("method", METHODS)
def test_a_guarded_model_is_explained_as_its_network_reads_the_text(method):
    hardened = textarmor.load_model(TESTS / "stored/format-1/heads", device="cpu")
    clean = "the film was wonderful"
    disguised = "the fi\u200dlm was w\u043enderful"
    assert hardened.guarded and hardened.reads(disguised) == clean
    expected = weights(hardened.unwrap(), clean, method)
    assert any(expected.values())
    assert weights(hardened, clean, method) == expected
    as_written = dict(zip(clean.split(), disguised.split(), strict=True))
    assert weights(hardened, disguised, method) == {as_written[w]: expected[w] for w in expected}


def gpt2(tokenizer_pad=None):
    """As GPT-2 is published: its network knows no pad token, and its tokenizer adds no token."""
    backend = Tokenizer(models.WordLevel(VOCABULARY, unk_token="<end>"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.TokenizersBackend(
        tokenizer_object=backend, eos_token="<end>", pad_token=tokenizer_pad, model_max_length=16
    )
    sizes = {"n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": 16, "initializer_range": 0.3}
    config = transformers.GPT2Config(
        vocab_size=len(VOCABULARY), **sizes, bos_token_id=0, eos_token_id=0
    )
    torch.manual_seed(0)
    return transformers.GPT2ForSequenceClassification(config).eval(), tokenizer


@pytest.mark.parametrize("tokenizer_pad", [None, "<end>"])
def test_integrated_gradients_on_gpt2_without_a_pad_token_add_up(tokenizer_pad):
    network, tokenizer = gpt2(tokenizer_pad)
    values = weights((network, tokenizer), "the film was good")
    embeddings = network.transformer.wte(torch.tensor([[1, 2, 3, 4]]))
    whole = network(inputs_embeds=embeddings).logits.diff()
    empty = network(inputs_embeds=embeddings * 0).logits.diff()
    towards_prediction = (whole - empty) * whole.sign()
    assert sum(values.values()) == pytest.approx(towards_prediction.item(), rel=0.01)


def test_a_token_shares_its_weight_among_the_words_that_it_covers():
    network, tokenizer = gpt2()
    table = network.transformer.wte.weight.data
    table[[5, 6]] = table[[2, 4]]  # so "电影 :)" reads as "film good"
    expected = weights((network, tokenizer), "film good")
    half = expected["film"] / 2
    values = weights((network, tokenizer), "电影 :)")
    assert values == pytest.approx({"电": half, "影": half, ":)": expected["good"]})
