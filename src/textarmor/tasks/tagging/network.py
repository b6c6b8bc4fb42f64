"""A transformer that tags each word by its first token."""

from collections.abc import Sequence

import numpy as np
import regex

from textarmor.core.arrays import Ints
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
_NEVER = -30.0


def words_of(text: str, tokenised: bool) -> Spans:
    return [match.span() for match in (_TOKEN if tokenised else _WORD_OR_MARK).finditer(text)]


def first_tokens(window: Window, words: Spans) -> tuple[Ints, Ints]:
    """The words that have a token in the window, and the first such token of each."""
    starts, ends = np.array(words, np.int64).reshape(-1, 2).T
    owner = np.searchsorted(starts, window.spans[:, 1]) - 1
    tokens = np.flatnonzero(owner >= 0)
    tokens = tokens[ends[owner[tokens]] >= window.spans[tokens, 1]]
    owners, first = np.unique(owner[tokens], return_index=True)
    return owners, tokens[first]


class NetworkTagger(Tagger):
    encoder: Encoder

    def __init__(
        self, name: str, labels: Sequence[str], encoder: Encoder, *, truncates: bool = False
    ) -> None:
        """One that `truncates` reads only the start of a long text, as a pipeline does."""
        self.name = name
        self.labels = tuple(labels)
        self.encoder = encoder
        self._truncates = truncates

    def visible(self, text: str) -> tuple[int, int]:
        return self.encoder.tokenizer.visible(text) if self._truncates else (0, len(text))

    def tag(self, texts: Sequence[str], *, draft: bool = False) -> list[Tagging]:
        """A long text is read in windows, and a word is tagged where it has most context."""
        assert isinstance(self.encoder.tokenizer, Subwords)
        windows = self.encoder.tokenizer.windows(listed(texts))
        if self._truncates:
            windows = [own[:1] for own in windows]
        rows = [window.tokens for own in windows for window in own]
        outputs = iter(self.encoder.per_token(rows, draft=draft))
        unread = [0 if parse_tag(tag)[0] == OUTSIDE else _NEVER for tag in self.labels]
        found = []
        for text, own in zip(texts, windows, strict=True):
            words = words_of(text, self.tokenised)
            scores, context = (
                np.tile(np.array(unread, np.float32), (len(words), 1)),
                np.full(len(words), -1),
            )
            for window in own:
                logs = next(outputs).float().log_softmax(1).cpu().numpy()
                owners, tokens = first_tokens(window, words)
                room = np.minimum(tokens, len(logs) - tokens)
                better = room > context[owners]
                scores[owners[better]], context[owners[better]] = logs[tokens[better]], room[better]
            if np.isnan(scores).any():
                raise InputError(f"The model {self.name} returned NaN or infinite logits.")
            tags = [self.labels[i] for i in scores.argmax(axis=1).tolist()]
            found.append(Tagging(entities_of(words, tags), words, scores))
        return found
