"""The words that a masked language model would put in a word's place."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
import torch

from textarmor.core.arrays import Floats, Ints
from textarmor.core.caching import per_run
from textarmor.runtime.batching import Tokens, Window
from textarmor.runtime.device import fastest_dtype
from textarmor.runtime.pretrained import Subwords, load_encoder
from textarmor.text.language import Language
from textarmor.text.words import Offer, Word, stretch

_WINDOW = 128  # tokens
_CHOICES = 32  # replacements for each word
_COPIES = 3  # masked copies of a window, among which its words of several tokens are shared out
_LOOKAHEAD = 200  # characters that `fill` reads after a text's last given word
_CONTEXT = 100  # characters on each side of a word whose options are scored
_LESS_LIKELY = 2.5  # nats by which a fitting word may trail the word that it replaces
_UNLIKELY = 9.0  # nats by which a fitting word may trail the likeliest word
_SCORED_AT_ONCE = 256
_MOST_CACHED = 20_000


class _Request(NamedTuple):
    """Tokens for the network, and the position at which each word is to be predicted."""

    tokens: Tokens
    positions: dict[Word, int]


class MaskedLanguageModel:
    """Proposes and scores replacements among a language's common words."""

    def __init__(self, device: torch.device, language: Language) -> None:
        assert language.masked_model
        self._encoder = load_encoder(
            "AutoModelForMaskedLM",
            language.masked_model,
            device,
            _WINDOW,
            dtype=fastest_dtype(device),
        )
        assert isinstance(self._encoder.tokenizer, Subwords)
        self._tokenizer = self._encoder.tokenizer
        common = language.frequency_ranks()
        self.words = [word for word in self._tokenizer.words if word in common]
        """The words that it can predict."""
        self._index = {word: i for i, word in enumerate(self.words)}
        self._fitting: dict[Offer, list[str]] = {}  # several attacks make the same offers

        # Take the output layer out of the network, to run it on only the wanted words and places.
        ids = [pieces[0] for pieces in self._tokenizer.pieces(self.words)]
        decoder = self._encoder.network.get_output_embeddings()
        self._weight = decoder.weight.detach()[ids]
        self._bias = decoder.bias.detach()[ids]
        self._encoder.network.set_output_embeddings(torch.nn.Identity())

    def fill(self, texts: Sequence[tuple[Word, ...]]) -> list[dict[Word, list[str]]]:
        """For the given words of each text, their replacements, likeliest first."""
        choices = {word: self.likeliest(logits) for word, logits in self.predictions(texts)}
        return [{word: choices[word] for word in words if word in choices} for words in texts]

    def predictions(
        self, texts: Sequence[tuple[Word, ...]], copies: int = _COPIES
    ) -> Iterator[tuple[Word, Floats]]:
        """The given words of each text, with the logit of each of `words` in their place.

        As in BERT-Attack, a word is left unmasked, so that its replacements stay near its meaning,
        and one pass serves all words. A word of several tokens is replaced by a single mask, so
        that one prediction covers it. Such words are shared out among `copies` more passes.
        """
        sources = [words[0].source[: words[-1].end + _LOOKAHEAD] for words in texts]
        requests = []
        for words, windows in zip(texts, self._tokenizer.windows(sources), strict=True):
            requests += self._fill_requests(words, windows, copies)
        outputs = self._encoder.per_token([request.tokens for request in requests])
        states = {
            word: output[position]
            for request, output in zip(requests, outputs, strict=True)
            for word, position in request.positions.items()
        }
        for words in batched(states, _SCORED_AT_ONCE, strict=False):
            logits = self._decode(torch.stack([states[word] for word in words]))
            yield from zip(words, logits.float().cpu().numpy(), strict=True)

    def likeliest(self, logits: Floats, count: int = _CHOICES) -> list[str]:
        """The words of the highest logits, in order."""
        return [self.words[i] for i in torch.from_numpy(logits).topk(count).indices.tolist()]

    def embeddings(self, words: Sequence[str]) -> Floats:
        """The mean input embedding of each word's tokens."""
        return self._encoder.embed(words).cpu().numpy()

    def fitting(self, offers: Sequence[Offer]) -> list[list[str]]:
        """For each word, the options that read about as naturally in its place as it does."""
        if len(self._fitting) > _MOST_CACHED:
            self._fitting.clear()
        new = [offer for offer in offers if offer not in self._fitting]
        for batch in batched(new, _SCORED_AT_ONCE, strict=False):
            scores = self.masked_logits([word for word, _ in batch])
            for word, options in batch:
                self._fitting[word, options] = self._likely(word, options, scores.get(word))
        return [self._fitting[offer] for offer in offers]

    def _fill_requests(
        self, words: Sequence[Word], windows: Sequence[Window], copies: int
    ) -> list[_Request]:
        """Each word is predicted in the first window that holds it whole."""
        requests = []
        waiting = list(words)
        for window in windows:
            pieces = _pieces(window, waiting)
            waiting = [word for word in waiting if word not in pieces]
            whole = {word: tokens[0] for word, tokens in pieces.items() if len(tokens) == 1}
            split = [(word, tokens) for word, tokens in pieces.items() if word not in whole]
            requests.append(_Request(Tokens(window.tokens.ids), whole))
            requests += [self._masked(window, split[i::copies]) for i in range(copies)]
        return [request for request in requests if request.positions]

    def _likely(self, word: Word, options: Sequence[str], scores: Floats | None) -> list[str]:
        """The options that score high enough. Those outside the vocabulary are dropped."""
        if scores is None:
            return []
        least = scores.max() - _UNLIKELY
        original = self.position(word.text)
        if original is not None:
            # An option must be near the original, or near the likeliest by a stricter margin.
            least = min(scores[original] - _LESS_LIKELY, least + _LESS_LIKELY)
        positions = ((new, self.position(new)) for new in options)
        return [new for new, at in positions if at is not None and scores[at] >= least]

    def position(self, word: str) -> int | None:
        """The word's index in an array of scores, or None if it is not in the vocabulary."""
        return self._index.get(word.lower())

    def masked_logits(self, words: Sequence[Word]) -> dict[Word, Floats]:
        """For each word, the logit of every common word in its place when it is masked."""
        passages = [_in_passage(word) for word in words]
        windows = self._tokenizer.windows([passage.source for passage in passages])
        rows = []
        positions = {}
        for word, passage, (window, *_) in zip(words, passages, windows, strict=True):
            request = self._masked(window, list(_pieces(window, [passage]).items()))
            if request.positions and word not in positions:
                rows.append(request.tokens)
                positions[word] = request.positions[passage]
        if not rows:
            return {}
        outputs = zip(self._encoder.per_token(rows), positions.values(), strict=True)
        scores = self._decode(torch.stack([states[position] for states, position in outputs]))
        return dict(zip(positions, scores.float().cpu().numpy(), strict=True))

    def _decode(self, states: torch.Tensor) -> torch.Tensor:
        return torch.addmm(self._bias, states, self._weight.T)

    def _masked(self, window: Window, words: Sequence[tuple[Word, Ints]]) -> _Request:
        """The window with each word's tokens replaced by one mask.

        Masks are tracked by position, so a "[MASK]" in the text is never taken for one.
        """
        ids = np.array(window.tokens.ids)
        kept = np.ones(len(window.spans), bool)
        for _, tokens in words:
            ids[tokens[0]] = self._tokenizer.original.mask_token_id
            kept[tokens[1:]] = False
        # A mask's new position is the number of kept tokens before it.
        positions = {word: int(kept[: tokens[0]].sum()) for word, tokens in words}
        return _Request(Tokens(ids[kept]), positions)


def _in_passage(word: Word) -> Word:
    """The word with its source cut to `_CONTEXT` characters on each side."""
    start = max(word.start - _CONTEXT, 0)
    return stretch(word.source[start : word.end + _CONTEXT], word.start - start, word.end - start)


def _pieces(window: Window, words: Sequence[Word]) -> dict[Word, Ints]:
    """The positions of each word's tokens, for the words that the window holds whole."""
    starts, ends = window.spans.T
    window_end = ends.max()
    pieces: dict[Word, Ints] = {}
    for word in words:
        if word.end > window_end:
            continue
        tokens = np.flatnonzero((starts < word.end) & (ends > word.start))
        if len(tokens) and starts[tokens[0]] == word.start and ends[tokens[-1]] == word.end:
            pieces[word] = tokens
    return pieces


@per_run
def load_masked_lm(device: torch.device, language: Language) -> MaskedLanguageModel:
    """The run's masked language model for the language."""
    return MaskedLanguageModel(device, language)
