"""The words that a masked language model would put in a word's place."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch

from textarmor.core.arrays import Floats, Ints
from textarmor.runtime.batching import Tokens, Window
from textarmor.runtime.device import fastest_dtype
from textarmor.runtime.pretrained import Subwords, load_encoder
from textarmor.text import english
from textarmor.text.words import Offer, Word, stretch

MODEL = "distilbert/distilbert-base-uncased"
_WINDOW = 128
_CHOICES = 32
_COPIES = 3  # of a window, among which its words of several pieces are masked
_CONTEXT = 100  # characters on each side
_LESS_LIKELY, _UNLIKELY = 2.5, 9.0  # in nats: below the word itself, and below the likeliest one
_STEP, _MOST_KEPT = 256, 20_000


class MaskedLanguageModel:
    """As in BERT-Attack, a word stays in view, so that its replacements stay near its meaning.

    A word of several pieces is masked whole instead. It then costs no more than any other word.
    """

    def __init__(self, device: torch.device) -> None:
        dtype = fastest_dtype(device)
        self._encoder = load_encoder("AutoModelForMaskedLM", MODEL, device, _WINDOW, dtype=dtype)
        assert isinstance(self._encoder.tokenizer, Subwords)
        network, self._tokenizer = self._encoder.network, self._encoder.tokenizer
        self._words = [w for w in self._tokenizer.words if w in english.frequency_ranks()]
        ids = [pieces[0] for pieces in self._tokenizer.pieces(self._words)]
        decoder = network.get_output_embeddings()
        self._weight, self._bias = (p.detach()[ids] for p in decoder.parameters())
        network.set_output_embeddings(torch.nn.Identity())  # only the wanted places are decoded
        self._index = {word: i for i, word in enumerate(self._words)}
        self._fits: dict[Offer, list[str]] = {}  # several attacks ask the same

    def fitting(self, offers: Sequence[Offer]) -> list[list[str]]:
        """For each word, the options that read about as naturally in its place as it does."""
        if len(self._fits) > _MOST_KEPT:
            self._fits.clear()
        new = [offer for offer in offers if offer not in self._fits]
        for start in range(0, len(new), _STEP):
            part = new[start : start + _STEP]
            scored = self._scores([word for word, _ in part])
            for word, options in part:
                scores = scored.get(word)
                self._fits[word, options] = (
                    [] if scores is None else self._fit(word, options, scores)
                )
        return [self._fits[offer] for offer in offers]

    def _fit(self, word: Word, options: Sequence[str], scores: Floats) -> list[str]:
        least = scores.max() - _UNLIKELY
        if (own := self._index.get(word.text.lower())) is not None:
            least = min(scores[own] - _LESS_LIKELY, least + _LESS_LIKELY)
        known = (new for new in options if new.lower() in self._index)
        return [new for new in known if scores[self._index[new.lower()]] >= least]

    def _scores(self, words: Sequence[Word]) -> dict[Word, Floats]:
        """How likely each of our words is in the place of each of these, with that one masked."""
        passages = [_in_passage(word) for word in words]
        windows = self._tokenizer.windows([passage.source for passage in passages])
        rows, slots = [], {}
        for word, passage, (window, *_) in zip(words, passages, windows, strict=True):
            tokens, places = self._masked(window, list(_pieces(window, [passage]).items()))
            if places and word not in slots:
                rows.append(tokens)
                slots[word] = places[passage]
        if not rows:
            return {}
        outputs = zip(self._encoder.per_token(rows), slots.values(), strict=True)
        states = torch.stack([own[place] for own, place in outputs])
        scores = torch.addmm(self._bias, states, self._weight.T).float().cpu().numpy()
        return dict(zip(slots, scores, strict=True))

    def fill(self, texts: Sequence[tuple[Word, ...]]) -> list[dict[Word, list[str]]]:
        """For the given words of each text, their replacements in lower case, likeliest first."""
        rows: list[Tokens] = []
        slots: list[dict[Word, int]] = []
        sources = [words[0].source[: words[-1].end + 200] for words in texts]
        for words, windows in zip(texts, self._tokenizer.windows(sources), strict=True):
            waiting = list(words)
            for window in windows:
                pieces = _pieces(window, waiting)
                waiting = [word for word in waiting if word not in pieces]
                whole = {word: tokens[0] for word, tokens in pieces.items() if len(tokens) == 1}
                split = [item for item in pieces.items() if item[0] not in whole]
                copies = [self._masked(window, split[i::_COPIES]) for i in range(_COPIES)]
                for tokens, places in ((window.tokens, whole), *copies):
                    if places:
                        rows.append(tokens)
                        slots.append(places)
        found: dict[Word, list[str]] = {}
        for places, states in zip(slots, self._encoder.per_token(rows), strict=True):
            scores = torch.addmm(self._bias, states[list(places.values())], self._weight.T)
            for word, best in zip(places, scores.topk(_CHOICES).indices.tolist(), strict=True):
                found[word] = [self._words[i] for i in best]
        return [{word: found[word] for word in words if word in found} for words in texts]

    def _masked(
        self, window: Window, words: Sequence[tuple[Word, Ints]]
    ) -> tuple[Tokens, dict[Word, int]]:
        """Masks are placed by position, so a "[MASK]" in the text is never taken for one."""
        ids, kept = np.array(window.tokens.ids), np.ones(len(window.spans), bool)
        for _, tokens in words:
            ids[tokens[0]], kept[tokens[1:]] = self._tokenizer.original.mask_token_id, False
        return Tokens(ids[kept]), {word: int(kept[: tokens[0]].sum()) for word, tokens in words}


def _in_passage(word: Word) -> Word:
    start = max(word.start - _CONTEXT, 0)
    return stretch(word.source[start : word.end + _CONTEXT], word.start - start, word.end - start)


def _pieces(window: Window, words: Sequence[Word]) -> dict[Word, Ints]:
    """The tokens of each word that the window holds whole."""
    (starts, ends), found = window.spans.T, dict[Word, Ints]()
    last = ends.max()
    for word in (word for word in words if word.end <= last):
        tokens = np.flatnonzero((starts < word.end) & (ends > word.start))
        if len(tokens) and (starts[tokens[0]], ends[tokens[-1]]) == (word.start, word.end):
            found[word] = tokens
    return found


@cache
def load_masked_lm(device: torch.device) -> MaskedLanguageModel:
    return MaskedLanguageModel(device)
