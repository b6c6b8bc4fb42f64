"""The table of guards: a new kind is saved and opened through it."""

import json
import shutil
from typing import get_args

import numpy as np
import pytest
from toys import TESTS, noisy_reviews

import textarmor
from textarmor.defenses.defense import Defense, StoredGuard
from textarmor.defenses.options import GuardKind
from textarmor.defenses.table import DEFENSES
from textarmor.tasks.classification.guard import ConfidenceGate
from textarmor.tasks.hardening.hardening import Hardening, hardening_of
from textarmor.tasks.table import TASKS


class GateDefense(Defense):
    """A plain confidence threshold, which is stored as its calibration texts."""

    def guard(self, model, training, clean_texts):
        self.texts = clean_texts
        return ConfidenceGate(model, clean_texts, 0.5)

    def store(self, guarded):
        return StoredGuard({"texts": self.texts}, {"rate": np.array([0.5])})

    def restore(self, model, stored):
        return ConfidenceGate(model, stored.fields["texts"], stored.arrays["rate"][0])


GATE = GateDefense()


def test_the_option_and_the_table_name_the_same_guards():
    assert list(DEFENSES) == list(get_args(GuardKind))


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_every_task_can_be_hardened(task):
    assert isinstance(hardening_of(task), Hardening)


def test_a_new_guard_is_audited_through_the_table(monkeypatch):
    monkeypatch.setitem(DEFENSES, "paper", f"{__name__}:GATE")
    cheap = {"alpha": 0, "attacks": "homoglyph", "max_edits": 1, "audit_rows": 2}
    result = textarmor.harden("logreg", noisy_reviews(200), guard="paper", **cheap)
    assert list(result.comparison.versions) == ["standard", "hardened", "guarded", "threshold"]


def test_a_new_guard_is_saved_and_opened_through_the_table(monkeypatch, tmp_path):
    monkeypatch.setitem(DEFENSES, "paper", f"{__name__}:GATE")
    rows = noisy_reviews(200)
    result = textarmor.harden("logreg", rows, guard="paper", alpha=0, audit_rows=0, out=tmp_path)
    texts = [text for text, _ in rows]
    opened = textarmor.load_model(tmp_path)
    assert isinstance(opened, ConfidenceGate)
    assert (opened.predict(texts).verdicts == result.trained.predict(texts).verdicts).all()


def test_a_guard_of_a_newer_kind_asks_for_an_upgrade(tmp_path):
    folder = shutil.copytree(TESTS / "stored/format-1/snapshots", tmp_path / "model")
    fields = json.loads((folder / "guard.json").read_bytes())
    (folder / "guard.json").write_text(json.dumps(fields | {"kind": "future"}))
    with pytest.raises(textarmor.InputError, match="Upgrade textarmor"):
        textarmor.load_model(folder)


def test_a_trained_tfidf_model_is_hardened_as_its_architecture():
    rows = noisy_reviews(100)
    result = textarmor.harden(textarmor.train("tree", rows), rows, alpha=0, audit_rows=0)
    assert result.settings.architecture == "tree"


def test_a_study_chooses_between_the_default_guard_and_the_papers():
    spec = {"models": ["logreg"], "defenses": ["none", "dual-armor", "corrector"]}
    spec |= {"explain_rows": 0, "armor": {"alpha": 0}, "corrector": {"alpha": 0}}
    result = textarmor.study(spec, train=noisy_reviews(100), test=noisy_reviews(20, seed=1))
    paper, default = result.duels
    assert (paper.title, default.title) == ("logreg", "logreg with corrector")
    assert paper.guard.radius_threshold > 0 and default.guard is None
    assert default.versions["guarded"].review_rate == 0
