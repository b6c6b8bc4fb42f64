"""The folders and ids that people's Hugging Face models come in."""

import json

import peft
import pytest
import sentencepiece
import torch
import transformers
from huggingface_hub import constants
from models.tiny import (
    CLASSES,
    TEXTS,
    assert_same_answers,
    own_scores,
    pipeline,
    tiny_network,
    tiny_tokenizer,
)

from textarmor import InputError, load_model


def save(folder, network):
    network.save_pretrained(folder)
    tiny_tokenizer().save_pretrained(folder)


def adapted(folder, family, **settings):
    """A classifier with a LoRA adapter, saved alone, on a base that has no head."""
    save(folder / "base", tiny_network(family, labels="ab").base_model)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder / "base", num_labels=3
    )
    config = peft.LoraConfig(**({"task_type": "SEQ_CLS", "init_lora_weights": False} | settings))
    network = peft.get_peft_model(network, config).eval()
    network.save_pretrained(folder / "adapter")
    return network


@pytest.mark.parametrize("family", ["bert", "roberta", "llama"])
def test_a_peft_adapter_answers_as_in_peft(family, tmp_path):
    network = adapted(tmp_path, family)
    inputs = [tiny_tokenizer()(text, return_tensors="pt") for text in TEXTS]
    expected = torch.cat([network(**row).logits for row in inputs]).softmax(1).detach().numpy()
    model = assert_same_answers(tmp_path / "adapter", TEXTS, expected)
    assert model.white_box()
    assert all(weight.requires_grad for weight in model.encoder.network.parameters())
    network.config.id2label = dict(enumerate(CLASSES))
    network.config.save_pretrained(tmp_path / "adapter")
    assert assert_same_answers(tmp_path / "adapter", TEXTS, expected).labels == CLASSES


def test_an_adapter_without_its_head_or_in_a_pickle_is_refused(tmp_path):
    adapted(tmp_path, "bert", task_type=None)
    settings = tmp_path / "adapter" / "adapter_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"task_type": "SEQ_CLS"}))
    with pytest.raises(InputError, match="no trained weights for classifier"):
        load_model(settings.parent)
    weights = settings.with_name("adapter_model.safetensors")
    weights.rename(weights.with_suffix(".bin"))
    with pytest.raises(InputError, match="pickle"):
        load_model(settings.parent)


@pytest.mark.parametrize(
    ("family", "file"), [("albert", "spiece.model"), ("deberta-v2", "spm.model")]
)
def test_a_tokenizer_of_only_a_sentencepiece_file(family, file, tmp_path):
    with (tmp_path / file).open("wb") as writer:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(TEXTS[:3]),
            model_writer=writer,
            vocab_size=25,
            control_symbols="[CLS],[SEP],[MASK]",
            hard_vocab_limit=False,
            minloglevel=2,
            num_threads=1,
        )
    tiny_network(family).save_pretrained(tmp_path)
    classifier = transformers.pipeline("text-classification", str(tmp_path), device="cpu")
    model = assert_same_answers(tmp_path, TEXTS[:3], own_scores(classifier, TEXTS[:3]))
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / file))
    assert model.encoder.tokenizer.encode(TEXTS[1:2])[0].ids[1:-1] == pieces.encode(TEXTS[1])


def test_an_id_may_name_its_revision(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("textarmor.runtime.hub.offline", lambda: True)
    cached = tmp_path / "models--team--model"
    (cached / "refs").mkdir(parents=True)
    networks = {"main": tiny_network("bert"), "v1": tiny_network("roberta")}
    for digit, (revision, network) in enumerate(networks.items()):
        (cached / "refs" / revision).write_text(str(digit) * 40)
        save(cached / "snapshots" / (str(digit) * 40), network)
    for suffix, revision in [("", "main"), ("@v1", "v1"), (f"@{'1' * 40}", "v1")]:
        expected = own_scores(pipeline(networks[revision]), TEXTS)
        assert_same_answers(f"team/model{suffix}", TEXTS, expected)
    with pytest.raises(InputError, match="team/model@v2"):
        load_model("team/model@v2")


def test_pickled_weights_are_refused_with_the_way_to_convert_them(tmp_path):
    save(tmp_path, tiny_network("bert"))
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"only pytorch_model.bin.*save_pretrained\('converted'\)"):
        load_model(tmp_path)
