"""Trained models on disk: `textarmor.json` and `model.safetensors`, and nothing that runs."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import Field
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from textarmor.core.errors import InputError, cause
from textarmor.core.records import Record
from textarmor.jobs.folder import Output
from textarmor.jobs.layout import (
    GUARD_ARRAYS,
    GUARD_FIELDS,
    MANIFEST,
    PARTS,
    TRANSFORMER_FILES,
    WEIGHTS,
)
from textarmor.models.architectures.tfidf import TFIDF_MODELS, TfidfModel
from textarmor.models.architectures.vocabulary import Vocabulary
from textarmor.runtime.seeding import torch_generator
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.model import Model

FORMAT = 1
MODEL_FILES = (WEIGHTS, MANIFEST, GUARD_FIELDS, GUARD_ARRAYS, PARTS, *TRANSFORMER_FILES)
"""All that a model of any kind may have."""


class Manifest(Record):
    format: int = FORMAT
    architecture: str
    labels: list[str] = Field(min_length=2)
    max_tokens: int | None = Field(default=None, ge=1)
    vocabulary: list[str] | None = None
    """None for a transformer, whose tokenizer has files of its own."""
    guarded: bool = False
    mask: str | None = None
    """What stands for a hidden word, in a model that votes on masked texts."""
    partitions: int | None = None

    def save(self, folder: Path) -> None:
        (folder / MANIFEST).write_bytes(self.model_dump_json().encode())


def model_files(transformer: bool, guarded: bool = False, parts: int = 0) -> list[str]:
    """The files of one model. With `parts`, so many members have a folder of their own."""
    names = [WEIGHTS, MANIFEST]
    if parts:
        member = model_files(transformer)
        return names + [f"{PARTS}/{part}/{name}" for part in range(parts) for name in member]
    if transformer:
        names += TRANSFORMER_FILES
    if guarded:
        names += [GUARD_FIELDS, GUARD_ARRAYS]
    return names


def save_model(output: Output, write: Callable[[Path], Manifest], *audits: str) -> None:
    """An earlier model stays until this one is whole, then goes with its results and `audits`."""
    if output.path is None:
        return
    with output.publishing(WEIGHTS) as staging:
        write(staging).save(staging)
    for subfolder in audits:
        output.discard_audits(subfolder)


def write_model(model: Model, architecture: str, folder: Path) -> Manifest:
    vocabulary = _write_weights(model, folder)
    return Manifest(
        architecture=architecture,
        labels=list(model.labels),
        max_tokens=vocabulary.max_tokens if vocabulary else None,
        vocabulary=vocabulary.words if vocabulary else None,
    )


def _write_weights(model: Model, folder: Path) -> Vocabulary | None:
    if isinstance(model, TfidfModel):
        save_file(model.arrays, folder / WEIGHTS)
        return model.vocabulary
    from textarmor.runtime.hub import quiet_transformers
    from textarmor.runtime.pretrained import Subwords
    from textarmor.tasks.classification.network import NetworkModel
    from textarmor.tasks.tagging.network import NetworkTagger

    assert isinstance(model, NetworkModel | NetworkTagger)
    network, tokenizer = model.encoder.network, model.encoder.tokenizer
    if isinstance(tokenizer, Vocabulary):
        save_file({k: v.cpu().numpy() for k, v in network.state_dict().items()}, folder / WEIGHTS)
        return tokenizer
    assert isinstance(tokenizer, Subwords)
    with quiet_transformers():
        network.save_pretrained(folder)
        tokenizer.original.save_pretrained(folder)
    return None


@contextmanager
def undamaged(folder: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"The model in {folder} is damaged or truncated ({cause(error)}). "
            "Copy or train it again."
        ) from error


def read_manifest(folder: Path) -> Manifest | None:
    """None if the folder is someone else's."""
    if not (folder / MANIFEST).exists():
        return None
    with undamaged(folder):
        fields = json.loads((folder / MANIFEST).read_bytes())
        if fields["format"] > FORMAT:
            raise InputError(
                f"{folder} is in model format {fields['format']}, and this textarmor reads up to "
                f"{FORMAT}. Upgrade textarmor."
            )
        return Manifest(**fields)


def open_own_model(folder: Path, manifest: Manifest, device: str) -> Classifier:
    """One of our own architectures, which has its vocabulary in the manifest."""
    words = manifest.vocabulary or []
    with undamaged(folder):
        model = _build(folder, manifest, Vocabulary(words, manifest.max_tokens), device)
        if model.predict([" ".join(words[-3:])]).scores.shape[1] != len(model.labels):
            raise ValueError("its weights and its labels disagree")
    model.architecture = manifest.architecture
    return model


def _build(folder: Path, manifest: Manifest, vocabulary: Vocabulary, device: str) -> Classifier:
    arrays = load_file(folder / WEIGHTS)
    if kind := TFIDF_MODELS.get(manifest.architecture):
        return kind(str(folder), manifest.labels, vocabulary, arrays)
    import torch

    from textarmor.models.architectures.networks import NETWORKS
    from textarmor.runtime.device import pick_device
    from textarmor.runtime.encoder import Encoder
    from textarmor.tasks.classification.network import NetworkModel

    width = arrays["embedding.weight"].shape[1]
    with torch_generator, torch.random.fork_rng(devices=[]):
        network = NETWORKS[manifest.architecture](
            len(vocabulary.words), width, len(manifest.labels)
        )
    network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
    return NetworkModel(
        str(folder), manifest.labels, Encoder(network, vocabulary, pick_device(device))
    )
