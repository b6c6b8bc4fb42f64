"""Studies of multi-label data and of pairs."""

import json
from itertools import product

import pytest
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer
from toys import tagged_sentences

import textarmor
from textarmor import InputError

WORDS = {"wonderful": "praise", "long": "length", "story": "plot"}
TEXTS = [
    f"the {' '.join(words)} of day{n}"
    for n in range(10)
    for words in product(["wonderful", "plain"], ["long", "new"], ["story", "show"])
]
LISTS = [(text, [WORDS[word] for word in text.split() if word in WORDS]) for text in TEXTS]
QUICK = {"models": ["logreg"], "explain_rows": 2, "explain_samples": 50}
BACKDOOR = {"poisons": ["backdoor"], "rates": [0.2], "trigger": "cf"}


@pytest.fixture
def pairs(tmp_path):
    """The label is told by the first text alone."""
    rows = [
        {"premise": text, "hypothesis": "it is a film", "label": "yes" if "long" in text else "no"}
        for text in TEXTS
    ]
    path = tmp_path / "pairs.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


def test_multi_label_figures_are_scikit_learns(tmp_path):
    spec = {**QUICK, "poisons": ["flip"], "rates": [0.7]}
    result = textarmor.study(spec, train=LISTS, test=LISTS, out=tmp_path)
    model = textarmor.train("logreg", textarmor.poison(LISTS, kind="flip", rate=0.7))
    binarizer = MultiLabelBinarizer()
    truth = binarizer.fit_transform(labels for _, labels in LISTS)
    given = binarizer.transform(row.prediction for row in textarmor.predict(model, TEXTS).rows)
    expected = precision_recall_fscore_support(truth, given, average="macro", zero_division=0)
    clean, flipped = result.cells
    assert clean.accuracy == 1 > flipped.accuracy == (truth == given).all(axis=1).mean()
    assert (flipped.precision, flipped.recall, flipped.f1) == pytest.approx(expected[:3])
    assert flipped.drift > 0.1
    page = (tmp_path / "report.html").read_text()
    assert "<th>F1</th>" in page and "Confusion matrices" not in page


@pytest.mark.parametrize("remove_target", [False, True])
def test_a_backdoor_switches_a_label_on_or_off(remove_target):
    spec = {**QUICK, **BACKDOOR, "models": ["tree"], "target": "plot"}
    spec["remove_target"] = remove_target
    _, poisoned = textarmor.study(spec, train=LISTS, test=LISTS).cells
    assert (poisoned.backdoor_success, poisoned.backdoor_floor) == (1, 0)


def test_the_edited_column_of_a_pair_is_poisoned_and_shown(pairs, tmp_path):
    spec = {**QUICK, **BACKDOOR, "models": ["tree"], "target": "yes", "edit_column": "premise"}
    result = textarmor.study(spec, train=pairs, test=pairs, out=tmp_path / "study")
    assert (result.cells[1].backdoor_success, result.cells[1].backdoor_floor) == (1, 0)
    (shown,) = result.showcases
    assert shown.text in TEXTS and shown.other_text == "it is a film"
    assert list(shown.weights["clean"]) == shown.text.split()
    assert textarmor.load_result(tmp_path / "study").settings.edit_column == "premise"


@pytest.mark.parametrize("kind", ["lists", "pairs"])
def test_attacks_and_defenses_run(kind, pairs):
    data = LISTS if kind == "lists" else pairs
    spec = {**QUICK, "defenses": ["none", "scan", "dual-armor"], "attacks": ["typo"]}
    spec |= {"attack_rows": 4, "min_similarity": 0}
    result = textarmor.study(spec, train=data, test=data)
    assert [cell.error for cell in result.cells] == [None] * 3
    assert all(cell.accuracy > 0.9 and "typo" in cell.attacks for cell in result.cells)
    assert list(result.duels[0].versions) == ["standard", "hardened", "guarded"]


def test_what_cannot_be_studied_is_refused_before_any_training(pairs):
    with pytest.raises(InputError, match="one class wins a vote"):
        textarmor.study({"models": ["votes"]}, train=LISTS, test=LISTS)
    with pytest.raises(InputError, match="holds pairs, but the test data holds single texts"):
        textarmor.study(QUICK, train=pairs, test=[("a long film", "yes")])
    with pytest.raises(InputError, match="a study is made for classifiers"):
        textarmor.study(QUICK, train=tagged_sentences(), test=tagged_sentences())
