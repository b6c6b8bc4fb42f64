"""How alike a text and its edited form are: the cosine of their sentence embeddings."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from math import ceil
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from textarmor.core.arrays import Floats
from textarmor.core.caching import per_run
from textarmor.core.edits import Candidate, edited_passages
from textarmor.runtime.encoder import Encoder, Inputs
from textarmor.runtime.pretrained import Subwords, load_encoder
from textarmor.text.languages.english import ENGLISH
from textarmor.text.words import Word, word_spans

_WINDOW = 256  # tokens
_CHUNK = 240  # tokens, which leaves room in the window for edits that add some
_SLICE = 50_000  # characters tokenised at a time, since each takes over 100 bytes of memory


def _embedding(network: nn.Module, inputs: Inputs) -> Tensor:
    """Mean pooling over the real tokens, scaled to length 1. After that, a sum equals a mean."""
    states = network(**inputs).last_hidden_state * inputs["attention_mask"].unsqueeze(-1)
    return nn.functional.normalize(states.float().sum(dim=1), dim=1)


class Similarity:
    """A model of sentence embeddings. Its weights are loaded when they are first used."""

    def __init__(self, name: str, device: torch.device) -> None:
        self._name = name
        self._device = device

    @cached_property
    def encoder(self) -> Encoder:
        """The network and its tokenizer."""
        return load_encoder("AutoModel", self._name, self._device, _WINDOW)

    def load(self) -> Self:
        """Load the weights now, so that a failed download comes before any long work."""
        _ = self.encoder
        return self

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""
        return self.encoder.run(texts, _embedding)

    def sketch(self, texts: Sequence[str]) -> Floats:
        """Like `embed`, in the fastest precision. Cosines can be off by a few thousandths."""
        return self.encoder.run(texts, _embedding, draft=True)

    def in_place(self, words: Sequence[Word]) -> dict[Word, Floats]:
        """A unit vector for what each word means in its source, which must fit the encoder."""
        distinct = list(dict.fromkeys(words))
        encoder = self.encoder
        vectors = {}
        with encoder.running:
            network = encoder.exact
            for indices, inputs in encoder.batched([word.source for word in distinct], network):
                with torch.inference_mode():
                    states = network(**inputs).last_hidden_state.float().cpu().numpy()
                for index, row in zip(indices, states, strict=True):
                    word = distinct[index]
                    starts, ends = encoder.tokenizer.spans(word.source).T
                    tokens = np.flatnonzero((starts < word.end) & (ends > word.start))
                    total = row[tokens].sum(axis=0)
                    vectors[word] = total / (np.linalg.norm(total) or 1)
        return vectors

    @property
    def sketches_exactly(self) -> bool:
        """Whether `sketch` gives the same as `embed`."""
        return self.encoder.draft is self.encoder.exact

    def chunk_starts(self, text: str) -> list[int]:
        """Where the text's chunks start. They are about equally long, and each fits the encoder."""
        starts = self._token_starts(text)
        if len(starts) <= _WINDOW:
            return [0]
        chunks = ceil(len(starts) / _CHUNK)
        cuts = [starts[len(starts) * i // chunks] for i in range(1, chunks)]
        words = np.array([0, *(start for start, _ in word_spans(text))])
        # Move each cut back to the start of its word.
        word_cuts = words[np.searchsorted(words, cuts, side="right") - 1]
        return sorted({0, *word_cuts.tolist()})

    def _token_starts(self, text: str) -> list[int]:
        assert isinstance(self.encoder.tokenizer, Subwords)
        starts: list[int] = []
        for first in range(0, len(text), _SLICE):
            tokens = self.encoder.tokenizer.whole.encode(text[first : first + _SLICE])
            starts += [first + start for start, _ in tokens.offsets]
        # A special token has no offset of its own, so a running maximum keeps the starts in order.
        return list(accumulate(starts, max))

    def between(self, changes: Sequence[tuple[str, Candidate]]) -> list[float]:
        """For each text and its edits, the lowest cosine among the chunks that hold edits."""
        passages = [
            edited_passages(text, edits, self.chunk_starts(text)) for text, edits in changes
        ]
        texts = list(dict.fromkeys(text for pairs in passages for pair in pairs for text in pair))
        vectors = dict(zip(texts, self.embed(texts) if texts else [], strict=True))
        return [lowest_cosine(pairs, vectors) for pairs in passages]


def lowest_cosine(pairs: Sequence[tuple[str, str]], vectors: Mapping[str, Floats]) -> float:
    """The lowest cosine among pairs of texts, given the unit vector of each text."""
    return min(1.0, *(float(vectors[before] @ vectors[after]) for before, after in pairs))


@per_run
def similarity_model(name: str, device: torch.device) -> Similarity:
    """The run's similarity model of this name, which may not be loaded yet."""
    return Similarity(name, device)


def load_similarity(device: torch.device) -> Similarity:
    """The run's similarity model for English, loaded."""
    return similarity_model(ENGLISH.similarity_model, device).load()
