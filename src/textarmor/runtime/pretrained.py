"""Hugging Face networks and tokenizers, as encoders."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from textarmor.core.errors import InputError
from textarmor.core.model import Ints
from textarmor.runtime import hub
from textarmor.runtime.batching import Text, Tokens, Window
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.packing import reserved_positions


class Subwords:
    """A Hugging Face tokenizer, called without its per-text Python overhead."""

    def __init__(self, tokenizer: Any, network: Any, max_tokens: int | None = None) -> None:
        if not tokenizer.is_fast:
            raise InputError(
                f"{type(tokenizer).__name__} cannot tell where its tokens lie in a text. "
                "Pass the model as a function from texts to probabilities."
            )
        self.original = tokenizer
        self.max_tokens = min(max_tokens or 10**9, tokenizer.model_max_length, _positions(network))
        can_pad = getattr(network.config, "pad_token_id", None) is not None
        self.pad_id: int | None = tokenizer.pad_token_id if can_pad else None
        self.pads_left: bool = tokenizer.padding_side == "left"
        self._segmented = "token_type_ids" in tokenizer.model_input_names
        self.whole: Any = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self.whole.no_padding()
        self.whole.no_truncation()
        self._cut: Any = Tokenizer.from_str(self.whole.to_str())
        self._cut.enable_truncation(self.max_tokens, direction=tokenizer.truncation_side)

    @cached_property
    def words(self) -> list[str]:
        tokens = self.whole.decode_batch([[i] for i in range(self.whole.get_vocab_size())])
        found = [word for word in dict.fromkeys(map(str.strip, tokens)) if word.isalpha()]
        return [word for word, ids in zip(found, self.pieces(found), strict=True) if len(ids) == 1]

    def encode(self, texts: Sequence[Text]) -> list[Tokens]:
        return [self._tokens(row) for row in self._cut.encode_batch_fast(list(texts))]

    def _tokens(self, row: Any) -> Tokens:
        return Tokens(row.ids, row.type_ids if self._segmented else None)

    def windows(self, texts: Sequence[str]) -> list[list[Window]]:
        """All of each text, in windows that overlap by a quarter."""
        found = []
        room = self.max_tokens - self.whole.num_special_tokens_to_add(False)
        for row in self.whole.encode_batch(list(texts), add_special_tokens=False):
            row.truncate(room, stride=room // 4)
            marked = self.whole.post_process(row)
            found.append(
                [
                    Window(self._tokens(part), np.array(part.offsets, np.int64).reshape(-1, 2))
                    for part in (marked, *marked.overflowing)
                ]
            )
        return found

    def spans(self, text: str) -> Ints:
        return np.array(self._cut.encode(text).offsets, dtype=np.int64).reshape(-1, 2)

    def visible(self, text: str) -> tuple[int, int]:
        spans = self.spans(text)
        if len(spans) < self.max_tokens:
            return 0, len(text)
        spans = spans[spans[:, 1] > spans[:, 0]]
        return int(spans.min()), int(spans.max())

    def pieces(self, words: Sequence[str]) -> list[Sequence[int]]:
        rows = self.whole.encode_batch_fast(
            [f" {word}" for word in words], add_special_tokens=False
        )
        return [row.ids for row in rows]


def _positions(network: Any) -> int:
    """The longest input that the network has position embeddings for."""
    limit = getattr(network.config, "max_position_embeddings", -1)
    return int(limit) - reserved_positions(network) if limit > 0 else 10**9


def load_encoder(
    auto_class: str,
    name: str,
    device: torch.device,
    max_tokens: int | None = None,
    **options: Any,
) -> Encoder:
    network = hub.load_network(auto_class, name, **options)
    return Encoder(network, Subwords(hub.load_tokenizer(name), network, max_tokens), device)
