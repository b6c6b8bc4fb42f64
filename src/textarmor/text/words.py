"""The one definition of a word, and of a sentence, in any script."""

from collections.abc import Callable
from typing import NamedTuple

import regex

from textarmor.text.segmentation import UNSPACED, segment, unspaced_language

_WORD = regex.compile(
    r"[\p{L}\p{N}][\w\u00ad]*(?:['’]\w+)*"  # \w holds marks and joiners
    # A flag emoji. \X would match it too, but takes quadratic time on a long run of flags.
    r"|\p{Regional_Indicator}{1,2}[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}]*"
    r"|(?=\p{Extended_Pictographic})\X"  # an emoji, with all that is joined to it
)
_SENTENCE_GAP = regex.compile(r"[.!?。]\K\s+|\n\s*|(?:<br ?/?>)+")


class Word(NamedTuple):
    """A word where it stands in a text. Proposers and rules are given one.

    Example:
        >>> import textarmor
        >>> def keep_prize(word: textarmor.Word, options):
        ...     return [] if word.text == "prize" else options
        >>> word = textarmor.Word("prize", 5, 10, "your", "", "your prize")
        >>> word.source[word.start : word.end], keep_prize(word, ["pirze"])
        ('prize', [])
    """

    text: str
    """The word as it is written. It is empty where an attack adds to the text."""
    start: int
    """Where it starts in `source`."""
    end: int
    """Where it ends in `source`."""
    before: str
    """The previous word in lower case. It is empty unless just white space lies between them."""
    after: str
    """The next word, by the same rule."""
    source: str
    """The whole text."""


Span = tuple[int, int]
"""A start and an end in a text."""

Offer = tuple[Word, tuple[str, ...]]
"""A word, and the replacements proposed for it."""


def stretch(text: str, start: int, end: int) -> Word:
    """Any span as a word, so that it can be edited like one. An empty span is an insertion."""
    return Word(text[start:end], start, end, "", "", text)


def word_spans(text: str) -> list[Span]:
    """The start and end of each word. An emoji is a word, and punctuation is not."""
    if _has_unspaced(text):
        return [(word.start, word.end) for word in find_words(text)]
    return _run_spans(text)


def find_words(text: str, wanted: Callable[[str], bool] = bool) -> list[Word]:
    """The words of the text, each with its neighbours.

    `wanted` chooses among whole runs of letters, before Chinese and Japanese are cut into words.
    """
    runs = _runs(text, wanted)
    if not _has_unspaced(text):
        return runs
    code = unspaced_language(text)
    return [word for run in runs for word in _words_of_run(run, code)]


def _has_unspaced(text: str) -> bool:
    return not text.isascii() and bool(UNSPACED.search(text))


def _words_of_run(run: Word, code: str) -> list[Word]:
    if not _has_unspaced(run.text):
        return [run]
    spans = segment(run.text, code)
    return [stretch(run.source, run.start + start, run.start + end) for start, end in spans]


def _run_spans(text: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(text)]


def _runs(text: str, wanted: Callable[[str], bool]) -> list[Word]:
    """The `wanted` runs of letters and digits, and emoji. In most scripts each is a word."""
    spans = _run_spans(text)

    def neighbour(index: int, step: int) -> str:
        """The previous run (step -1) or the next (step 1), if only white space lies between."""
        other = index + step
        if not 0 <= other < len(spans):
            return ""
        left = min(index, other)
        gap = text[spans[left][1] : spans[left + 1][0]]
        return text[slice(*spans[other])].lower() if gap.isspace() else ""

    return [
        Word(text[start:end], start, end, neighbour(index, -1), neighbour(index, 1), text)
        for index, (start, end) in enumerate(spans)
        if wanted(text[start:end])
    ]


def word_set(words: str) -> frozenset[str]:
    """The words of a list that is written with spaces between them."""
    return frozenset(words.split())


def graphemes(word: str) -> list[str]:
    """What a reader sees as characters: each letter with its marks."""
    return list(word) if word.isascii() else regex.findall(r"\X", word)


def sentence_starts(text: str) -> list[int]:
    """Where each sentence starts. The first starts at 0."""
    return [0, *(gap.end() for gap in _SENTENCE_GAP.finditer(text))]


def sentences(text: str) -> list[Word]:
    """The text's sentences, without the white space and line breaks around them."""
    ends = [*(gap.start() for gap in _SENTENCE_GAP.finditer(text)), len(text)]
    found = []
    for start, end in zip(sentence_starts(text), ends, strict=True):
        if body := text[start:end].strip():
            first = text.index(body, start)
            found.append(stretch(text, first, first + len(body)))
    return found


def match_case(word: str, original: str) -> str:
    """The word in capitals, or with a capital first, if the original is written so."""
    if len(original) > 1 and original.isupper():
        return word.upper()
    if original[:1].isupper():
        return word[:1].upper() + word[1:]
    return word
