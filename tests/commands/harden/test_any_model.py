"""A guard for a function, a pipeline or a URL, and the training data that `harden` writes."""

import copy

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from toys import CLASSES, TESTS, Counting, keyword, read_data, read_rows, reviews, tagged_sentences

import textarmor
from textarmor.commands.harden.hundred import in_words
from textarmor.commands.harden.result import Ending
from textarmor.jobs.cluster.shipping import pack, unpack
from textarmor.pages.page import render

ROWS = reviews() * 4
TEXTS = [text for text, _ in ROWS]
DISGUISED = "the film was w0nderful"
AUDIT = {"attacks": "homoglyph", "max_edits": 1, "audit_rows": 20}


@pytest.fixture(scope="module")
def guard(tmp_path_factory):
    out = tmp_path_factory.mktemp("guard")
    return textarmor.harden(keyword, ROWS, labels=CLASSES, test=reviews(), **AUDIT, out=out)


def test_a_function_gets_a_guard_alone(guard, command, tmp_path):
    assert not {"model.safetensors", "textarmor.json"} & {f.name for f in guard.folder.iterdir()}
    (tmp_path / "t.csv").write_text(f"text\n{DISGUISED}\n")
    flags = ("--labels", "negative,positive", "--with-guard", guard.folder, "--out", "p")
    assert command("predict", "toys:keyword", "t.csv", *flags).exit_code == 0
    (row,) = read_rows(tmp_path / "p")
    assert (row["prediction"], row["verdict"]) == ("positive", "repaired")
    assert row["read"] == "the film was wonderful"


def test_the_page_opens_with_how_100_attacked_texts_end(guard):
    assert list(guard.comparison.versions) == ["standard", "guarded", "threshold"]
    assert "leaves 100 right, against 50 right and 50 wrong" in guard.verdict


def test_the_counts_add_up_to_100():
    ends = ["right", "in_review", "wrongly_accepted"]
    endings = {row: Ending(label=None, end=end) for row, end in enumerate(ends)}
    assert in_words(endings) == "34 right, 33 in review and 33 wrong"


def test_a_guard_knows_its_classes_by_name(tmp_path):
    options = {"fallback": "positive", "audit_rows": 0, "out": tmp_path}
    textarmor.harden(keyword, TEXTS, labels=CLASSES, **options)

    def reversed_keyword(texts):
        return keyword(texts)[:, ::-1]

    model = textarmor.load_model(reversed_keyword, labels=CLASSES[::-1], with_guard=tmp_path)
    (row,) = textarmor.predict(model, ["..."]).rows
    assert (row.prediction, row.verdict) == ("positive", "review")


def test_what_does_not_fit_is_refused(guard, tagger, tmp_path):
    folder = guard.folder
    named = {"labels": CLASSES}
    paper = TESTS / "stored/format-1/snapshots"
    load = textarmor.load_model
    for call, message in (
        (lambda: load(keyword, labels="ham,spam", with_guard=folder), "made for the classes"),
        (lambda: load(tagger, with_guard=folder), "made for a classifier"),
        (lambda: load(keyword, **named, with_guard=tmp_path), "holds no guard"),
        (lambda: load(keyword, **named, with_guard=paper), "only with that folder's weights"),
        (lambda: load(guard, with_guard=folder), "has a guard already"),
        (lambda: load(folder), "guard without its model"),
        (lambda: textarmor.predict(guard, TEXTS, out=folder, overwrite=True), "holds a guard"),
        (lambda: textarmor.harden(keyword, ROWS, **named, guard="heads"), "does not train"),
        (lambda: textarmor.harden(keyword, ROWS, **named, epochs=2), "does not train"),
        (lambda: textarmor.harden("logreg", ROWS, retrain=False), "is an architecture"),
        (lambda: textarmor.harden("logreg", ROWS, from_class="spam"), "the classes are"),
        (lambda: textarmor.harden("logreg", ROWS, augmented=tmp_path / "a.doc"), "ends in one of"),
        (lambda: textarmor.harden(tagger, tagged_sentences() * 2, from_class="O"), "no use for"),
    ):
        with pytest.raises(textarmor.InputError, match=message):
            call()


