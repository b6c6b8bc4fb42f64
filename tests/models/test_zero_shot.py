import numpy as np
import pytest
from models.tiny import LONG, TEXTS, pipeline, tiny_network, tiny_tokenizer
from toys import read_rows

import textarmor
from textarmor import InputError, load_model

LABELS = ["long", "bad", "good"]


def saved(folder, family="bert", **settings):
    network = tiny_network(family, **settings)
    network.save_pretrained(folder)
    tiny_tokenizer().save_pretrained(folder)
    return pipeline(network, task="zero-shot-classification", candidate_labels=LABELS)


def in_order(answers):
    scores = [dict(zip(answer["labels"], answer["scores"], strict=True)) for answer in answers]
    return np.array([[row[label] for label in LABELS] for row in scores])


@pytest.mark.parametrize("family", ["bert", "bart"])
def test_a_name_with_the_prefix_answers_as_the_pipeline(family, tmp_path):
    classifier = saved(tmp_path / "nli", family)
    (tmp_path / "hypothesis").write_text("the film was {label}\n")
    name = f"zero-shot:{tmp_path / 'nli'}"
    model = load_model(name, labels=LABELS, prompt=tmp_path / "hypothesis", device="cpu")
    texts = [*TEXTS, LONG]
    expected = in_order(classifier(texts, hypothesis_template="the film was {}"))
    assert model.predict(texts).probabilities == pytest.approx(expected, abs=2e-5)
    assert LONG[: model.visible(LONG)[1]].split() == LONG.split()[: 32 - 3 - 4]


def test_the_command_takes_the_datas_labels_and_the_pipelines_hypothesis(command, tmp_path):
    classifier = saved("nli")
    (tmp_path / "short.csv").write_text("text,label\ngood,good\nbad,bad\n")
    assert command("predict", "zero-shot:nli", "short.csv", "--out", "short").exit_code == 0
    answer = classifier("good", candidate_labels=["bad", "good"])
    expected = [answer["scores"][answer["labels"].index(label)] for label in ("bad", "good")]
    assert read_rows(tmp_path / "short")[0]["probabilities"] == pytest.approx(expected, abs=1e-4)


def test_lists_of_labels_are_scored_one_by_one(tmp_path):
    classifier = saved(tmp_path)
    expected = in_order(classifier(TEXTS[:2], multi_label=True))
    data = [(TEXTS[0], LABELS[:2]), (TEXTS[1], [])]
    independent = pipeline(
        classifier.model, task="zero-shot-classification", candidate_labels=LABELS, multi_label=True
    )
    for source in (f"zero-shot:{tmp_path}", independent):
        rows = textarmor.predict(source, data, labels=LABELS, device="cpu").rows
        found = [row.probabilities for row in rows]
        assert np.array(found) == pytest.approx(expected, abs=1e-4)


def test_what_is_missing_is_named(tmp_path):
    saved(tmp_path, labels=("no", "yes"))
    (tmp_path / "hypothesis").write_text("It is {}.")
    for options, message in [
        ({}, "`labels`"),
        ({"labels": LABELS}, "none is entailment"),
        ({"labels": LABELS, "prompt": tmp_path / "hypothesis"}, "{label}"),
    ]:
        with pytest.raises(InputError, match=message):
            load_model(f"zero-shot:{tmp_path}", **options)
    with pytest.raises(InputError, match="is for opening a chat model"):
        load_model(tmp_path, prompt=tmp_path / "hypothesis")
