import csv
import io
import json

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from pyarrow import parquet
from toys import read_data

from textarmor import InputError
from textarmor.core.dataset import Skipped
from textarmor.data.columns import Columns
from textarmor.data.delimited import read_delimited
from textarmor.data.labels import match_labels
from textarmor.data.reading import sample
from textarmor.data.sources import read_text
from textarmor.data.synonyms import read_synonyms

ROWS = [
    ('café’s "naïve", long; film', "pos"),
    ("NA", "neg"),
    ("007", "pos"),
    ("null", "neg"),
    ("two\nlines", "pos"),
    ("=1+1 isn't it", "neg"),
]
RECORDS = [{"text": text, "label": label} for text, label in ROWS]


def pairs(source, **options):
    return [(e.text, e.label) for e in read_data(source, **options).examples]


def as_csv(header=("text", "label"), rows=ROWS, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows([header, *rows] if header else rows)
    return buffer.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


FILES = {
    "plain.csv": as_csv(),
    "bom.CSV": as_csv().encode("utf-8-sig"),
    "utf16.txt": as_csv(delimiter="\t").encode("utf-16"),
    "spam.csv": as_csv(("v1", "v2", "", "", ""), [(b, a, "", "", "") for a, b in ROWS]).encode(
        "cp1252"
    ),
    "semicolon.csv": as_csv(delimiter=";"),
    "sep.csv": "sep=;\r\n" + as_csv(delimiter=";"),
    "pipes.csv": as_csv(delimiter="|"),
    "title.csv": "Reviews, May\n\n" + as_csv((" Review ", "SENTIMENT")),
    "padded-title.csv": "Reviews;\n;\n" + as_csv(delimiter=";") + ";\n\n",
    "mac.csv": as_csv(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "indexed.csv": as_csv(("", "text", "label"), [(i, *row) for i, row in enumerate(ROWS)]),
    "joined.csv": as_csv(rows=ROWS[:3]) + as_csv(rows=ROWS[3:]),
    "odd-names.csv": as_csv(("Kommentar", "Stimmung")),
    "headless.tsv": as_csv(None, [row[::-1] for row in ROWS], delimiter="\t"),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "lines.json": "\r\n".join(map(json.dumps, RECORDS)),
    "cased.jsonl": "\n".join(
        json.dumps({"Text" if i % 2 else "text": a, "label": b}) for i, (a, b) in enumerate(ROWS)
    ),
    "array.json": json.dumps(RECORDS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": RECORDS}),
    **{f"{o}.json": pd.DataFrame(RECORDS).to_json(orient=o) for o in ("columns", "index", "split")},
}


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them(saved, name):
    assert pairs(saved(name, FILES[name])) == ROWS


@pytest.mark.parametrize(
    "source",
    [
        ROWS,
        RECORDS,
        ([text for text, _ in ROWS], [label for _, label in ROWS]),
        pd.DataFrame(RECORDS, index=range(10, 16)),
        pd.DataFrame(RECORDS).to_dict("list"),
        pa.Table.from_pylist(RECORDS),
    ],
    ids=lambda source: type(source).__name__,
)
def test_python_objects(source):
    assert pairs(source) == ROWS


def test_two_rows_are_not_taken_for_two_columns():
    assert pairs(ROWS[:2]) == ROWS[:2]
    assert pairs((["a", "b"], ["x", "y"])) == [("a", "x"), ("b", "y")]


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_characters="\0")).filter(str.strip), min_size=1
    ),
    st.sampled_from(",;\t"),
)
def test_any_text_survives_a_csv_file(texts, separator):
    content = as_csv(rows=[(text, "x") for text in texts], delimiter=separator)
    assert [row[0] for row in read_delimited("f", content, Columns(), ",").rows] == texts


def test_quotation_marks_in_an_unquoted_tsv_swallow_no_rows(saved):
    rows = [("a", '"so it begins'), ("b", "in between"), ("a", 'and ends"')]
    content = "label\ttext\n" + "".join(f"{label}\t{text}\n" for label, text in rows)
    assert pairs(saved("f.tsv", content)) == [row[::-1] for row in rows]


