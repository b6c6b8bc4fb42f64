"""Hardening and guards for multi-label models and for pairs."""

from unittest import mock

import numpy as np
import pytest
from scipy.special import logit

import textarmor
from textarmor.commands.harden.assessing import Assessor
from textarmor.commands.harden.gains import clearly_better
from textarmor.commands.harden.settings import HardenSettings
from textarmor.commands.harden.verdict import comparison_verdict
from textarmor.commands.inputs import open_inputs
from textarmor.core.verdicts import ACCEPT, REPAIRED, REVIEW
from textarmor.defenses.editor import Editor
from textarmor.pages.page import render
from textarmor.tasks.table import task_of

TOPICS = {"food": ("bread", "dinner", "bad"), "music": ("guitar", "concert", "singer")}
REST = ("the", "friend", "story", "was", "and", "evening", "scene", "bar", "table", "with")
QUICK = {"guard": "heads", "audit_rows": 0, "alpha": 0}
NETWORK = {"epochs": 1, "word_meanings": False}
AUDIT = {"guard": "heads", "alpha": 0, "attacks": "homoglyph", "max_edits": 1, "audit_rows": 6}


def topics(rows, seed=0):
    rng = np.random.default_rng(seed)
    data = []
    for _ in range(rows):
        labels = [name for name in TOPICS if rng.random() < 0.4]
        shown = [name for name in TOPICS if (name in labels) != (rng.random() < 0.05)]
        words = [*(rng.choice(TOPICS[name]) for name in shown), *rng.choice(REST, 7)]
        data.append((" ".join(rng.permutation(words)), labels))
    return data


def pairs(rows):
    return [
        {"premise": premise, "hypothesis": text, "label": "yes" if "food" in labels else "no"}
        for (premise, _), (text, labels) in zip(topics(rows, 5), topics(rows), strict=True)
    ]


CLEAN = [text for text, _ in topics(200, seed=1)]


@pytest.fixture(scope="module")
def labelling(tmp_path_factory):
    out = tmp_path_factory.mktemp("labelling")
    options = {"calibration": CLEAN, "false_alarms": 0.1, **AUDIT}
    return textarmor.harden("logreg", topics(600), out=out, **options)


@pytest.mark.parametrize("threshold", [None, {"food": 0.1}, {"food": 0.9, "music": 0.2}])
def test_the_texts_nearest_to_any_threshold_go_to_review(labelling, threshold):
    answers = textarmor.load_model(labelling.folder, threshold=threshold).predict(CLEAN)
    least = np.array([(threshold or {}).get(name, 0.5) for name in TOPICS])
    distances = abs(logit(answers.probabilities) - logit(least)).min(axis=1)
    assert (answers.decisions == (answers.probabilities >= least)).all()
    assert set(np.flatnonzero(answers.verdicts == REVIEW)) == set(np.argsort(distances)[:20])


def test_a_saved_multi_label_guard_repairs_and_doubts_as_before(labelling):
    texts = ["the guitar and the friend", "the gu1tar and the friend", "?!", "the baq friend"]
    for model in (labelling.trained, textarmor.load_model(labelling.folder)):
        answers = model.predict(texts)
        assert answers.verdicts.tolist() == [ACCEPT, REPAIRED, REVIEW, REVIEW]
        assert answers.decisions[:2].tolist() == [[False, True]] * 2


def test_a_text_in_review_gets_the_fallback_label():
    hardened = textarmor.harden("logreg", topics(200), fallback="music", **QUICK)
    row, *_ = textarmor.predict(hardened, ["?!"], threshold="music=0.99").rows
    assert (row.prediction, row.verdict) == (["music"], "review")


def test_only_rows_with_labels_are_attacked_and_each_counts_under_all_of_them(labelling):
    versions = labelling.comparison.versions
    assert list(versions) == ["standard", "hardened", "guarded", "threshold"]
    labels = [topics(600)[row][1] for row in versions["guarded"].endings]
    assert len(labels) == 6
    assert all(labels)
    for name, endings in versions["guarded"].per_class.items():
        assert endings.rows == sum(name in each for each in labels)
    assert "at least one of its labels" in render(labelling)


