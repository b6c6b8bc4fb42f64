"""What the corrector learns from the user's text: counts of words, word pairs and marks."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from itertools import pairwise
from typing import Self

import numpy as np

from textarmor.core.arrays import Ints
from textarmor.defenses.correction.background import load_background
from textarmor.defenses.correction.pieces import Kind, Piece, cut, mark_key, word_key
from textarmor.text.segmentation import segment

EDGE = "<edge>"
"""The token before a text's first word, and after its last."""
NUMBER = "<number>"
OTHER = "<other>"
"""The token of an emoji or an address."""

UNSPACED_LANGUAGES = ("zh", "ja")

_LONGEST = 40  # longer words are not kept


@dataclass(frozen=True)
class Usage:
    """Counts from the user's text. Nothing longer than a pair of words is kept."""

    tokens: Counter[str] = field(default_factory=Counter)
    """Words by their keys, marks, and the tokens that stand for other pieces."""
    pairs: Counter[str] = field(default_factory=Counter)
    """Neighbouring tokens, with a space between them."""
    capitalised: Counter[str] = field(default_factory=Counter)
    """How often each word starts with a capital."""
    spellings: Counter[str] = field(default_factory=Counter)
    """Words as they are written, where the key does not tell that, as with "iPod" and "straße"."""
    marks: Counter[str] = field(default_factory=Counter)
    """Marks by their `mark_key`."""

    @classmethod
    def count(cls, texts: Iterable[str], code: str) -> Self:
        """The counts of these texts, in the language of that code."""
        usage = cls()
        chunks: Counter[str] = Counter()
        tokens_of: dict[str, list[str]] = {}
        for text in dict.fromkeys(texts):
            tokens = [EDGE]
            for chunk in text.split():
                if chunk not in tokens_of:
                    tokens_of[chunk] = _tokens(chunk, code)
                tokens += tokens_of[chunk]
                chunks[chunk] += 1
            usage.tokens.update(tokens)
            usage.pairs.update(map(" ".join, pairwise([*tokens, EDGE])))
        for chunk, times in chunks.items():
            usage._count_forms(chunk, times, code)
        return usage

    def _count_forms(self, chunk: str, times: int, code: str) -> None:
        for piece in _cut(chunk, code):
            if piece.kind in (Kind.MARK, Kind.HANDLE):
                self.marks[mark_key(chunk, piece)] += times
            elif piece.kind in (Kind.WORD, Kind.CHARACTER) and len(piece.text) <= _LONGEST:
                key = word_key(piece.text, code)
                if piece.text[0].isupper():
                    self.capitalised[key] += times
                if has_mixed_case(piece.text) or key != piece.text.lower().replace("’", "'"):
                    self.spellings[piece.text] += times

    def arrays(self) -> dict[str, Ints]:
        """Each counter as the bytes of its keys, one to a line, and their counts."""
        arrays: dict[str, Ints] = {}
        for each in fields(self):
            counter = getattr(self, each.name)
            lines = "\n".join(counter).encode(errors="surrogatepass")
            arrays[each.name] = np.frombuffer(lines, np.uint8).copy()
            arrays[f"{each.name}_counts"] = np.array(list(counter.values()), np.int64)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Ints]) -> Self:
        """The counts that `arrays` gave."""
        counters = {}
        for each in fields(cls):
            keys = arrays[each.name].tobytes().decode(errors="surrogatepass").splitlines()
            counts = arrays[f"{each.name}_counts"].tolist()
            counters[each.name] = Counter(dict(zip(keys, counts, strict=True)))
        return cls(**counters)


def has_mixed_case(word: str) -> bool:
    """Whether a capital follows a small letter in the word, or a small letter two capitals."""
    rest = word[1:]
    return rest != rest.lower() and word != word.upper()


def token_of(piece: Piece, code: str) -> str:
    """The piece as the language model sees it."""
    match piece.kind:
        case Kind.WORD | Kind.CHARACTER if len(piece.text) <= _LONGEST:
            return word_key(piece.text, code)
        case Kind.MARK:
            return piece.text[0]
        case Kind.NUMBER:
            return NUMBER
    return OTHER


def _cut(chunk: str, code: str) -> list[Piece]:
    """The chunk's pieces. Words such as "don't" and "p.m" are whole if the language lists them."""
    listed = load_background(code).costs
    return cut(chunk, lambda word: word_key(word, code) in listed)


def _tokens(chunk: str, code: str) -> list[str]:
    """The tokens of a run without spaces. A hyphen is none, so the words around it are a pair."""
    tokens = []
    run = ""
    for piece in _cut(chunk, code):
        if piece.kind is Kind.CHARACTER:
            run += word_key(piece.text, code)
            continue
        tokens += _words_of(run, code)
        run = ""
        if piece.text != "-":
            tokens.append(token_of(piece, code))
    return tokens + _words_of(run, code)


def _words_of(run: str, code: str) -> list[str]:
    if code not in UNSPACED_LANGUAGES:
        return list(run)
    return [run[start:end] for start, end in segment(run, code)]
