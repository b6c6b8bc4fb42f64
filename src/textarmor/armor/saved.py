"""A guard on disk, beside its model: `guard.json` and `guard.safetensors`."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from textarmor.armor.evidence import Evidence
from textarmor.armor.guard import GuardedModel, GuardedTagger, Thresholds
from textarmor.armor.panels import Heads, Snapshots
from textarmor.armor.sanitiser import Sanitiser
from textarmor.core.model import Model
from textarmor.core.results import Record
from textarmor.core.tagger import Tagger
from textarmor.models.network import NetworkModel
from textarmor.models.saved import Manifest, undamaged, write_model
from textarmor.store.layout import GUARD_ARRAYS, GUARD_FIELDS


class _Fields(Record):
    thresholds: Thresholds
    words: list[str]


def write_hardened(model: Model | Tagger, architecture: str, folder: Path) -> Manifest:
    if not isinstance(model, GuardedModel | GuardedTagger):
        return write_model(model, architecture, folder)
    evidence = model.sanitiser.evidence
    arrays = {"counts": evidence.counts, "leads": evidence.leads}
    arrays |= model.panel.arrays if isinstance(model, GuardedModel) else {}
    save_file({name: np.ascontiguousarray(a) for name, a in arrays.items()}, folder / GUARD_ARRAYS)
    fields = _Fields(thresholds=model.thresholds, words=list(evidence.words))
    (folder / GUARD_FIELDS).write_bytes(fields.model_dump_json().encode())
    return write_model(model.bare, architecture, folder).model_copy(update={"guarded": True})


def with_guard(bare: Model | Tagger, folder: Path) -> GuardedModel | GuardedTagger:
    with undamaged(folder):
        fields = _Fields.model_validate_json((folder / GUARD_FIELDS).read_bytes())
        arrays = load_file(folder / GUARD_ARRAYS)
        sanitiser = Sanitiser(Evidence(fields.words, arrays.pop("counts"), arrays.pop("leads")))
        if isinstance(bare, Tagger):
            return GuardedTagger(bare, sanitiser, fields.thresholds)
        if fields.thresholds.members == "heads" and isinstance(bare, NetworkModel):
            return GuardedModel(Heads(bare, arrays), sanitiser, fields.thresholds)
        return GuardedModel(Snapshots(bare, arrays), sanitiser, fields.thresholds)