def test_a_model_that_gives_every_label_is_no_gain(labelling):
    settings = HardenSettings("logreg", topics(60, seed=2))
    standard, test = open_inputs(labelling.standard, settings.data, settings, need_label=True)
    eager = textarmor.load_model(standard, threshold=dict.fromkeys(TOPICS, 1e-6))
    assessor = Assessor(test, 24, ["homoglyph"], {"max_edits": 1}, balanced=True)
    comparison = assessor.compare("", standard, eager, None, None)
    assert comparison.defended.right_without_review == 1
    assert not clearly_better(comparison)
    assert "get a false label only with the defence" in comparison_verdict(comparison)


@pytest.mark.parametrize("architecture", ["mlp", "transformer"])
def test_a_multi_label_network_is_hardened_further(architecture, transformer, tmp_path):
    source = transformer if architecture == "transformer" else architecture
    trained = textarmor.train(source, topics(60), epochs=1)
    hardened = textarmor.harden(trained, topics(60), out=tmp_path, **QUICK, **NETWORK)
    opened = textarmor.load_model(tmp_path)
    before = hardened.trained.predict(CLEAN[:20])
    reply = task_of(opened).reply(opened, CLEAN[:20])
    np.testing.assert_allclose(reply["probabilities"], before.probabilities, atol=1e-5)
    assert [each == "review" for each in reply["verdicts"]] == list(before.verdicts == REVIEW)
    assert not np.allclose(trained.trained.predict(CLEAN[:20]).probabilities, before.probabilities)


def test_each_field_of_a_pair_is_repaired(tmp_path):
    result = textarmor.harden("logreg", pairs(400), out=tmp_path, false_alarms=0, **AUDIT)
    assert list(result.comparison.versions) == ["standard", "hardened", "guarded", "threshold"]
    answers = textarmor.load_model(tmp_path).predict(
        [
            ("the guitar", "the dinner"),
            ("the gu1tar", "the dinner"),
            ("the guitar", "the d1nner"),
            ("the guitar", "?!"),
        ]
    )
    assert answers.verdicts.tolist() == [ACCEPT, REPAIRED, REPAIRED, REVIEW]
    assert (answers.probabilities[:3] == answers.probabilities[0]).all()


@pytest.mark.parametrize(
    ("architecture", "guard", "column"),
    [("mlp", "snapshots", "premise"), ("mlp", "heads", "hypothesis"), ("", "heads", "hypothesis")],
)
def test_training_edits_one_field_of_a_pair(architecture, guard, column, transformer, tmp_path):
    model = architecture or textarmor.train(transformer, pairs(60), epochs=1)
    edits = []
    applied = Editor.applied

    def watched(self, changes):
        edited = applied(self, changes)
        edits.extend(zip(changes, edited, strict=True))
        return edited

    def fields(example):
        return dict(zip(("premise", "hypothesis"), example.input.edited(), strict=True))

    options = {"guard": guard, "edit_column": column, "false_alarms": 0, **QUICK, **NETWORK}
    with mock.patch.object(Editor, "applied", watched):
        textarmor.harden(model, pairs(60), out=tmp_path, **options)
    changed = {
        name
        for old, new in edits
        for name, text in fields(old.example).items()
        if text != fields(new)[name]
    }
    assert changed == {column}
    answers = textarmor.load_model(tmp_path).predict([("the gu1tar", "the dinner")])
    assert answers.verdicts.tolist() == [REPAIRED]


def test_a_pair_with_a_field_that_is_cut_off_goes_to_review():
    options = {"max_tokens": 12, "false_alarms": 0.01, **QUICK, **NETWORK}
    model = textarmor.harden("mlp", pairs(60), **options).trained
    model.review_thresholds = model.review_thresholds.model_copy(update={"radius": -1e6})
    short = "the dinner"
    long = "the dinner " * 7
    answers = model.predict([(short, short), (long, short), (short, long)])
    assert answers.verdicts.tolist() == [ACCEPT, REVIEW, REVIEW]


def test_single_texts_cannot_calibrate_a_guard_of_pairs():
    with pytest.raises(textarmor.InputError, match="holds pairs"):
        textarmor.harden("logreg", pairs(60), calibration=CLEAN)
