"""Any neural classifier: a user's transformer, or one of our own networks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from scipy.special import softmax

from textarmor.core.errors import InputError
from textarmor.core.model import Floats, Gradient, Model, Predictions
from textarmor.runtime.encoder import Encoder, logits


@contextmanager
def differentiating() -> Iterator[None]:
    """Gradients in eval mode, in which cuDNN's recurrent layers have no backward pass."""
    with torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
        yield


class NetworkModel(Model):
    def __init__(self, name: str, labels: Sequence[str], encoder: Encoder) -> None:
        self.name = name
        self.labels = tuple(labels)
        self.encoder = encoder

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        outputs = self.encoder.run(texts, draft=draft).astype(np.float64)
        if not np.isfinite(outputs).all():
            raise InputError(f"The model {self.name} returned NaN or infinite logits.")
        return Predictions.of(softmax(outputs, axis=1))

    def visible(self, text: str) -> tuple[int, int]:
        return self.encoder.tokenizer.visible(text)

    def vocabulary(self) -> list[str]:
        return self.encoder.tokenizer.words

    def gradients(
        self,
        texts: Sequence[str],
        pairs: Sequence[tuple[int, int]],
        nudges: Sequence[Floats | None] | None = None,
    ) -> list[Gradient]:
        network = self.encoder.draft
        found: dict[int, Gradient] = {}
        for indices, inputs in self.encoder.batched(texts, network):
            kept = inputs["attention_mask"].bool().cpu()
            with differentiating():
                embedded = network.get_input_embeddings()(inputs.pop("input_ids"))
                embedded = embedded.detach()
                for row, i in enumerate(indices):
                    if nudges and (nudge := nudges[i]) is not None:
                        embedded[row, kept[row]] += torch.from_numpy(nudge).to(embedded)
                embedded.requires_grad_()
                chosen = torch.tensor([pairs[i] for i in indices], device=embedded.device)
                both = logits(network, {**inputs, "inputs_embeds": embedded}).gather(1, chosen)
                leads = both[:, 0].float() - both[:, 1].float()
                (slopes,) = torch.autograd.grad(leads.sum(), embedded)
            values, slopes = embedded.detach().float().cpu(), slopes.float().cpu()
            rows = zip(indices, kept, values, slopes, leads.tolist(), strict=True)
            for i, keep, value, slope, lead in rows:
                spans = self.encoder.tokenizer.spans(texts[i])
                found[i] = Gradient(spans, value[keep].numpy(), slope[keep].numpy(), lead)
        return [found[i] for i in range(len(texts))]

    def embed(self, words: Sequence[str]) -> Floats:
        return self.encoder.embed(words).cpu().numpy()
