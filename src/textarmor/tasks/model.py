"""What the rest of the package asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self, cast

lazy from torch import Tensor

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.edits import Candidate, apply
from textarmor.core.errors import InputError, listing
from textarmor.core.input import Input, Text
from textarmor.core.records import Record
from textarmor.core.replies import Reply, spread_sample
from textarmor.data.labels import label_key
lazy from textarmor.runtime.encoder import Encoder
lazy from textarmor.runtime.fields import visible_span

FINGERPRINT_ROWS = 500
NO_LABEL = -1
"""In a contest of two outputs, the opponent of a label that is scored alone. Its logit is 0."""

type Threshold = str | Mapping[str, float] | Mapping[int, float]
"""`"CLASS=P"` or `{CLASS: P}`. A multi-label model takes several."""


class Answer(Protocol):
    """A model's answer to one input. Each task has its own kind."""

    @property
    def verdict(self) -> int:
        """An index into `VERDICTS`."""

    @property
    def suspicion(self) -> float:
        """The guard's score, which is above 0 in review. Minus infinity if there is none."""

    @property
    def reply(self) -> Reply:
        """Its short form, by which a model is recognised."""

    def reordered(self, order: list[int]) -> Self:
        """The same answer with the labels in another order."""


def listed[Item](texts: Sequence[Item]) -> Sequence[Item]:
    """Refuse a lone string, which would be read as a list of its characters."""
    if isinstance(texts, str):
        raise InputError("A model takes a list of texts. Put a single one in brackets.")
    return texts


def no_pairs(name: str) -> InputError:
    """The refusal of pairs by a model that reads single texts."""
    return InputError(
        f"{name} reads single texts, and not pairs. To use one column alone, name it with "
        "--text-column."
    )


