"""Integrated gradients and Grad-CAM, for networks. Both explain a class's margin in logits."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from textarmor.attacks.white_box import spans_before_repairs
from textarmor.core.arrays import Floats, Ints
from textarmor.core.edits import apply
from textarmor.core.errors import InputError, cause
from textarmor.explanations.bag import Bag
from textarmor.runtime.encoder import Encoder, differentiating, last_token_layer, logits
from textarmor.runtime.families import texts_first
from textarmor.tasks.model import Model

_STEPS = 64


def integrated_gradients(model: Model, bag: Bag, classes: Sequence[int]) -> Floats:
    """Of shape (words, classes), along the straight path from embeddings of zero.

    The tokenizer's special tokens stay in place.
    """
    encoder = differentiable_encoder(model)
    text, spans = _read_text(model, bag.text)
    with encoder.running, differentiating():
        scores = _token_attributions(encoder, text, classes)
    return _by_word(bag, spans, scores)


def grad_cam(model: Model, bag: Bag, classes: Sequence[int]) -> Floats:
    """Of shape (words, classes), at a network's last states that belong to single tokens."""
    text, spans = _read_text(model, bag.text)
    maps = token_maps(model, [text] * len(classes), classes)
    return _by_word(bag, spans, np.stack(maps, axis=1))


def token_maps(model: Model, texts: Sequence[str], classes: Sequence[int]) -> list[Floats]:
    """Each text's Grad-CAM weight at each of its tokens, towards the class at the same index."""
    encoder = differentiable_encoder(model)
    try:
        with encoder.running, differentiating():
            return _token_maps(encoder, texts, classes)
    except (IndexError, RuntimeError) as error:  # as where a network merges tokens on the way
        raise InputError(
            f"Grad-CAM finds no state for each token in {model.name} ({cause(error)}). "
            "Use another --method."
        ) from error


def differentiable_encoder(model: Model) -> Encoder:
    """The model's network, behind any guard. A model without gradients is refused."""
    encoder = model.unwrap().encoder
    if not (encoder and model.white_box()):
        raise InputError(f"{model.name} has no gradients. Use --method lime or shap.")
    return encoder


def _token_attributions(encoder: Encoder, text: str, classes: Sequence[int]) -> Floats:
    """Integrated gradients by the midpoint rule, of shape (tokens, classes)."""
    spans = encoder.tokenizer.spans(text)
    inputs = encoder.collate(encoder.tokenizer.encode([text]))
    embeddings = encoder.network.get_input_embeddings()(inputs["input_ids"])[0].detach()
    in_text = torch.from_numpy(spans[:, 1] > spans[:, 0]).to(embeddings.device)
    path = embeddings * in_text[:, None]
    midpoints = ((torch.arange(_STEPS) + 0.5) / _STEPS).to(path)
    steps_at_once = max(1, encoder.batch_tokens() // len(spans))
    scores = torch.zeros(len(spans), len(classes))
    for steps in midpoints.split(steps_at_once):
        points = (embeddings - path * steps[:, None, None]).requires_grad_()
        copies = {name: row.repeat(len(steps), 1) for name, row in inputs.items()}
        margins = _margins(logits(encoder.network, {**copies, "inputs_embeds": points}))
        for column, index in enumerate(classes):
            (gradients,) = torch.autograd.grad(margins[:, index].sum(), points, retain_graph=True)
            scores[:, column] += (gradients.sum(dim=0) * path).sum(dim=1).float().cpu() / _STEPS
    return scores.numpy()


def _token_maps(encoder: Encoder, texts: Sequence[str], classes: Sequence[int]) -> list[Floats]:
    network = encoder.network
    captured: list[Tensor] = []

    def capture(_: nn.Module, arguments: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        torch.set_grad_enabled(True)  # only the layers from here on need a backward pass
        captured.append(arguments[0].detach().requires_grad_())
        return captured[-1], *arguments[1:]

    maps = {}
    with last_token_layer(network).register_forward_pre_hook(capture):
        for indices, inputs in encoder.batched(texts, network):
            torch.set_grad_enabled(False)
            margins = _margins(logits(network, inputs))
            explained = margins[range(len(indices)), [classes[index] for index in indices]]
            states = captured.pop()
            (gradients,) = torch.autograd.grad(explained.sum(), states)
            states = texts_first(network, states).detach()
            gradients = texts_first(network, gradients)
            for row, index in enumerate(indices):
                unpadded = inputs["attention_mask"][row].nonzero()[:, 0]
                channel_weights = gradients[row, unpadded].mean(dim=0)
                maps[index] = (states[row, unpadded] @ channel_weights).relu().float().cpu().numpy()
    return [maps[index] for index in range(len(texts))]


def _margins(outputs: Tensor) -> Tensor:
    """Each class's logit less the mean of the others."""
    count = outputs.shape[1]
    return (outputs - outputs.mean(dim=1, keepdim=True)) * count / (count - 1)


def _read_text(model: Model, text: str) -> tuple[str, Ints]:
    """What the network reads after any guard's repairs, and its tokens' spans in the given text."""
    repairs = model.repairs(text)
    repaired = apply(text, repairs)
    spans = differentiable_encoder(model).tokenizer.spans(repaired)
    return repaired, spans_before_repairs(spans, text, repairs)


def _by_word(bag: Bag, spans: Ints, scores: Floats) -> Floats:
    """Each token's score is shared equally by the words that it covers, if it covers any."""
    starts, ends = bag.spans.T
    firsts = np.searchsorted(ends, spans[:, 0], side="right")
    stops = np.searchsorted(starts, spans[:, 1])
    sums = np.zeros((len(bag.words), scores.shape[1]))
    for score, first, stop in zip(scores, firsts, stops, strict=True):
        if first < stop:
            np.add.at(sums, bag.word_indices[first:stop], score / int(stop - first))
    return sums
