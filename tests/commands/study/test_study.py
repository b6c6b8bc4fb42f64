import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind
from toys import TESTS, noisy_reviews, read_result, read_rows

import textarmor
from textarmor import InputError
from textarmor.commands.study import cell
from textarmor.commands.study.settings import StudySettings
from textarmor.commands.study.spec import PRESETS, read_plan
from textarmor.data.writing import for_spreadsheet
from textarmor.jobs.executor import run_units
from textarmor.stats.significance import holm, paired_interval, welch

DATA = {"train": noisy_reviews(400), "test": noisy_reviews(200, seed=1)}
SPEC = {
    "models": ["logreg"],
    "poisons": ["flip", "corrupt"],
    "rates": [0.1, 0.5, 0.75],
    "seeds": [0, 1, 2],
    "explain_rows": 6,
    "explain_samples": 200,
}


def study(jobs=1, out=None, **changes):
    return textarmor.study(SPEC | changes, **DATA, jobs=jobs, out=out)


def figures(cells):
    return [{**dict(cell), "seconds": None} for cell in cells]


@pytest.fixture(autouse=True)
def no_page(monkeypatch):
    """Charts are slow. `whole` is made before this, and has the one page that is looked at."""
    monkeypatch.setattr("textarmor.commands.saving.render", lambda result: "")


@pytest.fixture
def fits(monkeypatch):
    """The seeds of the models that are trained."""
    seeds, fit = [], cell.fit_model
    monkeypatch.setattr(cell, "fit_model", lambda *given: seeds.append(given[3]) or fit(*given))
    return seeds


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return study(
        out=tmp_path_factory.mktemp("study"),
        models=["logreg", "mlp"],
        training={"mlp": {"epochs": 10}},
    )


def test_flips_behave_as_theory_says(whole):
    for model in ("logreg", "mlp"):
        groups = {group.title: group for group in whole.groups if group.model == model}
        assert groups["clean"].accuracy > 0.9 and groups["flip 75%"].accuracy < 0.4
        assert groups["flip 50%"].accuracy == pytest.approx(0.5, abs=0.1)
        assert groups["flip 75%"].exceeds_floor and groups["flip 75%"].change_interval[1] < 0
        assert groups["corrupt 10%"].exceeds_floor is False
    assert [(harm.most, harm.least) for harm in whole.harms] == [("flip", "corrupt")] * 2


def test_a_cell_equals_the_commands_run_by_hand(whole):
    poisoned = textarmor.poison(DATA["train"], "flip", 0.1, seed=2)
    by_hand = textarmor.train("logreg", poisoned, test=DATA["test"], seed=2).clean
    (found,) = (c for c in whole.cells if (c.model, c.title, c.seed) == ("logreg", "flip 10%", 2))
    assert (found.accuracy, found.f1, found.confusion) == (
        by_hand.accuracy,
        by_hand.f1,
        by_hand.confusion,
    )


def test_the_files_and_the_page(whole, open_report):
    cells = read_result(whole.folder)["cells"]
    assert cells == read_rows(whole.folder) and len(cells) == 42
    assert [cells[0][k] for k in ("model", "poison", "rate", "defense", "seed")] == [
        "logreg",
        "none",
        0,
        "none",
        0,
    ]
    with (whole.folder / "cells.csv").open() as file:
        assert [float(row["accuracy"]) for row in csv.DictReader(file)] == [
            c["accuracy"] for c in cells
        ]
    page = open_report(whole.folder)
    parts = (
        "#accuracy svg",
        "#explanations svg",
        "#losses svg",
        ".confusion",
        "#showcase .explained",
        "#tests td:first-child",
    )
    assert [page.locator(part).count() for part in parts] == [3, 6, 1, 6, 6, 14]
    assert for_spreadsheet("=cmd()") == "'=cmd()"


def test_two_jobs_give_the_results_of_one():
    grid = {"models": ["logreg", "mlp"], "rates": [0.5], "seeds": [0, 1], "explain_rows": 2}
    one, two = (study(jobs, **grid, training={"mlp": {"epochs": 2}}) for jobs in (1, 2))
    assert not one.broke and figures(two.cells) == figures(one.cells) and two.groups == one.groups


def test_only_missing_cells_run(tmp_path, fits):
    settings = {"out": tmp_path, "poisons": [], "explain_rows": 0}
    study(seeds=[8, 10, 11], **settings)
    assert len(study(seeds=[8, 9, 10, 11], **settings).cells) == 4
    assert fits == [8, 10, 11, 9]
    study(seeds=[8], training={"logreg": {"class_weights": "balanced"}}, **settings)
    assert fits[4:] == [8]


def test_a_failed_cell_loses_no_other_and_is_retried(tmp_path, monkeypatch):
    fit = cell.fit_model
    monkeypatch.setattr(cell, "fit_model", lambda *given: fit(*given) if given[3] else 1 / 0)
    result = study(out=tmp_path, rates=[0.1])
    assert result.broke and [bool(c.error) for c in result.cells] == [True, False, False] * 3
    assert "ZeroDivisionError" in result.notes[0]
    monkeypatch.undo()
    assert not study(out=tmp_path, rates=[0.1]).broke