def test_spaces_after_the_separators(saved):
    path = saved("f.csv", 'label, text\na, "one, two"\nb, three\n')
    assert pairs(path) == [("one, two", "a"), ("three", "b")]


@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\ufeff")),
    st.sampled_from(["utf-8", "utf-16"]),
)
@example("g\u043eod wo\xadrd", "utf-8")
def test_unicode_files_are_never_misread(tmp_path_factory, text, encoding):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(f"text\n{text}".encode(encoding))
    assert read_text(path) == f"text\n{text}"


def test_a_last_column_of_text_keeps_its_unquoted_commas(saved):
    path = saved("f.csv", "v1,v2,,,\nham,well, then, bye,\nspam,win,,,\n")
    assert pairs(path) == [("well, then, bye", "ham"), ("win", "spam")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.csv", "text,label\nfine,a\nwell, then,b\n", "Line 3 .* more cells"),
        ("f.csv", 'text,label\n"open,a\nnext,b\n', "Line 2 .* unclosed"),
        ("f.csv", "p,q,r\na,b,c\nd,e,f\n", "'p', 'q', 'r'.*--text-column and --label-column"),
        ("f.csv", "review,comment,label\na,b,c\n", "Cannot tell which column"),
        ("f.csv", "id,label\n1,a\n2,b\n", "holds the texts"),
        ("f.csv", "text,label\n", "no rows"),
        ("f.csv", "", "empty"),
        ("f.jsonl", '{"text": "a", "label": 1}\n{"text": \n', "Line 3 .* not JSON"),
        ("f.jsonl", '{"text": "a", "text": "b", "label": 1}', "same key twice"),
        ("f.jsonl", '{"text": "a", "label": [[1], [2]]}', "Row 0 .* list"),
        ("f.json", "[" * 100_000, "nested too deeply"),
        ("f.xlsx", "not a zip", "Cannot read f.xlsx"),
        ("f.parquet", "PAR1", "Cannot read f.parquet"),
        ("f.pdf", "", "must end in"),
        ("f.csv", "text,label\n" + "x" * 1_000_001 + ",a", "limit is 1,000,000"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_name_the_cause(saved, name, content, message):
    with pytest.raises(InputError, match=message):
        read_data(saved(name, content))


def test_named_columns_and_encoding(saved):
    path = saved("f.csv", "p,q,r\nпривет,b,c\n".encode("cp1251"))
    assert pairs(path, text_column="P", label_column="r", encoding="cp1251") == [("привет", "c")]


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Data")
    for row in [
        ["Reviews"],
        [],
        [None, "Text", "Label"],
        *([None, *r] for r in ROWS),
        [None, 7, 1.0],
    ]:
        sheet.append(row)
    book.save(tmp_path / "f.xlsx")
    assert pairs(tmp_path / "f.xlsx") == [*ROWS, ("7", "1")]
    book.copy_worksheet(sheet)
    book.save(tmp_path / "f.xlsx")
    with pytest.raises(InputError, match="--sheet"):
        pairs(tmp_path / "f.xlsx")
    assert len(pairs(tmp_path / "f.xlsx", sheet="data")) == 7


def test_a_named_data_set_comes_from_the_hub(tmp_path, monkeypatch):
    def download(repository, file, repo_type, local_files_only):
        assert (repository, repo_type) == ("stanfordnlp/sst2", "dataset")
        assert file == "data/validation-00000-of-00001.parquet"
        table = pa.table({"idx": [0, 1], "sentence": ["dull", "fine"], "label": [0, 1]})
        parquet.write_table(table, tmp_path / "f.parquet")
        return str(tmp_path / "f.parquet")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert pairs("sst2:validation") == [("dull", "negative"), ("fine", "positive")]
    with pytest.raises(InputError, match="sst2:train or sst2:validation"):
        pairs("sst2:test")


def test_hugging_face_class_names_are_used_by_name_or_else_by_index(tmp_path):
    features = {"info": {"features": {"label": {"names": ["neg", "pos"]}}}}
    table = pa.table(
        {"text": ["a", "b"], "label": [1, 0]}, metadata={"huggingface": json.dumps(features)}
    )
    parquet.write_table(table, tmp_path / "f.parquet")
    data = read_data(tmp_path / "f.parquet")
    assert match_labels(data, ["pos", "neg"]).labels == ["pos", "neg"]
    assert match_labels(data, ["BAD", "GOOD"]).labels == ["GOOD", "BAD"]


def test_empty_and_unlabelled_rows_are_skipped_with_their_numbers():
    rows = [("a", 0), ("", 1), ("c", -1), ("d", None), ("  ", 0), ("f", 1.0), ("g", float("nan"))]
    data = match_labels(read_data(rows), ["no", "yes"])
    assert [(e.row, e.label) for e in data.examples] == [(0, "no"), (5, "yes")]
    reasons = {1: "empty text", 2: "no label", 3: "no label", 4: "empty text", 6: "no label"}
    assert data.skipped == tuple(Skipped(*item) for item in reasons.items())


@pytest.mark.parametrize(
    ("labels", "classes", "expected"),
    [
        (["Positive", "POSITIVE ", "1", "1.0"], ["NEG", "positive"], ["positive"] * 4),
        (["a", "b"], ["B", "A"], ["A", "B"]),
        (["e\u0301", "ｂ"], ["é", "b"], ["é", "b"]),
        ([0, 1], ["1", "0"], ["0", "1"]),
        ([-1, 1], ["-1", "1"], ["-1", "1"]),
        ([True, False], ["ham", "spam"], ["spam", "ham"]),
        (["a", "c"], ["a", "b", "c"], ["a", "c"]),
    ],
)
def test_labels_match_by_name_or_index(labels, classes, expected):
    assert match_labels(read_data([("t", label) for label in labels]), classes).labels == expected


@pytest.mark.parametrize(
    ("labels", "classes"), [(["a", "b"], ["x", "y"]), ([0, 1], ["1", "2"]), ([1, 2], ["x", "y"])]
)
def test_ambiguous_labels_list_both_sets(labels, classes):
    with pytest.raises(
        InputError, match=f"'{labels[0]}', '{labels[1]}'.*'{classes[0]}', '{classes[1]}'"
    ):
        match_labels(read_data([("t", label) for label in labels]), classes)


def test_samples_are_seeded_and_keep_proportions_and_rare_classes():
    data = read_data([(str(i), "a" if i < 750 else "b" if i < 999 else "c") for i in range(1000)])
    chosen = sample(data, 101, None, 0)
    assert [chosen.labels.count(label) for label in "abc"] == [75, 25, 1]
    assert chosen == sample(data, 101, None, 0) != sample(data, 101, None, 1)
    assert sample(data, None, 2, 0).labels == list("aabbc")
    assert sample(data, 5000, None, 0) == data


def test_synonym_tables(saved):
    expected = {"film": ["movie", "picture"]}
    assert read_synonyms(saved("s.json", '{"Film": ["movie", "picture"]}')) == expected
    assert read_synonyms(saved("s.csv", "film; movie;;\r\n\r\nfilm,picture")) == expected
    with pytest.raises(InputError, match="empty"):
        read_synonyms(saved("s.json", "[1]"))


def test_json_columns_are_not_taken_for_one_tagged_sentence(tmp_path):
    path = tmp_path / "columns.json"
    path.write_text(json.dumps({"text": ["a", "b"], "label": ["x", "y"], "tokens": ["a", "b"]}))
    assert pairs(path) == [("a", "x"), ("b", "y")]
    path.write_text(json.dumps({"tokens": ["Ann ran", "Bob"], "tags": ["B-PER O", "B-PER"]}))
    assert read_data(path).texts == ["Ann ran", "Bob"]
