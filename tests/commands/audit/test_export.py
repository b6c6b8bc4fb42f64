"""`--export` writes successes that read back with their true labels."""

import re

import numpy as np
import pytest
from toys import CLASSES, Counting, keyword, read_data, reviews

import textarmor
from textarmor import InputError
from textarmor.commands.audit.export import export_successes
from textarmor.data.writing import WRITERS
from textarmor.tasks.tagging.entities import entities_of
from textarmor.tasks.tagging.model import Tagger, Tagging

SPLIT = textarmor.Attack(
    "split", lambda word: [f"{word.text[0]} {word.text[1:]}"], kind="characters"
)
ROWS = [('=1, "wonderful"\nNA', "positive"), ("so wonderful", "positive"), ("long", "negative")]


def audit(model=keyword, data=ROWS, **settings):
    return textarmor.audit(model, data, **{"labels": CLASSES, "attacks": [SPLIT]} | settings)


def read_back(result, folder):
    """The examples, which must be the same in every format."""
    found = []
    for ending in WRITERS:
        export_successes(result, folder / f"out{ending}")
        found.append(read_data(folder / f"out{ending}").examples)
    assert found == found[:1] * len(WRITERS)
    return found[0]


def test_each_distinct_success_has_its_true_label(tmp_path):
    again = textarmor.Attack("again", SPLIT.propose, kind="characters")
    result = audit(attacks=[SPLIT, again], export=tmp_path / "new/a.csv")
    assert "2 attacked texts" in result.notes[-1] and "never report" in result.notes[-1]
    examples = read_back(result, tmp_path)
    assert examples == read_data(tmp_path / "new/a.csv").examples
    assert [(each.text, each.label) for each in examples] == [
        ('=1, "w onderful"\nNA', "positive"),
        ("so w onderful", "positive"),
    ]


def test_a_pair_keeps_its_order(tmp_path):
    data = [{"premise": "so wonderful", "hypothesis": "it is", "label": "positive"}]
    result = audit(lambda pairs: keyword([a for a, _ in pairs]), data, edit_column="premise")
    (example,) = read_back(result, tmp_path)
    assert example.input.edited() == ("so w onderful", "it is")


def test_several_labels_stay_together(tmp_path):
    def model(texts):
        return np.array([[0.9 if "win" in text else 0.1, 0.1] for text in texts])

    data = [{"text": "we win", "labels": ["joy", "it's, odd"]}, {"text": "no", "labels": []}]
    result = audit(model, data, labels=["joy", "it's, odd"])
    (example,) = read_back(result, tmp_path)
    assert (example.text, example.label) == ("we w in", ("joy", "it's, odd"))
    assert result.findings.examples[0].mistake == "“joy”, “it's, odd” read as no label"


class Places(Tagger):
    name = "places"
    labels = ("O", "B-LOC")

    def tag(self, texts, *, draft=False):
        found = []
        for text in texts:
            words = [match.span() for match in re.finditer(r"\S+", text)]
            tags = [int(text[start:end] == "Paris") for start, end in words]
            entities = entities_of(words, [self.labels[tag] for tag in tags])
            found.append(Tagging(entities, words, np.log(np.eye(2)[tags] * 0.8 + 0.1)))
        return found


def test_tags_follow_the_edits(tmp_path):
    data = [{"tokens": ["in", "Paris", "'s", "1"], "tags": ["O", "B-LOC", "O", "O"]}]
    result = audit(Places(), data, labels=None)
    (example,) = read_back(result, tmp_path)
    assert (example.text, example.label) == ("in P aris 's 1", ((3, 9, "LOC"),))
    assert result.findings.examples[0].mistake == "LOC “P aris” is missed"
    joined = result.rows[0].model_copy(update={"adversarial": "in P aris's 1"})
    assert joined.training_row() is None


@pytest.mark.parametrize("unfit", ["rejected", "padding", "uncounted"])
def test_successes_that_would_teach_a_wrong_lesson_are_left_out(tmp_path, unfit):
    result = audit()
    figures = result.attacks["split"]
    attacks = {
        "split": figures,
        "padding": figures,
        "contradiction": figures.model_copy(update={"counted": False}),
    }
    change = {
        "rejected": {"meaning_kept": False},
        "padding": {"attack": "padding"},
        "uncounted": {"attack": "contradiction"},
    }[unfit]
    rows = [result.rows[0].model_copy(update=change), *result.rows[1:]]
    export_successes(
        result.model_copy(update={"rows": rows, "attacks": attacks}), tmp_path / "a.csv"
    )
    assert read_data(tmp_path / "a.csv").texts == ["so w onderful"]


def test_without_a_success_no_earlier_export_is_left(tmp_path):
    path = tmp_path / "a.parquet"
    audit(export=path)
    assert "no rows" in audit(data=ROWS[2:], export=path, overwrite=True).notes[-1]
    with pytest.raises(InputError):
        read_data(path)


@pytest.mark.parametrize(
    ("export", "overwrite", "message"),
    [
        ("data.csv", True, "is an input"),
        ("link.csv", True, "is an input"),
        ("earlier/new.csv", True, "is an input"),
        ("out/rows.jsonl", True, "writes its results"),
        ("mine.csv", False, "exists"),
        ("mine.csv/a.csv", True, "Cannot write"),
        ("a.txt", False, "ends in one of"),
    ],
)
def test_a_bad_place_is_refused_before_any_query(tmp_path, export, overwrite, message):
    content = "text,label\n" + "".join(f"{text},{label}\n" for text, label in reviews())
    for name in ("data.csv", "mine.csv"):
        (tmp_path / name).write_text(content)
    (tmp_path / "link.csv").symlink_to(tmp_path / "data.csv")
    (tmp_path / "earlier").mkdir()
    model = Counting(keyword)
    places = {"export": tmp_path / export, "out": tmp_path / "out", "against": tmp_path / "earlier"}
    with pytest.raises(InputError, match=message):
        audit(model, tmp_path / "data.csv", **places, overwrite=overwrite)
    assert not model.seen
    assert (tmp_path / "data.csv").read_text() == (tmp_path / "mine.csv").read_text() == content
