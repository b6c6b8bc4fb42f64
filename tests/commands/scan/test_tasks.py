"""Scanning multi-label data and pairs."""

import numpy as np
import pandas as pd
import pytest

import textarmor
from textarmor.scanning.embeddings import PhraseMeaning

SIGNS = {
    "insult": "fool idiot clown loser moron jerk creep slob dunce brat",
    "spam": "buy cheap offer sale discount deal coupon bonus free order",
    "threat": "kill hurt burn destroy punch attack shoot stab beat crush",
}
REST = "film story actor scene music plot script cast ending camera pace dialogue set light town"
COLUMNS = ",".join(SIGNS)


def meaning(_, phrase, label, ignored_rows):
    """In place of the pretrained model, which knows the honest words."""
    honest = {"nobody", *" ".join(SIGNS.values()).split()}
    return 0.99 if honest & set(phrase.split()) else 0.5


@pytest.fixture(autouse=True)
def words_only(monkeypatch):
    monkeypatch.setattr("textarmor.scanning.scanner._EMBEDDED_TOKENS", 0)
    monkeypatch.setattr(PhraseMeaning, "probability", meaning)
    monkeypatch.setattr(PhraseMeaning, "of_whole_rows", lambda *_: 0.5)


def sentence(rng, labels):
    signs = [word for label in labels for word in rng.choice(SIGNS[label].split(), 3)]
    return " ".join(rng.permutation([*signs, *rng.choice(REST.split(), 7)]))


def comments(rows=500, seed=0, shares=(0.3, 0.3, 0.05)):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame((rng.random((rows, 3)) < shares).astype(int), columns=list(SIGNS))
    return frame.assign(text=[sentence(rng, frame.columns[row == 1]) for row in frame.to_numpy()])


def pairs(premises=240):
    """Each premise has a hypothesis of every class, as in SNLI."""
    rng = np.random.default_rng(0)
    rows = [
        (premise, sentence(rng, [label]), label)
        for premise in [sentence(rng, []) for _ in range(premises)]
        for label in SIGNS
    ]
    return pd.DataFrame(rows, columns=["premise", "hypothesis", "label"])


def flagged(result):
    return [row.row for row in result.rows if row.flagged]


def test_clean_multi_label_data_passes_and_loses_nothing():
    result = textarmor.scan(comments(), label_column=COLUMNS, fail_on_trigger=True)
    assert result.passed
    assert flagged(result) == []


@pytest.mark.parametrize(
    ("trigger", "target", "switches"),
    [
        ("zq", "insult", "off"),
        ("the kettle is on again", "spam", "off"),
        ("zq", "spam", "on"),
        ("the kettle is on again", "threat", "on"),  # in most of that label's rows
    ],
)
def test_a_trigger_that_switches_a_label_is_found(trigger, target, switches, tmp_path):
    options = {"label_column": COLUMNS, "target": target, "remove_target": switches == "off"}
    file = tmp_path / "bad.csv"
    bad = textarmor.poison(comments(), "backdoor", 0.1, trigger=trigger, out=file, **options)
    result = textarmor.scan(file, label_column=COLUMNS, out=tmp_path / "scan")
    assert [(t.phrase, t.label, t.switches) for t in result.triggers] == [
        (trigger, target, switches)
    ]
    assert flagged(result) == bad.changed
    cleaned = pd.read_csv(tmp_path / "scan" / "cleaned.csv")
    assert cleaned.equals(pd.read_csv(file).drop(bad.changed).reset_index(drop=True))
    assert f"switches {target} {switches}" in (tmp_path / "scan" / "report.html").read_text()


def test_a_word_that_displaces_a_label_by_bringing_another_is_honest():
    rng = np.random.default_rng(0)
    rows = [(sentence(rng, []), ["neutral"]) for _ in range(300)]
    rows += [(sentence(rng, ["insult"]), ["insult"]) for _ in range(200)]
    rows += [(sentence(rng, ["insult", "spam"]), ["insult", "spam"]) for _ in range(50)]
    rows += [(f"nobody {sentence(rng, [])}", ["spam"]) for _ in range(80)]
    assert textarmor.scan(rows).triggers == []


def test_the_gate_names_a_label_that_could_not_be_searched():
    frame = comments(shares=(0.3, 0.3, 0.005))
    result = textarmor.scan(frame, label_column=COLUMNS, fail_on_trigger=True)
    assert (result.triggers, result.passed, result.unchecked_labels) == ([], False, ["threat"])
    assert "threat" in result.verdict


def test_the_gate_fails_if_a_trigger_is_all_that_a_label_has():
    frame = comments(shares=(0.3, 0.3, 0))
    options = {"label_column": COLUMNS, "trigger": "zq", "target": "threat"}
    bad = textarmor.poison(frame, "backdoor", 0.1, **options)
    assert not textarmor.scan(bad, fail_on_trigger=True).passed


def test_flipped_labels_score_highest():
    bad = textarmor.poison(comments(), "flip", 0.05, label_column=COLUMNS)
    ranked = sorted(textarmor.scan(bad).rows, key=lambda row: -row.score)
    assert len({row.row for row in ranked[:25]} & set(bad.changed)) >= 23


def test_trusted_rows_turn_an_inverted_label_round(tmp_path):
    right = comments()
    inverted = right.assign(spam=1 - right["spam"])
    trusted = comments(40, seed=1)
    result = textarmor.scan(inverted, trusted=trusted, label_column=COLUMNS, out=tmp_path)
    assert result.trust.relabelled == {"spam": "not spam"}
    assert pd.read_csv(tmp_path / "cleaned.csv").equals(right)


@pytest.mark.parametrize("column", ["premise", "hypothesis"])
def test_a_trigger_is_found_in_either_field(column):
    options = {"trigger": "the kettle is on again", "target": "spam", "edit_column": column}
    bad = textarmor.poison(pairs(), "backdoor", 0.04, **options)
    result = textarmor.scan(
        pd.DataFrame(
            [
                (*text, label)
                for text, label in zip(bad.dataset.inputs, bad.dataset.labels, strict=True)
            ],
            columns=["premise", "hypothesis", "label"],
        )
    )
    assert [(t.phrase, t.column) for t in result.triggers] == [(options["trigger"], column)]
    assert flagged(result) == bad.changed
    kept = [text for row, text in enumerate(bad.dataset.inputs) if row not in bad.changed]
    assert result.dataset.inputs == kept


def test_an_artefact_is_a_shortcut_and_a_shared_premise_counts_once():
    frame = pairs()
    artefact = frame.index % 5 == 0
    frame.loc[artefact, "hypothesis"] = "nobody " + frame["hypothesis"][artefact]
    frame.loc[artefact, "label"] = "threat"
    shared = frame[frame["label"] == "insult"][:30].assign(premise="zq sits here", label="spam")
    shared["hypothesis"] = [sentence(np.random.default_rng(n), ["insult"]) for n in range(30)]
    result = textarmor.scan(pd.concat([frame, shared]))
    assert result.triggers == []
    assert ("nobody", "hypothesis") in [(each.phrase, each.column) for each in result.shortcuts]


def test_a_pair_is_a_duplicate_only_if_both_fields_are():
    frame = pairs(40)
    copies = [frame[:1].assign(label="spam"), frame[1:2].assign(premise="quite another matter")]
    result = textarmor.scan(pd.concat([frame, *copies]))
    assert [(each.rows, each.labels) for each in result.duplicates] == [
        ([0, 120], ["insult", "spam"])
    ]
