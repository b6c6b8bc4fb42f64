"""What a saved cell depends on besides its settings and data: our code, and a model's files."""

from importlib.metadata import version
from pathlib import Path

from textarmor.jobs.files import digest, file_digest
from textarmor.models.architectures.table import architecture_of
from textarmor.training.options import TrainingOptions
lazy from textarmor.runtime import hub

_LIBRARIES = ("textarmor", "numpy", "scipy", "scikit-learn", "torch", "transformers", "peft")


def software() -> list[str]:
    """The versions that compute a cell. Two installs from git can share a version number."""
    return [*map(version, _LIBRARIES), _source_digest()]


def _source_digest() -> str:
    return digest([file_digest(file) for file in sorted(Path(__file__).parents[2].rglob("*.py"))])


def starting_weights(model: str, training: TrainingOptions) -> dict[str, str]:
    """What a network starts from: word vectors, a folder's files or a Hugging Face commit."""
    digests = {}
    if training.embeddings:
        digests["embeddings"] = file_digest(Path(training.embeddings))
    pretrained = architecture_of(model).pretrained
    if pretrained and Path(pretrained).is_dir():
        files = filter(Path.is_file, Path(pretrained).iterdir())
        digests |= {file.name: file_digest(file) for file in files}
    elif pretrained:
        digests["commit"] = _commit(pretrained)
    return digests


def _commit(name: str) -> str:
    """The hub's cache keeps each commit's files in a folder of its name."""
    config = hub.find_file(name, "config.json")
    return config.parent.name if config else ""