class Model(ABC):
    """Anything that answers texts: a network, a function, a URL, or another model with a guard."""

    task: ClassVar[str]
    """The name of its task."""
    name: str
    labels: tuple[str, ...]
    notes: tuple[str, ...] = ()
    """What a reader of this model's results must know about it."""
    guarded: bool = False
    """Whether it has a guard, which gives each answer a verdict: accept, repaired or review."""
    reads_instructions: bool = False
    """Whether it follows a prompt or reads its labels' names, so that a text can ask for one."""
    architecture: str | None = None
    """The name of its architecture, if `train` made it."""
    counts_pieces: bool = False
    """Whether its certificate counts a word that is broken into pieces as several changes."""
    encoder: Encoder | None = None
    """Its network and tokenizer, if it is one network."""
    threshold: tuple[int, float] | None = None
    """A label's index, and the probability from which it is the answer."""

    @abstractmethod
    def answer(self, texts: Sequence[Text], *, draft: bool = False) -> Sequence[Answer]:
        """An answer to each input. A `draft` may be in lower precision, and is only for search."""

    def answer_and_read(self, texts: Sequence[Text]) -> Sequence[tuple[Answer, Text | None]]:
        """Each answer, with the input as our guard read it, if the model has one."""
        return [(answer, None) for answer in self.answer(texts)]

    def replies(self, texts: Sequence[Text]) -> list[Reply]:
        """Its answers in their short form."""
        return [answer.reply for answer in self.answer(texts)]

    def fingerprint(self, texts: Sequence[Text]) -> list[Reply]:
        """What tells it from other models: its replies to a spread of the inputs.

        A function has no content to hash, and a name can stay while the model changes.
        """
        return self.replies(spread_sample(texts, FINGERPRINT_ROWS))

    def unwrap(self) -> Model:
        """The model inside a guard or another wrapper. Any other model gives itself."""
        return self

    def white_box(self) -> Differentiable | None:
        """What gives the gradients that can guide a search, if anything does."""
        return None

    def single(self, texts: Sequence[Text]) -> Sequence[str]:
        """The inputs as plain texts, for a model that reads no pairs."""
        if any(isinstance(text, tuple) for text in listed(texts)):
            raise no_pairs(self.name)
        return cast(Sequence[str], texts)

    def require_fields(self, texts: Sequence[Text]) -> None:  # noqa: B027
        """Refuse inputs of another form than it learnt from, if it knows that form."""

    def contradicts(self, labels: Sequence[str]) -> bool:
        """Whether `labels` puts one of the model's own label names in another place."""
        names = enumerate(self.labels)
        places = {label_key(label): place for place, label in names if not label.isdigit()}
        return any(places.get(label_key(label), i) != i for i, label in enumerate(labels))

    def rename(self, labels: Sequence[str]) -> None:
        """Give its labels the user's names."""
        if len(labels) != len(self.labels):
            raise InputError(
                f"--labels names {len(labels)} classes ({listing(labels)}), but the model has "
                f"{len(self.labels)} ({listing(self.labels)})."
            )
        if self.contradicts(labels):
            raise InputError(
                f"--labels ({listing(labels)}) contradicts the model's own order "
                f"({listing(self.labels)}). Leave it out: labels are matched by name."
            )
        self.labels = tuple(labels)

    def set_threshold(self, given: Threshold) -> None:
        """Decide for a label from a probability up."""
        raise InputError(f"{self.name} has no use for --threshold: its task is {self.task}.")

    @property
    def named_threshold(self) -> dict[str, float]:
        """Its threshold under the label's name, as results record it."""
        if self.threshold is None:
            return {}
        index, probability = self.threshold
        return {self.labels[index]: probability}

    @abstractmethod
    def imitate(self, model: Self, order: Sequence[int]) -> None:
        """As that model's surrogate, decide as it does. Its label i is our label `order[i]`."""

    def repairs(self, text: str) -> Candidate:
        """What a guard changes before the model reads the text."""
        return ()

    def reads(self, text: str) -> str:
        """The text after those repairs."""
        return apply(text, self.repairs(text))

    def doubting(self) -> Self:
        """The same model, but with a guard's least likely reading as its `repairs`.

        It guides a search towards the edits whose readings disagree.
        """
        return self

    def visible(self, text: str) -> tuple[int, int]:
        """The span of a single text that the model reads."""
        return 0, len(text)

    def visible_in(self, input: Input) -> tuple[int, int]:
        """The span of the editable text that the model reads beside its context."""
        encoder = self.unwrap().encoder
        if input.context is None or encoder is None:
            return self.visible(input.text)
        return visible_span(encoder.tokenizer, input)

    def cuts_off(self, text: str) -> bool:
        """Whether some of the text is past its length limit."""
        return self.visible(text) != (0, len(text))

    def bag_of(
        self, words: Sequence[str], counts: Sequence[int]
    ) -> Callable[[Masks], Floats] | None:
        """For a model that only counts words: a function from masks of these to probabilities."""
        return None


@dataclass(frozen=True)
class Gradient:
    """How the margin of one class over another changes with each input token's embedding."""

    spans: Ints
    """Each token's start and end in the editable text. A token of its context has none."""
    embeddings: Floats
    gradients: Floats
    margin: float
    """The margin itself, in logits."""


class Differentiable(Protocol):
    """A model whose gradients can guide a search."""

    @property
    def encoder(self) -> Encoder:
        """Its network and tokenizer."""

    def gradients(
        self,
        texts: Sequence[Text],
        pairs: Sequence[tuple[int, int]],
        nudges: Sequence[Floats | None] | None = None,
        *,
        draft: bool = False,
        field: int = -1,
    ) -> list[Gradient]:
        """For each text and `(a, b)`, the gradient of class a's logit less class b's.

        A nudge is added to the text's embeddings first. A `draft` may be in lower precision.
        `field` is the index of the editable text in each pair of texts.
        """

    def label_margins(self, outputs: Tensor) -> Tensor:
        """How strongly a batch of the network's logits speaks for each label."""

    def vocabulary(self) -> list[str]:
        """The whole words that have an embedding of their own."""

    def embed(self, words: Sequence[str]) -> Floats:
        """The mean input embedding of each word's tokens."""


class ModelInfo(Record):
    """What a result records of its model."""

    name: str
    """Its id, folder, function or URL."""
    labels: tuple[str, ...]
    """The names of its outputs, in order."""

    @classmethod
    def of(cls, model: Model) -> ModelInfo:
        """The record of a model."""
        return cls(name=model.name, labels=model.labels)
