"""Guessing from one gradient which edits of a text deserve a forward pass."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import torch
from numpy.linalg import norm
from torch.nn import functional

from textarmor.core.arrays import Floats, Ints
from textarmor.core.dataset import Example
from textarmor.core.edits import Edit
from textarmor.defenses.editor import Editor
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.fields import field_spans
from textarmor.text.words import Span, word_spans

_WORDS = 4  # edits are chosen for so many words, which have the largest gradients
_EDITS_OF_A_WORD = 2  # so that a shortlist covers several words
_DRAWS = 16  # variants in a round of draws
_MOST_ROUNDS = 6
_LOCAL_WEIGHT = 0.7


class _Pool:
    """A word, and after it those of its variants that the network reads in different ways."""

    def __init__(self) -> None:
        self.visits = 0
        self.spellings: list[str] = []
        self.pieces: dict[tuple[int, ...], None] = {}

    def add(self, spellings: Sequence[str], encoder: Encoder) -> int:
        """Add the spellings whose tokens are new, and count them."""
        before = len(self.spellings)
        all_pieces = map(tuple, encoder.tokenizer.pieces(spellings))
        for spelling, pieces in zip(spellings, all_pieces, strict=True):
            if pieces not in self.pieces:
                self.spellings.append(spelling)
                self.pieces[pieces] = None
        return len(self.spellings) - before


class _Target(NamedTuple):
    """A word to edit, and how the loss may change with its embedding."""

    row: int
    span: Span
    pool: _Pool
    slope: Floats


class Shortlister:
    """Ranks random variants of the words with the largest gradients, to first order."""

    def __init__(self, encoder: Encoder, editor: Editor) -> None:
        self._encoder = encoder
        self._editor = editor
        self._pools = defaultdict[tuple[str, int], _Pool](_Pool)

    def shortlists(
        self, examples: Sequence[Example], gradients: Floats, kinds: Ints
    ) -> list[list[Edit]]:
        """For each example, edits of its kind, with the likely worst first.

        `gradients` are those of each example's loss at each token's embedding.
        """
        targets = [
            target
            for row, kind in enumerate(kinds.tolist())
            if kind in self._editor.weights
            for target in self._targets(row, examples[row], gradients[row], kind)
        ]
        gains: list[dict[Edit, float]] = [{} for _ in examples]
        for (row, span, pool, _), steps in zip(targets, self._steps(targets), strict=True):
            for i in 1 + np.argsort(-steps[1:])[:_EDITS_OF_A_WORD]:
                gains[row][Edit(*span, pool.spellings[i])] = steps[i] - steps[0]
        return [sorted(edits, key=edits.__getitem__, reverse=True) for edits in gains]

    def _targets(self, row: int, example: Example, gradients: Floats, kind: int) -> list[_Target]:
        spans, by_word = self._word_gradients(example, gradients)
        sizes = norm(by_word, axis=1)
        # A word's own gradient says little about a far step. The text's adds which way is wrong.
        direction = gradients.sum(axis=0)
        direction /= norm(direction) or 1
        pools = (
            (i, self._pool(example.text[slice(*spans[i])], kind))
            for i in np.argsort(-sizes)
            if sizes[i] and self._editor.may_edit(example.text, spans[i], kind)
        )
        targets = (
            _Target(row, spans[i], pool, _LOCAL_WEIGHT * by_word[i] + sizes[i] * direction)
            for i, pool in pools
            if len(pool.spellings) > 1
        )
        return list(islice(targets, _WORDS))

    def _word_gradients(self, example: Example, gradients: Floats) -> tuple[list[Span], Floats]:
        """The text's words, and the gradient at each. That of a word which is not read is 0."""
        field = len(example.context.before) if example.context else 0
        tokens = field_spans(self._encoder.tokenizer, example.input.edited())[field]
        tokens = tokens[: len(gradients)]
        spans = word_spans(example.text[: tokens.max()])
        words = np.array(spans, np.int64).reshape(-1, 2)
        overlaps = (tokens[:, 0] < words[:, 1:]) & (tokens[:, 1] > words[:, :1])
        # PyTorch multiplies, since NumPy would wake a second pool of threads.
        sums = torch.from_numpy(overlaps).float() @ torch.from_numpy(gradients[: len(tokens)])
        return spans, sums.numpy()

    def _pool(self, word: str, kind: int) -> _Pool:
        """The word's pool, which grows at the word's first, second, fourth... visit.

        It grows while most draws are new. A network of whole words reads nearly all of them alike.
        """
        pool = self._pools[word, kind]
        pool.visits += 1
        if pool.visits.bit_count() == 1:
            for _ in range(_MOST_ROUNDS):
                spellings = [word, *self._editor.variants(word, kind, _DRAWS)]
                if pool.add(spellings, self._encoder) <= _DRAWS / 2:
                    break
        return pool

    @torch.no_grad()
    def _steps(self, targets: Sequence[_Target]) -> list[Floats]:
        """For each target, how far along its slope each spelling's mean embedding lies."""
        if not targets:
            return []
        table = self._encoder.network.get_input_embeddings().weight
        sizes = np.array([len(target.pool.pieces) for target in targets])
        pieces = [each for target in targets for each in target.pool.pieces]
        ids = np.fromiter(chain.from_iterable(pieces), np.int64)
        starts = np.cumsum([0, *map(len, pieces[:-1])])
        means = functional.embedding_bag(
            torch.from_numpy(ids).to(table.device), table, torch.from_numpy(starts).to(table.device)
        )
        vectors = np.split(means.cpu().numpy(), sizes.cumsum()[:-1])
        return [
            np.einsum("ij,j", rows, target.slope)
            for rows, target in zip(vectors, targets, strict=True)
        ]
