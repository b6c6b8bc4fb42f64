"""The edits that adversarial training chooses from, as tables of token ids."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from textarmor.attacks import rules
from textarmor.attacks.characters import typos
from textarmor.core.arrays import Floats, Ints
from textarmor.defenses.sanitiser import Sanitiser
from textarmor.runtime.batching import Tokens, filled, pad
from textarmor.runtime.encoder import Encoder
from textarmor.tasks.loss import UNTAUGHT, EncodedExample
from textarmor.text import english
from textarmor.text.lexicon import load_lexicon
from textarmor.text.thesaurus import WordNetThesaurus, are_antonyms
from textarmor.text.tokens import Sequences, bounds_of
from textarmor.text.words import stretch

SEMANTIC, TYPO = range(2)
_MOST_WORDS, _MOST_SWAPPED = 8000, 3000  # the most frequent, which get typos, and synonyms too
_OPTIONS, _PIECES = 8, 5
_WATCHED = 10  # words of a text, those with the steepest gradients


def variants(word: str, kind: int, rng: np.random.Generator) -> list[str]:
    """A few synonyms or typos that the language rules allow."""
    span = stretch(word, 0, len(word))
    if not _editable(word):
        return []
    if kind == SEMANTIC:
        return sorted(WordNetThesaurus().faithful(span))[: _OPTIONS // 2]
    slips = typos(word)
    drawn = [slips[i] for i in rng.integers(len(slips), size=_OPTIONS)] if slips else []
    return list(rules.spell_no_other_word(span, drawn))


def _editable(word: str) -> bool:
    numeric = word in english.NUMBERS or not word.isalpha()
    return len(word) >= 3 and not numeric and not english.is_negation(word)


def _near_words(words: Sequence[str], device: torch.device) -> dict[str, list[str]]:
    """For each word, those of the others that are closest to it in meaning and tone."""
    words = [w for w in words if _editable(w) and w.lower() not in english.FUNCTION_WORDS]
    if not words:
        return {}
    cosines = load_lexicon(device).closeness(words, words)
    np.fill_diagonal(cosines, 0)
    found = {}
    for word, own in zip(words, cosines, strict=True):
        near = sorted(np.flatnonzero(own), key=lambda i: -own[i])[:_OPTIONS]
        found[word] = [words[i] for i in near if not are_antonyms(word, words[i])]
    return found


class Swaps:
    """A word that is one token has a few of each kind. The gradient then picks among them."""

    def __init__(
        self,
        encoder: Encoder,
        lessons: Sequence[EncodedExample],
        sanitiser: Sanitiser | None,
        kinds: Sequence[int],
        rng: np.random.Generator,
    ) -> None:
        tokenizer = encoder.tokenizer
        self._rng = rng
        self._table: nn.Embedding = encoder.network.get_input_embeddings()
        size = self._table.num_embeddings
        uses = np.bincount(np.concatenate([row.tokens.ids for row in lessons]), minlength=size)
        ids = {
            w: own[0]
            for w, own in zip(tokenizer.words, tokenizer.pieces(tokenizer.words), strict=True)
            if own
        }
        used = sorted((w for w in ids if uses[ids[w]]), key=lambda w: -uses[ids[w]])[:_MOST_WORDS]
        pieces = np.full((2, size, _OPTIONS, _PIECES), -1, np.int32)
        for kind in kinds:
            words = used[:_MOST_SWAPPED] if kind == SEMANTIC else used
            near = _near_words(words, encoder.device) if kind == SEMANTIC else {}
            options = [
                (word, i, new)
                for word in words
                for i, new in enumerate(
                    [*variants(word, kind, rng), *near.get(word, ())][:_OPTIONS]
                )
            ]
            # Some typos are learnt as the sanitiser passes them on, maybe as another word.
            read = [sanitiser.clean(new) if sanitiser and not i else new for _, i, new in options]
            for (word, i, _), own in zip(options, tokenizer.pieces(read), strict=True):
                if 0 < len(own) <= _PIECES and list(own) != [ids[word]]:
                    pieces[kind, ids[word], i, : len(own)] = own
        self._pieces = torch.from_numpy(pieces).to(encoder.device)
        self._editable = (self._pieces[..., 0] >= 0).any(dim=2)

    @torch.no_grad()
    def worst(
        self,
        lessons: Sequence[EncodedExample],
        ids: Tensor,
        slopes: Tensor,
        kinds: Ints,
        edits: Ints,
        scatter: Floats,
    ) -> list[EncodedExample]:
        """Each lesson with its number of `edits`: those that to first order raise its loss most.

        Its share in `scatter` of the other words are edited at random.
        """
        kind, rows = (
            torch.from_numpy(kinds).to(ids.device)[:, None],
            torch.arange(len(ids))[:, None],
        )
        slopes = slopes.float()
        steepness = slopes.norm(dim=2) * self._editable[kind, ids]
        places = steepness.topk(min(_WATCHED, ids.shape[1])).indices
        words, slopes = ids[rows, places], slopes[rows, places]
        pieces = self._pieces[kind, words].long()
        held = pieces >= 0
        starts = held.sum(dim=3).flatten().cumsum(0) - held.sum(dim=3).flatten()
        means = nn.functional.embedding_bag(pieces[held], self._table.weight, starts)
        moves = means.view(*pieces.shape[:3], -1) - self._table.weight[words][:, :, None]
        gains = (moves @ slopes[..., None])[..., 0].masked_fill(~held[..., 0], -torch.inf)
        gains, best = gains.masked_fill(steepness[rows, places][..., None] == 0, -torch.inf).max(
            dim=2
        )
        gains, order = gains.sort(dim=1, descending=True)
        ranks, allowed = torch.arange(order.shape[1]), torch.from_numpy(edits)[:, None]
        taken = gains.isfinite() & (ranks < allowed).to(ids.device)
        edited = self._scattered(ids, kinds, scatter)
        chosen = taken.nonzero()[:, 0], order[taken]
        edited[chosen[0], places[chosen]] = pieces[(*chosen, best[chosen])].int()
        return _spliced(lessons, edited.cpu().numpy())

    def _scattered(self, ids: Tensor, kinds: Ints, shares: Floats) -> Tensor:
        """The pieces of each token: itself, or for each row's share of words a random edit."""
        scattered = torch.from_numpy(self._rng.random(ids.shape) < shares[:, None])
        rows, places = scattered.nonzero(as_tuple=True)
        options = torch.from_numpy(self._rng.integers(_OPTIONS, size=len(rows)))
        edited = nn.functional.pad(ids[..., None].int(), (0, _PIECES - 1), value=-1)
        drawn = self._pieces[torch.from_numpy(kinds)[rows], ids[rows, places], options]
        edited[rows, places] = drawn.where(drawn[:, :1] >= 0, edited[rows, places])
        return edited


def _spliced(lessons: Sequence[EncodedExample], pieces: Ints) -> list[EncodedExample]:
    """From the pieces of each place of a padded batch. A word's tag stays on its first piece."""
    held = (pieces >= 0) & filled([lesson.tokens.ids for lesson in lessons])[..., None]
    bounds, targets = bounds_of(held.sum(axis=(1, 2))), [lesson.targets for lesson in lessons]
    if targets[0].ndim:
        tags = np.full(pieces.shape, UNTAUGHT)
        tags[..., 0] = pad(targets, UNTAUGHT)
        targets = Sequences(tags[held], bounds).rows()
    rows = zip(lessons, Sequences(pieces[held], bounds).rows(), targets, strict=True)
    return [
        EncodedExample(Tokens(ids, old.tokens.segments and [0] * len(ids)), t)
        for old, ids, t in rows
    ]
