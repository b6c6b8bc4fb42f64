"""How likely a punctuation mark or a symbol is, by what it touches."""

from math import log

import regex

from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.pieces import Piece, mark_key
from textarmor.defenses.correction.vocabulary import PRIOR_TOKENS, Vocabulary

APOSTROPHES = frozenset("'’")
ELIDING = ("fr", "it", "ca")
"""The languages in which an apostrophe joins ordinary words, as in "l'eau"."""
PUNCTUATION = frozenset(".,!?:;()[]\"'“”‘’«»„¿¡…-")
"""The marks that ordinarily stand at the edge of a word."""

# How often a mark occurs per token until the user's text tells, by patterns of its `mark_key`.
_USUAL_SHARES = (
    (regex.compile(r"a[.,!?:;)\]\"'”’»“«…] | [(\[\"'“‘«»„¿¡]a| . "), 2e-2),
    (regex.compile(r"a[-'’]a|.[\p{Terminal_Punctuation}--\p{ASCII}].", regex.V1), 1e-2),
    (regex.compile(r"a[-/%*+°™®\p{Sc}] | [-@#*.…’\p{Sc}]a|a[/.,:&…]a|.[–—]."), 3e-4),
)
_SELDOM = 3  # a count
_PRIOR_ODD = 10  # a count
_ODD_KINDS = 30
_ODD_MARK = 8.0  # a symbol that costs more than this beside a word may be part of a disguise
_ODD_PUNCTUATION = 10.0
_PAIRED_WITHIN = 40


class Marks:
    """The costs of marks in the user's kind of text."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._counts = vocabulary.usage.marks
        self._tokens = vocabulary.total + PRIOR_TOKENS
        # The marks that the user's text seldom has tell how likely those are that it never has.
        seldom = sum(count for count in self._counts.values() if count <= _SELDOM)
        self._odd_share = (seldom + _PRIOR_ODD) / self._tokens / _ODD_KINDS
        self.costs = Memo(self._cost)
        """The cost of each `mark_key`."""

    def cost(self, text: str, mark: Piece) -> float:
        """The cost of a mark where it stands."""
        return self.costs[mark_key(text, mark)]

    def is_odd(self, text: str, mark: Piece) -> bool:
        """Whether a mark at the edge of a word is unusual there. A run or a pair is usual."""
        times = text.count(
            mark.text, max(mark.start - _PAIRED_WITHIN, 0), mark.end + _PAIRED_WITHIN
        )
        if len(mark.text) > 1 or times == 2:
            return False
        most = _ODD_PUNCTUATION if mark.text in PUNCTUATION else _ODD_MARK
        return mark.text in "*$" or self.cost(text, mark) > most

    def _cost(self, key: str) -> float:
        usual = (share for pattern, share in _USUAL_SHARES if pattern.fullmatch(key))
        count = self._counts[key] + PRIOR_TOKENS * next(usual, 0.0)
        return -log(max(count / self._tokens, self._odd_share))
