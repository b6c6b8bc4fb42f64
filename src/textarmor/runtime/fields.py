"""Where the tokens of an input lie in each of its fields."""

import numpy as np

from textarmor.core.arrays import Ints
from textarmor.core.input import Input, Text
from textarmor.runtime.encoder import Tokenizer
from textarmor.runtime.pretrained import Subwords


def field_spans(tokenizer: Tokenizer, text: Text) -> list[Ints]:
    """For each field, the span in it of every token of the input. Other tokens have none."""
    if isinstance(text, str):
        return [tokenizer.spans(text)]
    if isinstance(tokenizer, Subwords):
        spans, fields = tokenizer.pair_spans(text)
    else:  # a vocabulary of words reads one field after the other
        parts = [tokenizer.spans(field) for field in text]
        spans = np.concatenate(parts)
        fields = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return [np.where(fields[:, None] == field, spans, 0) for field in range(len(text))]


def visible_span(tokenizer: Tokenizer, input: Input) -> tuple[int, int]:
    """The span of the editable text that is read. Subwords share one limit with the context."""
    if input.context is None or not isinstance(tokenizer, Subwords):
        return tokenizer.visible(input.text)
    spans = field_spans(tokenizer, input.edited())[len(input.context.before)]
    return tokenizer.span_read(input.text, spans)
