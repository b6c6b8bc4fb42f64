"""The audit that ends `harden`, and the evidence that its headline needs."""

from collections import Counter
from unittest import mock

import pytest
from scipy.stats import binomtest
from toys import CLASSES, keyword, noisy_reviews, read_data, tagged_sentences

import textarmor
from textarmor.commands.harden import assessing
from textarmor.commands.harden.gains import clearly_better, gains
from textarmor.commands.harden.result import DefenseComparison, Ending, Scorecard
from textarmor.commands.harden.sampling import balanced_sample
from textarmor.commands.harden.scorecards import _class_endings, endings
from textarmor.commands.harden.verdict import comparison_verdict
from textarmor.pages.page import render
from textarmor.tasks.classification.hardening import HARDENING

ROWS = noisy_reviews(200)
CHEAP = {"attacks": "homoglyph", "max_edits": 1, "audit_rows": 4}


def card(ham, spam):
    """Of 50 rows in each class, so many end right, and the rest in review."""
    ends = {}
    for label, right in (("ham", ham), ("spam", spam)):
        for i in range(50):
            ends[len(ends)] = Ending(label=label, end="right" if i < right else "in_review")
    per_class = {label: _class_endings(ends, label) for label in ("ham", "spam")}
    share = (ham + spam) / 100
    return Scorecard(accuracy=1, endings=ends, per_class=per_class, right_without_review=share)


def compared(standard, threshold, guarded):
    versions = {"standard": card(*standard), "threshold": card(*threshold)}
    versions["guarded"] = card(*guarded)
    return DefenseComparison(
        title="",
        versions=versions,
        tests=[],
        gains=gains(versions),
        guard=None,
        training_time_ratio=None,
    )


@pytest.mark.parametrize(
    ("standard", "threshold", "guarded", "failure"),
    [
        ((10, 5), (10, 5), (30, 20), None),
        ((30, 20), (30, 20), (10, 5), "the standard model: the defence wins 0 rows and loses 35"),
        ((10, 5), (35, 25), (30, 20), "a plain confidence threshold:"),
        ((10, 5), (10, 5), (12, 7), "the standard model: the defence wins 4 rows and loses 0"),
        ((10, 0), (10, 0), (45, 1), "the standard model in the class spam"),
        ((50, 0), (50, 0), (42, 35), "the standard model in the class ham"),
    ],
)
def test_the_headline_needs_a_clear_gain_over_both_baselines(standard, threshold, guarded, failure):
    comparison = compared(standard, threshold, guarded)
    assert clearly_better(comparison) == (failure is None)
    assert failure is None or f"no clear gain over {failure}" in comparison_verdict(comparison)
    for gain in (gain for gain in comparison.gains if gain.won + gain.lost):
        exact = binomtest(gain.won, gain.won + gain.lost, alternative="greater")
        assert gain.p_value == pytest.approx(exact.pvalue)


def test_rows_that_the_model_may_have_been_trained_on_confirm_no_gain():
    comparison = compared((10, 5), (10, 5), (30, 20)).model_copy(update={"maybe_seen": True})
    assert not clearly_better(comparison)
    assert "--test" in comparison_verdict(comparison)


def test_a_row_with_an_error_does_not_end_right():
    def fragile(texts):
        if not all(map(str.isascii, texts)):
            raise ValueError("not ASCII")
        return keyword(texts)

    rows = [("the film was wonderful", "positive")]
    result = textarmor.audit(fragile, rows, labels=CLASSES, attacks="homoglyph")
    assert [ending.end for ending in endings(result.rows, HARDENING).values()] == ["unresolved"]


def test_the_audit_is_the_default_one_on_50_rows_of_each_class():
    test = [(f"text {i}", ROWS[0][1]) for i in range(600)]
    other = next(label for _, label in ROWS if label != ROWS[0][1])
    test += [(f"rare {i}", other) for i in range(60)]
    with (
        mock.patch.object(assessing, "audit", side_effect=KeyboardInterrupt) as audit,
        pytest.raises(KeyboardInterrupt),
    ):
        textarmor.harden("logreg", ROWS, test=test, alpha=0)
    assert audit.call_args.kwargs["attacks"] is None
    assert list(Counter(audit.call_args.args[1].labels).values()) == [50, 50]


def test_other_classes_make_up_for_a_rare_one():
    data = read_data([(f"text {i}", "rare" if i < 3 else "usual") for i in range(100)])
    assert Counter(balanced_sample(data, 20).labels) == {"rare": 3, "usual": 17}


@pytest.mark.parametrize(
    ("model", "attacks"),
    [("logreg", "pgd"), ("tree", "fgsm,contradiction"), ("mlp", "entity-swap"), ("mlp", [])],
)
def test_attacks_that_cannot_run_are_refused_before_training(model, attacks):
    with (
        mock.patch("textarmor.defenses.trainer.DualArmorTrainer.train", side_effect=AssertionError),
        pytest.raises(textarmor.InputError, match="No attack that you named"),
    ):
        textarmor.harden(model, ROWS, attacks=attacks)


def test_a_tagger_refuses_a_classifiers_attacks(tagger):
    with pytest.raises(textarmor.InputError, match="No attack that you named"):
        textarmor.harden(tagger, tagged_sentences() * 4, attacks="evasion")


def test_a_study_scores_no_version_that_it_cannot_attack():
    assessor = assessing.Assessor(read_data(ROWS), 4, ["pgd"], {})
    with pytest.raises(textarmor.InputError, match="No attack that you named"):
        assessor.score("standard", textarmor.train("logreg", ROWS).trained)


def test_a_guard_that_sends_every_row_to_review_gives_a_result_and_no_pass():
    with mock.patch("textarmor.tasks.classification.guard.PAPER_RADIUS", 1e6):
        result = textarmor.harden("logreg", ROWS, guard="paper", alpha=0, **CHEAP)
    for name in ("guarded", "threshold"):
        assert result.comparison.versions[name].review_rate == 1
        assert result.comparison.versions[name].right_without_review == 0
    assert "The audit shows no clear gain" in render(result)
    stored = result.comparison.model_dump_json()
    assert DefenseComparison.model_validate_json(stored) == result.comparison
    audit = textarmor.audit(result, ROWS[:4], attacks="homoglyph", max_edits=1)
    assert "review" in render(audit)


def test_the_standard_model_is_the_one_that_train_makes():
    common = {"test": ROWS, "seed": 3}
    result = textarmor.harden("logreg", ROWS, guard="none", alpha=0, **common, **CHEAP)
    plain = textarmor.train("logreg", ROWS, **common).trained
    texts = [text for text, _ in ROWS]
    expected = plain.predict(texts).probabilities
    assert result.standard.predict(texts).probabilities == pytest.approx(expected)


@pytest.mark.parametrize("certificate", [{"masked": True}, {"partitions": 3}])
def test_a_certified_model_is_refused(certificate, tmp_path):
    trained = textarmor.train("logreg", ROWS, **certificate, out=tmp_path)
    for model in (trained, tmp_path):
        with pytest.raises(textarmor.InputError, match="has a certificate"):
            textarmor.harden(model, ROWS)
