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
from textarmor.runtime.encoder import Encoder

_STEPS = 64


def integrated_gradients(model: Model, bag: Bag, classes: Sequence[int]) -> Floats:
    """Along the straight path from embeddings of zero. The tokenizer's own marks stay in place."""
    encoder = _encoder(model)
    embedded, spans = _embed(encoder, bag)
    own = torch.from_numpy(spans[:, 1] > spans[:, 0]).to(embedded.device)[:, None]
    path = embedded * own
    midpoints = ((torch.arange(_STEPS) + 0.5) / _STEPS).to(path)
    scores = torch.zeros(len(spans), len(classes))
    with differentiating():
        for steps in midpoints.split(max(1, token_budget(encoder.device) // len(spans))):
            points = (embedded - path * steps[:, None, None]).requires_grad_()
            for column, slopes in enumerate(_slopes(encoder, points, classes, [points])):
                scores[:, column] += (slopes.sum(dim=0) * path).sum(dim=1).cpu() / _STEPS
    return _by_word(bag, spans, scores.numpy())


def grad_cam(model: Model, bag: Bag, classes: Sequence[int]) -> Floats:
    """On the states that enter a transformer's last block, or on our networks' last token layer."""
    encoder = _encoder(model)
    embedded, spans = _embed(encoder, bag)
    states: list[Tensor] = []
    hook = _tap(encoder.network).register_forward_pre_hook(lambda _, args: states.append(args[0]))
    with hook, differentiating():
        slopes = _slopes(encoder, embedded[None].requires_grad_(), classes, states)
    maps = [(states[0][0].detach() @ slope[0].mean(dim=0)).relu()[: len(spans)] for slope in slopes]
    return _by_word(bag, spans, torch.stack(maps, dim=1).float().cpu().numpy())


def _encoder(model: Model) -> Encoder:
    if not isinstance(model, NetworkModel):
        raise InputError(f"{model.name} has no gradients. Use --method lime or shap.")
    return model.encoder


def _embed(encoder: Encoder, bag: Bag) -> tuple[Tensor, Any]:
    ids = encoder.collate(encoder.tokenizer.encode([bag.text]))["input_ids"]
    return encoder.network.get_input_embeddings()(ids)[0].detach(), encoder.tokenizer.spans(
        bag.text
    )


def _slopes(
    encoder: Encoder, inputs: Tensor, classes: Sequence[int], at: list[Tensor]
) -> list[Tensor]:
    """The gradient of each class's lead at `at[0]`, which the forward pass may itself supply."""
    mask = torch.ones(inputs.shape[:2], dtype=torch.long, device=inputs.device)
    logits = encoder.network(inputs_embeds=inputs, attention_mask=mask).logits
    count = logits.shape[1]
    leads = (logits - logits.mean(dim=1, keepdim=True)) * count / (count - 1)
    return [torch.autograd.grad(leads[:, c].sum(), at[0], retain_graph=True)[0] for c in classes]


def _tap(network: Any) -> Any:
    if hasattr(network, "tap"):
        return network.tap
    stacks = [m for m in network.modules() if isinstance(m, nn.ModuleList)]
    blocks = next((s for s in stacks if len(s) == network.config.num_hidden_layers), None)
    if blocks is None:
        raise InputError("This network's blocks share their weights, so Grad-CAM has no last one.")
    return blocks[-1]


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
