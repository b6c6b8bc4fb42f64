"""One way to run any network on texts."""

import copy
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from textarmor.core.errors import InputError
from textarmor.core.model import Floats, Ints
from textarmor.runtime.batching import Text, Tokens, batches, filled, pad
from textarmor.runtime.device import has_bf16, token_budget
from textarmor.runtime.packing import Packed, packed

Inputs = dict[str, Tensor]


class Tokenizer(Protocol):
    pad_id: int | None
    pads_left: bool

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


def logits(network: nn.Module, inputs: Inputs) -> Tensor:
    output: Tensor = network(**inputs).logits
    return output


def last_token_layer(network: Any) -> Any:
    """The module that takes a network's last states which still belong to single tokens."""
    if hasattr(network, "tap"):
        return network.tap
    stacks = [m for m in network.modules() if isinstance(m, nn.ModuleList)]
    blocks = next((s for s in stacks if len(s) == network.config.num_hidden_layers), None)
    if blocks is None:
        raise InputError("This network's blocks share their weights, so it has no last one.")
    return blocks[-1]


class Encoder:
    """A network and its tokenizer on one device. The network takes Hugging Face's arguments."""

    def __init__(self, network: nn.Module, tokenizer: Tokenizer, device: torch.device) -> None:
        self.network: Any = network.to(device).eval()
        self.tokenizer = tokenizer
        self.device = device
        self._running = threading.Lock()  # a head may hook into the network while it runs

    @cached_property
    def exact(self) -> Any:
        """The network in its own precision, for answers."""
        return self.streamlined(self.network)

    @cached_property
    def draft(self) -> Any:
        """The network at its fastest, for searches: in bf16 where the hardware has that."""
        if not (has_bf16(self.device) and hasattr(self.network, "config")):
            return self.exact  # our own networks gain nothing
        return self.streamlined(copy.deepcopy(self.network).bfloat16())

    def streamlined(self, network: nn.Module) -> Any:
        """The same sums without the waste, where that is possible."""
        return packed(network, self.collate(self.tokenizer.encode(["one two three four", "five"])))

    def embed(self, words: Sequence[str]) -> Tensor:
        """The mean input embedding of each word's tokens."""
        table, pieces = self.network.get_input_embeddings().weight, self.tokenizer.pieces(words)
        ids = torch.tensor([i for word in pieces for i in word], dtype=torch.long)
        starts = torch.tensor(np.cumsum([0, *map(len, pieces[:-1])]))
        places = ids.to(self.device), table.detach(), starts.to(self.device)
        return nn.functional.embedding_bag(*places, mode="mean").float()

    def collate(self, rows: Sequence[Tokens]) -> Inputs:
        left, ids = self.tokenizer.pads_left, [row.ids for row in rows]
        arrays = {
            "input_ids": pad(ids, self.tokenizer.pad_id or 0, left),
            "attention_mask": filled(ids, left).astype(np.int64),
        }
        if rows[0].segments is not None:
            arrays["token_type_ids"] = pad([row.segments or () for row in rows], 0, left)
        return {name: torch.from_numpy(array).to(self.device) for name, array in arrays.items()}

    def batched(
        self, texts: Sequence[Text], network: nn.Module
    ) -> Iterator[tuple[list[int], Inputs]]:
        """Each batch's indices into `texts`, and its inputs."""
        for offset in range(0, len(texts), 4096):  # bounds the memory that tokens take
            rows = self.tokenizer.encode(texts[offset : offset + 4096])
            for batch, inputs in self._batches(rows, network):
                yield [offset + i for i in batch], inputs

    def _batches(
        self, rows: Sequence[Tokens], network: nn.Module
    ) -> Iterator[tuple[list[int], Inputs]]:
        budget = 0 if self.tokenizer.pad_id is None else token_budget(self.device)
        padding = budget if isinstance(network, Packed) else budget // 16
        for batch in batches([len(row.ids) for row in rows], budget, padding):
            yield batch, self.collate([rows[i] for i in batch])

    def per_token(self, rows: Sequence[Tokens], *, draft: bool = False) -> list[Tensor]:
        """For a network with an output at each token: those of each row."""
        network, found = self.draft if draft else self.exact, dict[int, Tensor]()
        with torch.inference_mode():
            for batch, inputs in self._batches(rows, network):
                kept = inputs["attention_mask"].bool()
                outputs = logits(network, inputs)[kept].split(kept.sum(dim=1).tolist())
                found.update(zip(batch, outputs, strict=True))
        return [found[i] for i in range(len(rows))]

    def run(
        self,
        texts: Sequence[Text],
        head: Callable[[nn.Module, Inputs], Tensor] = logits,
        *,
        draft: bool = False,
    ) -> Floats:
        """One row of `head`'s output for each text."""
        network = self.draft if draft else self.exact
        order, outputs = [], []
        with self._running, torch.inference_mode():
            for indices, inputs in self.batched(texts, network):
                order += indices
                outputs.append(head(network, inputs))
            stacked: Floats = torch.cat(outputs).float().cpu().numpy()
        return stacked[np.argsort(order)]
