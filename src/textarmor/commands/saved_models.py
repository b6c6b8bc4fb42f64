"""The adapter for a folder that `train`, `harden` or `certify` wrote.

It lies above the other adapters, since such a model may have a guard or a certificate.
"""

import os
from pathlib import Path

from textarmor.core.errors import InputError
from textarmor.jobs.layout import GUARD_FIELDS, MANIFEST, WEIGHTS
from textarmor.models.adapters import hub_name
from textarmor.models.adapters.adapter import Request
from textarmor.models.architectures.table import folder_name
from textarmor.models.manifest import Manifest
from textarmor.models.options import ModelOptions
from textarmor.models.saved import open_own_model, read_manifest, undamaged
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model
from textarmor.tasks.table import task_of
lazy from textarmor.certificates.masking import MaskedModel
lazy from textarmor.certificates.saved import open_partitioned
lazy from textarmor.defenses.saved import with_guard
lazy from textarmor.models.trained_networks import trained_network


def recognises(request: Request) -> bool:
    """Whether the source is a folder with our manifest, or with a guard."""
    if not isinstance(request.source, str | os.PathLike):
        return False
    folder = Path(request.name).expanduser()
    is_guard_alone = (folder / GUARD_FIELDS).exists() and not (folder / WEIGHTS).exists()
    return is_guard_alone or (folder / MANIFEST).exists()


def open_model(request: Request) -> Model:
    """The saved model, with its masking or its guard."""
    folder = Path(request.name).expanduser()
    if not (folder / MANIFEST).exists():
        raise InputError(
            f"{folder} holds a guard without its model. Give your model as the MODEL, and add "
            f"--with-guard {folder}."
        )
    return _open_folder(folder, ModelOptions(device=request.options.device))


def _open_folder(folder: Path, options: ModelOptions) -> Model:
    manifest = read_manifest(folder)
    if manifest is None:
        return _open_transformer(folder, options)
    model = _open_bare(folder, manifest, options)
    if manifest.mask and isinstance(model, Classifier):
        return MaskedModel(model, manifest.mask)
    if manifest.guarded:
        return with_guard(model, folder)
    return model


def _open_bare(folder: Path, manifest: Manifest, options: ModelOptions) -> Model:
    if manifest.partitions:
        return open_partitioned(
            folder, manifest, lambda member: _open_folder(Path(member), options)
        )
    if manifest.vocabulary is not None:
        return open_own_model(folder, manifest, options.device)
    return _as_trained(_open_transformer(folder, options), manifest, folder)


def _as_trained(opened: Model, manifest: Manifest, folder: Path) -> Model:
    """The transformer with the manifest's labels and fields, which its own config may lack."""
    with undamaged(folder):
        if len(manifest.labels) != len(opened.labels):
            raise ValueError("its weights and its labels disagree")
    if opened.encoder is None:
        opened.labels = tuple(manifest.labels)
        return opened
    name = folder_name(folder)
    return trained_network(task_of(opened), name, manifest.labels, opened.encoder, manifest.fields)


def _open_transformer(folder: Path, options: ModelOptions) -> Model:
    return hub_name.open_model(Request(folder, str(folder), options))
