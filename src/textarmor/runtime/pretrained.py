"""Hugging Face networks and tokenizers, as encoders."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
lazy from transformers import PreTrainedTokenizerBase, TokenizersBackend

from textarmor.core.arrays import Ints
from textarmor.core.errors import InputError
from textarmor.core.input import Text
from textarmor.runtime import hub
from textarmor.runtime.batching import Tokens, Window
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.families import NO_LIMIT, Network, padding_id, trained_length


def is_plain(tokenizer: PreTrainedTokenizerBase) -> bool:
    """Whether the tokenizer hands texts straight to the tokenizers library."""
    if not isinstance(tokenizer, TokenizersBackend):
        return False
    steps = ("__call__", "_encode_plus", "_convert_encoding")
    return all(getattr(type(tokenizer), step) is getattr(TokenizersBackend, step) for step in steps)


def as_pair(fields: tuple[str, ...]) -> tuple[str, str]:
    """The fields of an input that has two, which is the most that a tokenizer takes."""
    if len(fields) != 2:
        raise InputError(f"A Hugging Face model reads one text or two, and not {len(fields)}.")
    return fields[0], fields[1]


def _as_input(text: Text) -> Text:
    """As in transformers, a pair whose second text is empty is read as its first alone."""
    if isinstance(text, str):
        return text
    first, second = as_pair(text)
    return (first, second) if second else first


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
        tokenizer: PreTrainedTokenizerBase,
        network: Network,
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
        """The tokenizer as it was given."""
        longest = NO_LIMIT if extrapolates else trained_length(network)
        self.max_tokens: int = min(max_tokens or NO_LIMIT, tokenizer.model_max_length, longest)
        self.pad_id = padding_id(network)
        self._has_segments = "token_type_ids" in tokenizer.model_input_names
        self._blank_id = tokenizer.eos_token_id or tokenizer.unk_token_id or 0
        self.whole = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        """Its backend, which neither pads nor truncates."""
        self.whole.no_padding()
        self.whole.no_truncation()
        self._truncating = Tokenizer.from_str(self.whole.to_str())
        self._truncating.enable_truncation(self.max_tokens, direction=tokenizer.truncation_side)
        self._copy_splitting()

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._copy_splitting()

    def _copy_splitting(self) -> None:
        """A copy of a backend forgets whether special tokens in a text are read as plain text."""
        for backend in (self.whole, self._truncating):
            backend.encode_special_tokens = self.original.split_special_tokens

    @cached_property
    def words(self) -> list[str]:
        """The whole words that are one token each."""
        tokens = self.whole.decode_batch([[i] for i in range(self.whole.get_vocab_size())])
        distinct = dict.fromkeys(token.strip() for token in tokens)
        words = [token for token in distinct if token.isalpha()]
        return [word for word, ids in zip(words, self.pieces(words), strict=True) if len(ids) == 1]

    def encode(self, texts: Sequence[Text]) -> list[Tokens]:
        """The network's input for each text or pair, cut to the length limit."""
        encodings = self._truncating.encode_batch_fast([_as_input(text) for text in texts])
        return [self._tokens(encoding) for encoding in encodings]

    def _tokens(self, encoding: Encoding) -> Tokens:
        """No network runs on nothing, so a text without tokens is read as one end mark."""
        ids = encoding.ids or [self._blank_id]
        if not self._has_segments:
            return Tokens(ids)
        return Tokens(ids, encoding.type_ids or [0])

    def windows(self, texts: Sequence[str]) -> list[list[Window]]:
        """All of each text, in windows that overlap by a quarter."""
        encodings = self.whole.encode_batch(list(texts), add_special_tokens=False)
        return [self._windows(encoding) for encoding in encodings]

    def _windows(self, encoding: Encoding) -> list[Window]:
        room = self.max_tokens - self.whole.num_special_tokens_to_add(False)
        encoding.truncate(room, stride=room // 4)
        first = self.whole.post_process(encoding)
        return [Window(self._tokens(part), _spans(part)) for part in (first, *first.overflowing)]

    def spans(self, text: str) -> Ints:
        """The start and end in the text of each token of `encode`. Added tokens have none."""
        return _spans(self._truncating.encode(text))

    def pair_spans(self, pair: tuple[str, ...]) -> tuple[Ints, Ints]:
        """The span of each token of `encode`, and the index of its field. An added one has -1."""
        (encoding,) = self._truncating.encode_batch([_as_input(pair)])
        fields = [-1 if field is None else field for field in encoding.sequence_ids]
        return _spans(encoding), np.array(fields or [-1])

    def visible(self, text: str) -> tuple[int, int]:
        """The span of the text that is left after the cut."""
        return self.span_read(text, self.spans(text))

    def span_read(self, text: str, spans: Ints) -> tuple[int, int]:
        """The span that is left of a text, given that of each token of the input that holds it."""
        if len(spans) < self.max_tokens:
            return 0, len(text)
        spans = spans[spans[:, 1] > spans[:, 0]]
        return (int(spans.min()), int(spans.max())) if len(spans) else (0, 0)

    def pieces(self, words: Sequence[str]) -> list[Sequence[int]]:
        """The ids of each word as it would stand inside a sentence."""
        after_space = [f" {word}" for word in words]
        encodings = self.whole.encode_batch_fast(after_space, add_special_tokens=False)
        return [encoding.ids for encoding in encodings]


def _spans(encoding: Encoding) -> Ints:
    return np.array(encoding.offsets or [(0, 0)], dtype=np.int64)


def load_encoder(
    auto_class: str,
    name: str,
    device: torch.device,
    max_tokens: int | None = None,
    **options: object,
) -> Encoder:
    """A pretrained network with its tokenizer. `options` go to `from_pretrained`."""
    network = hub.load_network(auto_class, name, new_head=False, **options)
    return Encoder(network, Subwords(hub.load_tokenizer(name), network, max_tokens), device)
