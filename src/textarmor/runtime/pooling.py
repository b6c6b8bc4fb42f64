"""What a network holds of a whole text, from one pass. It is a `head` for `Encoder.run`."""

import torch
from torch import Tensor, nn

from textarmor.runtime.encoder import Inputs, last_token_layer, logits
from textarmor.runtime.families import Network, texts_first
from textarmor.runtime.packing import Packed


def pooled_features(network: Network, inputs: Inputs) -> Tensor:
    """Each text's logits, the mean of its token states, and the mean of its embeddings."""
    packed = isinstance(network, Packed)
    inner = network.inner if isinstance(network, Packed) else network
    captured: list[Tensor] = []
    layer = last_token_layer(inner)
    with layer.register_forward_pre_hook(lambda _, arguments: captured.append(arguments[0])):
        outputs = logits(network, inputs)
    states = texts_first(inner, captured[0])
    flat_states = states.flatten(0, 1)
    mask = inputs["attention_mask"]
    lengths = mask.sum(dim=1)
    texts, positions = mask.bool().nonzero(as_tuple=True)
    # A packed batch holds no padding to skip.
    state_rows = torch.arange(len(flat_states)) if packed else texts * states.shape[1] + positions
    embeddings = inner.get_input_embeddings().weight.detach()
    mean_states = _mean_rows(flat_states, state_rows, lengths)
    mean_embeddings = _mean_rows(embeddings, inputs["input_ids"][texts, positions], lengths)
    return torch.cat([outputs.float(), mean_states, mean_embeddings], dim=1)


def _mean_rows(table: Tensor, rows: Tensor, lengths: Tensor) -> Tensor:
    """The mean of each run of these rows. A sum has a much faster kernel than a mean."""
    sums = nn.functional.embedding_bag(rows, table, lengths.cumsum(0) - lengths, mode="sum")
    return sums.float() / lengths[:, None]
