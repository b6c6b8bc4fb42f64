"""Certificates, against the enumeration of every attack."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toys import CLASSES, keyword, linear, noisy_reviews, read_result, read_rows, reviews

import textarmor
from textarmor.certificates.linear_committee import LinearCommittee
from textarmor.certificates.masking import MaskedModel, kept_words, radius_at
from textarmor.certificates.partitions import poison_radii
from textarmor.core.dataset import Example
from textarmor.core.progress import silent
from textarmor.core.verdicts import REVIEW
from textarmor.models.architectures.votes import VotesModel
from textarmor.training.problem import Problem

WORDS = ["a", "b", "ab", "ba", "aab", "σ", "aİ"]
# A letter in each case, a digit, a mark, a joiner, a space, a sign, a symbol and a control code.
CHARACTERS = "abAΣİ中7\u0301\u200d -🙂\x00"


@st.composite
def voters(draw):
    classes = draw(st.integers(2, 3))
    row = st.lists(st.sampled_from([0, 0, 300, 1000]), min_size=classes, max_size=classes)
    votes = [[0] * classes, *(draw(row) for _ in WORDS)]
    return VotesModel("toy", "xyz"[:classes], WORDS, np.array(votes))


def radius_of(model, text, threat):
    """Among other texts, which must not matter."""
    return model.prover(threat).prove(["b a good", text, "", "ab awful awful"])[1].radius


def one_edit(items, alphabet):
    for i in range(len(items) + 1):
        yield items[:i] + items[i + 1 :]
        for new, skip in product(alphabet, (0, 1)):
            yield (*items[:i], new, *items[i + skip :])


def within(items, alphabet, edits):
    found = {tuple(items)}
    for _ in range(edits):
        found |= {new for old in found for new in one_edit(old, alphabet)}
    return found


@given(voters(), st.lists(st.sampled_from([*WORDS, "unknown"]), max_size=6))
def test_the_word_radius_is_exactly_that_of_brute_force(model, words):
    text = " ".join(words)
    radius, decided = radius_of(model, text, "words"), model.predict([text]).decisions[0]
    for edits in (1, 2):
        attacked = [" ".join(own) for own in within(words, [*WORDS, "unknown"], edits)]
        assert (model.predict(attacked).decisions == decided).all() == (radius >= edits)


@given(
    voters(), st.lists(st.sampled_from([*WORDS, "B", "7"]), max_size=7), st.sampled_from(" -\x00")
)
def test_no_character_edit_within_the_radius_changes_the_prediction(model, words, gap):
    text = gap.join(words)
    edits = min(radius_of(model, text, "chars"), 2)
    attacked = ["".join(own) for own in within(text, CHARACTERS if edits < 2 else "ab ", edits)]
    assert (model.predict(attacked).decisions == model.predict([text]).decisions[0]).all()


def test_one_character_is_bounded_by_the_words_that_it_can_really_make():
    model = VotesModel("toy", CLASSES, ["good", "awful"], np.array([[0, 0], [0, 1000], [1000, 0]]))
    assert (
        radius_of(model, "good, good", "chars") == 1
        and radius_of(model, "good, good", "words") == 0
    )
    assert radius_of(model, "good good", "chars") == 0  # one edit joins them
    assert radius_of(model, "good " * 3000 + "awful " * 2990, "words") == 4  # nothing is cut off


def test_the_masking_radius_by_enumeration():
    for words, chance in product(range(1, 12), (0.5, 0.6, 0.8, 0.95, 1)):
        draws = list(combinations(range(words), kept_words(words)))
        touched = [np.mean([min(draw) < r for draw in draws]) for r in range(words + 1)]
        assert (
            radius_at(chance, words) == sum(chance - share > 0.5 + 1e-12 for share in touched) - 1
        )


def test_the_masking_certificate_errs_no_more_often_than_it_says():
    """The exact vote is 31/45, which is just too little for a radius of 1."""
    base, text = textarmor.load_model(linear({"good": 9}, -3)), "good good good good a b c d e f"
    exact = np.mean([min(draw) < 4 for draw in combinations(range(10), 2)])
    polls = [MaskedModel(base, "_", 0.2, seed).polls([text])[0] for seed in range(150)]
    wrong = [p.radius > radius_at(exact, 10) or (p.radius >= 0 and p.choice != 1) for p in polls]
    assert np.mean(wrong) <= 0.2 and np.mean([p.radius >= 0 for p in polls]) > 0.8


def test_masking_stops_when_settled_and_abstains_on_a_tie():
    model = MaskedModel(textarmor.load_model(linear({"good": 9, "bad": -9}, -1)), "_")
    sure, tied = model.polls(["good good good", "good bad"])
    assert (sure.counts.sum(), sure.radius, tied.radius) == (48, 1, -1)
    assert model.predict(["good bad"]).verdicts[0] == REVIEW


@given(st.lists(st.integers(0, 6), min_size=2, max_size=3))
def test_the_poison_radius_is_that_of_moving_votes(counts):
    winner, radius = int(np.argmax(counts)), poison_radii(np.array([counts]))[0]

    def survives(moved):
        shifts = (
            moved * (np.eye(len(counts))[c] - np.eye(len(counts))[winner])
            for c in range(len(counts))
        )
        return all(np.argmax(counts + shift) == winner for shift in shifts)

    assert survives(radius) and not survives(radius + 1)


def test_a_poisoned_row_changes_one_ballot_at_most():
    rows = [
        (text, CLASSES[i % 2])
        for i, text in enumerate(["aa bb", "cc", "aa", "cc dd", "bb", "dd ee", "?"])
    ]
    texts = ["aa", "cc bb", "zz dd", "", "ee zz aa"]

    def ballots(data):
        problem = Problem([Example(i, *row) for i, row in enumerate(data)], tuple(CLASSES))
        return LinearCommittee.fitted(problem, 3, silent).ballots(texts)

    attacks = [[*rows, added] for added in product(["aa", "zz", "zz cc", "!"], CLASSES)]
    for i, (text, label) in enumerate(rows):
        attacks += [
            rows[:i] + rows[i + 1 :],
            [*rows[:i], (text, CLASSES[label == CLASSES[0]]), *rows[i + 1 :]],
        ]
    clean = ballots(rows)
    assert (ballots(rows[::-1]) == clean).all()
    assert {(ballots(attack) != clean).any(axis=0).sum() for attack in attacks} == {0, 1}


@pytest.mark.parametrize(
    ("architecture", "settings", "threat"),
    [
        ("votes", {}, "words"),
        ("logreg", {"masked": True}, "words"),
        ("logreg", {"partitions": 25}, "poison"),
        ("tree", {"partitions": 9}, "poison"),
        ("mlp", {"partitions": 3, "epochs": 25}, "poison"),
    ],
)
def test_a_saved_model_predicts_what_was_certified(
    architecture, settings, threat, tmp_path, open_report, few_common_words
):
    train = [(f"{text} {text}", label) for text, label in noisy_reviews(500)]
    model = textarmor.train(architecture, train, **settings, out=tmp_path / "model").folder
    result = textarmor.certify(model, train[:30], threat, out=tmp_path / "proof")
    predicted = textarmor.predict(model, train[:30]).rows
    assert [None if row.verdict == "review" else row.prediction for row in predicted] == [
        row["prediction"] for row in read_rows(tmp_path / "proof")
    ]
    assert read_result(tmp_path / "proof")["certified_accuracy"]["1"] > 0.3
    assert result.broken_certificates == 0
    assert all(
        result.attacked_accuracy[r] >= result.certified_accuracy.get(r, 0)
        for r in result.attacked_accuracy
    )
    assert "does not cover" in open_report(tmp_path / "proof").locator(".verdict").inner_text()


@pytest.mark.parametrize(("threat", "fix"), [("chars", "train votes"), ("poison", "--partitions")])
def test_a_model_without_the_certificate_is_told_how_to_get_one(threat, fix, command):
    done = command(
        "certify",
        "toys:keyword",
        "reviews.csv",
        "--labels",
        "negative,positive",
        "--threat",
        threat,
    )
    assert done.exit_code == 2 and fix in done.stderr


def test_any_model_can_be_masked_and_is_told_what_that_proves():
    result = textarmor.certify(keyword, reviews()[:2], labels=CLASSES)
    assert result.confidence == 0.999 and "not about its own predictions" in result.verdict
