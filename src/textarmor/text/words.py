"""Words and sentences, in any script."""

from collections.abc import Callable
from typing import NamedTuple

import regex

_WORD = regex.compile(
    r"[\p{L}\p{N}][\w\u00ad]*(?:['’]\w+)*"  # \w holds marks and joiners
    r"|(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X"
)
_SENTENCE_GAP = regex.compile(r"[.!?。]\s+|\n\s*|(?:<br ?/?>)+")


class Word(NamedTuple):
    """A word where it stands. `before` and `after` are its neighbours in lower case, or empty."""

    text: str
    start: int
    end: int
    before: str
    after: str
    source: str


Offer = tuple[Word, tuple[str, ...]]
"""A word, and the replacements proposed for it."""


def stretch(text: str, start: int, end: int) -> Word:
    """Any span as a word, so that it can be edited like one. An empty span is an insertion."""
    return Word(text[start:end], start, end, "", "", text)


def word_spans(text: str) -> list[tuple[int, int]]:
    return [match.span() for match in _WORD.finditer(text)]


def find_words(text: str, wanted: Callable[[str], bool] = bool) -> list[Word]:
    spans = word_spans(text)

    def neighbour(index: int, gap: int) -> str:
        adjacent = 0 <= index < len(spans) and text[spans[gap][1] : spans[gap + 1][0]].isspace()
        return text[slice(*spans[index])].lower() if adjacent else ""

    return [
        Word(text[start:end], start, end, neighbour(i - 1, i - 1), neighbour(i + 1, i), text)
        for i, (start, end) in enumerate(spans)
        if wanted(text[start:end])
    ]


def graphemes(word: str) -> list[str]:
    """What a reader sees as characters: each letter with its marks."""
    return list(word) if word.isascii() else regex.findall(r"\X", word)


def sentence_starts(text: str) -> list[int]:
    return [0, *(gap.end() for gap in _SENTENCE_GAP.finditer(text))]


def sentences(text: str) -> list[Word]:
    """Without the white space and line breaks around them."""
    gaps = list(_SENTENCE_GAP.finditer(text))
    ends = [*(gap.start() + (gap[0][0] in ".!?。") for gap in gaps), len(text)]
    found = []
    for start, end in zip(sentence_starts(text), ends, strict=True):
        if body := text[start:end].strip():
            start = text.index(body, start)
            found.append(stretch(text, start, start + len(body)))
    return found


def match_case(word: str, model: str) -> str:
    if len(model) > 1 and model.isupper():
        return word.upper()
    return word[:1].upper() + word[1:] if model[:1].isupper() else word
