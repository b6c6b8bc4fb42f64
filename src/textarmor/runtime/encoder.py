"""One way to run any network on texts."""

import copy
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from textarmor.core.arrays import Floats, Ints
from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.core.shipping import Rebuilder, Shippable
from textarmor.runtime.batching import Tokens, batches, filled, pad
from textarmor.runtime.device import has_bf16, pick_device, token_budget
from textarmor.runtime.families import Network, is_transformer, texts_first
from textarmor.runtime.packing import Packed, packed

type Inputs = dict[str, Tensor]
"""A network's arguments. `inputs_embeds` comes beside `input_ids`, and replaces their lookup."""

_PROBES = ("one two three four", "five")
_TEXTS_AT_ONCE = 4096  # bounds the memory that tokens take


class Tokenizer(Protocol):
    """What an encoder asks of its tokenizer."""

    pad_id: int | None
    """None if the network must be given one text at a time."""

    @property
    def max_tokens(self) -> int | None:
        """The most tokens of an input that the network reads, if there is a limit."""

    @property
    def words(self) -> list[str]:
        """The whole words that are one token each."""

    def encode(self, texts: Sequence[Text]) -> list[Tokens]:
        """The model's input for each text, cut to its length limit."""

    def spans(self, text: str) -> Ints:
        """The start and end in the text of each token of `encode`. Added tokens have none."""

    def visible(self, text: str) -> tuple[int, int]:
        """The span of the text that is left after the cut."""

    def pieces(self, words: Sequence[str]) -> list[Sequence[int]]:
        """The ids of each word as it would stand inside a sentence."""


def logits(network: Network, inputs: Inputs) -> Tensor:
    """The network's logits for a batch.

    A transformer may find its positions or its last token by the ids. So it always gets them, and
    `inputs_embeds` take the place of their lookup through a hook.
    """
    if "inputs_embeds" not in inputs or not is_transformer(network):
        output: Tensor = network(**inputs).logits
        return output
    rest = dict(inputs)
    embedded = rest.pop("inputs_embeds")

    def replace_lookup(_module: nn.Module, _args: object, looked_up: Tensor) -> Tensor:
        padding = texts_first(network, looked_up)[:, embedded.shape[1] :]  # as Longformer adds
        return texts_first(network, torch.cat([embedded, padding], dim=1))

    with network.get_input_embeddings().register_forward_hook(replace_lookup):
        return logits(network, rest)


def logits_one_by_one(network: nn.Module, inputs: Inputs) -> Tensor:
    """The logits of a padded batch, for a network that must not see padding."""
    outputs = []
    for row, length in enumerate(inputs["attention_mask"].sum(dim=1).tolist()):
        alone = {name: values[row : row + 1, :length] for name, values in inputs.items()}
        outputs.append(logits(network, alone)[0])
    return nn.utils.rnn.pad_sequence(outputs, batch_first=True)


@contextmanager
def differentiating() -> Iterator[None]:
    """Enable gradients without cuDNN, whose recurrent layers have no backward pass in eval mode."""
    # `cudnn.flags` would also read the TF32 switch, which raises once `fp32_precision` is set.
    enabled = torch.backends.cudnn.enabled
    torch.backends.cudnn.enabled = False
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.backends.cudnn.enabled = enabled


def last_token_layer(network: Network) -> Network:
    """The last module whose input has a state for each token, such as the last block."""
    if hasattr(network, "tap"):
        return network.tap
    stacks = [module for module in network.modules() if isinstance(module, nn.ModuleList)]
    depth = getattr(network.config, "num_hidden_layers", None)
    blocks = next((stack for stack in stacks if len(stack) == depth), None)
    if blocks is None:
        raise InputError("This network's blocks share their weights, so it has no last one.")
    return blocks[-1]


