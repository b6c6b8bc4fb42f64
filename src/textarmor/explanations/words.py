"""The words that an explanation weighs.

On ordinary text they are the `lime` package's: runs of letters and digits. Besides, an emoticon or
an emoji is a word, and so is each character of a script that is written without spaces.
"""

from collections.abc import Mapping

import regex

_UNSPACED = r"[\w&&[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]]"
_SPACED = rf"[\w--{_UNSPACED}]"
_EYES_AND_NOSE = r"[:;=]['-]?"
_WORDS = (
    rf"(?<!\w)-_+-(?!\w)|\^_*\^(?!{_SPACED})",
    rf"{_SPACED}+",
    rf"{_UNSPACED}\p{{M}}*",
    rf"{_EYES_AND_NOSE}(?<!&#?\w{{1,8}};)\)+",  # but not the end of "(&quot;)"
    rf"{_EYES_AND_NOSE}\(+(?!{_SPACED})",  # but not "note:(a)"
    rf"(?<!{_SPACED})(?:{_EYES_AND_NOSE}[DPpOo/|*]|</?3)(?!{_SPACED}|/|[.,]\d)",
    r"\p{Regional_Indicator}{1,2}",  # a flag
    r"(?![©®™])(?=\p{Extended_Pictographic})\X",  # an emoji, with all that is joined to it
)
_WORD = regex.compile(f"({'|'.join(_WORDS)})", regex.V1)
_SPACED_WORD = regex.compile(f"{_SPACED}+", regex.V1)
_SHOWN_CHARACTERS = 3000


def gaps_and_words(text: str) -> list[str]:
    """The text in pieces: a gap, a word, a gap and so on. A gap may be empty."""
    pieces: list[str] = _WORD.split(text)
    return pieces


def is_spaced(word: str) -> bool:
    """Whether the word would merge with another of its kind if nothing stood between them."""
    return bool(_SPACED_WORD.fullmatch(word))


def shaded_words(
    text: str, weights: Mapping[str, float], beside: Mapping[str, float] = frozendict()
) -> list[tuple[str, float, float]]:
    """The text's start in pieces, each with its weight and that weight's share of the largest.

    `beside` are the weights in the other text of a pair, which is shaded on the same scale.
    """
    largest = max(map(abs, (*weights.values(), *beside.values())), default=0) or 1
    if len(text) > _SHOWN_CHARACTERS:
        text = f"{text[:_SHOWN_CHARACTERS]} […]"
    weighed = [(piece, weights.get(piece, 0.0)) for piece in gaps_and_words(text)]
    return [(piece, weight, weight / largest) for piece, weight in weighed]
