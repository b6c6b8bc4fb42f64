"""What it costs to mistype a word, by accident or on purpose."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from rapidfuzz.distance import Postfix, Prefix

from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.sounds import VOWELS
from textarmor.text.language import Language

START = "^"
"""Stands for the letter before a word's first."""

ANY_EDIT = 8.5
"""The cost of one edit made on purpose. All cost the same, because an attacker picks the worst."""
_MISTYPED = 7.7  # the most that a slip of the fingers costs
_FURTHER_EDIT = 6.5
_MISSPELT = 3.5  # the cost of a word being misspelt by accident at all
_SLIP_WEIGHT = 0.85
_FURTHER_SLIP = 0.5
_FIRST_LETTER = 2.0

_Alignment = tuple[float, tuple[tuple[str, str], ...]]


class Slips:
    """The costs of edits. A slip is a pair of what was meant and what was typed.

    ("a", "e") replaces a letter and ("ie", "ei") swaps two. ("ll", "l") leaves a letter out and
    ("l", "le") adds one, each after the letter that both sides start with.
    """

    def __init__(self, language: Language, learned: Mapping[str, float] | None = None) -> None:
        self._language = language
        self._learned = _shipped().get(language.code, {}) if learned is None else learned
        self.costs = Memo(self._slip_cost)
        """The cost of each slip, given that the word is misspelt."""

    def cost(self, word: str, typed: str, edits: int) -> float:
        """The cost of typing the word so, which is that many edits away."""
        slips, made = self.align(word, typed)
        by_accident = _MISSPELT + _SLIP_WEIGHT * slips + _FURTHER_SLIP * (edits - 1)
        if len(made) == 1 and self._is_mistyped(*made[0]):
            return min(by_accident, _MISTYPED)
        return min(by_accident, ANY_EDIT + _FURTHER_EDIT * (edits - 1))

    def align(self, word: str, typed: str) -> _Alignment:
        """The cheapest slips that turn the word into what was typed, after their cost."""
        head = Prefix.similarity(word, typed)
        tail = Postfix.similarity(word[head:], typed[head:])
        first = _FIRST_LETTER if head == 0 else 0.0
        # Both strings keep one letter of what they share, as the context of the first slip.
        word = (START + word)[head:]
        typed = (START + typed)[head:]
        meant = word[: len(word) - tail]
        written = typed[: len(typed) - tail]
        if len(meant) + len(written) == 3:
            return self.costs[meant, written] + first, ((meant, written),)
        if len(meant) == len(written) == 2:
            return self.costs[meant[1], written[1]] + first, ((meant[1], written[1]),)
        cost, slips = self._cheapest(word[: len(meant) + 1], typed[: len(written) + 1])
        return cost + first, slips

    def _cheapest(self, word: str, typed: str) -> _Alignment:
        """Aligns two strings that start alike, by dynamic programming in a band."""
        best: dict[tuple[int, int], _Alignment] = {(0, 0): (0.0, ())}
        growth = len(typed) - len(word)
        for i, meant in enumerate(word):
            for j in range(max(i + min(growth, 0) - 1, 0), min(i + max(growth, 0) + 2, len(typed))):
                written = typed[j]
                steps = [
                    ((i - 1, j), (word[i - 1] + meant, word[i - 1])),
                    ((i, j - 1), (typed[j - 1], typed[j - 1] + written)),
                ]
                if meant != written:
                    steps.append(((i - 1, j - 1), (meant, written)))
                elif i and j and (i - 1, j - 1) in best:
                    best[i, j] = best[i - 1, j - 1]
                if word[i - 1] == written and typed[j - 1] == meant:
                    steps.append(((i - 2, j - 2), (written + meant, meant + written)))
                for origin, slip in steps:
                    if origin in best:
                        cost = best[origin][0] + self.costs[slip]
                        if (i, j) not in best or cost < best[i, j][0]:
                            best[i, j] = (cost, (*best[origin][1], slip))
        return best[len(word) - 1, len(typed) - 1]

    def _is_mistyped(self, meant: str, typed: str) -> bool:
        """Whether fingers make the slip: a drop, a swap, a bounce, or a neighbouring key."""
        if len(meant) == 2:
            return True
        return typed in (2 * meant, *self._language.neighbouring_keys.get(meant, ""))

    def _slip_cost(self, slip: tuple[str, str]) -> float:
        return self._learned.get(">".join(slip)) or self.general_cost(*slip)

    def general_cost(self, meant: str, typed: str) -> float:
        """The cost of a slip by its kind, which holds in any language."""
        if len(meant) > len(typed):
            if meant[0] == meant[1] or meant[1] == "'":
                return 1.7
            return 3.3 if meant[1] in VOWELS else 3.8
        if len(meant) < len(typed):
            if typed[0] == typed[1]:
                return 4.3
            return 5.8 if typed[1] in VOWELS else 7.0
        if len(meant) == 2:
            return 4.5
        if typed in self._language.accent_variants.get(meant, ""):
            return 1.5
        if meant in VOWELS and typed in VOWELS:
            return 4.5
        return 6.0 if typed in self._language.neighbouring_keys.get(meant, "") else 8.0


@cache
def _shipped() -> dict[str, dict[str, float]]:
    """By language, the costs that `scripts/learn_slips.py` learned from real misspellings."""
    return dict(json.loads((files(__package__) / "slips.json").read_text("utf-8")))
