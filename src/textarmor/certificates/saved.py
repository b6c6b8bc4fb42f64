"""Certified models on disk. Each is an ordinary saved model, with more in its manifest."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from textarmor.certificates.masking import MaskedModel
from textarmor.certificates.partitions import Committee, LinearCommittee
from textarmor.certificates.votes import VotesModel
from textarmor.jobs.layout import PARTS, WEIGHTS
from textarmor.models.saved import Manifest, undamaged, write_model
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model


def write_any(model: Model, architecture: str, folder: Path) -> Manifest:
    plain = Manifest(architecture=architecture, labels=list(model.labels))
    if isinstance(model, MaskedModel):
        return write_any(model.base, architecture, folder).model_copy(update={"mask": model.mask})
    if isinstance(model, VotesModel):
        save_file({"votes": model.votes.astype(np.int16)}, folder / WEIGHTS)
        return plain.model_copy(update={"vocabulary": model.words})
    if isinstance(model, LinearCommittee):
        save_file(model.arrays, folder / WEIGHTS)
        return plain.model_copy(
            update={"vocabulary": model.words, "partitions": len(model.arrays["bias"])}
        )
    if not isinstance(model, Committee):
        return write_model(model, architecture, folder)
    for number, member in enumerate(model.members):
        if not isinstance(member, int):
            (own := folder / PARTS / str(number)).mkdir(parents=True)
            write_any(member, architecture, own).save(own)
    fixed = [member if isinstance(member, int) else -1 for member in model.members]
    save_file({"fixed": np.array(fixed)}, folder / WEIGHTS)
    return plain.model_copy(update={"partitions": len(fixed)})


def open_certified(
    folder: Path, manifest: Manifest, open_member: Callable[[str], Any]
) -> Classifier:
    """A `votes` model, or one of partitions."""
    name, labels, words = str(folder), manifest.labels, manifest.vocabulary or []
    with undamaged(folder):
        arrays = load_file(folder / WEIGHTS)
        if not manifest.partitions:
            return VotesModel(name, labels, words, arrays["votes"])
        if manifest.architecture == "logreg":
            return LinearCommittee(name, labels, words, arrays)
        fixed = enumerate(arrays["fixed"].tolist())
        members = [
            vote if vote >= 0 else open_member(str(folder / PARTS / str(i))) for i, vote in fixed
        ]
        return Committee(name, labels, members)
