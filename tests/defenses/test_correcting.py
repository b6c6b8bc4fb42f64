"""The default guard's rules, with a corrector whose readings are given by hand."""

import re
import subprocess
import sys
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom
from toys import CLASSES, Counting, linear

import textarmor
from textarmor.attacks.characters import typos
from textarmor.core.edits import Edit
from textarmor.core.verdicts import VERDICTS
from textarmor.defenses.calibration import allowed_reviews, calibrated
from textarmor.defenses.correction.corrector import Reading
from textarmor.defenses.filler import ClassEvidence, FittedEvidence, fit_evidence
from textarmor.tasks.hardening.correcting import CorrectingParts, ReviewRules
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.table import task_of

MOOD = linear({"good": 3, "great": 4, "bad": -3, "fine": 1}, bias=-0.5)
READINGS = {
    "g00d": {"good": 1.0},
    "gread": {"great": 0.6, "good": 0.4},
    "gad": {"good": 0.7, "bad": 0.3},
    "bood": {"good": 0.95, "bad": 0.05},
}


class Table:
    """Reads each word of a table in the ways that it lists, and gives up at "!!!"."""

    def __init__(self, table):
        self.table = table

    def read(self, texts):
        return [self.readings(text) for text in texts]

    def readings(self, text):
        choices = [
            [(Edit(*match.span(), new), chance) for new, chance in self.table[match[0]].items()]
            for match in re.finditer(r"\S+", text)
            if match[0] in self.table
        ]
        readings = [
            Reading(tuple(e for e, _ in each), np.prod([p for _, p in each]), "!!!" not in text)
            for each in product(*choices)
        ]
        return sorted(readings, key=lambda reading: -reading.probability)


def guarded(model=MOOD, table=READINGS, evidence=None, labels=CLASSES, **rules):
    bare = textarmor.load_model(model, labels=labels)
    known = SimpleNamespace(any_in=lambda text: bool(re.search("[a-z]", text)))
    parts = CorrectingParts(Table(table), known, evidence)
    return hardening_of(task_of(bare)).correcting_guard(bare, parts, ReviewRules(**rules))


def outcome(model, text):
    (row,) = textarmor.predict(model, [text]).rows
    return row.prediction, row.verdict, row.read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("so good", ("positive", "accept", "so good")),
        ("just so", ("negative", "accept", "just so")),  # a close call is no reason for review
        ("so g00d", ("positive", "repaired", "so good")),
        ("so gread", ("positive", "repaired", "so great")),
        ("so gad", ("positive", "review", "so good")),
        ("so gad and great", ("positive", "repaired", "so good and great")),
        ("so bood", ("positive", "repaired", "so good")),
        (
            "gread " * 4 + "bad " * 5 + "gad",
            ("positive", "review", "great " * 4 + "bad " * 5 + "good"),
        ),
        ("123", ("negative", "review", "123")),
        ("good !!!", ("positive", "review", "good !!!")),
    ],
)
def test_only_disagreeing_or_illegible_readings_go_to_review(text, expected):
    model = guarded()
    assert outcome(model, text) == expected
    (answer,) = model.answer([text])
    assert (answer.suspicion > 0) == (expected[1] == "review")
    assert answer.probabilities == pytest.approx(MOOD([expected[2]])[0])


def test_a_clean_text_costs_one_query_and_an_unlikely_reading_none():
    counting = Counting(MOOD)
    model = guarded(counting)
    counting.seen.clear()
    model.predict(["so good", "so bood", "so gad"])
    assert counting.seen == ["so good", "so good", "so good", "so bad"]


def test_the_fallback_and_a_threshold_hold_behind_the_guard():
    model = guarded(fallback=0)
    assert outcome(model, "so gad")[:2] == ("negative", "review")
    strict = textarmor.load_model(model, threshold="positive=0.95")
    assert outcome(strict, "gread")[1] == "review"  # "good" gets 0.92, and "great" 0.97
    assert outcome(model, "gread")[1] == "repaired"


def test_both_fields_of_a_pair_are_read():
    model = guarded(lambda pairs: MOOD([" ".join(pair) for pair in pairs]))
    pairs = [("g00d", "so gread"), ("gad", "so"), ("so", "gad"), ("so", "good"), ("123", "good")]
    verdicts = [VERDICTS[index] for index in model.predict(pairs).verdicts]
    assert verdicts == ["repaired", "review", "review", "accept", "review"]
    data = [{"premise": "g00d", "hypothesis": "so gread"}]
    assert textarmor.predict(model, data).rows[0].read == "so great"
    assert textarmor.predict(model, data, edit_column="premise").rows[0].read == "good"


