"""Reading pairs of texts."""

import json

import pandas as pd
import pytest
from toys import read_data

from textarmor.core.errors import InputError

PAIRS = [("A dog runs. ", "I see a dog."), ("It rains, hard", "It is dry.")]
LABELS = ["yes", "no"]


def table(first="premise", second="hypothesis", labels=LABELS):
    return {first: [a for a, _ in PAIRS], second: [b for _, b in PAIRS], "label": labels}


@pytest.mark.parametrize(
    "titles", [("text", "text_pair"), ("Premise", "Hypothesis"), ("sentence1", "sentence2")]
)
def test_usual_pairs_are_found_unasked(titles):
    data = read_data(dict(reversed(table(*titles).items())))
    assert data.inputs == PAIRS
    assert data.texts == [second for _, second in PAIRS]
    assert read_data(table(*titles), text_column=titles[1]).inputs == data.texts


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("ending", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"])
def test_pairs_in_every_format(tmp_path, ending, named):
    frame = pd.DataFrame(table("a, or so", "b") if named else table())
    path = tmp_path / f"f.{ending}"
    {
        "csv": lambda: frame.to_csv(path, index=False),
        "tsv": lambda: frame.to_csv(path, index=False, sep="\t"),
        "json": lambda: frame.to_json(path),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "parquet": lambda: frame.to_parquet(path),
        "xlsx": lambda: frame.to_excel(path, index=False),
    }[ending]()
    data = read_data(path, text_column="a, or so,b" if named else None)
    assert data.inputs == PAIRS
    assert data.labels == LABELS


def test_a_title_may_hold_a_comma():
    data = read_data({"a,b": ["x y"], "a": ["p"], "b": ["q"], "label": ["c"]}, text_column="a,b")
    assert data.inputs == ["x y"]


def test_pairs_by_position(tmp_path):
    (tmp_path / "f.tsv").write_text("yes\tA dog runs.\tIt moves.\nno\tA cat sits.\tIt runs.\n")
    data = read_data(tmp_path / "f.tsv", text_column="3,2", label_column="1")
    assert data.inputs == [("It moves.", "A dog runs."), ("It runs.", "A cat sits.")]


def test_the_edited_column_does_not_change_the_order():
    data = read_data(table(), edit_column="premise")
    assert data.inputs == PAIRS
    assert data.texts == [first for first, _ in PAIRS]


@pytest.mark.parametrize("labels", [LABELS, ["not so", "quite so"], [("a", "b"), ("b", "c")]])
def test_pairs_in_plain_lists(labels):
    for source in (list(zip(PAIRS, labels, strict=True)), (PAIRS, labels), table(labels=labels)):
        data = read_data(source)
        assert data.inputs == PAIRS
        assert [example.label for example in data.examples] == labels


def test_two_tagged_tokens_are_no_pair():
    assert read_data([(["Ada", "sings"], ["B-PER", "O"])] * 3).texts == ["Ada sings"] * 3


def test_a_missing_field_is_named(tmp_path):
    rows = [{"premise": "a", "hypothesis": "b", "label": "c"}, {"hypothesis": "b", "label": "c"}]
    (tmp_path / "f.json").write_text(json.dumps(rows))
    with pytest.raises(InputError, match=r"Row 1 of f\.json has no text in 'premise'.*Fill in"):
        read_data(tmp_path / "f.json")
    with pytest.raises(InputError, match="Row 1 of the data has no text in 'text_pair'"):
        read_data([(("a", "b"), "c"), (("a",), "c"), (("a", None), "c")])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "their order is not known"),
        ({"text_column": "claim,proof"}, "no column 'proof'"),
        ({"text_column": "claim,claim"}, "one column twice"),
        ({"text_column": "claim,evidence,label"}, "the two of a pair"),
        ({"text_column": "claim,label"}, "Cannot tell"),
        ({"text_column": "claim", "edit_column": "evidence"}, "read as text: 'claim'"),
    ],
)
def test_wrong_columns(options, message):
    with pytest.raises(InputError, match=message):
        read_data(table("claim", "evidence"), **options)


def test_pairs_with_a_column_for_each_label():
    source = {"p": ["a", "b"], "x": [1, 0], "q": ["c", "d"], "y": [1, 0]}
    data = read_data(source, text_column="p,q", label_column="x,y", edit_column="p")
    assert data.inputs == [("a", "c"), ("b", "d")]
    assert data.texts == ["a", "b"]
    assert [example.label for example in data.examples] == [("x", "y"), ()]