def test_a_stopped_audit_is_not_resumed_without_its_guard(guard, tmp_path):
    options = {"labels": CLASSES, "attacks": "homoglyph", "out": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        textarmor.audit(Counting(keyword, 200), reviews(), with_guard=guard.folder, **options)
    with pytest.raises(textarmor.InputError, match="other results"):
        textarmor.audit(keyword, reviews(), **options)


def test_a_worker_gets_the_guard_with_its_function(guard):
    model = unpack(pack(guard.trained), "cpu")
    assert model.predict([DISGUISED]).decisions.tolist() == [1]


def test_a_cap_holds_for_the_whole_run():
    counting = Counting(keyword)
    textarmor.harden(counting, ROWS, labels=CLASSES, **AUDIT, max_total_queries=400)
    assert 100 < len(counting.seen) <= 400


def test_an_estimator_is_refitted_as_a_clone_and_never_saved(tmp_path):
    targets = [CLASSES.index(label) + 5 for _, label in ROWS]
    pipeline = make_pipeline(CountVectorizer(), LogisticRegression()).fit(TEXTS, targets)
    before = copy.deepcopy(pipeline[0].vocabulary_)
    options = {"labels": CLASSES, "retrain": True, "audit_rows": 0, "out": tmp_path}
    result = textarmor.harden(pipeline, ROWS, **options)
    assert pipeline[0].vocabulary_ == before
    assert result.estimator[0].vocabulary_.keys() > before.keys()
    assert np.array_equal(result.estimator.predict(TEXTS), targets)
    assert textarmor.predict(result, ROWS).accuracy == 1
    endings = {file.suffix for file in tmp_path.iterdir() if file.is_file()}
    assert endings == {".json", ".jsonl", ".html", ".safetensors"}


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_augmented_rows_keep_their_labels(name, tmp_path):
    options = {"labels": CLASSES, "audit_rows": 0, "augmented": tmp_path / name}
    textarmor.harden(keyword, ROWS, **options)
    written = [(each.text, each.label) for each in read_data(tmp_path / name).examples]
    assert written[: len(ROWS)] == ROWS
    assert len(set(written) - set(ROWS)) > len(ROWS) / 4
    assert all(label == "negative" for text, label in written if text.endswith("long"))
    with pytest.raises(textarmor.InputError, match="exists"):
        textarmor.harden(keyword, ROWS, **options)


def test_a_tagger_keeps_its_spans_behind_a_guard(tagger, tmp_path):
    options = {"retrain": False, "audit_rows": 0, "augmented": tmp_path / "a.jsonl"}
    textarmor.harden(tagger, tagged_sentences() * 2, **options, out=tmp_path / "g")
    text = "we saw a\u200bnn in the old cinemma ."
    (row,) = textarmor.predict(tagger, [text], with_guard=tmp_path / "g").rows
    assert [mention.text for mention in row.prediction] == ["a\u200bnn", "old cinemma"]
    assert (row.verdict, row.read) == ("repaired", "we saw ann in the old cinema .")
    assert all(len(each.label) == 2 for each in read_data(tmp_path / "a.jsonl").examples)


def test_a_rare_class_is_suggested_and_then_defended_against_filler():
    rows = [(f"claim your prize number {i}", "spam") for i in range(30)]
    rows += [(f"see you at lunch in room {i}", "ham") for i in range(170)]
    plain = textarmor.harden("logreg", rows, alpha=0, beta=0, audit_rows=0)
    assert any("--from-class spam" in note for note in plain.notes)
    audit = {"attacks": "filler", "audit_rows": 10, "test": rows[20:60]}
    result = textarmor.harden(plain, rows, retrain=False, from_class="spam", **audit)
    assert "leaves 100 right, against 0 right and 100 wrong" in result.verdict
    assert 'class="verdict good"' in render(result)
    assert not any("--from-class" in note for note in result.notes)