def test_a_side_label_sends_no_text_to_review_unless_it_is_protected():
    def model(texts):
        return [
            [0.9 if "good" in t or "great" in t else 0.2, 0.9 if "great" in t else 0.3]
            for t in texts
        ]

    options = {"model": model, "labels": ["praise", "joy"]}
    assert outcome(guarded(**options), "gread") == (["praise", "joy"], "repaired", "great")
    assert outcome(guarded(**options, protected=1), "gread")[1] == "review"
    assert outcome(guarded(**options, fallback=1), "gad")[:2] == (["praise", "joy"], "review")


SPAM = linear({"prize": 3, "claim": 2, "lunch": -2}, bias=-1)
EVIDENCE = ClassEvidence({"prize": 5.0, "claim": 4.0, "now": 0.5}, terms=2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("claim a prize", ("spam", "accept", "claim a prize")),
        ("lunch claim lunch a lunch prize", ("spam", "repaired", "claim prize")),
        ("a prize lunch lunch", ("ham", "review", "a prize lunch lunch")),
        ("a pr1ze lunch lunch", ("ham", "review", "a prize lunch lunch")),
        ("lunch now", ("ham", "accept", "lunch now")),
    ],
)
def test_filler_does_not_hide_the_protected_class(text, expected):
    rules = {"protected": 1, "filler_alarm": 3, "filler_certain": 8}
    model = guarded(SPAM, {"pr1ze": {"prize": 1.0}}, EVIDENCE, ["ham", "spam"], **rules)
    assert outcome(model, text) == expected


MESSAGES = [f"win £{i}00 now call 0900{i}{i}" for i in range(10)] * 2
MESSAGES += [f"see you now at {i}" for i in range(80)]
FITTED = fit_evidence(MESSAGES, np.arange(100) < 20)


def test_a_words_weight_is_its_smoothed_log_ratio():
    weights = FITTED.evidence.weights
    assert weights["win"] == weights["000000"] == pytest.approx(np.log((20 / 0.2 + 2) / 2))
    assert "now" not in weights and "see" not in weights
    assert FITTED.class_scores.min() > FITTED.other_scores.max()


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 5), st.text("a9£ 中") | st.sampled_from(MESSAGES))))
def test_no_filler_lowers_the_evidence(insertions):
    words = MESSAGES[3].split()
    for place, filler in insertions:
        words.insert(place, filler)
    assert FITTED.evidence.score([" ".join(words)]) >= FITTED.evidence.score([MESSAGES[3]])


@pytest.mark.parametrize(("texts", "ceiling"), [(410, 0.03), (2000, 0.03), (60, 0.03), (99, 0)])
def test_the_allowance_is_the_most_that_shows_the_rate_to_be_under_the_ceiling(texts, ceiling):
    fitting = [k for k in range(texts) if binom.cdf(k, texts, ceiling) <= 0.1]
    assert allowed_reviews(texts, ceiling) == max(fitting, default=0)


@pytest.mark.parametrize("ceiling", [0.01, 0.03, 0.05, 0.1, 0.3])
def test_the_ceiling_holds_for_all_the_reasons_together(ceiling):
    texts = ["so gad"] * 15 + ["so gad so"] * 15 + ["123"] * 15 + ["so good"] * 755
    texts += [f"w{i}" for i in range(200)]
    evidence = ClassEvidence({f"w{i}": 1.0 + i for i in range(200)}, terms=1)
    model = guarded(evidence=evidence, protected=1)
    filler = FittedEvidence(evidence, np.zeros(9), np.full(9, 999.0))
    model.rules = calibrated(model.rules, model.inspect(texts), ceiling, filler)
    reviews = textarmor.predict(model, texts).verdicts["review"]
    assert reviews == min(allowed_reviews(1000, ceiling), 245)


def test_the_search_finds_the_one_typo_that_causes_a_review():
    """No typo moves the answer, so a search for wrong answers has nothing to follow."""
    text = "the acting in this marvellous picture was thoroughly good throughout"
    table = {typo: {word: 1.0} for word in text.split() for typo in typos(word)}
    table["thoroughyl"] = {"thoroughly": 0.6, "bad": 0.4}
    result = textarmor.audit(guarded(table=table), [(text, "positive")], attacks="typo")
    (row,) = result.rows
    assert (row.status, row.strongest.verdict) == ("failed", "review")
    assert "thoroughyl" in row.strongest.text
    assert result.outcomes == {"right": 0, "in_review": 1, "wrongly_accepted": 0}


def test_the_search_for_a_review_keeps_the_limit_on_queries():
    rows = [("a great great great great film", "positive")]
    (row,) = textarmor.audit(guarded(), rows, attacks="typo", max_queries=20).rows
    assert row.queries <= 20


def test_the_default_guard_imports_no_attack():
    code = "import sys, textarmor.defenses.correcting; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert b"textarmor.defenses.filler" in modules and b"textarmor.attacks" not in modules
