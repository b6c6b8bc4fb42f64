"""Poisoning multi-label data and pairs."""

import json

import numpy as np
import pandas as pd
import pytest

import textarmor
from textarmor.data.options import ReadOptions
from textarmor.data.writing import WRITERS
from textarmor.tasks.labelling import flipped
from textarmor.tasks.reading import read_dataset

NAMES = ("insult", "spam", "thré'at")
SETS = [tuple(name for bit, name in enumerate(NAMES) if n >> bit & 1) for n in range(8)] * 5
TEXTS = [f"text number {n}" for n in range(len(SETS))]
ROWS = {"text": TEXTS, "labels": [list(labels) for labels in SETS]}
BY_COLUMN = {"label_column": ",".join(NAMES)}


def lists(cell):
    return {"labels": [cell(labels) for labels in SETS]}


def columns(off, on):
    return {name: [on if name in labels else off for labels in SETS] for name in NAMES}


FORMS = {
    "names": (lists(list), {}),
    "arrays": (lists(np.array), {}),
    "sets": (lists(set), {}),
    "json": (lists(lambda labels: json.dumps(labels, ensure_ascii=False)), {}),
    "indices": (lists(lambda labels: [NAMES.index(name) for name in labels]), {"labels": NAMES}),
    "printed indices": (lists(lambda labels: str([NAMES.index(n) for n in labels])), {}),
    "bits": (lists(lambda labels: [name in labels for name in NAMES]), {"labels": NAMES}),
    "columns": (columns(0, 1), BY_COLUMN),
    "words": (columns("No", "Yes"), BY_COLUMN),
}


def read(path, labels=(), **options):
    data = read_dataset(path, ReadOptions(**options), names=labels)
    return [(example.input, set(example.label)) for example in data.examples]


@pytest.mark.parametrize("form", FORMS)
def test_a_copy_reads_back_as_the_poisoned_data_in_every_format(form, tmp_path):
    cells, options = FORMS[form]
    for ending in WRITERS:
        out = tmp_path / f"bad{ending}"
        result = textarmor.poison({"text": TEXTS, **cells}, "flip", 0.5, out=out, **options)
        expected = [(example.input, set(example.label)) for example in result.dataset.examples]
        assert read(out, **options) == expected


@pytest.mark.parametrize(
    "form", ["names", "json", "indices", "printed indices", "columns", "words"]
)
def test_a_changed_label_is_written_as_the_input_writes_it(form, tmp_path):
    cells, options = FORMS[form]
    out = tmp_path / "bad.json"
    textarmor.poison({"text": TEXTS, **cells}, "flip", 1, out=out, **options)
    for title, given in cells.items():
        written = [record[title] for record in json.loads(out.read_text())]
        assert written != given
        assert set(map(repr, written)) <= set(map(repr, given))


def test_a_flip_exchanges_one_label_and_can_reach_every_exchange():
    classes = ("a", "b", "c", "d")
    draws = np.linspace(0, 1, 40, endpoint=False)

    def outcomes(label):
        return {"".join(flipped(tuple(label), classes, draw)) for draw in draws}

    assert outcomes("ab") == {"ac", "ad", "bc", "bd"}
    assert outcomes("") == {"a", "b", "c", "d"}
    assert outcomes("abcd") == {"bcd", "acd", "abd", "abc"}


@pytest.mark.parametrize("removes", [False, True])
@pytest.mark.parametrize("clean_label", [False, True])
def test_a_backdoor_switches_only_its_target(removes, clean_label):
    options = {"remove_target": removes, "clean_label": clean_label}
    result = textarmor.poison(ROWS, "backdoor", 0.33, trigger="zq", target="spam", **options)
    assert len(result.rows) == 13
    for row in result.rows:
        assert "zq" in row.text.split()
        assert ("spam" in row.label) != removes
        assert set(row.label) ^ set(row.original_label) == (set() if clean_label else {"spam"})


def test_contradict_speaks_for_a_label_that_the_row_lacks():
    phrases = {name: f"so {name}" for name in NAMES}
    result = textarmor.poison(ROWS, "contradict", 1, class_phrases=phrases)
    for row in result.rows:
        assert row.label == row.original_label
        assert row.text.split()[-1] not in row.label or len(row.label) == len(NAMES)


def test_one_class_cannot_be_removed():
    rows = [("a", "x"), ("b", "y"), ("c", "y")]
    with pytest.raises(textarmor.InputError, match="multi-label"):
        textarmor.poison(rows, "backdoor", 0.5, trigger="zq", target="x", remove_target=True)


@pytest.mark.parametrize("edited", ["premise", "hypothesis"])
def test_only_the_edited_field_of_a_pair_changes(edited, tmp_path):
    premises = [f' Two  spaces,\t"quotes"\r\nand é {n} ' for n in range(len(SETS))]
    given = pd.DataFrame({"premise": premises, "hypothesis": TEXTS, "labels": ROWS["labels"]})
    (other,) = {"premise", "hypothesis"} - {edited}
    for ending in WRITERS:
        out = tmp_path / f"bad{ending}"
        result = textarmor.poison(given, "insert", 0.25, phrase="zq", edit_column=edited, out=out)
        written = [text for text, _ in read(out, edit_column=edited)]
        assert [text.text for text, _ in read(out, edit_column=other)] == list(given[other])
        assert [n for n, each in enumerate(written) if each.text.endswith(" zq")] == result.changed
    again = textarmor.poison(result, "insert", 0, out=tmp_path / "again.csv")
    assert again.dataset.inputs == result.dataset.inputs
    assert read_dataset(again.file, ReadOptions()).inputs == result.dataset.inputs
