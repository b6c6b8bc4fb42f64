"""Hugging Face networks and tokenizers, as encoders."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer

from textarmor.core.arrays import Ints
from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.runtime import hub
from textarmor.runtime.batching import Tokens, Window
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.families import NO_LIMIT, padding_id, trained_length


def is_plain(tokenizer: Any) -> bool:
    """Whether the tokenizer hands texts straight to the tokenizers library."""
    from transformers import TokenizersBackend

    steps = ("__call__", "_encode_plus", "_convert_encoding")
    return isinstance(tokenizer, TokenizersBackend) and all(
        getattr(type(tokenizer), step) is getattr(TokenizersBackend, step) for step in steps
    )


class Subwords:
    """A Hugging Face tokenizer, called without its per-text Python overhead.

    Args:
        tokenizer: The tokenizer, whose own length limit holds.
        network: The network that will read the tokens.
        max_tokens: A lower length limit.
        extrapolates: Whether texts may be longer than those that the network was made for.
    """

    def __init__(
        self,
        tokenizer: Any,
        network: Any,
        max_tokens: int | None = None,
        *,
        extrapolates: bool = False,
    ) -> None:
        if not is_plain(tokenizer):
            raise InputError(
                f"{type(tokenizer).__name__} cannot tell where its tokens lie in a text. "
                "Use the model's fast tokenizer, or pass the model as a transformers pipeline."
            )
        self.original = tokenizer
        longest = NO_LIMIT if extrapolates else trained_length(network)
        self.max_tokens: int = min(max_tokens or NO_LIMIT, tokenizer.model_max_length, longest)
        self.pad_id = padding_id(network)
        self._segmented = "token_type_ids" in tokenizer.model_input_names
        self._blank = tokenizer.eos_token_id or tokenizer.unk_token_id or 0
        self.whole: Any = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self.whole.no_padding()
        self.whole.no_truncation()
        self._cut: Any = Tokenizer.from_str(self.whole.to_str())
        self._cut.enable_truncation(self.max_tokens, direction=tokenizer.truncation_side)
        self._copy_splitting()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._copy_splitting()

    def _copy_splitting(self) -> None:
        """A copy of a backend forgets whether special tokens in a text are read as plain text."""
        for backend in (self.whole, self._cut):
            backend.encode_special_tokens = self.original.split_special_tokens

    @cached_property
    def words(self) -> list[str]:
        tokens = self.whole.decode_batch([[i] for i in range(self.whole.get_vocab_size())])
        found = [word for word in dict.fromkeys(map(str.strip, tokens)) if word.isalpha()]
        return [word for word, ids in zip(found, self.pieces(found), strict=True) if len(ids) == 1]

    def encode(self, texts: Sequence[Text]) -> list[Tokens]:
        return [self._tokens(row) for row in self._cut.encode_batch_fast(list(texts))]

    def _tokens(self, row: Any) -> Tokens:
        """No network runs on nothing, so a text without tokens is read as one end mark."""
        segments = (row.type_ids or [0]) if self._segmented else None
        return Tokens(row.ids or [self._blank], segments)

    def windows(self, texts: Sequence[str]) -> list[list[Window]]:
        """All of each text, in windows that overlap by a quarter."""
        found = []
        room = self.max_tokens - self.whole.num_special_tokens_to_add(False)
        for row in self.whole.encode_batch(list(texts), add_special_tokens=False):
            row.truncate(room, stride=room // 4)
            marked = self.whole.post_process(row)
            found.append(
                [Window(self._tokens(part), _spans(part)) for part in (marked, *marked.overflowing)]
            )
        return found

    def spans(self, text: str) -> Ints:
        return _spans(self._cut.encode(text))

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


def _spans(row: Any) -> Ints:
    return np.array(row.offsets or [(0, 0)], dtype=np.int64)


def load_encoder(
    auto_class: str,
    name: str,
    device: torch.device,
    max_tokens: int | None = None,
    **options: Any,
) -> Encoder:
    network = hub.load_network(auto_class, name, **options)
    return Encoder(network, Subwords(hub.load_tokenizer(name), network, max_tokens), device)
