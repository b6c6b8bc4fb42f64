"""What the rest of the package asks of a task. No code outside this folder branches on one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

from textarmor.core.arrays import Floats
from textarmor.core.dataset import Dataset, Example
from textarmor.core.input import Text
from textarmor.data.columns import Columns
from textarmor.data.table import Table
from textarmor.pages.page import Page
from textarmor.pages.result import SavedSettings
from textarmor.tasks.attempts import Attempt
from textarmor.tasks.audit import Audit, AuditEvidence
from textarmor.tasks.goal import Goal
from textarmor.tasks.model import Answer, Model
from textarmor.tasks.prediction import Prediction
lazy from textarmor.runtime.encoder import Encoder
lazy from textarmor.tasks.loss import Loss

type ReplyColumns = dict[str, list[object]]
"""The server's reply: under each name, one value for each text."""


class TrainingData(NamedTuple):
    """The rows to train on and to test on, and the names of a network's outputs."""

    train: Dataset
    test: Dataset | None
    labels: tuple[str, ...]


class Task[M: Model = Any, A: Answer = Any, R: Audit = Any](ABC):
    """A kind of label, with its types of model `M`, of answer `A` and of audit result `R`."""

    name: ClassVar[str]
    model_noun: ClassVar[str]
    """What messages call its models, such as "tagger"."""
    data_noun: ClassVar[str]
    """What messages call its data, such as "tagged tokens"."""
    data_hint: ClassVar[str]
    """How to give such data, such as "a CoNLL file"."""
    unit: ClassVar[Literal["text", "span"]]
    """What gets a label. Each attack says which units it suits."""
    head: ClassVar[str]
    """The ending of the names of Hugging Face's classes for it."""
    problem_type: ClassVar[str | None] = None
    """What training writes under that name in a Hugging Face config."""
    independent_labels: ClassVar[bool] = False
    """Whether each label has a sigmoid of its own, and not a share of one softmax."""
    labels_name_model: ClassVar[bool] = True
    """Whether `--labels` always names the model's outputs, and not only the data's numbers."""
    typo_weight: ClassVar[float] = 3.0
    """The default weight of typos in hardening."""

    attempt_type: ClassVar[type[Attempt]]
    audit_type: ClassVar[type[Audit]]
    prediction_type: ClassVar[type[Prediction]]

    def owns_head(self, architecture: str, problem_type: str | None, outputs: int) -> bool:
        """Whether a Hugging Face model with this class name and config is one of its models."""
        return architecture.endswith(self.head)

    @abstractmethod
    def recognises(self, table: Table, columns: Columns) -> bool:
        """Whether the table holds this task's labels."""

    @abstractmethod
    def read(
        self, table: Table, columns: Columns, need_label: bool, names: Sequence[str]
    ) -> Dataset:
        """The table's examples. `names` are the user's names for labels that are numbers."""

    @abstractmethod
    def training_data(
        self, data: Dataset, test: Dataset | None, names: Sequence[str]
    ) -> TrainingData:
        """The labelled rows, with one spelling for each label."""

    def takes(self, data: Dataset) -> bool:
        """Whether `match` can turn the data's labels into this task's."""
        return data.task == self.name

    @abstractmethod
    def match(self, model: M, data: Dataset, names: Sequence[str], need_label: bool) -> Dataset:
        """The data with its labels as the model spells them. It readies the model for that data."""

    @abstractmethod
    def classes(self, example: Example) -> list[str]:
        """The classes that the example is evidence on. A gate needs evidence on every class."""

    def strata(self, data: Dataset) -> list[str | None]:
        """For each example, the group whose share a sample keeps."""
        return [example.stratum for example in data.examples]

    @abstractmethod
    def network_model(self, name: str, labels: Sequence[str], encoder: Encoder) -> M:
        """The model that decides from a network's logits."""

    @abstractmethod
    def loss(self, encoder: Encoder, labels: Sequence[str], weights: Floats) -> Loss:
        """How a network learns these labels. `weights` are those of the classes."""

    @abstractmethod
    def prediction(
        self, model: M, data: Dataset, answers: Sequence[A], settings: SavedSettings
    ) -> Prediction:
        """The result of `predict`."""

    @abstractmethod
    def reply(self, model: M, texts: Sequence[Text]) -> ReplyColumns:
        """What the server answers."""

    def is_chosen(self, example: Example, from_class: str | None, target_class: str | None) -> bool:
        """Whether `--from-class` and `--target-class` leave the example to be attacked."""
        classes = self.classes(example)
        return from_class in (None, *classes) and target_class not in classes

    @abstractmethod
    def goal(
        self, model: M, example: Example, clean: A, target: int | None, source: int | None = None
    ) -> Goal[A]:
        """What an attack on the example wants.

        `target` is the label to bring about, and `source` the one to escape, if the user chose any.
        """

    @abstractmethod
    def check_auditable(self, model: M, data: Dataset, clean: Sequence[A]) -> None:
        """Refuse, before any attack, data on which an audit would say nothing true."""

    def labels_only(self, answers: Sequence[A]) -> bool:
        """Whether these answers tell nothing but the decision."""
        return False

    @abstractmethod
    def audit(self, evidence: AuditEvidence[M, A]) -> R:
        """The figures that an audit's rows add up to, without its gate, comparison and verdict."""

    @abstractmethod
    def audit_page(self, result: R) -> Page:
        """The template for its `audit_type`, and what that shows besides headline and examples."""
