"""A portfolio spares broken rows, and finds the worst case of every attack on every row."""

import pytest
from toys import CLASSES, Counting, linear

import textarmor
from textarmor.pages.page import render

MODEL = linear({"good": 2, "fine": 2, "nice": 2, "calendar": -9}, -1)
PRAISE = ("good", "good and fine", "good, fine and nice", "dull")
ROWS = [
    (f"{praise} {number}", "negative" if praise == "dull" else "positive")
    for number in range(12)
    for praise in PRAISE
]
ATTACKS = {"attacks": "filler,homoglyph,typo", "max_edits": "1,2", "max_queries": 60}


def audit(model=MODEL, data=ROWS, **settings):
    return textarmor.audit(model, data, **{"labels": CLASSES, **ATTACKS, **settings})


@pytest.fixture(scope="module")
def whole():
    return audit()


@pytest.fixture(scope="module")
def portfolio():
    return audit(skip_broken=True)


def test_no_worst_case_moves(whole, portfolio):
    assert all(row.in_sample and row.status != "skipped" for row in whole.rows)
    assert portfolio.worst_case == whole.worst_case
    assert portfolio.worst_case_within_budget == whole.worst_case_within_budget
    for words in (1, 2):
        assert portfolio.budgets[words].worst_case == whole.budgets[words].worst_case


def test_only_a_success_at_the_smallest_budget_spares_an_attack_that_has_a_budget(portfolio):
    outside = [row for row in portfolio.rows if not row.in_sample]

    def skipped(attack):
        rows = [row for row in outside if row.attack == attack and row.status == "skipped"]
        return {row.text.rpartition(" ")[0] for row in rows}

    assert skipped("homoglyph") == set()
    assert skipped("typo") == {"good"}
    assert skipped("filler") == {"good", "good and fine"}


def test_an_attacks_figures_are_those_of_the_sample(whole, portfolio):
    sample = {row.row for row in portfolio.rows if row.in_sample}
    assert len(sample) == portfolio.sampled == 30
    for name, figures in portfolio.attacks.items():
        rows = [row for row in whole.rows if row.attack == name and row.row in sample]
        assert figures.success_rate == sum(row.status == "success" for row in rows) / 30
        assert sum(figures.statuses.values()) == len(ROWS)
    assert "a sample of 30 rows" in render(portfolio)


def test_a_resumed_portfolio_gives_the_same_rows(portfolio, tmp_path):
    queries = sum(row.queries for row in portfolio.rows)
    with pytest.raises(KeyboardInterrupt):
        audit(Counting(MODEL, interrupt_after=queries * 3 // 4), skip_broken=True, out=tmp_path)
    assert audit(Counting(MODEL), skip_broken=True, out=tmp_path).rows == portfolio.rows


def test_a_comparison_runs_each_attack_on_every_row(portfolio):
    again = textarmor.audit(MODEL, ROWS, labels=CLASSES, against=portfolio)
    assert all(row.in_sample for row in again.rows)
    changes = [again.comparison.worst_case, *again.comparison.attacks.values()]
    assert [change.change for change in changes] == [0] * 4


def test_multi_label_scores_of_an_attack_count_no_row_outside_the_sample():
    def model(texts):
        return [[row[1], 0.1] for row in MODEL(texts)]

    data = [(f"good {n}", ["praise"]) if n % 3 else (f"dull {n}", []) for n in range(90)]
    result = audit(model, data, labels=["praise", "abuse"], skip_broken=True)
    typo = result.attacks["typo"]
    assert typo.statuses["skipped"] == typo.rows == 30
    assert typo.attacked.per_class["praise"].recall == 0
