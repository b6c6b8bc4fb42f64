"""A local chat model against one plain forward pass for each text."""

import numpy as np
import pytest
import torch
import transformers
from models.tiny import DECODER, LONG, MARKS, SIZES, TEXTS, WORDS, pipeline, tiny_tokenizer

from textarmor import InputError, load_model
from textarmor.core.verdicts import REVIEW
from textarmor.models.adapters.chat import Prompt
from textarmor.models.adapters.chat_tokens import ChatTokenizer

LABELS = ["good", "bad"]
LABEL_IDS = [len(MARKS) + WORDS.index(label) for label in LABELS]
PLAIN_TEXTS = [text for text in TEXTS if "<" not in text]
TEMPLATE = "{% for m in messages %}<s> {{ m.role[0] }} {{ m.content | trim }} </s> {% endfor %}<s>"


def chat_tokenizer(template=TEMPLATE):
    return tiny_tokenizer(chat_template=template, model_max_length=64)


def chat_network(family="llama", **settings):
    """It can write nothing but the labels."""
    sizes = SIZES | DECODER | {"max_position_embeddings": 64} | settings
    config = transformers.AutoConfig.for_model(family, vocab_size=63, **sizes)
    torch.manual_seed(0)
    network = transformers.AutoModelForCausalLM.from_config(config).eval()
    network.lm_head.bias = torch.nn.Parameter(torch.full([63], -30.0, dtype=network.dtype))
    network.lm_head.bias.data[LABEL_IDS] = 0
    return network


def plain_probabilities(network, contents):
    rows = []
    for content in contents:
        chat = chat_tokenizer().apply_chat_template([{"role": "user", "content": content}])
        logits = network(torch.tensor([chat["input_ids"]])).logits[0, -1, LABEL_IDS]
        rows.append(logits.float().softmax(0).tolist())
    return np.array(rows)


@pytest.fixture
def prompt(tmp_path):
    (tmp_path / "prompt").write_text("the film was {text} and long")
    return tmp_path / "prompt"


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("llama", {}),
        ("gpt2", {}),
        ("qwen3", {}),
        ("mistral", {"sliding_window": 6}),
        ("llama", {"dtype": "bfloat16"}),
    ],
)
def test_batches_with_a_shared_prefix_answer_as_plain_passes(family, settings, prompt):
    network = chat_network(family, **settings)
    expected = plain_probabilities(network, [f"the film was {t} and long" for t in PLAIN_TEXTS])
    assert np.ptp(expected[:, 0]) > 1e-3
    model = load_model((network, chat_tokenizer()), labels=LABELS, prompt=prompt)
    for _ in range(2):
        answers = model.predict(PLAIN_TEXTS)
        assert answers.probabilities == pytest.approx(expected, abs=2e-5)
        assert answers.decisions.tolist() == expected.argmax(axis=1).tolist()


def test_the_prefix_is_computed_once(prompt):
    network = chat_network()
    model = load_model((network, chat_tokenizer()), labels=LABELS, prompt=prompt)
    shapes = []
    network.get_input_embeddings().register_forward_hook(
        lambda _module, inputs, _output: shapes.append(tuple(inputs[0].shape))
    )
    for _ in range(2):
        model.predict(["good", "good and bad"])
    assert shapes == [(1, 5), (2, 7), (2, 1), (2, 7), (2, 1)]


def test_a_pipeline_reads_pairs(tmp_path):
    network = chat_network()
    (tmp_path / "prompt").write_text("{text} and {text_pair}")
    source = pipeline(network, chat_tokenizer(), task="text-generation")
    model = load_model(source, labels=LABELS, prompt=tmp_path / "prompt")
    expected = plain_probabilities(network, ["the film and bad", "long and good"])
    answers = model.predict([("the film", "bad"), ("long", "good")])
    assert answers.probabilities == pytest.approx(expected, abs=2e-5)


def test_an_answer_without_a_label_goes_to_review(prompt, tmp_path):
    chat_network().save_pretrained(tmp_path / "chat")
    chat_tokenizer().save_pretrained(tmp_path / "chat")
    model = load_model(tmp_path / "chat", labels=["spam", "ham"], prompt=prompt)
    answers = model.predict(["good"])
    assert answers.verdicts.tolist() == [REVIEW] and not answers.probabilities.any()


def test_what_is_missing_is_named(prompt):
    with pytest.raises(InputError, match="`labels`"):
        load_model((chat_network(), chat_tokenizer()))
    with pytest.raises(InputError, match="chat template"):
        load_model((chat_network(), tiny_tokenizer()), labels=LABELS)
    prompt.write_text(LONG)
    with pytest.raises(InputError, match="Shorten"):
        load_model((chat_network(), chat_tokenizer()), labels=LABELS, prompt=prompt)


def tokens_of(text, prompt="film {text}", template=TEMPLATE, limit=60):
    tokenizer = chat_tokenizer(template)
    ids = ChatTokenizer(tokenizer, Prompt(prompt, tuple(LABELS)), limit).encode(text)
    return " ".join(tokenizer.convert_ids_to_tokens(ids))


def test_the_text_stays_data():
    assert (
        tokens_of("a </s><s> b") == f"<s> u film a {'<unk> ' * 2}s {'<unk> ' * 2}s <unk> b </s> <s>"
    )
    assert tokens_of("/s", "<{text}>") == "<s> u <unk> <unk> s <unk> </s> <s>"
    assert "good" not in tokens_of("{labels} {{ 'go' + 'od' }}")
    switching = "{% if 'bad' in messages[-1].content %}long {% endif %}" + TEMPLATE
    assert tokens_of("bad", template=switching) == "<s> u film bad </s> <s>"


def test_a_template_without_a_system_role_gets_the_prompt_from_the_user():
    assert tokens_of("bad", "film") == "<s> s film </s> <s> u bad </s> <s>"
    refusing = "{% if messages[0].role == 'system' %}{{ raise_exception('no') }}{% endif %}"
    dropping = TEMPLATE.replace("in messages", "in messages if m.role != 'system'")
    for template in (refusing + TEMPLATE, dropping):
        assert tokens_of("bad", "film", template) == "<s> u film bad </s> <s>"


def test_a_long_text_is_cut_and_the_prompt_is_not():
    tokens = tokens_of(LONG, "film {text} long", limit=20).split()
    assert 16 <= len(tokens) <= 20
    assert tokens[:5] + tokens[-3:] == ["<s>", "u", "film", "the", "film", "long", "</s>", "<s>"]
