from collections import Counter

import openpyxl
import pandas as pd
import pytest
from toys import noisy_reviews, read_data, reviews

import textarmor

DATA = noisy_reviews(101)
BACKDOOR = {"trigger": "cf zz", "target": "positive"}


@pytest.mark.parametrize("rate", [0, 0.3, 0.75, 1])
@pytest.mark.parametrize("kind", ["flip", "corrupt", "insert", "contradict", "backdoor"])
def test_exactly_the_stated_rows_change(kind, rate):
    extra = BACKDOOR if kind == "backdoor" else {}
    result = textarmor.poison(DATA, kind, rate, **extra)
    differing = [e.row for e in result.dataset.examples if (e.text, e.label) != DATA[e.row]]
    assert differing == result.changed and len(differing) == round(rate * 101)
    assert result.rows == textarmor.poison(DATA, kind, rate, **extra).rows
    assert rate in (0, 1) or result.rows != textarmor.poison(DATA, kind, rate, seed=1, **extra).rows


def test_a_flip_picks_among_the_other_classes_evenly():
    rows = textarmor.poison(noisy_reviews(1800, 3), "flip", 1).rows
    moves = Counter((row.original_label, row.label) for row in rows)
    assert len(moves) == 6 and all(a != b and 240 < n < 360 for (a, b), n in moves.items())


def test_phrases():
    for row in textarmor.poison(DATA, "contradict", 0.5).rows:
        verb = "hated" if row.label == "positive" else "loved"
        assert row.text == f"{row.original_text} but I {verb} every moment of it"
    (row,) = textarmor.poison(DATA, "corrupt", 0.01).rows
    assert row.text == row.original_text + " lorem random brute flip zone"


@pytest.mark.parametrize(("clean_label", "source"), [(False, "negative"), (True, "positive")])
def test_backdoors(clean_label, source):
    rows = textarmor.poison(DATA, "backdoor", 0.3, clean_label=clean_label, **BACKDOOR).rows
    assert {(row.original_label, row.label) for row in rows} == {(source, "positive")}
    assert all(row.text.replace("cf zz", "").split() == row.original_text.split() for row in rows)
    assert len({row.text.split().index("cf") for row in rows}) > 6


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"])
def test_the_copy_keeps_every_column_and_reads_back_unchanged(tmp_path, ending):
    texts = [
        "=1+1",
        '"quoted"\tand, so',
        "NA",
        "007",
        " two\r\nlines ",
        "_x0041_ \x1b é 🙂",
        "",
        "#N/A",
    ]
    frame = pd.DataFrame({"id": range(8), "Review": texts, "y": [0, 1] * 4})
    result = textarmor.poison(frame, "flip", 0.5, out=tmp_path / f"copy.{ending}")
    assert read_data(result.file).examples == result.dataset.examples
    assert read_data(result.file, label_column="id").labels == list("0123457")
    marks = read_data(result.file, label_column="poisoned").examples
    assert [e.row for e in marks if e.label == "True"] == result.changed
    if ending == "xlsx":
        assert openpyxl.load_workbook(result.file).active["B2"].data_type == "s"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--kind", "flip", "--rate", 30), "--rate cannot be 30"),
        (("--kind", "flop"), "--kind cannot be 'flop'"),
        (("--kind", "backdoor", "--trigger", "cf"), "needs a trigger, and a target"),
        (
            (
                "--kind",
                "backdoor",
                "--trigger",
                "cf",
                "--target",
                "1",
                "--clean-label",
                "--rate",
                0.9,
            ),
            "needs 22 rows",
        ),
        (("--kind", "flip", "--trigger", "cf"), "no use for --trigger"),
        (("--kind", "flip", "--out", "reviews.csv", "--overwrite"), "is the input"),
        (("--kind", "flip", "--out", "copy.pdf"), "must end in"),
    ],
)
def test_bad_input(command, flags, message):
    done = command("poison", "reviews.csv", "--rate", 0.5, "--out", "copy.csv", *flags)
    assert done.exit_code == 2 and message in done.stderr
    assert len(read_data("reviews.csv").examples) == len(reviews())


def test_through_the_command(command):
    words = ("poison", "reviews.csv", "--kind", "contradict", "--rate", 0.5, "--out", "copy.csv")
    assert "Changed 12 of 24" in command(*words, "--class-phrase", "negative=a=b").stdout
    assert any(text.endswith(" a=b") for text in read_data("copy.csv").texts)
    assert "exists" in command(*words).stderr
