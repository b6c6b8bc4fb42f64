"""A study that has been read and checked."""

from dataclasses import dataclass
from pathlib import Path

from textarmor.commands.study.result import StudySpec
from textarmor.core.dataset import Dataset
from textarmor.core.input import Input
from textarmor.data.reading import sample
from textarmor.explanations.bag import why_unexplainable
from textarmor.models.architectures.table import ARCHITECTURES
from textarmor.poisoning.poison import Poison
from textarmor.tasks.table import task_of
from textarmor.training.problem import Problem


@dataclass(frozen=True)
class Plan:
    """A study that can be run."""

    spec: StudySpec
    train: Dataset
    test: Dataset
    classes: tuple[str, ...]
    poisons: list[Poison]
    """Each kind at each rate."""
    backdoors: list[Poison]
    """Each kind of backdoor at a rate of 0. They are tried on the clean models."""
    sources: list[str]
    """Where its data was read, unless that was in memory."""

    @property
    def files(self) -> list[str]:
        """The models' folders and the word vectors that its cells read."""
        models = [model for model in self.spec.models if model not in ARCHITECTURES]
        folders = [model for model in models if Path(model).is_dir()]
        vectors = [str(each.embeddings) for each in self.spec.training.values() if each.embeddings]
        return folders + vectors

    def problem(self, data: Dataset) -> Problem:
        """The task of learning the study's classes from these rows."""
        return Problem(data.examples, self.classes, task_of(self.train))

    def explained_inputs(self) -> list[Input]:
        """The test inputs that every cell explains."""
        if not self.spec.explain_rows:
            return []
        examples = sample(self.test, self.spec.explain_rows, None, 0).examples
        inputs = [example.input for example in examples]
        return [each for each in inputs if not why_unexplainable(each.edited())]
