"""Integrated gradients and Grad-CAM, for networks. Both explain a class's lead over the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from textarmor.core.errors import InputError
from textarmor.core.model import Floats, Model
from textarmor.explanations.bag import Bag
from textarmor.models.network import NetworkModel, differentiating
from textarmor.runtime.device import token_budget
from textarmor.runtime.encoder import Encoder, last_token_layer, logits

_STEPS = 64


def integrated_gradients(model: Model, bag: Bag, classes: Sequence[int]) -> Floats:
    """Along the straight path from embeddings of zero. The tokenizer's own marks stay in place."""
    encoder = _encoder(model)
    ids = encoder.collate(encoder.tokenizer.encode([bag.text]))["input_ids"]
    embedded = encoder.network.get_input_embeddings()(ids)[0].detach()
    spans = encoder.tokenizer.spans(bag.text)
    own = torch.from_numpy(spans[:, 1] > spans[:, 0]).to(embedded.device)[:, None]
    path = embedded * own
    midpoints = ((torch.arange(_STEPS) + 0.5) / _STEPS).to(path)
    scores = torch.zeros(len(spans), len(classes))
    with differentiating():
        for steps in midpoints.split(max(1, token_budget(encoder.device) // len(spans))):
            points = (embedded - path * steps[:, None, None]).requires_grad_()
            mask = torch.ones(points.shape[:2], dtype=torch.long, device=points.device)
            leads = _leads(
                logits(encoder.network, {"inputs_embeds": points, "attention_mask": mask})
            )
            for column, index in enumerate(classes):
                (slopes,) = torch.autograd.grad(leads[:, index].sum(), points, retain_graph=True)
                scores[:, column] += (slopes.sum(dim=0) * path).sum(dim=1).cpu() / _STEPS
    return _by_word(bag, spans, scores.numpy())


def grad_cam(model: Model, bag: Bag, classes: Sequence[int]) -> Floats:
    """On the states that enter a transformer's last block, or on our networks' last token layer."""
    maps = token_maps(model, [bag.text] * len(classes), classes)
    return _by_word(bag, _encoder(model).tokenizer.spans(bag.text), np.stack(maps, axis=1))


def token_maps(model: Model, texts: Sequence[str], classes: Sequence[int]) -> list[Floats]:
    """Each text's Grad-CAM weight at each of its tokens, towards its own one of the classes."""
    encoder, found = _encoder(model), {}
    tapped: list[Tensor] = []

    def tap(_: nn.Module, args: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        torch.set_grad_enabled(True)  # only what comes after it needs a backward pass
        tapped.append(args[0].detach().requires_grad_())
        return tapped[-1], *args[1:]

    with last_token_layer(encoder.network).register_forward_pre_hook(tap), differentiating():
        for indices, inputs in encoder.batched(texts, encoder.network):
            torch.set_grad_enabled(False)
            leads = _leads(logits(encoder.network, inputs))
            states = tapped.pop()
            (slopes,) = torch.autograd.grad(
                leads[range(len(indices)), [classes[i] for i in indices]].sum(), states
            )
            for row, (i, kept) in enumerate(
                zip(indices, inputs["attention_mask"].bool(), strict=True)
            ):
                own, slope = (
                    values[row, : len(kept)][kept].detach() for values in (states, slopes)
                )
                found[i] = (own @ slope.mean(dim=0)).relu().float().cpu().numpy()
    return [found[i] for i in range(len(texts))]


def _encoder(model: Model) -> Encoder:
    if not isinstance(model, NetworkModel):
        raise InputError(f"{model.name} has no gradients. Use --method lime or shap.")
    return model.encoder


def _leads(outputs: Tensor) -> Tensor:
    count = outputs.shape[1]
    return (outputs - outputs.mean(dim=1, keepdim=True)) * count / (count - 1)


def _by_word(bag: Bag, spans: Any, scores: Floats) -> Floats:
    """Each token's score goes to the word that it ends in. Punctuation belongs to no word."""
    starts, ends = bag.spans.T
    place = np.searchsorted(starts, spans[:, 1]) - 1
    tokens = np.flatnonzero((place >= 0) & (ends[place] > spans[:, 0]))
    owners = bag.owners[place[tokens]], tokens
    sums: Floats = (
        sparse.csr_array((np.ones(len(tokens)), owners), (len(bag.words), len(spans))) @ scores
    )
    return sums
