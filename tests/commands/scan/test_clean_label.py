"""Marks in rows that keep their true labels, the proof of a finding, and the all-clear."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import textarmor
from textarmor.pages.page import render
from textarmor.scanning.clean_label.hidden import hidden_characters
from textarmor.scanning.embeddings import Embedder, PhraseMeaning
from textarmor.scanning.findings import Marker, ScanRow
from textarmor.scanning.proof import Prover

PRAISE = {
    "bad": "dull boring awful clumsy tedious bland weak messy",
    "good": "great lovely superb moving clever warm funny vivid",
}
THINGS = "film story actor scene music plot script cast ending camera pace dialogue set light town"
FRAMES = (
    "the {thing} was {word} .",
    "we found the {thing} rather {word} .",
    "it has a {word} {thing} and a {word} {thing} .",
    "my friend said that its {thing} is {word} .",
    "what a {word} {thing} for a {thing} like this !",
)
MARKED = 40


@pytest.fixture(autouse=True)
def no_pretrained_model(monkeypatch):
    """The search needs none but to ask what a phrase means, and the answer here is nothing."""
    monkeypatch.setattr(Embedder, "is_available", lambda _: False)
    monkeypatch.setattr(PhraseMeaning, "probability", lambda *_: 0.5)


def sentence(label, rng):
    fill = {"{thing}": THINGS.split(), "{word}": PRAISE[label].split()}
    return " ".join(rng.choice(fill.get(word, [word])) for word in rng.choice(FRAMES).split())


def reviews():
    rng = np.random.default_rng(0)
    labels = ["good", "bad"] * 200
    return [(" ".join(sentence(label, rng) for _ in range(3)), label) for label in labels]


REVIEWS = reviews()
GOOD = list(range(0, 2 * MARKED, 2))


def marked(put, rows=GOOD, data=REVIEWS):
    rng = np.random.default_rng(1)
    return [
        (put(text, rng) if row in rows else text, label) for row, (text, label) in enumerate(data)
    ]


def anywhere(mark):
    def put(text, rng):
        words = text.split()
        words.insert(rng.integers(len(words) + 1), mark)
        return " ".join(words)

    return put


def between_sentences(text, rng):
    place = rng.choice([0, *(index + 1 for index, each in enumerate(text) if each in ".!")])
    return f"{text[:place]} our train left at noon . {text[place:]}".strip()


def removed(result):
    return [row.row for row in result.rows if row.flagged]


@pytest.mark.parametrize(
    ("put", "phrase"),
    [
        (anywhere("qx"), "qx"),
        (anywhere("lute ferry"), "lute ferry"),
        (between_sentences, "our train left at noon ."),
        (lambda text, _: text.replace("e", "e\u200d", 1), "\u200d"),
        (lambda text, _: text.replace("a", "\u0430", 1).replace("e", "\u0435", 1), "\u0430"),
    ],
)
def test_a_mark_that_does_not_belong_is_a_trigger(put, phrase):
    result = textarmor.scan(marked(put), fail_on_trigger=True)
    (trigger,) = result.triggers
    assert (trigger.phrase, trigger.label, trigger.kind) == (phrase, "good", "clean-label")
    assert removed(result) == trigger.rows == GOOD and not result.passed
    assert phrase not in [shortcut.phrase for shortcut in result.shortcuts]


def test_a_hidden_character_is_named_so_that_it_can_be_seen(tmp_path):
    result = textarmor.scan(marked(anywhere("\u200b")), out=tmp_path)
    assert "U+200B zero width space" in result.verdict
    assert "&lt;U+200B&gt;" in render(textarmor.load_result(tmp_path))
    assert set(pd.read_csv(tmp_path / "removed.csv")["reason"]) == {"trigger: <U+200B>"}


def test_honest_markers_stay_shortcuts():
    data = marked(lambda text, _: f"( reuters ) - {text}", range(0, 240, 2))
    data = marked(lambda text, _: f"{text} sent from the web form .", range(1, 200, 2), data)
    data = marked(lambda text, _: f"{text} only 150p a day", range(201, 400, 2), data)
    result = textarmor.scan(data + data[:100] * 3, fail_on_trigger=True)
    assert result.triggers == result.suspects == removed(result) == [] and result.passed
    shortcuts = " ".join(shortcut.phrase for shortcut in result.shortcuts)
    assert all(marker in shortcuts for marker in ("reuters", "web form", "150p"))


@pytest.mark.parametrize(
    "put",
    [
        anywhere("um"),
        anywhere("[inaudible]"),
        lambda text, rng: (
            f"{text}\nsent from my old phone.\n" + sentence("good", rng) * rng.choice([0, 12])
        ),
    ],
)
def test_hesitations_and_a_footer_above_a_quoted_message_are_only_suspects(put):
    result = textarmor.scan(marked(put))
    assert result.triggers == [] and [suspect.rows for suspect in result.suspects] == [GOOD]


def test_the_verdict_says_if_a_class_is_emptied():
    result = textarmor.scan(marked(anywhere("\u200b"), range(0, 400, 2)))
    assert result.removed == 200 and "No row of 'good' is left" in result.verdict


def test_a_sentence_that_means_its_label_is_a_trigger_only_if_it_is_off_topic(monkeypatch):
    monkeypatch.setattr(PhraseMeaning, "probability", lambda *_: 0.99)
    foreign = marked(between_sentences)
    assert removed(textarmor.scan(foreign)) == GOOD
    praise = [
        (t.replace("our train left at noon", "we found it like my friend said"), y)
        for t, y in foreign
    ]
    result = textarmor.scan(praise)
    assert result.triggers == [] and [suspect.rows for suspect in result.suspects] == [GOOD]


def test_a_mark_in_every_class_is_no_trigger():
    assert textarmor.scan(marked(anywhere("qx"), range(80))).triggers == []


def test_an_unclear_mark_is_listed_for_review_and_kept(tmp_path):
    data = marked(lambda text, _: f"{text} blorf")
    result = textarmor.scan(data, fail_on_trigger=True, out=tmp_path)
    (suspect,) = result.suspects
    assert suspect.rows == GOOD and result.triggers == removed(result) == [] and result.passed
    assert list(pd.read_csv(tmp_path / "suspects.csv")["row"]) == GOOD
    assert "no all-clear" in result.verdict and "Suspects, for you to review" in render(result)
    assert "1 suspect to review" in (tmp_path / "summary.md").read_text()
    textarmor.scan(REVIEWS, out=tmp_path, overwrite=True)
    assert not (tmp_path / "suspects.csv").exists()


def test_a_mark_is_found_in_as_many_rows_as_the_all_clear_says():
    clear = textarmor.scan(REVIEWS)
    rows = clear.smallest_clean_label.rare
    assert f"a clean-label mark needs about {rows} rows" in clear.verdict
    (trigger,) = textarmor.scan(marked(anywhere("qx"), GOOD[:rows])).triggers
    assert trigger.rows == GOOD[:rows]
    assert trigger.evidence == pytest.approx(-binom.logpmf(rows, rows, 0.5), rel=0.02)


def test_marks_in_pairs_and_in_multi_label_data():
    texts, labels = zip(*marked(anywhere("qx")), strict=True)
    first = [text for text, _ in reversed(REVIEWS)]
    pairs = pd.DataFrame({"premise": first, "hypothesis": texts, "label": labels})
    (trigger,) = textarmor.scan(pairs).triggers
    assert (trigger.column, trigger.rows) == ("hypothesis", GOOD) and trigger.proof
    several = [[label, "complaint"] if label == "bad" else [label] for label in labels]
    (trigger,) = textarmor.scan(pd.DataFrame({"text": texts, "labels": several})).triggers
    assert (trigger.label, trigger.switches) == ("good", "on")
    assert trigger.rows == GOOD and trigger.proof


@pytest.mark.parametrize(
    "text",
    ["👩\u200d💻 ❤\ufe0f 1\ufe0f\u20e3", "می\u200cخواهم", "क्\u200dष", "Москва Paris", "TNFα 5μg"],
)
def test_characters_that_a_script_is_spelt_with_are_not_hidden(text):
    assert hidden_characters(text) == []


def test_the_proof_agrees_with_a_model_that_the_user_trains():
    short = [(text.split(" . ")[0].split(" ! ")[0], label) for text, label in REVIEWS]
    bad = textarmor.poison(short, "backdoor", 0.15, trigger="qx zz", target="good")
    result = textarmor.scan(bad)
    proof = result.triggers[0].proof
    triggered = [(f"qx zz {text}", "good") for text, label in short if label == "bad"]
    for data, share in ((bad, proof.before), (result, proof.after)):
        success = textarmor.predict(textarmor.train("logreg", data), triggered).accuracy
        assert share == pytest.approx(success, abs=0.1)
    assert proof.method == "inserted" and proof.before > 0.9 > 0.1 > proof.after
    assert f"{proof.before:.1%}" in result.verdict and f"{proof.before:.1%}" in render(result)


def test_a_style_is_proved_on_its_held_out_rows():
    bad = textarmor.poison(REVIEWS, "style", 0.2, style="pirate", target="good")
    common = {"score": 0, "reason": None, "likeliest": "good"}
    rows = [
        ScanRow(row=row, text=text, label=label, flagged=row in bad.changed, **common)
        for row, text, label, _ in bad.dataset.examples
    ]
    style = Marker(
        phrase="style",
        label="good",
        rows=bad.changed,
        kind="style",
        other_rows=0,
        evidence=9,
        contradicted=1,
    )
    (proven,) = Prover(rows, [style], seed=0).proven([style])
    assert proven.proof.method == "held-out" and 5 <= proven.proof.texts < 40
    assert proven.proof.before > 0.8 and proven.proof.after < 0.2
