"""A saved cell never stands for another model, other data or another version."""

import shutil

import pytest
from huggingface_hub import constants
from toys import noisy_reviews

from textarmor.commands.study import fingerprints
from textarmor.commands.study.settings import StudySettings
from textarmor.commands.study.spec import read_plan
from textarmor.commands.study.units import plan_units
from textarmor.core.caching import run_scope
from textarmor.runtime import hub

ROWS = noisy_reviews(40)


def keys(model, train=ROWS, test=ROWS):
    plan = read_plan(StudySettings({"models": [str(model)]}, train=train, test=test))
    return {unit.cell.key for unit in plan_units(plan, "cpu")}


def test_other_data():
    assert keys("logreg") == keys("logreg")
    assert not keys("logreg") & (keys("logreg", train=ROWS[1:]) | keys("logreg", test=ROWS[1:]))


@pytest.mark.parametrize("part", ["version", "_source_digest"])
def test_other_software(part, monkeypatch):
    before = keys("logreg")
    monkeypatch.setattr(fingerprints, part, lambda *_: "newer")
    assert not before & keys("logreg")


def test_other_weights_in_the_same_folder(transformer, tmp_path):
    folder = shutil.copytree(transformer, tmp_path / "model")
    before = keys(folder)
    with (folder / "model.safetensors").open("ab") as weights:
        weights.write(b"\0")
    assert not before & keys(folder)


def test_another_commit_under_the_same_name(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "offline", lambda: True)
    monkeypatch.setattr(hub, "load_tokenizer", lambda name: None)
    cached = tmp_path / "models--google-bert--bert-base-uncased"
    (cached / "refs").mkdir(parents=True)
    found = []
    for commit in ("a" * 40, "b" * 40):
        (cached / "refs/main").write_text(commit)
        (cached / "snapshots" / commit).mkdir(parents=True)
        (cached / "snapshots" / commit / "config.json").write_text("{}")
        with run_scope({}):
            found.append(keys("bert"))
    assert not found[0] & found[1]
