"""A faster way to run BERT and its kin on a CPU: all of a batch's texts in one row, unpadded.

Only attention needs to know where a text ends. And a classifier reads only each text's first token,
so its last feed-forward layer needs no other.
"""

import copy
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import cached_property
from itertools import groupby

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
lazy from transformers import AttentionInterface
lazy from transformers.utils.generic import ModelOutput

from textarmor.runtime.families import Network, family, reserved_positions

_FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta", "camembert", "electra")
_ATTENTION = "textarmor_packed"

# With fewer tokens or a narrower layer, PyTorch's default is as fast as oneDNN.
_ONEDNN_MIN_TOKENS = 96
_ONEDNN_MIN_WIDTH = 256

_starts: ContextVar[Tensor] = ContextVar("starts")
"""Where each text starts in this thread's packed row."""


def packed(network: Network, probe: dict[str, Tensor]) -> Network:
    """The network packed, if it is of a known family and answers the probe alike. Else itself."""
    if family(network) not in _FAMILIES or network.device.type != "cpu":
        return network
    with torch.no_grad(), suppress(RuntimeError, TypeError, LookupError, ValueError):
        candidate = Packed(network).eval()
        expected = _first_outputs(network.eval(), probe)
        error = (_first_outputs(candidate, probe) - expected).abs().max()
        tolerance = 1e-4 if network.dtype == torch.float32 else 5e-2
        if error <= tolerance * expected.abs().max():
            return candidate
    return network


def _first_outputs(network: Network, probe: dict[str, Tensor]) -> Tensor:
    """The outputs for the first two classes or tokens. Later tokens may be padding."""
    outputs: Tensor = network(**probe)[0]
    return outputs[:, :2].float()


class Packed(nn.Module):
    """Takes padded inputs like the network that it wraps, and shares that network's weights."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        AttentionInterface.register(_ATTENTION, _packed_attention)
        shared_weights = {id(parameter): parameter for parameter in network.parameters()}
        self.inner: Network = copy.deepcopy(network, memo=shared_weights)
        self.inner.config._attn_implementation = _ATTENTION
        if network.dtype == torch.float32 and _has_onednn():
            _use_onednn(self.inner)
        self._first_position = reserved_positions(network)
        self._classifies = type(network).__name__.endswith("ForSequenceClassification")
        if self._classifies:
            modules = self.inner.base_model.modules()
            norms = [module for module in modules if isinstance(module, nn.LayerNorm)]
            before_last_feed_forward = norms[-2]
            before_last_feed_forward.register_forward_hook(_keep_first_tokens)

    def get_input_embeddings(self) -> Network:
        """The wrapped network's table of embeddings."""
        return self.inner.get_input_embeddings()

    def forward(self, attention_mask: Tensor, **inputs: Tensor) -> ModelOutput:
        """The wrapped network's output for a padded batch."""
        is_token = attention_mask.bool()
        lengths = attention_mask.sum(dim=1)
        _starts.set(lengths.cumsum(0) - lengths)
        inputs["position_ids"] = self._positions(inputs["input_ids"])
        if "inputs_embeds" in inputs:
            del inputs["input_ids"]
        row = {name: values[is_token][None] for name, values in inputs.items()}
        output: ModelOutput = self.inner(**row, lengths=lengths.tolist())
        if not self._classifies:
            name = next(iter(output))  # the hidden states, or each token's logits
            output[name] = _padded(output[name][0], is_token)
        return output

    def _positions(self, ids: Tensor) -> Tensor:
        if not self._first_position:
            return torch.arange(ids.shape[1]).expand_as(ids)
        pad_id = self._first_position - 1
        counted = ids != pad_id  # RoBERTa gives no position to a pad token, even inside a text
        return counted.cumsum(1) * counted + pad_id


def _padded(states: Tensor, is_token: Tensor) -> Tensor:
    """The states of a packed row, with one row for each text again."""
    padded = states.new_zeros(*is_token.shape, states.shape[1])
    padded[is_token] = states
    return padded


def _keep_first_tokens(_module: nn.Module, _inputs: object, states: Tensor) -> Tensor:
    """Turn the packed row into a batch that holds each text's first token alone."""
    return states[0, _starts.get(), None]


def _packed_attention(
    _module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _mask: None,
    *,
    lengths: Sequence[int],
    dropout: float = 0.0,
    scaling: float | None = None,
    **_options: object,
) -> tuple[Tensor, None]:
    """Attention within each text of a packed row. Neighbours of one length form a small batch."""
    shapes = [(len(list(texts)), length) for length, texts in groupby(lengths)]
    outputs = []
    for queries, keys, values in zip(
        _split(query, shapes), _split(key, shapes), _split(value, shapes), strict=True
    ):
        attended = scaled_dot_product_attention(
            queries, keys, values, dropout_p=dropout, scale=scaling
        )
        outputs.append(attended.transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs)[None], None


def _split(states: Tensor, shapes: Sequence[tuple[int, int]]) -> list[Tensor]:
    """From (1, heads, tokens, width) to (texts, heads, length, width) for each (texts, length)."""
    sizes = [texts * length for texts, length in shapes]
    parts = states[0].transpose(0, 1).split(sizes)
    return [
        part.unflatten(0, shape).transpose(1, 2) for part, shape in zip(parts, shapes, strict=True)
    ]


class _OneDnnLinear(nn.Linear):
    """Answers in fp32 through oneDNN, which on many CPUs is twice as fast as PyTorch's default."""

    @cached_property
    def _reordered_weight(self) -> Tensor:
        weight: Tensor = torch.ops.mkldnn._reorder_linear_weight(self.weight, None)
        return weight

    def forward(self, input: Tensor) -> Tensor:
        tokens = input.numel() // self.in_features
        if not torch.is_inference_mode_enabled() or tokens < _ONEDNN_MIN_TOKENS:
            return super().forward(input)
        linear = torch.ops.mkldnn._linear_pointwise
        output: Tensor = linear(input, self._reordered_weight, self.bias, "none", [], "")
        return output


def _has_onednn() -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return is_x86 and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def _use_onednn(network: nn.Module) -> None:
    for layer in network.modules():
        if type(layer) is nn.Linear and min(layer.weight.shape) >= _ONEDNN_MIN_WIDTH:
            layer.__class__ = _OneDnnLinear
