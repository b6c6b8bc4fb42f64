"""A model in which each word casts a bounded vote, so that its certificates are exact."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import softmax

from textarmor.core.arrays import Ints
from textarmor.jobs.layout import WEIGHTS
from textarmor.models.architectures.architecture import WordArchitecture
from textarmor.models.architectures.recipe import Recipe
from textarmor.models.architectures.vote_proof import VotesProver
from textarmor.models.architectures.vote_table import FULL_VOTE, VoteTable
from textarmor.models.certifiable import Certifiable
from textarmor.models.manifest import Manifest, Saveable
from textarmor.tasks.classification.model import Classifier, Predictions


class VotesModel(Classifier, Certifiable, Saveable):
    """The class with the most votes wins, and a tie goes to the first."""

    architecture = "votes"
    counts_pieces = True

    def __init__(self, name: str, labels: Sequence[str], words: Sequence[str], votes: Ints) -> None:
        if votes.shape != (len(words) + 1, len(labels)) or votes[0].any():
            raise ValueError("its votes do not fit its words and classes")
        self.name = name
        self.labels = tuple(labels)
        self.table = VoteTable(words, votes)

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        totals = self.table.occurrences(texts) @ self.table.votes
        logits = totals * (1 / FULL_VOTE)
        return Predictions.of(softmax(logits, axis=1), totals.argmax(axis=1))

    def prover(self, threat: str) -> VotesProver | None:
        if threat not in ("words", "chars"):
            return None
        return VotesProver(self, self.table, by_characters=threat == "chars")

    def save(self, architecture: str, folder: Path) -> Manifest:
        save_file({"votes": self.table.votes.astype(np.int16)}, folder / WEIGHTS)
        return Manifest(
            architecture=architecture, labels=list(self.labels), vocabulary=self.table.words
        )


class VotesArchitecture(WordArchitecture):
    """The `votes` model reads every word of a text, and is trained without a validation split."""

    name = "votes"
    options = frozenset({"epochs", "learning_rate", "batch_size"})
    certified = True

    @property
    def recipe(self) -> Recipe:
        return Recipe(0.1, epochs=5, batch_size=128, weight_decay=0.02)

    def open(self, folder: Path, manifest: Manifest, device: str) -> VotesModel:
        votes = load_file(folder / WEIGHTS)["votes"]
        return VotesModel(str(folder), manifest.labels, manifest.vocabulary or [], votes)


VOTES = VotesArchitecture()
