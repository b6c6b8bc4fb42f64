"""How alike a text and its edited form are: the cosine of their sentence embeddings."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor, nn

from textarmor.core.arrays import Floats
from textarmor.core.edits import Candidate, edited_passages
from textarmor.runtime.encoder import Inputs
from textarmor.runtime.pretrained import Subwords, load_encoder
from textarmor.text.words import word_spans

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_WINDOW = 256
_CHUNK = 240  # leaves room for edits that add tokens
_SLICE = 50_000  # characters; the tokenizer needs over a hundred bytes for each


def _embedding(network: nn.Module, inputs: Inputs) -> Tensor:
    states = network(**inputs).last_hidden_state * inputs["attention_mask"].unsqueeze(-1)
    return nn.functional.normalize(states.float().sum(dim=1), dim=1)


class Similarity:
    def __init__(self, device: torch.device) -> None:
        self.encoder = load_encoder("AutoModel", MODEL, device, _WINDOW)

    def embed(self, texts: Sequence[str]) -> Floats:
        """Unit vectors."""
        return self.encoder.run(texts, _embedding)

    def sketch(self, texts: Sequence[str]) -> Floats:
        """The same in the fastest precision. Cosines can be off by a few thousandths."""
        return self.encoder.run(texts, _embedding, draft=True)

    @property
    def sketches_exactly(self) -> bool:
        return self.encoder.draft is self.encoder.exact

    def chunk_starts(self, text: str) -> list[int]:
        """Where to cut a text that is too long for the encoder into equal chunks that are not."""
        starts = self._token_starts(text)
        if len(starts) <= _WINDOW:
            return [0]
        chunks = -(-len(starts) // _CHUNK)
        cuts = [starts[len(starts) * i // chunks] for i in range(1, chunks)]
        words = np.array([0, *(start for start, _ in word_spans(text))])
        return sorted({0, *words[np.searchsorted(words, cuts, side="right") - 1].tolist()})

    def _token_starts(self, text: str) -> list[int]:
        assert isinstance(self.encoder.tokenizer, Subwords)
        starts: list[int] = []
        for first in range(0, len(text), _SLICE):
            tokens = self.encoder.tokenizer.whole.encode(text[first : first + _SLICE])
            starts += [first + start for start, _ in tokens.offsets]
        return list(accumulate(starts, max))  # an added token has no place of its own

    def between(self, changes: Sequence[tuple[str, Candidate]]) -> list[float]:
        """For each text and its edits, the lowest cosine among the chunks that hold edits."""
        passages = [
            edited_passages(text, edits, self.chunk_starts(text)) for text, edits in changes
        ]
        texts = list(dict.fromkeys(text for pairs in passages for pair in pairs for text in pair))
        vectors = dict(zip(texts, self.embed(texts) if texts else [], strict=True))
        return [lowest_cosine(pairs, vectors) for pairs in passages]


def lowest_cosine(pairs: Sequence[tuple[str, str]], vectors: Mapping[str, Floats]) -> float:
    return min(1.0, *(float(vectors[before] @ vectors[after]) for before, after in pairs))


@cache
def load_similarity(device: torch.device) -> Similarity:
    return Similarity(device)
