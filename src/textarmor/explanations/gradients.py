"""Integrated gradients and Grad-CAM, for networks. Both explain a class's margin in logits."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from textarmor.attacks.white_box import spans_before_repairs
from textarmor.core.arrays import Floats, Ints
from textarmor.core.edits import apply
from textarmor.core.errors import InputError, cause
from textarmor.core.input import Text
from textarmor.explanations.bag import Bag, FieldWords
from textarmor.explanations.options import INTEGRATION_STEPS
from textarmor.runtime.encoder import differentiating, last_token_layer, logits
from textarmor.runtime.families import texts_first
from textarmor.runtime.fields import field_spans
from textarmor.tasks.model import Differentiable, Model


def integrated_gradients(model: Model, bag: Bag, classes: Sequence[int]) -> Floats:
    """Each word's attribution to each class, of shape (words, classes).

    The gradients are integrated along the straight line between embeddings of zero and the text's.
    The tokenizer's special tokens keep their embeddings all the way.
    """
    network = _network(model)
    text, spans = read_text(model, bag.text)
    with network.encoder.running, differentiating():
        scores = _token_attributions(network, text, classes)
    return _by_word(bag, spans, scores)


def grad_cam(model: Model, bag: Bag, classes: Sequence[int]) -> Floats:
    """Each word's Grad-CAM weight towards each class, of shape (words, classes).

    The weights are taken at the last layer that still has a vector for each token.
    """
    text, spans = read_text(model, bag.text)
    maps = token_maps(model, [text] * len(classes), classes)
    return _by_word(bag, spans, np.stack(maps, axis=1))


def token_maps(model: Model, texts: Sequence[Text], classes: Sequence[int]) -> list[Floats]:
    """Each text's Grad-CAM weight at each of its tokens, towards the class at the same index."""
    network = _network(model)
    try:
        with network.encoder.running, differentiating():
            return _token_maps(network, texts, classes)
    except torch.OutOfMemoryError:
        raise
    except (IndexError, RuntimeError) as error:  # as where a network merges tokens on the way
        raise InputError(
            f"Grad-CAM finds no state for each token in {model.name} ({cause(error)}). "
            "Use another --method."
        ) from error


def read_text(model: Model, text: Text) -> tuple[Text, list[Ints]]:
    """The text that the network reads, and its tokens' spans in each field of the original.

    A guard, which is a defence wrapped around the network, may repair spellings first.
    """
    fields = [text] if isinstance(text, str) else text
    repairs = [model.repairs(field) for field in fields]
    repaired = tuple(map(apply, fields, repairs, strict=True))
    read = repaired[0] if isinstance(text, str) else repaired
    spans = field_spans(_network(model).encoder.tokenizer, read)
    return read, list(map(spans_before_repairs, spans, fields, repairs, strict=True))


def _network(model: Model) -> Differentiable:
    """The network inside any wrapping defence. A model without gradients is refused."""
    network = model.white_box()
    if not network:
        raise InputError(f"{model.name} has no gradients. Use --method lime or shap.")
    return network


def _token_attributions(model: Differentiable, text: Text, classes: Sequence[int]) -> Floats:
    """Integrated gradients by the midpoint rule, of shape (tokens, classes)."""
    encoder = model.encoder
    spans = np.sum(field_spans(encoder.tokenizer, text), axis=0)  # a token lies in one field
    inputs = encoder.collate(encoder.tokenizer.encode([text]))
    embeddings = encoder.network.get_input_embeddings()(inputs["input_ids"])[0].detach()
    # Special tokens have empty spans, so they are not displaced and get no attribution.
    in_text = torch.from_numpy(spans[:, 1] > spans[:, 0]).to(embeddings.device)
    displacement = embeddings * in_text[:, None]  # from the baseline of zeros to the text
    midpoints = ((torch.arange(INTEGRATION_STEPS) + 0.5) / INTEGRATION_STEPS).to(displacement)
    steps_at_once = max(1, encoder.batch_tokens() // len(spans))
    scores = torch.zeros(len(spans), len(classes))
    for steps in midpoints.split(steps_at_once):
        # These run back from the text to the baseline. The midpoints are the same either way.
        points = (embeddings - displacement * steps[:, None, None]).requires_grad_()
        copies = {name: row.repeat(len(steps), 1) for name, row in inputs.items()}
        margins = model.label_margins(logits(encoder.network, {**copies, "inputs_embeds": points}))
        for column, index in enumerate(classes):
            (gradients,) = torch.autograd.grad(margins[:, index].sum(), points, retain_graph=True)
            by_token = (gradients.sum(dim=0) * displacement).sum(dim=1)
            scores[:, column] += by_token.float().cpu() / INTEGRATION_STEPS
    return scores.numpy()


def _token_maps(
    model: Differentiable, texts: Sequence[Text], classes: Sequence[int]
) -> list[Floats]:
    """Grad-CAM at the last layer that still has a vector for each token.

    Only the layers from that one on need a backward pass. So each batch starts with gradients off,
    and a hook on that layer turns them on. The caller's `differentiating` restores the mode.
    """
    encoder = model.encoder
    network = encoder.network
    captured: list[Tensor] = []

    def capture(_: nn.Module, arguments: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        torch.set_grad_enabled(True)
        captured.append(arguments[0].detach().requires_grad_())
        return captured[-1], *arguments[1:]

    maps = {}
    with last_token_layer(network).register_forward_pre_hook(capture):
        for indices, inputs in encoder.batched(texts, network):
            torch.set_grad_enabled(False)  # until `capture` runs
            margins = model.label_margins(logits(network, inputs))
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


def _by_word(bag: Bag, spans: Sequence[Ints], scores: Floats) -> Floats:
    fields = zip(bag.fields, spans, strict=True)
    return np.concatenate([_in_field(field, in_field, scores) for field, in_field in fields])


def _in_field(field: FieldWords, spans: Ints, scores: Floats) -> Floats:
    """Each token's score is shared equally by the words that it covers, if it covers any."""
    starts, ends = field.spans.T
    firsts = np.searchsorted(ends, spans[:, 0], side="right")
    stops = np.searchsorted(starts, spans[:, 1])
    sums = np.zeros((len(field.words), scores.shape[1]))
    for score, first, stop in zip(scores, firsts, stops, strict=True):
        if first < stop:
            np.add.at(sums, field.word_indices[first:stop], score / int(stop - first))
    return sums
