"""Integrated gradients and Grad-CAM, for networks. Both explain a class's lead over the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from textarmor.core.arrays import Floats
from textarmor.core.errors import InputError, cause
from textarmor.explanations.bag import Bag
from textarmor.runtime.encoder import Encoder, differentiating, last_token_layer, logits
from textarmor.runtime.families import texts_first
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.classification.network import NetworkModel

_STEPS = 64


def integrated_gradients(model: Classifier, bag: Bag, classes: Sequence[int]) -> Floats:
    """Along the straight path from embeddings of zero. The tokenizer's own marks stay in place."""
    encoder = _encoder(model)
    inputs = encoder.collate(encoder.tokenizer.encode([bag.text]))
    with encoder.running:
        embedded = encoder.network.get_input_embeddings()(inputs["input_ids"])[0].detach()
    spans = encoder.tokenizer.spans(bag.text)
    own = torch.from_numpy(spans[:, 1] > spans[:, 0]).to(embedded.device)[:, None]
    path = embedded * own
    midpoints = ((torch.arange(_STEPS) + 0.5) / _STEPS).to(path)
    scores = torch.zeros(len(spans), len(classes))
    with encoder.running, differentiating():
        for steps in midpoints.split(max(1, encoder.batch_tokens() // len(spans))):
            points = (embedded - path * steps[:, None, None]).requires_grad_()
            copies = {name: row.repeat(len(steps), 1) for name, row in inputs.items()}
            leads = _leads(logits(encoder.network, {**copies, "inputs_embeds": points}))
            for column, index in enumerate(classes):
                (slopes,) = torch.autograd.grad(leads[:, index].sum(), points, retain_graph=True)
                scores[:, column] += (slopes.sum(dim=0) * path).sum(dim=1).float().cpu() / _STEPS
    return _by_word(bag, spans, scores.numpy())


def grad_cam(model: Classifier, bag: Bag, classes: Sequence[int]) -> Floats:
    """On the states that enter a transformer's last block, or on our networks' last token layer."""
    maps = token_maps(model, [bag.text] * len(classes), classes)
    return _by_word(bag, _encoder(model).tokenizer.spans(bag.text), np.stack(maps, axis=1))


def token_maps(model: Classifier, texts: Sequence[str], classes: Sequence[int]) -> list[Floats]:
    """Each text's Grad-CAM weight at each of its tokens, towards its own one of the classes."""
    encoder = _encoder(model)
    try:
        with encoder.running, differentiating():
            return _token_maps(encoder, texts, classes)
    except (IndexError, RuntimeError) as error:  # as where a network merges tokens on the way
        raise InputError(
            f"Grad-CAM finds no state for each token in {model.name} ({cause(error)}). "
            "Use another --method."
        ) from error


def _token_maps(encoder: Encoder, texts: Sequence[str], classes: Sequence[int]) -> list[Floats]:
    found = {}
    tapped: list[Tensor] = []

    def tap(_: nn.Module, args: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        torch.set_grad_enabled(True)  # only what comes after it needs a backward pass
        tapped.append(args[0].detach().requires_grad_())
        return tapped[-1], *args[1:]

    with last_token_layer(encoder.network).register_forward_pre_hook(tap):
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
                    texts_first(encoder.network, values)[row, : len(kept)][kept].detach()
                    for values in (states, slopes)
                )
                found[i] = (own @ slope.mean(dim=0)).relu().float().cpu().numpy()
    return [found[i] for i in range(len(texts))]


def _encoder(model: Classifier) -> Encoder:
    if not (isinstance(model, NetworkModel) and model.has_gradients):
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
