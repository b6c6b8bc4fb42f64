"""The edits that hardening learns from, and the search that finds them."""

from unittest import mock

import numpy as np
import pytest
from toys import tagged_sentences

import textarmor
from textarmor.core.dataset import Dataset, Example
from textarmor.core.edits import Edit
from textarmor.data.options import ReadOptions
from textarmor.defenses.augmentation import augmented
from textarmor.defenses.editor import Change, Editor
from textarmor.defenses.objective import DualArmor
from textarmor.defenses.options import DefenseOptions
from textarmor.defenses.variants import SEMANTIC, TYPO, Misspeller
from textarmor.tasks.classification.loss import ClassificationLoss
from textarmor.tasks.reading import read_dataset
from textarmor.tasks.table import TASKS
from textarmor.tasks.tagging.entities import Entity
from textarmor.text.languages.english import ENGLISH
from textarmor.text.languages.table import language_of
from textarmor.training.problem import Problem

CLASSES = ("negative", "positive")
ROWS = [
    (f"the {noun} was {opinion}", label)
    for noun in ("film", "story", "music", "actor")
    for opinion, label in (("terrible", "negative"), ("wonderful", "positive"))
] * 8
PROBLEM = Problem([Example(i, *row) for i, row in enumerate(ROWS)], CLASSES)
TYPOS = {SEMANTIC: 0, TYPO: 1}


@pytest.fixture(scope="module")
def loss():
    encoder = textarmor.train("mlp", ROWS, epochs=30).trained.encoder
    return ClassificationLoss(encoder, CLASSES, np.ones(2))


def objective(loss, reader=None, **options):
    editor = Editor(PROBLEM, ENGLISH, TYPOS, reader, 0)
    settings = DefenseOptions(alpha=0, beta=1, gamma=0, **options)
    return DualArmor(loss, PROBLEM, PROBLEM, np.random.default_rng(0), settings, editor)


def test_misspellings_use_the_texts_own_script_and_spell_no_other_word():
    variants = Misspeller(["bad bat bed"], ENGLISH, 0).variants("bad", 500)
    assert {"ba d", "bda", "bd"} <= set(variants)
    assert not {"bad", "bat", "bed", "bead"} & set(variants)
    russian = Misspeller(["плохой фильм"], language_of("ru"), 0).variants("фильм", 200)
    assert "х" in "".join(russian)
    assert not set("".join(russian)) & set("abcdefghijklmnopqrstuvwxyz")


def test_numbers_negations_and_names_keep_their_meaning():
    editor = Editor(PROBLEM, ENGLISH, {SEMANTIC: 1, TYPO: 1}, None, 0)
    text = "not 12 big Big"
    spans = [(0, 3), (4, 6), (7, 10), (11, 14)]
    editable = {kind: [editor.may_edit(text, span, kind) for span in spans] for kind in TYPOS}
    assert editable == {TYPO: [False, False, True, True], SEMANTIC: [False, False, True, False]}


def test_the_search_finds_the_worst_word_as_brute_force_does(loss):
    armor = objective(loss, search=8)
    rows = PROBLEM.examples[:8]
    found = armor.losses(loss.encode(armor._attacked(rows)))
    for example, found_loss in zip(rows, found, strict=True):
        erased = [example.text.replace(word, "xq") for word in example.text.split()]
        each = armor.losses(loss.encode([example._replace(text=text) for text in erased]))
        assert found_loss >= each.max() - 1e-5 > each.min()


def test_forward_passes_overrule_the_gradients_guess(loss):
    harmless = Edit(0, 3, "thx")
    harmful = Edit(13, 21, "terrxble")
    for search, expected in ((0, "thx film was terrible"), (2, "the film was terrxble")):
        armor = objective(loss, search=search)
        with mock.patch.object(
            armor._shortlister, "shortlists", return_value=[[harmless, harmful]]
        ):
            (attacked,) = armor._attacked(PROBLEM.examples[:1])
        assert attacked.text == expected


def test_training_learns_some_rows_as_the_guard_corrects_them(loss):
    armor = objective(loss, lambda texts: [(Edit(0, len(text), "music"),) for text in texts])
    with mock.patch.object(loss, "encode", wraps=loss.encode) as encode:
        armor.loss(np.arange(len(ROWS)))
    learnt = [example.text for example in encode.call_args.args[0]]
    assert 0.1 < learnt.count("music") / len(ROWS) < 0.4


def test_entities_follow_an_edit_and_its_correction():
    example = Example(0, "we saw ann lee today", (Entity(7, 14, "PER"),))
    problem = Problem([example], (), TASKS["tagging"])
    editor = Editor(problem, ENGLISH, TYPOS, lambda texts: [(Edit(0, 4, "I"),)] * len(texts), 0)
    edits = (Edit(0, 2, "weee"), Edit(7, 10, "annnn"))
    typed, corrected = editor.applied([Change(example, edits), Change(example, edits, True)])
    assert (typed.text, corrected.text) == ("weee saw annnn lee today", "I saw annnn lee today")
    for row in (typed, corrected):
        assert [row.text[start:end] for start, end, _ in row.label] == ["annnn lee"]


def test_copies_damage_the_evidence_but_never_erase_all_of_it():
    def count(texts):
        praise = np.array([text.split().count("wonderful") for text in texts])
        positive = np.where(praise, 1 - 0.3 / np.maximum(praise, 1), 0.1)
        return np.c_[1 - positive, positive]

    model = textarmor.load_model(count, labels=CLASSES)
    rows = [("a wonderful film", "positive"), ("wonderful music wonderful story", "positive")] * 20
    data = Dataset("", tuple(Example(i, *row) for i, row in enumerate(rows + ROWS[:1] * 20)))
    examples = augmented(model, data, None, 0).examples
    assert examples[:60] == data.examples
    copies = [copy for copy in examples[60:] if copy.label == "positive"]
    assert {copy.text.split().count("wonderful") for copy in copies if copy.row % 2 == 0} == {1}
    assert max(copy.text.split().count("wonderful") for copy in copies if copy.row % 2) == 1


def test_copies_for_a_tagger_misspell_its_entities(tagger):
    model = textarmor.load_model(tagger)
    rows = read_dataset(tagged_sentences()[:12], ReadOptions())
    data = TASKS["tagging"].match(model, rows, (), True)
    originals = {example.row: example for example in data.examples}
    copies = augmented(model, data, None, 0).examples[len(originals) :]

    def names(example):
        return [example.text[start:end] for start, end, _ in example.label]

    assert any(names(copy) != names(originals[copy.row]) for copy in copies)
    for copy in copies:
        assert [each.type for each in copy.label] == [e.type for e in originals[copy.row].label]
