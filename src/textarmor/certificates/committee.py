"""A vote among partitions whose members are models of any architecture."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from textarmor.certificates.partitions import PartitionVote, fixed_ballot, partitions_of
from textarmor.core.arrays import Ints
from textarmor.core.input import Text
from textarmor.core.progress import Progress
from textarmor.jobs.layout import PARTS, WEIGHTS
from textarmor.models.architectures.vocabulary import split
from textarmor.models.manifest import Manifest
from textarmor.models.saved import write_model
from textarmor.tasks.classification.model import Classifier
from textarmor.training.problem import Problem

type Member = Classifier | int
"""A partition's model, or the class that it always votes for."""

_HAS_MODEL = -1  # saved in place of a fixed class, for a member that is a model


class Committee(PartitionVote):
    """A vote among one member for each partition. Each that is a model is saved in a subfolder."""

    def __init__(
        self, name: str, labels: Sequence[str], members: Sequence[Member], fields: int
    ) -> None:
        self.name = name
        self.labels = tuple(labels)
        self.members = members
        self.fields = fields

    @classmethod
    def fitted(
        cls,
        name: str,
        problem: Problem,
        count: int,
        fit: Callable[[Problem], Classifier],
        progress: Progress,
    ) -> Committee:
        """Train a member on each of `count` partitions."""
        members = [_member(part, fit) for part in partitions_of(problem, count, progress)]
        return cls(name, problem.classes, members, problem.fields)

    @classmethod
    def opened(
        cls, folder: Path, manifest: Manifest, open_member: Callable[[str], Classifier]
    ) -> Committee:
        """The committee that was saved in the folder."""
        members: list[Member] = load_file(folder / WEIGHTS)["fixed"].tolist()
        for number, ballot in enumerate(members):
            if ballot == _HAS_MODEL:
                members[number] = open_member(str(folder / PARTS / str(number)))
        return cls(str(folder), manifest.labels, members, manifest.fields)

    def save(self, architecture: str, folder: Path) -> Manifest:
        fixed = np.full(len(self.members), _HAS_MODEL)
        for number, member in enumerate(self.members):
            if isinstance(member, int):
                fixed[number] = member
            else:
                subfolder = folder / PARTS / str(number)
                subfolder.mkdir(parents=True)
                write_model(member, architecture, subfolder).save(subfolder)
        save_file({"fixed": fixed}, folder / WEIGHTS)
        return Manifest(architecture=architecture, labels=list(self.labels), partitions=len(fixed))

    def ballots(self, texts: Sequence[Text]) -> Ints:
        return np.stack([_ballots(member, texts) for member in self.members], axis=1)


def _member(part: Problem, fit: Callable[[Problem], Classifier]) -> Member:
    ballot = fixed_ballot(part)
    if ballot is not None:
        return ballot
    has_words = any(len(word) > 1 for text in part.all_texts for word in split(text))
    return fit(part) if has_words else 0


def _ballots(member: Member, texts: Sequence[Text]) -> Ints:
    if isinstance(member, int):
        return np.full(len(texts), member)
    return member.predict(texts).decisions
