"""What earlier versions saved must open whole. The folders in `stored` are never written again."""

import json
from pathlib import Path

import numpy as np
import pytest

import textarmor

STORED = Path(__file__).parent / "stored"


def each(pattern):
    folders = sorted(file.parent for file in STORED.glob(pattern))
    return pytest.mark.parametrize("folder", folders, ids=lambda f: f"{f.parent.name}/{f.name}")


def holds(new, old):
    """A later version may add fields."""
    if isinstance(old, dict):
        return all(name in new and holds(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old, strict=True))
    return new == old


@each("*/*/textarmor.json")
def test_a_saved_model_gives_the_answers_that_it_gave(folder):
    saved = json.loads((folder.parent / "answers.json").read_text())
    found = textarmor.predict(folder, saved["texts"], device="cpu").rows
    for row, wanted in zip(found, saved[folder.name], strict=True):
        row = row.model_dump(mode="json")
        chances = wanted.pop("probabilities", [])
        assert holds(row, wanted) and np.allclose(row.get("probabilities", []), chances, atol=1e-4)


@each("*/*/result.json")
def test_a_saved_result_opens_whole_and_can_be_shown(folder):
    result = textarmor.load_result(folder)
    assert holds(result.model_dump(mode="json"), json.loads((folder / "result.json").read_text()))
    rows = [json.loads(line) for line in (folder / "rows.jsonl").read_text().splitlines()]
    assert holds([row.model_dump(mode="json") for row in result.rows], rows)
    assert result._repr_html_().startswith("<iframe sandbox")


@each("*/audit/result.json")
def test_a_saved_audit_can_be_compared_with(folder):
    model, data = folder.with_name("logreg"), folder.with_name("data.csv")
    assert textarmor.audit(model, data, against=folder).comparison.worst_case.change == 0


def test_what_is_not_a_result_or_is_newer_is_named(tmp_path):
    with pytest.raises(textarmor.InputError, match="no whole result"):
        textarmor.load_result(tmp_path)
    (tmp_path / "result.json").write_text('{"format": 2}')
    with pytest.raises(textarmor.InputError, match="upgrade"):
        textarmor.load_result(tmp_path)
