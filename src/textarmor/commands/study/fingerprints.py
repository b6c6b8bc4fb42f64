"""What a saved cell depends on besides its settings and data: our code, and a model's files."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from textarmor.jobs.files import digest, file_digest
from textarmor.runtime import hub
from textarmor.training.options import TrainingOptions
from textarmor.training.recipes import recipe_for

_LIBRARIES = ("textarmor", "numpy", "scipy", "scikit-learn", "torch", "transformers", "peft")


def software() -> list[str]:
    """The versions that compute a cell. Two installs from git can share a version number."""
    return [*map(version, _LIBRARIES), _source_digest()]


@cache
def _source_digest() -> str:
    return digest([file_digest(file) for file in sorted(Path(__file__).parents[2].rglob("*.py"))])


def starting_weights(model: str, training: TrainingOptions) -> dict[str, str]:
    """What a network starts from: word vectors, a folder's files or a Hugging Face commit."""
    found = {}
    if training.embeddings:
        found["embeddings"] = file_digest(Path(training.embeddings))
    pretrained = recipe_for(model).pretrained
    if pretrained and Path(pretrained).is_dir():
        files = filter(Path.is_file, Path(pretrained).iterdir())
        found |= {file.name: file_digest(file) for file in files}
    elif pretrained:
        found["commit"] = _commit(pretrained)
    return found


def _commit(name: str) -> str:
    """The hub's cache keeps each commit's files in a folder of its name."""
    hub.keep_private()
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, "config.json", local_files_only=hub.offline())).parent.name
