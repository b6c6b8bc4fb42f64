"""Which models `harden` can train further. Any other gets a guard alone."""

from textarmor.models.architectures.table import architecture_of
from textarmor.tasks.hardening.hardening import without_guard
from textarmor.tasks.model import Model


def can_retrain(model: Model) -> bool:
    """Whether it is one network, or one of our own TF-IDF models."""
    bare = without_guard(model)
    is_tfidf = bare.architecture is not None and architecture_of(bare.architecture).is_tfidf
    return bool(bare.encoder) or is_tfidf
