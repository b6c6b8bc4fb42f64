"""A guard on disk, beside its model: `guard.json` and `guard.safetensors`."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from textarmor.core.records import Record
from textarmor.defenses.ensembles import Heads, Snapshots
from textarmor.defenses.evidence import Evidence
from textarmor.defenses.guard import GuardedModel, GuardedTagger, Thresholds
from textarmor.defenses.sanitiser import Sanitiser
from textarmor.jobs.layout import GUARD_ARRAYS, GUARD_FIELDS
from textarmor.models.saved import Manifest, undamaged, write_model
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.classification.network import NetworkModel
from textarmor.tasks.model import Model
from textarmor.tasks.tagging.model import Tagger


class _Fields(Record):
    thresholds: Thresholds
    words: list[str]


def write_hardened(model: Model, architecture: str, folder: Path) -> Manifest:
    if not isinstance(model, GuardedModel | GuardedTagger):
        return write_model(model, architecture, folder)
    evidence = model.sanitiser.evidence
    arrays = {"counts": evidence.counts, "leads": evidence.leads}
    arrays |= model.panel.arrays if isinstance(model, GuardedModel) else {}
    save_file({name: np.ascontiguousarray(a) for name, a in arrays.items()}, folder / GUARD_ARRAYS)
    fields = _Fields(thresholds=model.thresholds, words=list(evidence.words))
    (folder / GUARD_FIELDS).write_bytes(fields.model_dump_json().encode())
    return write_model(model.bare, architecture, folder).model_copy(update={"guarded": True})


def with_guard(bare: Model, folder: Path) -> GuardedModel | GuardedTagger:
    with undamaged(folder):
        fields = _Fields.model_validate_json((folder / GUARD_FIELDS).read_bytes())
        arrays = load_file(folder / GUARD_ARRAYS)
        sanitiser = Sanitiser(Evidence(fields.words, arrays.pop("counts"), arrays.pop("leads")))
        if isinstance(bare, Tagger):
            return GuardedTagger(bare, sanitiser, fields.thresholds)
        assert isinstance(bare, Classifier)
        if fields.thresholds.members == "heads" and isinstance(bare, NetworkModel):
            return GuardedModel(Heads(bare, arrays), sanitiser, fields.thresholds)
        return GuardedModel(Snapshots(bare, arrays), sanitiser, fields.thresholds)
