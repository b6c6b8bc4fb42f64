"""The adapter for a folder that `train`, `harden` or `certify` wrote.

It lies above the other adapters, since such a model may have a guard or a certificate.
"""

import os
from pathlib import Path

from textarmor.jobs.layout import MANIFEST
from textarmor.models.adapters import hub_name
from textarmor.models.adapters.adapter import Request
from textarmor.models.manifest import Manifest
from textarmor.models.options import ModelOptions
from textarmor.models.saved import open_own_model, read_manifest
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model
lazy from textarmor.certificates.masking import MaskedModel
lazy from textarmor.certificates.saved import open_partitioned
lazy from textarmor.defenses.saved import with_guard


def recognises(request: Request) -> bool:
    """Whether the source is a folder with our manifest."""
    if not isinstance(request.source, str | os.PathLike):
        return False
    return (Path(request.name).expanduser() / MANIFEST).exists()


def open_model(request: Request) -> Model:
    """The saved model, with its masking or its guard."""
    folder = Path(request.name).expanduser()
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
    return _open_transformer(folder, options)


def _open_transformer(folder: Path, options: ModelOptions) -> Model:
    return hub_name.open_model(Request(folder, str(folder), options))
