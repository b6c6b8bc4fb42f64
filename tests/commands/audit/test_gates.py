"""A gate passes only on rows that this model really answered, under attacks that really ran."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest
from toys import CLASSES, Counting, keyword, linear, reviews

import textarmor
from textarmor import InputError
from textarmor.attacks import trial
from textarmor.attacks.characters import INVISIBLES, LOOK_ALIKES
from textarmor.commands import saving, skeleton
from textarmor.commands.audit.comparison import compare
from textarmor.commands.audit.gates import audit_gates
from textarmor.models.architectures.votes import VotesModel
from textarmor.tasks.attempts import Attempt, Candidates
from textarmor.tasks.outcomes import row_outcomes
from textarmor.tasks.scopes import within_budget
from textarmor.tasks.tagging.entities import entities_of
from textarmor.tasks.tagging.model import Tagger, Tagging
from textarmor.text.identification import are_in_language

ROWS = reviews()[:8]
UNDO = {ord(c): twins[0] for c, twins in LOOK_ALIKES.items() if not c.isascii()}
UNDO |= dict.fromkeys(map(ord, INVISIBLES))
FOREIGN = {
    "German": ["Der Film war fast perfekt und die Band ist gut", "Das Hotel war ein Problem"],
    "French": ["Ce film est une grande chance pour la nation", "La fin est terrible et triste"],
    "Russian": ["Это был отличный фильм", "Скучная и длинная история"],
}


@pytest.fixture(autouse=True)
def no_charts(monkeypatch):
    monkeypatch.setattr(saving, "render", lambda result: result.command)


def audit(model=keyword, data=ROWS, **settings):
    usual = {"labels": CLASSES, "attacks": "homoglyph", "judge": False, "max_edits": 1}
    return textarmor.audit(model, data, **usual | settings)


def undoing(texts):
    """The keyword model, behind a filter that undoes look-alikes."""
    return keyword([text.translate(UNDO) for text in texts])


def ascii_only(texts):
    return keyword([text.encode("ascii").decode() for text in texts])


def exiting(texts):
    return keyword(texts) if all(map(str.isascii, texts)) else sys.exit()


def flipping(share, seed=0):
    rng = np.random.default_rng(seed)
    return lambda texts: abs(keyword(texts) - (rng.random((len(texts), 1)) < share))


def stop_after(rows, stage):
    def progress(name, done, total):
        if name == stage and done == rows:
            raise KeyboardInterrupt

    return progress


@pytest.mark.parametrize("surrogate", [None, keyword])
@pytest.mark.parametrize("finished", [True, False])
def test_rows_that_another_model_held_are_not_taken_over(tmp_path, finished, surrogate):
    settings = {"fail_under": 0.9, "out": tmp_path, "surrogate": surrogate}
    if finished:
        assert audit(undoing, **settings).passed
    else:
        with pytest.raises(KeyboardInterrupt):
            audit(undoing, **settings, progress=stop_after(8, "homoglyph"))
    for other in (keyword, ascii_only):
        with pytest.raises(InputError, match=r"another model.*`overwrite=True`"):
            audit(other, **settings)
    assert audit(undoing, **settings).passed
    assert audit(keyword, **settings, overwrite=True).worst_case.robust_accuracy == 0.5


@pytest.mark.parametrize(
    "run",
    [
        audit,
        lambda model, out: textarmor.explain(model, ROWS, labels=CLASSES, out=out),
        lambda model, out: textarmor.certify(model, ROWS, labels=CLASSES, out=out),
    ],
)
def test_a_finished_run_is_done_again_in_full(tmp_path, run):
    first, second = Counting(keyword), Counting(keyword)
    run(first, out=tmp_path)
    run(second, out=tmp_path)
    assert {*second.seen} == {*first.seen} and len(second.seen) > len(first.seen)


def test_saved_weights_and_radii_of_another_model_are_refused(tmp_path):
    def wary(texts):  # the same on whole texts
        return keyword([text if text in dict(ROWS) else "wonderful" for text in texts])

    for command in (textarmor.explain, textarmor.certify):
        out = tmp_path / command.__name__
        command(keyword, ROWS, labels=CLASSES, out=out)
        with pytest.raises(InputError, match="another model"):
            command(wary, ROWS, labels=CLASSES, out=out)


def test_another_version_does_not_resume(tmp_path, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        audit(out=tmp_path, progress=stop_after(2, "homoglyph"))
    monkeypatch.setattr(skeleton, "version", lambda package: "99.0")
    with pytest.raises(InputError, match="`overwrite=True`"):
        audit(out=tmp_path)


def test_a_row_with_an_error_never_holds():
    result = audit(ascii_only, against=audit(), fail_on_regression=True)
    worst = result.comparison.worst_case
    assert (worst.before, worst.after, result.passed) == (0.5, 0, False)


@pytest.mark.parametrize("language", FOREIGN)
def test_english_synonyms_are_no_test_of_another_language(language):
    data = [(text, "negative") for text in FOREIGN[language]]
    model = linear({"der": -1, "ce": -1, "это": -1}, bias=-3)
    settings = {"attacks": "synonym", "language_rules": False, "min_similarity": 0}
    result = audit(model, data, **settings, fail_under=0)
    assert {row.status for row in result.rows} == {"not_applicable"}
    assert not result.passed and "not English" in audit_gates(result)[0].reason
    assert not audit(model, data, **settings, against=result, fail_on_regression=True).passed
    assert audit(model, data, fail_under=0.9).passed  # look-alikes work in any language


def test_english_is_told_apart_in_mixed_data_and_in_short_texts():
    english = [text for text, _ in ROWS] + ["good", "ok lol", "claim your prize"]
    foreign = [texts[0] for texts in FOREIGN.values()]
    assert are_in_language(english + foreign, "en") == [True] * 11 + [False] * 3
    mostly_foreign = [*foreign, "der Film war gut", english[0]]
    assert are_in_language(mostly_foreign, "en") == [False] * 4 + [True]


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"attacks": "contradiction", "data": ROWS[:2]}, "changes the meaning"),
        ({"min_similarity": 1, "attacks": "typo", "data": ROWS[:2]}, "limits allow"),
        ({"rules": [lambda word, options: []]}, "limits allow"),
        ({"max_queries": 1, "data": ROWS[1::2], "model": linear({"film": -1}, -3)}, "queries"),
        ({"model": ascii_only}, "error"),
        ({"model": linear({"the": 1}, 3), "rows": 1}, "holds no row of"),
    ],
)
def test_a_gate_says_why_it_has_no_evidence(settings, why):
    result = audit(**settings, fail_under=0)
    assert not result.passed and why in audit_gates(result)[0].reason


def test_a_text_that_was_searched_only_in_part_does_not_hold(monkeypatch):
    monkeypatch.setattr(trial, "MOST_WORDS", 3)
    result = audit(data=ROWS[:2], attacks="homoglyph,insertion", fail_under=0.9)
    assert result.worst_case.unresolved == 2 and not result.passed


def test_copies_of_a_long_text_reach_the_model_a_few_at_a_time(monkeypatch):
    sizes = []

    def model(texts):
        sizes.append(len(texts))
        return keyword(texts)

    whole = audit(data=ROWS[:1])
    monkeypatch.setattr(trial, "_CHARACTERS_AT_ONCE", 2 * len(ROWS[0][0]))
    assert audit(model, ROWS[:1]).rows == whole.rows and max(sizes) == 3


def test_a_model_that_exits_breaks_the_run(command):
    with pytest.raises(RuntimeError, match=r"sys\.exit"):
        audit(exiting)
    Path("exits_at_import.py").write_text("import sys\nsys.exit()\n")
    Path("exits_when_asked.py").write_text("import sys\nmodel = lambda texts: sys.exit(0)\n")
    for model in ("exits_at_import:model", "exits_when_asked:model"):
        for name in ("audit", "predict", "explain", "certify"):
            done = command(name, model, "reviews.csv")
            assert done.exit_code == 3 and "sys.exit" in done.stderr


def outcomes(**counts):
    statuses = [status for status, count in counts.items() for _ in range(count)]
    common = {"attack": "typo", "text": "", "adversarial": None, "edits": [], "similarity": None}
    common |= {"within_budget": True, "queries": 1, "candidates": Candidates()}
    return [Attempt(row=row, status=status, **common) for row, status in enumerate(statuses)]


def test_three_rows_lost_of_three_are_too_few_to_tell():
    found = compare(outcomes(failed=3, success=22), outcomes(success=25), "old")
    assert not found.regressed and not found.passed and "too few rows to tell" in found.doubt
    assert found.rows_needed == 42  # 12% of them is 5, and 0.5 ** 5 is the first power under 0.05
    assert compare(outcomes(failed=5, success=37), outcomes(success=42), "old").regressed


@pytest.mark.parametrize("lost", [0, 4, 5])
def test_the_exact_test_alone_decides(lost):
    found = compare(outcomes(failed=200), outcomes(success=lost, failed=200 - lost), "old")
    exact = binomtest(0, lost, alternative="less").pvalue if lost else 1
    assert found.worst_case.p_value == pytest.approx(exact)
    assert found.passed == (exact >= 0.05)


def test_errors_are_no_evidence_on_either_side():
    assert not compare(outcomes(failed=50), outcomes(error=1, failed=49), "old").passed
    assert compare(outcomes(failed=6, error=6), outcomes(success=6, failed=6), "old").regressed


@pytest.mark.parametrize("share", [0.02, 0.1, 0.5])
def test_chance_is_no_success(share):
    result = audit(flipping(share), attacks="insertion", min_similarity=0, fail_under=0.5)
    assert result.worst_case.broken == 0 and "by chance" in " ".join(result.notes)
    assert result.passed == (share < 0.5)


def test_chance_on_attacked_texts_alone_is_no_success():
    noisy = flipping(0.1)

    def model(texts):
        return np.where([[text in dict(ROWS)] for text in texts], keyword(texts), noisy(texts))

    result = audit(model, attacks="insertion", min_similarity=0)
    assert result.worst_case.broken == 0 and "by chance" in " ".join(result.notes)


def test_chance_hides_no_real_success():
    statuses = {(row.label, row.status) for row in audit(flipping(0.1)).rows}
    assert ("positive", "success") in statuses
    assert not statuses & {("positive", "failed"), ("negative", "success")}


def test_only_a_models_own_steady_decision_is_certified():
    votes = VotesModel("votes", CLASSES, ["wonderful"], np.array([[0, 0], [0, 1000]]))
    with pytest.raises(InputError, match="threshold"):
        textarmor.certify(textarmor.load_model(votes, threshold="positive=0.999"), ROWS)
    with pytest.raises(InputError, match="differently"):
        textarmor.certify(flipping(0.1), ROWS, labels=CLASSES)


class NameTagger(Tagger):
    """Tags "ann" as a person, after `clean` has had the word."""

    name = "names"
    labels = ("O", "B-PER")

    def __init__(self, clean):
        self.clean = clean

    def tag(self, texts, *, draft=False):
        found = []
        for text in texts:
            words = [match.span() for match in re.finditer(r"\S+", text)]
            tags = [int(self.clean(text[start:end]) == "ann") for start, end in words]
            entities = entities_of(words, [self.labels[tag] for tag in tags])
            found.append(Tagging(entities, words, np.log(np.eye(2)[tags] * 0.8 + 0.1)))
        return found


def test_a_taggers_gates_need_the_same_evidence(tmp_path):
    data = [
        {"tokens": ["we", "saw", "ann", day], "tags": ["O", "O", "B-PER", "O"]} for day in "abc"
    ]
    settings = {"data": data, "labels": None, "fail_under": 0.9}
    sturdy = NameTagger(lambda word: word.translate(UNDO))
    earlier = audit(sturdy, **settings, out=tmp_path)
    assert earlier.passed
    with pytest.raises(InputError, match="another model"):
        audit(NameTagger(str), **settings, out=tmp_path)
    raising = NameTagger(lambda word: word.encode("ascii").decode())
    result = audit(raising, **settings, against=earlier)
    assert result.comparison.worst_case.after == 0 and not result.passed


def reading_30_words(texts):
    return undoing([" ".join(text.split()[:30]) for text in texts])


def test_a_gate_on_all_rows_tests_the_overall_share():
    data = ROWS[:1] + ROWS[1::2]
    assert audit(data=data, fail_under=0.8).gate.robust_accuracy == 0
    result = audit(data=data, fail_under=0.8, gate_on="all-rows")
    assert result.passed
    assert audit_gates(result)[0].reason == "all rows together keep 80.0%, and need 80.0%"
    assert not audit(data=data, fail_under=0.81, gate_on="all-rows").passed
    assert not audit(ascii_only, data, fail_under=0, gate_on="all-rows").passed


def test_a_gate_within_the_budget_leaves_out_padding_and_needs_an_attack_with_a_budget():
    earlier = audit(undoing, reviews()[:12], attacks="homoglyph,padding")
    gates = {"against": earlier, "fail_on_regression": True, "fail_under": 0.9}

    def endings(model, **settings):
        result = audit(model, reviews()[:12], **{"attacks": None} | gates | settings)
        return [gate.passed for gate in audit_gates(result)]

    assert endings(reading_30_words) == [False, False]
    assert endings(reading_30_words, gate_within_budget=True) == [True, True]
    assert endings(keyword, gate_within_budget=True) == [False, False]
    assert endings(undoing, gate_within_budget=True, attacks="padding") == [False, False]


def test_a_row_that_was_skipped_for_padding_does_not_hold_within_the_budget():
    padded = outcomes(success=1)[0].model_copy(update={"attack": "padding", "within_budget": False})
    (outcome,) = row_outcomes(within_budget([padded, *outcomes(skipped=1)]))
    assert outcome.unresolved and not outcome.broken


def test_a_fall_in_one_class_is_no_regression_over_all_rows():
    class Classed(Attempt):
        @property
        def stratum(self):
            return "first" if self.row < 8 else "second"

    before = [Classed(**dict(row)) for row in outcomes(failed=8, success=8)]
    after = [Classed(**dict(row)) for row in outcomes(success=8, failed=8)]
    assert compare(before, after, "old").regressed
    assert compare(before, after, "old", by_class=False).passed


def test_a_taggers_gate_on_all_rows_tests_the_overall_f1():
    data = [{"tokens": ["ann", "met", "bob"], "tags": ["B-PER", "O", "B-PER"]}]
    sturdy = NameTagger(lambda word: word.translate(UNDO))
    options = {"gate_on": "all-rows", "gate_within_budget": True}
    gate = audit(sturdy, data, labels=None, fail_under=0.6, **options).gate
    assert gate.passed and gate.robust_accuracy == pytest.approx(2 / 3)
