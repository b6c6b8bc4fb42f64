"""A network that gives each text a row of logits, with their gradients."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from textarmor.core.arrays import Floats, Ints
from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.runtime.encoder import Encoder, Inputs, differentiating, logits
from textarmor.runtime.fields import field_spans
from textarmor.tasks.model import Differentiable, Gradient, Model


class TextNetwork(Model, ABC):
    """A user's transformer or one of our own networks. A task's subclass decides from logits."""

    encoder: Encoder

    def __init__(self, name: str, labels: Sequence[str], encoder: Encoder) -> None:
        self.name = name
        self.labels = tuple(labels)
        self.encoder = encoder

    @property
    def has_gradients(self) -> bool:
        """Whether the network takes embeddings as its input, and so can be differentiated."""
        return self.encoder.has_gradients

    def white_box(self) -> Differentiable | None:
        return self if self.has_gradients else None

    def visible(self, text: str) -> tuple[int, int]:
        return self.encoder.tokenizer.visible(text)

    def vocabulary(self) -> list[str]:
        """The whole words that have an embedding of their own."""
        return self.encoder.tokenizer.words

    def embed(self, words: Sequence[str]) -> Floats:
        """The mean input embedding of each word's tokens."""
        return self.encoder.embed(words).cpu().numpy()

    def gradients(
        self,
        texts: Sequence[Text],
        pairs: Sequence[tuple[int, int]],
        nudges: Sequence[Floats | None] | None = None,
        *,
        draft: bool = False,
        field: int = -1,
    ) -> list[Gradient]:
        """For each text and `(a, b)`, the gradient of logit a less logit b."""
        if not self.has_gradients:
            raise InputError(f"{self.name} has no gradients.")
        nudges = nudges or [None] * len(texts)
        results: dict[int, Gradient] = {}
        with self.encoder.running, differentiating():
            network = self.encoder.draft if draft else self.encoder.exact
            for indices, inputs in self.encoder.batched(texts, network, draft=draft):
                embedded = _embedded(network, inputs, [nudges[i] for i in indices])
                outputs = logits(network, {**inputs, "inputs_embeds": embedded})
                margins = self._margins(outputs, [pairs[i] for i in indices])
                spans = [field_spans(self.encoder.tokenizer, texts[i])[field] for i in indices]
                batch = _differentiate(spans, embedded, margins)
                results.update(zip(indices, batch, strict=True))
        return [results[i] for i in range(len(texts))]

    @abstractmethod
    def label_margins(self, outputs: Tensor) -> Tensor:
        """How strongly a batch of the network's logits speaks for each label."""

    def _logits(self, texts: Sequence[Text], draft: bool) -> Floats:
        outputs = self.encoder.run(texts, draft=draft).astype(np.float64)
        if not np.isfinite(outputs).all():
            raise InputError(f"The model {self.name} returned NaN or infinite logits.")
        return outputs

    def _margins(self, outputs: Tensor, pairs: Sequence[tuple[int, int]]) -> Tensor:
        """For each row and its `(a, b)`, logit a less logit b."""
        chosen = outputs.gather(1, torch.tensor(pairs, device=outputs.device)).float()
        return chosen[:, 0] - chosen[:, 1]


def _differentiate(by_text: Sequence[Ints], embedded: Tensor, margins: Tensor) -> list[Gradient]:
    """The gradient of each text's margin, as long as its tokens' spans and so without padding."""
    (padded,) = torch.autograd.grad(margins.sum(), embedded)
    rows = zip(by_text, _array(embedded), _array(padded), margins.tolist(), strict=True)
    results = []
    for spans, embeddings, gradients, margin in rows:
        size = len(spans)
        results.append(Gradient(spans, embeddings[:size].copy(), gradients[:size].copy(), margin))
    return results


def _embedded(network: nn.Module, inputs: Inputs, nudges: Sequence[Floats | None]) -> Tensor:
    """The batch's embeddings, each row with its nudge, as a leaf to differentiate by."""
    table = network.get_input_embeddings()  # type: ignore[operator]
    embedded: Tensor = table(inputs["input_ids"]).detach()
    for row, nudge in zip(embedded, nudges, strict=True):
        if nudge is not None:
            row[: len(nudge)] += torch.from_numpy(nudge).to(embedded)
    return embedded.requires_grad_()


def _array(values: Tensor) -> Floats:
    return values.detach().float().cpu().numpy()