class Encoder(Shippable):
    """A network and its tokenizer on one device. The network takes Hugging Face's arguments."""

    def __init__(self, network: nn.Module, tokenizer: Tokenizer, device: torch.device) -> None:
        self.network: Network = network.to(device).eval()
        self.tokenizer = tokenizer
        self.device = device
        self.running = threading.RLock()
        """Held while the network runs, since a caller may have hooked into it."""

    def for_worker(self, device: object) -> Rebuilder:
        """The network travels on the CPU, and moves to the worker's own device there."""
        return _on_device, (copy.deepcopy(self.network).cpu(), self.tokenizer, device)

    @cached_property
    def exact(self) -> Network:
        """The network in its own precision, for answers."""
        return self.network if self._is_half_precision else self.streamlined(self.network)

    @cached_property
    def draft(self) -> Network:
        """The network at its fastest, for searches: in bf16 where the hardware has that."""
        is_known_family = is_transformer(self.network) and self.tokenizer.pad_id is not None
        if not (is_known_family and has_bf16(self.device)):
            return self.exact  # our own networks gain nothing, and others may not survive it
        return self.streamlined(copy.deepcopy(self.network).bfloat16())

    @cached_property
    def _is_half_precision(self) -> bool:
        """Whether this is a classifier or tagger in half precision, whose answers a batch moves."""
        is_half = getattr(self.network, "dtype", None) in (torch.float16, torch.bfloat16)
        return is_half and type(self.network).__name__.endswith("Classification")

    @cached_property
    def has_gradients(self) -> bool:
        """Whether the logits can be differentiated by the tokens' embeddings. It is tried once."""
        if not is_transformer(self.network):
            return True
        if self.network.config.is_encoder_decoder:  # each token is embedded twice
            return False
        inputs = self.collate(self.tokenizer.encode(_PROBES[:1]))
        with self.running, differentiating():
            try:
                embedded = self.network.get_input_embeddings()(inputs["input_ids"]).detach()
                embedded.requires_grad_()
                outputs = logits(self.network, {**inputs, "inputs_embeds": embedded})
                (gradients,) = torch.autograd.grad(outputs.sum(), embedded)
            except Exception:  # each family fails in its own way
                return False
            same = torch.allclose(outputs, logits(self.network, inputs), rtol=1e-3, atol=1e-4)
        return same and bool(gradients.isfinite().all())

    def streamlined(self, network: nn.Module) -> Network:
        """The network with packed batches, if its family allows that. Else the network itself."""
        if self.tokenizer.pad_id is None:
            return network
        return packed(network, self.collate(self.tokenizer.encode(_PROBES)))

    def embed(self, words: Sequence[str]) -> Tensor:
        """The mean input embedding of each word's tokens."""
        table = self.network.get_input_embeddings()
        pieces = self.tokenizer.pieces(words)
        ids = torch.tensor([i for word in pieces for i in word], dtype=torch.long)
        starts = torch.tensor(np.cumsum([0, *map(len, pieces[:-1])]))
        means = nn.functional.embedding_bag(
            ids.to(self.device), table.weight.detach(), starts.to(self.device), mode="mean"
        )
        scale = getattr(table, "embed_scale", 1.0)  # Gemma's table scales what it looks up
        return means.float() * scale

    def collate(self, rows: Sequence[Tokens]) -> Inputs:
        """The rows as one padded batch on the device."""
        ids = [row.ids for row in rows]
        arrays = {
            "input_ids": pad(ids, self.tokenizer.pad_id or 0),
            "attention_mask": filled(ids).astype(np.int64),
        }
        if rows[0].segments is not None:
            arrays["token_type_ids"] = pad([row.segments or () for row in rows])
        return {name: torch.from_numpy(array).to(self.device) for name, array in arrays.items()}

    def batched(
        self, texts: Sequence[Text], network: nn.Module, *, draft: bool = False
    ) -> Iterator[tuple[list[int], Inputs]]:
        """Each batch's indices into `texts`, and its inputs."""
        for offset in range(0, len(texts), _TEXTS_AT_ONCE):
            rows = self.tokenizer.encode(texts[offset : offset + _TEXTS_AT_ONCE])
            for batch, inputs in self._batches(rows, network, draft):
                yield [offset + i for i in batch], inputs

    def batch_tokens(self, draft: bool = False) -> int:
        """The most tokens in a batch. It is 0 where a batch could change an answer."""
        if self.tokenizer.pad_id is None or (self._is_half_precision and not draft):
            return 0
        return token_budget(self.device)

    def _batches(
        self, rows: Sequence[Tokens], network: nn.Module, draft: bool
    ) -> Iterator[tuple[list[int], Inputs]]:
        budget = self.batch_tokens(draft)
        padding = budget if isinstance(network, Packed) else budget // 16  # packing removes it
        for batch in batches([len(row.ids) for row in rows], budget, padding):
            yield batch, self.collate([rows[i] for i in batch])

    def per_token(self, rows: Sequence[Tokens], *, draft: bool = False) -> list[Tensor]:
        """Each row's logits, for a network that has some at every token."""
        by_row: dict[int, Tensor] = {}
        network = self.draft if draft else self.exact
        with torch.inference_mode():
            for batch, inputs in self._batches(rows, network, draft):
                is_token = inputs["attention_mask"].bool()
                lengths = is_token.sum(dim=1).tolist()
                outputs = logits(network, inputs)[is_token].split(lengths)
                by_row.update(zip(batch, outputs, strict=True))
        return [by_row[i] for i in range(len(rows))]

    def run(
        self,
        texts: Sequence[Text],
        head: Callable[[nn.Module, Inputs], Tensor] = logits,
        *,
        draft: bool = False,
    ) -> Floats:
        """One row of `head`'s output for each text."""
        order = []
        outputs = []
        with self.running:
            network = self.draft if draft else self.exact
            with torch.inference_mode():
                for indices, inputs in self.batched(texts, network, draft=draft):
                    order += indices
                    outputs.append(head(network, inputs))
        stacked: Floats = torch.cat(outputs).float().cpu().numpy()
        return stacked[np.argsort(order)]


def _on_device(network: nn.Module, tokenizer: Tokenizer, device: str) -> Encoder:
    return Encoder(network, tokenizer, pick_device(device))
