"""The edits that adversarial training chooses from, as tables of token ids.

A "variant" is a synonym or a typo of a word, and its "pieces" are the tokens that spell it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.dataset import Example
from textarmor.defenses.sanitiser import Sanitiser
from textarmor.defenses.variants import MOST_VARIANTS, SEMANTIC, is_editable, variants
from textarmor.runtime.batching import Tokens, filled, pad
from textarmor.runtime.encoder import Encoder, Tokenizer
from textarmor.runtime.fields import field_spans
from textarmor.tasks.hardening.hardening import Hardening
from textarmor.tasks.loss import EncodedExample
from textarmor.text.languages.english import ENGLISH
from textarmor.text.lexicon import load_lexicon
from textarmor.text.tokens import Sequences, bounds_of

_WORDS_WITH_TYPOS = 8000  # the most frequent ones
_WORDS_WITH_SYNONYMS = 3000
_MOST_PIECES = 5  # a variant with more tokens is left out
_NO_PIECE = -1
_CANDIDATE_WORDS = 10  # edits are chosen among the words of a text with the largest gradients


class EditPlan(NamedTuple):
    """How each row of a batch is to be edited."""

    kinds: Ints
    """`SEMANTIC` or `TYPO`."""
    counts: Ints
    """How many edits the gradient chooses."""
    random_shares: Floats
    """The share of the other words that are edited at random."""
    fixed: Masks | None = None
    """For pairs, the tokens of the padded batch that belong to a field that is never edited."""


class Swaps:
    """A few variants of each word that is one token, among which the gradient then picks."""

    def __init__(
        self,
        encoder: Encoder,
        hardening: Hardening,
        examples: Sequence[EncodedExample],
        sanitiser: Sanitiser | None,
        kinds: Sequence[int],
        rng: np.random.Generator,
    ) -> None:
        self._hardening = hardening
        self._rng = rng
        self._embeddings: nn.Embedding = encoder.network.get_input_embeddings()
        size = self._embeddings.num_embeddings
        word_ids = _frequent_words(encoder.tokenizer, examples, size)
        table = np.full((2, size, MOST_VARIANTS, _MOST_PIECES), _NO_PIECE, np.int32)
        for kind in kinds:
            by_word = _variants_by_word(list(word_ids), kind, encoder.device, rng)
            _fill(table[kind], by_word, word_ids, encoder.tokenizer, sanitiser)
        self._pieces = torch.from_numpy(table).to(encoder.device)
        """Each variant's tokens, padded with `_NO_PIECE`: (kinds, token ids, variants, pieces)."""
        self._editable = (self._pieces[..., 0] != _NO_PIECE).any(dim=2)

    @torch.no_grad()
    def worst(
        self, examples: Sequence[EncodedExample], ids: Tensor, gradients: Tensor, plan: EditPlan
    ) -> list[EncodedExample]:
        """Each example with the edits that, to first order, raise its loss most.

        `ids` are the examples as a padded batch, and `gradients` those of its embeddings.
        """
        kinds = torch.from_numpy(plan.kinds).to(ids.device)[:, None]
        rows = torch.arange(len(ids))[:, None]
        gradients = gradients.float()
        # A token that may not be edited gets a saliency of 0.
        saliency = gradients.norm(dim=2) * self._editable[kinds, ids]
        if plan.fixed is not None:
            saliency[torch.from_numpy(plan.fixed)] = 0
        positions = saliency.topk(min(_CANDIDATE_WORDS, ids.shape[1])).indices
        word_ids = ids[rows, positions]
        pieces = self._pieces[kinds, word_ids].long()

        gains = self._loss_gains(word_ids, pieces, gradients[rows, positions])
        gains = gains.masked_fill(saliency[rows, positions][..., None] == 0, -torch.inf)
        word_gains, best_variants = gains.max(dim=2)
        chosen_rows, chosen_words = _largest(word_gains, plan.counts)
        chosen = chosen_rows, chosen_words

        edited = self._randomly_edited(ids, plan)
        edited[chosen_rows, positions[chosen]] = pieces[*chosen, best_variants[chosen]].int()
        return self._spliced(examples, edited.cpu().numpy())

    def _loss_gains(self, word_ids: Tensor, pieces: Tensor, gradients: Tensor) -> Tensor:
        """By how much each variant would raise the loss, of shape (rows, words, variants)."""
        table = self._embeddings.weight
        present = pieces != _NO_PIECE
        lengths = present.sum(dim=3).flatten()
        # A variant's embedding is the mean of its pieces'. The last argument is where each starts.
        means = nn.functional.embedding_bag(pieces[present], table, lengths.cumsum(0) - lengths)
        moves = means.view(*pieces.shape[:3], -1) - table[word_ids][:, :, None]
        gains = (moves @ gradients[..., None])[..., 0]
        return gains.masked_fill(~present[..., 0], -torch.inf)

    def _randomly_edited(self, ids: Tensor, plan: EditPlan) -> Tensor:
        """The pieces of each token: itself, or for each row's share of words a random variant."""
        drawn = self._rng.random(ids.shape) < plan.random_shares[:, None]
        if plan.fixed is not None:
            drawn &= ~plan.fixed
        rows, positions = torch.from_numpy(drawn).nonzero(as_tuple=True)
        choices = torch.from_numpy(self._rng.integers(MOST_VARIANTS, size=len(rows)))
        edited = nn.functional.pad(ids[..., None].int(), (0, _MOST_PIECES - 1), value=_NO_PIECE)
        pieces = self._pieces[torch.from_numpy(plan.kinds)[rows], ids[rows, positions], choices]
        # A token stays as it is if the drawn slot holds no variant.
        edited[rows, positions] = pieces.where(pieces[:, :1] != _NO_PIECE, edited[rows, positions])
        return edited

    def _spliced(self, examples: Sequence[EncodedExample], pieces: Ints) -> list[EncodedExample]:
        """The examples that the pieces at each position of a padded batch add up to."""
        unpadded = filled([example.tokens.ids for example in examples])
        present = (pieces != _NO_PIECE) & unpadded[..., None]
        id_rows = Sequences(pieces[present], bounds_of(present.sum(axis=(1, 2)))).rows()
        old_targets = [example.targets for example in examples]
        new_targets = self._hardening.edited_targets(old_targets, present)
        spliced = []
        rows = zip(examples, id_rows, new_targets, present.sum(axis=2), strict=True)
        for example, ids, targets, piece_counts in rows:
            segments = example.tokens.segments
            if segments:
                segments = np.repeat(segments, piece_counts[: len(segments)]).tolist()
            spliced.append(EncodedExample(Tokens(ids, segments), targets))
        return spliced


