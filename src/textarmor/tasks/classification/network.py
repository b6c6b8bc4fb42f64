"""Any neural classifier: a user's transformer, or one of our own networks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from textarmor.core.arrays import Floats
from textarmor.core.errors import InputError
from textarmor.runtime.encoder import Encoder, Inputs, differentiating, logits
from textarmor.tasks.classification.model import Classifier, Predictions
from textarmor.tasks.model import Differentiable, Gradient


class NetworkModel(Classifier):
    encoder: Encoder

    def __init__(self, name: str, labels: Sequence[str], encoder: Encoder) -> None:
        self.name = name
        self.labels = tuple(labels)
        self.encoder = encoder

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        outputs = self.encoder.run(texts, draft=draft).astype(np.float64)
        if not np.isfinite(outputs).all():
            raise InputError(f"The model {self.name} returned NaN or infinite logits.")
        return Predictions.of(softmax(outputs, axis=1))

    def white_box(self) -> Differentiable | None:
        return self if self.has_gradients else None

    def visible(self, text: str) -> tuple[int, int]:
        return self.encoder.tokenizer.visible(text)

    def vocabulary(self) -> list[str]:
        return self.encoder.tokenizer.words

    @property
    def has_gradients(self) -> bool:
        return self.encoder.has_gradients

    def gradients(
        self,
        texts: Sequence[str],
        pairs: Sequence[tuple[int, int]],
        nudges: Sequence[Floats | None] | None = None,
        *,
        draft: bool = False,
    ) -> list[Gradient]:
        if not self.has_gradients:
            raise InputError(f"{self.name} has no gradients.")
        found: dict[int, Gradient] = {}
        with self.encoder.running, differentiating():
            network = self.encoder.draft if draft else self.encoder.exact
            for indices, inputs in self.encoder.batched(texts, network, draft=draft):
                embedded = _embedded(
                    network, inputs, [nudges[i] if nudges else None for i in indices]
                )
                chosen = torch.tensor([pairs[i] for i in indices], device=embedded.device)
                both = logits(network, {**inputs, "inputs_embeds": embedded}).gather(1, chosen)
                leads = both[:, 0].float() - both[:, 1].float()
                (slopes,) = torch.autograd.grad(leads.sum(), embedded)
                values = embedded.detach().float().cpu().numpy()
                rows = zip(
                    indices, values, slopes.float().cpu().numpy(), leads.tolist(), strict=True
                )
                for i, value, slope, lead in rows:
                    spans = self.encoder.tokenizer.spans(texts[i])
                    own = slice(len(spans))
                    found[i] = Gradient(spans, value[own].copy(), slope[own].copy(), lead)
        return [found[i] for i in range(len(texts))]

    def embed(self, words: Sequence[str]) -> Floats:
        return self.encoder.embed(words).cpu().numpy()


def _embedded(network: Any, inputs: Inputs, nudges: Sequence[Floats | None]) -> Tensor:
    """The batch's embeddings, each row with its nudge, as a leaf to differentiate by."""
    embedded: Tensor = network.get_input_embeddings()(inputs["input_ids"]).detach()
    for row, nudge in zip(embedded, nudges, strict=True):
        if nudge is not None:
            row[: len(nudge)] += torch.from_numpy(nudge).to(embedded)
    return embedded.requires_grad_()
