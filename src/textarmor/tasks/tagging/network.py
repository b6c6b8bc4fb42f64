"""A transformer that tags each word by its first token."""

from collections.abc import Iterator, Sequence

import numpy as np
import regex
from torch import Tensor

from textarmor.core.arrays import Floats, Ints
from textarmor.core.errors import InputError
from textarmor.data.tags import OUTSIDE, parse_tag
from textarmor.runtime.batching import Window
from textarmor.runtime.encoder import Encoder
from textarmor.runtime.pretrained import Subwords
from textarmor.tasks.model import listed
from textarmor.tasks.tagging.entities import Spans, entities_of
from textarmor.tasks.tagging.model import Tagger, Tagging

_TOKEN = regex.compile(r"[^ ]+")
_WORD_OR_MARK = regex.compile(r"\p{Han}|[[\w\p{Cf}]--\p{Han}]+|\S", regex.V1)
_NEVER = -30.0  # the log-probability of any entity tag at a word that was not read


def words_of(text: str, tokenised: bool) -> Spans:
    """The spans that get a tag: the tokens between spaces, or else words and punctuation marks."""
    pattern = _TOKEN if tokenised else _WORD_OR_MARK
    return [match.span() for match in pattern.finditer(text)]


def first_tokens(window: Window, words: Spans) -> tuple[Ints, Ints]:
    """The indices of the words that have a token in the window, and of each one's first token."""
    starts, ends = np.array(words, np.int64).reshape(-1, 2).T
    # A token belongs to the last word that starts before the token ends, if it ends in that word.
    word_of_token = np.searchsorted(starts, window.spans[:, 1]) - 1
    tokens = np.flatnonzero(word_of_token >= 0)
    tokens = tokens[ends[word_of_token[tokens]] >= window.spans[tokens, 1]]
    word_indices, first = np.unique(word_of_token[tokens], return_index=True)
    return word_indices, tokens[first]


class NetworkTagger(Tagger):
    """A transformer with a head for token classification."""

    encoder: Encoder

    def __init__(
        self, name: str, labels: Sequence[str], encoder: Encoder, *, truncates: bool = False
    ) -> None:
        """A tagger that `truncates` reads only the start of a long text, as a pipeline does."""
        self.name = name
        self.labels = tuple(labels)
        self.encoder = encoder
        self._truncates = truncates

    def visible(self, text: str) -> tuple[int, int]:
        return self.encoder.tokenizer.visible(text) if self._truncates else (0, len(text))

    def tag(self, texts: Sequence[str], *, draft: bool = False) -> list[Tagging]:
        assert isinstance(self.encoder.tokenizer, Subwords)
        windows = self.encoder.tokenizer.windows(listed(texts))
        if self._truncates:
            windows = [text_windows[:1] for text_windows in windows]
        rows = [window.tokens for text_windows in windows for window in text_windows]
        outputs = iter(self.encoder.per_token(rows, draft=draft))
        unread = np.array([_unread_score(tag) for tag in self.labels], np.float32)
        taggings = []
        for text, text_windows in zip(texts, windows, strict=True):
            words = words_of(text, self.tokenised)
            scores = _word_scores(words, text_windows, outputs, unread)
            if np.isnan(scores).any():
                raise InputError(f"The model {self.name} returned NaN or infinite logits.")
            tags = [self.labels[i] for i in scores.argmax(axis=1).tolist()]
            taggings.append(Tagging(entities_of(words, tags), words, scores))
        return taggings


def _unread_score(tag: str) -> float:
    return 0 if parse_tag(tag)[0] == OUTSIDE else _NEVER


def _word_scores(
    words: Spans, windows: Sequence[Window], outputs: Iterator[Tensor], unread: Floats
) -> Floats:
    """Each word's log-probabilities, from the window in which it has most context.

    It takes one of the `outputs` for each window. A word that is in no window gets `unread`.
    """
    scores = np.tile(unread, (len(words), 1))
    best_context = np.full(len(words), -1)
    for window in windows:
        token_scores = next(outputs).float().log_softmax(1).cpu().numpy()
        word_indices, token_indices = first_tokens(window, words)
        # A token's context is its distance from the nearer edge of the window.
        context = np.minimum(token_indices, len(token_scores) - token_indices)
        better = context > best_context[word_indices]
        scores[word_indices[better]] = token_scores[token_indices[better]]
        best_context[word_indices[better]] = context[better]
    return scores
