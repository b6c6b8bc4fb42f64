"""`--against`: two versions of a model on the same rows."""

import pytest
from scipy.stats import binomtest
from toys import CLASSES, keyword, linear, read_result, reviews

import textarmor
from textarmor.commands.audit.comparison import change

sturdy = linear({"long": -2, "wonderful": 1}, bias=1)  # an unknown word leaves a text positive


def audit(model, data=None, **settings):
    return textarmor.audit(model, data or reviews()[::2], labels=CLASSES, **settings)


def test_a_regression_names_its_rows_and_fails_the_command(command, tmp_path, open_report):
    model = f"{__name__}:sturdy"
    flags = ("reviews.csv", "--labels", "negative,positive")
    first = ("--attacks", "typo", "--from-class", "positive", "--rows", 16, "--max-edits", 1)
    assert command("audit", model, *flags, *first, "--out", "a").exit_code == 0
    again = ("--against", "a", "--fail-on-regression", "--out")
    assert command("audit", model, *flags, *again, "same").exit_code == 0
    assert command("audit", "toys:keyword", *flags, *again, "b").exit_code == 1
    result = read_result(tmp_path / "b")
    worst = result["comparison"]["worst_case"]
    assert (worst["before"], worst["after"], len(worst["newly_broken"])) == (1, 0, 8)
    assert result["settings"]["max_edits"] == 1 and list(result["attacks"]) == ["typo"]
    assert open_report(tmp_path / "b").locator("#comparison .example").count() == 8


def test_an_old_success_that_the_fresh_search_misses_is_replayed():
    old = audit(keyword, attacks="typo", max_queries=30)
    known = {row.adversarial for row in old.rows}

    def patched(texts):  # it gives no hint, and falls only to the old texts
        return [[0.9, 0.1] if text in known else [0.1, 0.9] for text in texts]

    new = audit(patched, against=old)
    assert new.worst_case.broken == 12 and new.comparison.replayed > 6
    assert not new.comparison.regressed


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_edits": 5}, "same limits"),
        ({"data": reviews()[1::2]}, "same data"),
        ({"attacks": "synonym"}, "only other attacks"),
        ({"against": "nowhere"}, "finished audit"),
        ({"against": None, "fail_on_regression": True}, "needs an earlier audit"),
    ],
)
def test_what_cannot_be_compared_is_refused(settings, message):
    with pytest.raises(textarmor.InputError, match=message):
        audit(keyword, **{"against": audit(keyword, attacks="typo"), **settings})


def test_the_sign_test_against_scipy():
    found = change(dict(enumerate([1] * 9 + [0] * 3)), dict(enumerate([0] * 7 + [1] * 4 + [0])))
    assert (found.newly_broken, found.newly_held) == (list(range(7)), [9, 10])
    assert found.p_value == pytest.approx(binomtest(2, 9, alternative="less").pvalue)


def test_a_pair_with_another_fixed_text_is_other_data():
    def model(pairs):
        return keyword([second for _, second in pairs])

    def rows(premise):
        return [{"a": premise, "b": text, "label": label} for text, label in reviews()[:2]]

    options = {"labels": CLASSES, "attacks": "typo", "max_queries": 2, "text_column": "a,b"}
    earlier = textarmor.audit(model, rows("one premise"), **options)
    assert textarmor.audit(model, rows("one premise"), against=earlier, **options).comparison
    with pytest.raises(textarmor.InputError, match="same data"):
        textarmor.audit(model, rows("another premise"), against=earlier, **options)
