"""Chinese and Japanese, which are written without spaces, cut into their likeliest words."""

from itertools import accumulate, pairwise
from math import log

import regex

from textarmor.text.frequencies import frequency_ranks

_HAN_AND_KANA = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
UNSPACED = regex.compile(rf"[{_HAN_AND_KANA}]")
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
# An atom is never split: a run of katakana (a loan word or a name), one other Han or kana
# character, or a run in another script.
_ATOM = regex.compile(
    rf"[\p{{Katakana}}ー][\p{{Katakana}}ー\p{{M}}]*|[{_HAN_AND_KANA}]\p{{M}}*|[^{_HAN_AND_KANA}]+"
)
_LONGEST = 6  # atoms in a word
_UNKNOWN_RANK = 1_000_000
_WORD_COST = 2.5  # by Zipf's law, a word's probability is about exp(-2.5) over its rank


def unspaced_language(text: str) -> str:
    """The language whose word list should cut the text: Japanese if it has kana, or Chinese."""
    return "ja" if _KANA.search(text) else "zh"


def segment(run: str, code: str) -> list[tuple[int, int]]:
    """The start and end of each word in a run of letters, by the likeliest sequence of words."""
    ranks = frequency_ranks(code)
    bounds = [0, *accumulate(map(len, _ATOM.findall(run)))]
    # Viterbi's algorithm, where a word costs its negative log-probability. For each bound, `best`
    # holds the least cost of the text before it, and the bound at which its last word starts.
    best = [(0.0, 0)]
    for end in range(1, len(bounds)):
        options = []
        for start in range(max(end - _LONGEST, 0), end):
            rank = ranks.get(run[bounds[start] : bounds[end]], _UNKNOWN_RANK)
            if rank < _UNKNOWN_RANK or start == end - 1:  # only a single atom may be unknown
                options.append((best[start][0] + log(rank + 1) + _WORD_COST, start))
        best.append(min(options))

    cuts = [len(bounds) - 1]  # walk back from the end, one word at a time
    while cuts[-1]:
        cuts.append(best[cuts[-1]][1])
    return list(pairwise(bounds[cut] for cut in reversed(cuts)))