def fixed_tokens(tokenizer: Tokenizer, examples: Sequence[Example]) -> Masks | None:
    """For a padded batch of pairs, the tokens that lie outside the editable field."""
    lengths = []
    for example in examples:
        if example.context is None:
            return None
        spans = field_spans(tokenizer, example.input.edited())[len(example.context.before)]
        # A token outside the editable field has an empty span in it.
        lengths.append(spans[:, 1] - spans[:, 0])
    outside: Masks = pad(lengths) == 0
    return outside


def _largest(gains: Tensor, counts: Ints) -> tuple[Tensor, Tensor]:
    """The rows and columns of each row's largest finite gains, as many as its count."""
    gains, order = gains.sort(dim=1, descending=True)
    within_count = torch.arange(order.shape[1]) < torch.from_numpy(counts)[:, None]
    taken = gains.isfinite() & within_count.to(gains.device)
    return taken.nonzero()[:, 0], order[taken]


def _frequent_words(
    tokenizer: Tokenizer, examples: Sequence[EncodedExample], size: int
) -> dict[str, int]:
    """The ids of the examples' one-token words, the most frequent first."""
    all_ids = np.concatenate([example.tokens.ids for example in examples])
    counts = np.bincount(all_ids, minlength=size)
    with_pieces = zip(tokenizer.words, tokenizer.pieces(tokenizer.words), strict=True)
    ids = {word: pieces[0] for word, pieces in with_pieces if pieces and counts[pieces[0]]}
    ranked = sorted(ids, key=lambda word: -counts[ids[word]])
    return {word: ids[word] for word in ranked[:_WORDS_WITH_TYPOS]}


def _variants_by_word(
    words: Sequence[str], kind: int, device: torch.device, rng: np.random.Generator
) -> dict[str, list[str]]:
    neighbours = {}
    if kind == SEMANTIC:
        words = words[:_WORDS_WITH_SYNONYMS]
        neighbours = _neighbours(words, device)
    return {
        word: [*variants(word, kind, rng), *neighbours.get(word, ())][:MOST_VARIANTS]
        for word in words
    }


def _neighbours(words: Sequence[str], device: torch.device) -> dict[str, list[str]]:
    """For each word, those of the others that are closest to it in meaning and tone."""
    words = [
        word for word in filter(is_editable, words) if word.lower() not in ENGLISH.function_words
    ]
    if not words:
        return {}
    closeness = load_lexicon(device).closeness(words, words)
    np.fill_diagonal(closeness, 0)
    neighbours = {}
    for word, cosines in zip(words, closeness, strict=True):
        closest = sorted(np.flatnonzero(cosines), key=lambda i: -cosines[i])[:MOST_VARIANTS]
        neighbours[word] = [words[i] for i in closest if not ENGLISH.are_antonyms(word, words[i])]
    return neighbours


def _fill(
    table: Ints,
    variants_by_word: dict[str, list[str]],
    word_ids: dict[str, int],
    tokenizer: Tokenizer,
    sanitiser: Sanitiser | None,
) -> None:
    """Write the variants' tokens into a table of shape (token ids, variants, pieces)."""
    cells = []
    spellings = []
    for word, word_variants in variants_by_word.items():
        for slot, variant in enumerate(word_variants):
            cells.append((word_ids[word], slot))
            # Each word's first variant is learnt as the sanitiser repairs it, rightly or not.
            spellings.append(sanitiser.clean(variant) if sanitiser and slot == 0 else variant)
    for (word_id, slot), pieces in zip(cells, tokenizer.pieces(spellings), strict=True):
        if 0 < len(pieces) <= _MOST_PIECES and list(pieces) != [word_id]:
            table[word_id, slot, : len(pieces)] = pieces
