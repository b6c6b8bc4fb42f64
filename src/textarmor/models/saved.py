"""Trained models on disk: `textarmor.json` and `model.safetensors`, and nothing that runs."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from safetensors import SafetensorError
from safetensors.numpy import save_file

from textarmor.core.errors import InputError, cause
from textarmor.jobs.folder import Output
from textarmor.jobs.layout import MANIFEST, WEIGHTS
from textarmor.models.architectures.architecture import WordArchitecture
from textarmor.models.architectures.table import ARCHITECTURES
from textarmor.models.architectures.vocabulary import Vocabulary
from textarmor.models.manifest import FORMAT, Manifest, Saveable
from textarmor.models.trained import trained_fields
from textarmor.tasks.model import Model
lazy from textarmor.runtime.encoder import Encoder
lazy from textarmor.runtime.hub import quiet_transformers
lazy from textarmor.runtime.pretrained import Subwords


def save_model(output: Output, write: Callable[[Path], Manifest], *audits: str) -> None:
    """Publish the model that `write` puts into a folder.

    An earlier model stays until this one is whole. It is then removed, along with its results and
    the subfolders named in `audits`.
    """
    if output.path is None:
        return
    with output.publishing(WEIGHTS) as staging:
        write(staging).save(staging)
    for subfolder in audits:
        output.discard_audits(subfolder)


def write_model(model: Model, architecture: str, folder: Path) -> Manifest:
    """Write a trained model's weights into the folder, and return their manifest."""
    if isinstance(model, Saveable):
        manifest = model.save(architecture, folder)
    else:
        bare = Manifest(architecture=architecture, labels=list(model.labels))
        manifest = _write_network(cast("Encoder", model.encoder), bare, folder)
    fields = trained_fields(model.unwrap())
    return manifest.model_copy(update={"task": model.task, "fields": fields})


def _write_network(encoder: Encoder, manifest: Manifest, folder: Path) -> Manifest:
    """A network is saved alike for every task: in our format, or else in Hugging Face's."""
    tokenizer = encoder.tokenizer
    if isinstance(tokenizer, Vocabulary):
        state = encoder.network.state_dict()
        save_file({name: values.cpu().numpy() for name, values in state.items()}, folder / WEIGHTS)
        return manifest.model_copy(
            update={"vocabulary": tokenizer.words, "max_tokens": tokenizer.max_tokens}
        )
    config = encoder.network.config  # it holds the old names of classes that were renamed
    config.id2label = dict(enumerate(manifest.labels))
    config.label2id = {label: i for i, label in enumerate(manifest.labels)}
    with quiet_transformers():
        encoder.network.save_pretrained(folder)
        cast("Subwords", tokenizer).original.save_pretrained(folder)
    return manifest


@contextmanager
def undamaged(folder: Path) -> Iterator[None]:
    """Report a failure to read the folder's files as damage to its model."""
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
    """The folder's manifest, or None if textarmor did not save its model."""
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


def open_own_model(folder: Path, manifest: Manifest, device: str) -> Model:
    """Open a model of one of our own architectures, which has its vocabulary in the manifest."""
    # A trial prediction on the vocabulary's last words shows whether the weights fit the manifest.
    text = " ".join((manifest.vocabulary or [])[-3:])
    probe = text if manifest.fields == 1 else (text,) * manifest.fields
    with undamaged(folder):
        architecture = ARCHITECTURES[manifest.architecture]()
        if not isinstance(architecture, WordArchitecture):
            raise TypeError(f"{architecture.name} has no vocabulary of its own")
        model = architecture.open(folder, manifest, device)
        if model.predict([probe]).probabilities.shape[1] != len(model.labels):
            raise ValueError("its weights and its labels disagree")
    model.architecture = manifest.architecture
    return model
