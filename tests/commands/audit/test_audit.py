"""Verdicts, gates, result files and resuming."""

import json

import numpy as np
import pytest
from toys import CLASSES, Counting, keyword, linear, read_result, read_rows, reviews

import textarmor
from textarmor import InputError
from textarmor.jobs.folder import claim


def audit(model=keyword, data=None, **settings):
    return textarmor.audit(
        model, data or reviews(), **{"labels": CLASSES, "attacks": "typo", **settings}
    )


def test_a_rare_class_that_is_fully_evadable_is_named_and_fails_the_gate():
    data = [("hello", "ham")] * 99 + [("claim your prize", "spam")]
    result = audit(linear({"prize": 6}, -3), data, labels="ham,spam", fail_under=0.5)
    assert result.worst_case.robust_accuracy == 0.99
    assert result.weakest_class == "spam" and "“spam”" in result.verdict
    assert not result.gate.passed


def test_text_that_an_attack_cannot_touch_is_never_called_robust(tmp_path):
    result = audit(
        data=[("这部电影很好看", "negative")], attacks="synonym", fail_under=0.1, out=tmp_path
    )
    assert result.rows[0].status == "not_applicable"
    assert result.attacks["synonym"].robust_accuracy is result.worst_case.robust_accuracy is None
    assert not result.gate.passed and "says nothing" in result.verdict


def test_a_constant_model_is_named_and_never_passes(tmp_path):
    data = [row for row in reviews() if row[1] == "positive"]
    result = audit(lambda t: np.tile([0.1, 0.9], (len(t), 1)), data, fail_under=0.5, out=tmp_path)
    assert "constant" in result.verdict and "robust" not in result.verdict
    assert not result.gate.passed


def test_with_no_success_the_means_are_null(tmp_path):
    audit(linear({"film": -1}, -3), reviews()[1::2], out=tmp_path)
    typo = read_result(tmp_path)["attacks"]["typo"]
    assert typo["success_rate"] == 0 and typo["lc"] is typo["mean_edits"] is None
    assert typo["ari"] == pytest.approx(1 - typo["ece"])
    assert "nan" not in (tmp_path / "report.html").read_text().lower().split()


def test_three_classes_in_the_model_and_two_in_the_data_one_with_a_single_row(tmp_path):
    def model(texts):
        return np.c_[keyword(texts) * 0.9, np.full(len(texts), 0.1)]

    result = audit(
        model, [*reviews()[1::2], reviews()[0]], labels=[*CLASSES, "mixed"], out=tmp_path
    )
    assert result.clean.f1 == 1 and list(result.worst_case.per_class) == CLASSES


def test_the_result_files(tmp_path):
    audit(data=[("", "negative"), *reviews()[:2]], attacks=None, judge=False, out=tmp_path)
    result, rows = read_result(tmp_path), read_rows(tmp_path)
    assert result["format"] == 1 and result["clean"]["accuracy"] == 1
    assert result["data"]["skipped"] == [{"row": 0, "reason": "empty text"}]
    assert {"success_rate", "robust_accuracy", "rdr", "queries", "seconds"} < set(
        result["attacks"]["typo"]
    )
    assert result["worst_case_within_budget"]["robust_accuracy"] <= 0.5
    assert list(result["attacks"])[:2] == ["synonym", "typo"]
    assert set(result["left_out"]) == {"fgsm", "pgd", "paraphrase", "contradiction"}
    assert "needs gradients" in " ".join(result["notes"])
    assert [(r["attack"], r["row"]) for r in rows] == [
        (a, i) for a in result["attacks"] for i in (1, 2)
    ]


def test_an_interrupted_audit_resumes_and_repeats_no_row(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        audit(Counting(keyword, interrupt_after=1500), out=tmp_path)
    journal = tmp_path / ".textarmor/work/typo.jsonl"
    assert journal.read_text().count("\n") == 12  # the positive rows, which fall at once
    journal.write_text(journal.read_text() + '{"seconds": 0.1, "ro')

    counted = Counting(keyword)
    resumed, unbroken = audit(counted, out=tmp_path), audit()
    assert [(r.status, r.adversarial, r.queries) for r in resumed.rows] == [
        (r.status, r.adversarial, r.queries) for r in unbroken.rows
    ]
    saved = [json.loads(line) for line in journal.read_text().splitlines()]
    assert len(saved) == 24
    assert [row.row for row in resumed.rows if row.status == "success"] == list(range(0, 24, 2))
    fresh = Counting(keyword)
    audit(fresh)
    # Of the saved rows only a sample of texts is asked again, and none is searched.
    assert len({*counted.seen}) < len({*fresh.seen})


@pytest.mark.parametrize(
    "change",
    [
        {"max_edits": 1},
        {"data": reviews()[:4]},
        {"model": linear({"wonderful": 5}, -3)},
        # The same on clean texts, but it now corrects spelling.
        {"model": lambda texts: keyword([t if "long" in t else "wonderful" for t in texts])},
    ],
)
def test_other_results_are_never_overwritten_silently(tmp_path, change):
    first = {"data": reviews()[:2], "out": tmp_path}
    audit(**first)
    before = read_result(tmp_path)
    with pytest.raises(InputError, match="`overwrite=True`"):
        audit(**first | change)
    assert read_result(tmp_path) == before
    audit(**first | change, overwrite=True)
    assert read_result(tmp_path) != before


def test_a_strangers_file_is_not_overwritten_even_at_the_second_try(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    for _ in range(2):
        with pytest.raises(InputError, match=r"'report\.html', which textarmor did not write"):
            textarmor.predict(keyword, ["a"], out=tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"


def test_two_runs_cannot_share_a_folder(tmp_path):
    with claim(tmp_path, "key", False), pytest.raises(InputError, match="Another run"):
        audit(out=tmp_path)


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="max_edit"):
        audit(max_edit=1)


def test_numbers_in_another_order_than_the_models_are_not_audited_until_named():
    model = textarmor.load_model(keyword, labels=CLASSES)
    usual = [(text, CLASSES.index(label)) for text, label in reviews()]
    assert "0 = negative, 1 = positive" in audit(model, usual, labels=None).notes[0]
    turned = [(text, 1 - number) for text, number in usual]
    with pytest.raises(InputError, match=r"0% right.* 100%.*`labels` positive,negative"):
        audit(model, turned, labels=None)
    named = audit(model, turned, labels="positive,negative")
    assert named.rows == audit().rows and not named.data.guessed
    assert "none of the 24 texts" in audit(model, turned).verdict
    with pytest.raises(InputError, match="contradicts"):
        audit(model, labels="positive,negative")


def test_a_comparison_refuses_another_sample_and_says_when_it_could_show_nothing():
    earlier = audit(rows=4)
    assert audit(against=earlier, rows=4).data.rows == audit(against=earlier).data.rows == 4
    for sample in ({"rows": 6}, {"rows_per_class": 2}):
        with pytest.raises(InputError, match="same limits and rows"):
            audit(against=earlier, **sample)
    broken = audit(from_class="positive")
    assert "no regression could show" in audit(against=broken).verdict