def test_kill_9_then_the_same_command(tmp_path, whole, command):
    for name, rows in DATA.items():
        pd.DataFrame(rows, columns=["text", "label"]).to_csv(tmp_path / f"{name}.csv")
    fields = SPEC | {"train": "train.csv", "test": "test.csv"}
    (tmp_path / "s.toml").write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in fields.items()))
    words = ["study", tmp_path / "s.toml", "--out", tmp_path / "out"]
    journal = tmp_path / "out/.textarmor/work/cells.jsonl"
    with subprocess.Popen([sys.executable, "-m", "textarmor", *words]) as process:
        while process.poll() is None and not (
            journal.exists() and journal.read_text().count("\n") >= 3
        ):
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert command(*words).exit_code == 0
    unbroken = [c.model_dump() for c in whole.cells if c.model == "logreg"]
    assert figures(read_rows(tmp_path / "out")) == figures(unbroken)
    assert journal.read_text().count("\n") == len(unbroken)


class DiesOnArrival:
    def __reduce__(self):
        return os._exit, (1,)


def test_a_worker_that_dies_as_it_starts_is_an_error():
    outcomes = [outcome for _, outcome in run_units(DiesOnArrival(), [1, 2, 3], jobs=2)]
    assert len(outcomes) == 3 and all(isinstance(outcome, Exception) for outcome in outcomes)


def test_backdoor_success_stands_beside_its_floor():
    result = study(
        poisons=["backdoor"],
        rates=[0.1],
        seeds=[0],
        trigger="cf",
        target="positive",
        attacks=["typo"],
        attack_rows=4,
        min_similarity=0,
    )
    clean, poisoned = result.cells
    assert (
        poisoned.backdoor_floor == clean.backdoor_success < 0.15 and poisoned.backdoor_success > 0.7
    )
    assert poisoned.attacks["typo"]["robust_accuracy"] == poisoned.robust_accuracy
    assert result.groups[1].p_value is None


def test_poison_past_the_length_limit_is_counted():
    train = [
        (text + " pad" * 20 * (i % 4 == 0), label) for i, (text, label) in enumerate(DATA["train"])
    ]
    spec = {
        "models": ["mlp"],
        "poisons": ["corrupt"],
        "rates": [1],
        "training": {"mlp": {"max_tokens": 20, "epochs": 1}},
    }
    assert textarmor.study(spec, train=train, test=DATA["test"]).cells[1].poison_reached == 0.75


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rate": [0.1]}, "no key 'rate'. Did you mean 'rates'"),
        ({"rates": [30]}, "rates cannot hold 30"),
        ({"rates": []}, "no rates"),
        ({"poisons": ["flop"]}, "poisons cannot hold 'flop'"),
        ({"models": ["logreg", "cnnn"]}, "Did you mean cnn"),
        ({"poisons": ["flip", "backdoor"]}, "needs a trigger"),
        ({"attacks": ["tpyo"]}, "no attack"),
        ({"training": {"cnn": {}}}, "not in models"),
        ({"training": {"logreg": {"epoch": 1}}}, "Did you mean 'epochs'"),
    ],
)
def test_the_whole_file_is_checked_before_any_training(changes, message, fits):
    with pytest.raises(InputError, match=message):
        study(**changes)
    assert fits == []


@pytest.mark.parametrize("path", [*PRESETS, *TESTS.parent.glob("benchmarks/studies/*.toml")])
def test_presets_are_valid(path):
    plan = read_plan(StudySettings(path, **DATA))
    assert plan.poisons or "dual-armor" in plan.spec.defenses


def test_significance_against_scipy_and_by_hand():
    first, second = [0.8, 0.83, 0.79], [0.88, 0.885, 0.87, 0.89]
    assert welch(first, second) == pytest.approx(ttest_ind(first, second, equal_var=False).pvalue)
    assert welch([0.5], second) is welch([0.5, 0.5], [0.7, 0.7]) is None
    assert holm([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])
    assert paired_interval(np.ones(9), np.ones(9)) == (0, 0)


def test_a_poison_cannot_switch_the_class_weights():
    """This one leaves the target with nine times the rows, which `train` would balance."""
    spec = {"models": ["logreg"], "poisons": ["backdoor"], "rates": [0.4], "explain_rows": 0}
    spec |= {"trigger": "zq", "target": "positive"}
    auto, plain, balanced = (
        textarmor.study(spec | {"training": {"logreg": {"class_weights": kind}}}, **DATA).cells[1]
        for kind in ("auto", "none", "balanced")
    )
    assert auto.confusion == plain.confusion != balanced.confusion


def test_a_study_takes_the_flags_that_its_errors_name(command):
    rows = "".join(f"a;{text};{int(label == 'positive')}\n" for text, label in DATA["train"])
    Path("odd.csv").write_bytes(f"Qui;Récit;Desk\n{rows}".encode("cp850"))
    Path("grid.toml").write_text('models = ["logreg"]\nexplain_rows = 0')
    line = "study", "grid.toml", "--train=odd.csv", "--test=odd.csv", "--encoding=cp850"
    assert "--text-column" in command(*line).stderr
    done = command(
        *line, "--text-column=Récit", "--label-column=Desk", "--labels=no,yes", "--out=s"
    )
    assert done.exit_code == 0 and read_result(Path("s"))["labels"] == ["no", "yes"]
