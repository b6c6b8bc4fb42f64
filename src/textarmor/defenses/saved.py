"""A guard on disk, alone or beside its model: `guard.json` and `guard.safetensors`."""

import json
from pathlib import Path

import numpy as np
from pydantic_core import to_json
from safetensors.numpy import load_file, save_file

from textarmor.core.errors import InputError
from textarmor.defenses.defense import StoredGuard, defense_of
from textarmor.jobs.layout import GUARD_ARRAYS, GUARD_FIELDS
from textarmor.models.manifest import Manifest
from textarmor.models.saved import undamaged, write_model
from textarmor.tasks.model import Model

_UNNAMED_KIND = "heads"  # the kind assumed when guard.json names none


def write_hardened(model: Model, architecture: str, kind: str, folder: Path) -> Manifest:
    """Write a model's files, with those of its guard, which is of this `kind`."""
    if defense_of(kind) is None:
        return write_model(model, architecture, folder)
    write_guard(model, kind, folder)
    manifest = write_model(model.unwrap(), architecture, folder)
    return manifest.model_copy(update={"guarded": True})


def write_guard(model: Model, kind: str, folder: Path) -> None:
    """Write the files of a model's guard, which is of this `kind`."""
    defense = defense_of(kind)
    assert defense
    stored = defense.store(model)
    arrays = {name: np.ascontiguousarray(array) for name, array in stored.arrays.items()}
    save_file(arrays, folder / GUARD_ARRAYS)
    fields = dict(stored.fields)
    if kind != _UNNAMED_KIND:
        fields["kind"] = kind
    (folder / GUARD_FIELDS).write_bytes(to_json(fields))


def with_guard(model: Model, folder: Path, *, own: bool = True) -> Model:
    """The model behind the folder's guard. `own` says that it is the folder's model."""
    with undamaged(folder):
        fields = dict(json.loads((folder / GUARD_FIELDS).read_bytes()))
        kind = fields.pop("kind", _UNNAMED_KIND)
        defense = defense_of(kind)
        if defense is None:
            raise InputError(
                f"{folder} has a guard of the kind {kind!r}, which this textarmor does not know. "
                "Upgrade textarmor."
            )
        if not (own or defense.corrects):
            raise InputError(
                f"The {kind} guard in {folder} works only with that folder's weights. Give the "
                "folder as the MODEL, or run harden on your model."
            )
        return defense.restore(model, StoredGuard(fields, load_file(folder / GUARD_ARRAYS)))
