"""A faster way to run BERT and its kin on a CPU: all of a batch's texts in one row, unpadded.

Only attention needs to know where a text ends. And a classifier reads only each text's first token,
so its last feed-forward layer needs no other.
"""

import copy
from contextlib import suppress
from contextvars import ContextVar
from functools import cached_property
from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from textarmor.runtime.families import family, reserved_positions

_FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta", "camembert", "electra")
_FEW_TOKENS, _NARROW = 96, 256  # below these, the default is as fast

_starts: ContextVar[Tensor] = ContextVar("starts")  # of the texts in this thread's batch


def _attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: None, **options: Any
) -> tuple[Tensor, None]:
    """Neighbouring texts of one length are attended to as a small batch."""
    runs = [(length, len(list(texts))) for length, texts in groupby(options["lengths"])]
    sizes = [length * texts for length, texts in runs]
    parts = (states[0].transpose(0, 1).split(sizes) for states in (query, key, value))
    dropout, scale, outputs = options.get("dropout", 0.0), options.get("scaling"), []
    for (length, texts), *states in zip(runs, *parts, strict=True):
        q, k, v = (part.unflatten(0, (texts, length)).transpose(1, 2) for part in states)
        attended = scaled_dot_product_attention(q, k, v, dropout_p=dropout, scale=scale)
        outputs.append(attended.transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs)[None], None


class _Products(nn.Linear):
    """Answers in fp32 through oneDNN, which on many CPUs is twice as fast as PyTorch's default."""

    @cached_property
    def _blocked(self) -> Any:
        return torch.ops.mkldnn._reorder_linear_weight(self.weight, None)

    def forward(self, input: Tensor) -> Tensor:
        if not torch.is_inference_mode_enabled() or input.numel() < _FEW_TOKENS * self.in_features:
            return super().forward(input)
        pointwise = torch.ops.mkldnn._linear_pointwise
        output: Tensor = pointwise(input, self._blocked, self.bias, "none", [], "")
        return output


class Packed(nn.Module):
    """Takes padded inputs like the network that it wraps, and shares that network's weights."""

    def __init__(self, network: Any) -> None:
        from transformers import AttentionInterface

        super().__init__()
        AttentionInterface.register("textarmor_packed", _attention)
        self.inner: Any = copy.deepcopy(network, {id(p): p for p in network.parameters()})
        self.inner.config._attn_implementation = "textarmor_packed"
        if network.dtype == torch.float32 and _has_onednn():
            for layer in self.inner.modules():
                if type(layer) is nn.Linear and min(layer.weight.shape) >= _NARROW:
                    layer.__class__ = _Products
        self._first_position = reserved_positions(network)
        self._classifies = type(network).__name__.endswith("ForSequenceClassification")
        if self._classifies:
            norms = [m for m in self.inner.base_model.modules() if isinstance(m, nn.LayerNorm)]
            norms[-2].register_forward_hook(lambda *call: call[-1][0, _starts.get(), None])

    def get_input_embeddings(self) -> Any:
        return self.inner.get_input_embeddings()

    def forward(self, attention_mask: Tensor, **inputs: Tensor) -> Any:
        kept, lengths = attention_mask.bool(), attention_mask.sum(dim=1)
        _starts.set(lengths.cumsum(0) - lengths)
        inputs["position_ids"] = self._positions(inputs["input_ids"])
        if "inputs_embeds" in inputs:
            del inputs["input_ids"]
        output = self.inner(
            **{name: values[kept][None] for name, values in inputs.items()},
            lengths=lengths.tolist(),
        )
        if not self._classifies:
            name, (states,) = next(iter(output.items()))  # the hidden states or each token's logits
            output[name] = states.new_zeros(*kept.shape, states.shape[1])
            output[name][kept] = states
        return output

    def _positions(self, ids: Tensor) -> Tensor:
        if not self._first_position:
            return torch.arange(ids.shape[1]).expand_as(ids)
        padding = self._first_position - 1
        counted = ids != padding  # RoBERTa gives no position to a pad token, even inside a text
        return counted.cumsum(1) * counted + padding


def _has_onednn() -> bool:
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return x86 and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def packed(network: Any, probe: dict[str, Tensor]) -> Any:
    """The network packed, if it is of a known family and answers the probe alike. Else itself."""
    if family(network) not in _FAMILIES or network.device.type != "cpu":
        return network
    with torch.no_grad(), suppress(RuntimeError, TypeError, LookupError, ValueError):
        twin = Packed(network).eval()
        before, after = (n(**probe)[0][:, :2].float() for n in (network.eval(), twin))
        tolerance = 1e-4 if network.dtype == torch.float32 else 5e-2
        if (before - after).abs().max() <= tolerance * before.abs().max():
            return twin
    return network
