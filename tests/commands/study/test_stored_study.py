"""A study that version 0.3 saved is still the user's own."""

import json
import shutil

import pytest
from toys import TESTS

import textarmor

STORED = TESTS / "stored/format-1"


def leaves(value, path=""):
    """Each value inside a JSON document under its path, but for times and hashes of our source."""
    if not isinstance(value, dict | list):
        return {} if path.endswith((".seconds", ".key")) else {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {p: leaf for name, item in items for p, leaf in leaves(item, f"{path}.{name}").items()}


def figures(fields):
    parts = ("verdict", "labels", "cells", "groups", "harms", "showcases", "duels")
    return leaves({name: fields[name] for name in parts})


def test_it_opens_whole_and_runs_again_in_its_folder_with_the_same_figures(tmp_path, monkeypatch):
    monkeypatch.setattr("textarmor.commands.saving.render", lambda result: "")
    folder = shutil.copytree(STORED / "study", tmp_path / "study")
    saved = json.loads((folder / "result.json").read_text())
    old = figures(saved)

    opened = textarmor.load_result(folder)
    assert leaves(saved).items() <= leaves(opened.model_dump(mode="json")).items()
    assert opened.rows == opened.cells and len(opened.cells) == 2

    textarmor.study(STORED / "study.toml", out=folder)
    again = textarmor.load_result(folder)
    new = figures(again.model_dump(mode="json"))
    assert {path: new[path] for path in old} == pytest.approx(old, abs=1e-6)
    assert not {cell.key for cell in again.cells} & {cell.key for cell in opened.cells}
