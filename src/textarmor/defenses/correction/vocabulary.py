"""How likely each word is, in the language and in the user's text. Any string has a cost."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cached_property
from math import exp, inf, log

import regex

from textarmor.defenses.correction.background import alphabet_of, is_spelt, load_background
from textarmor.defenses.correction.letters import LetterModel
from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.pieces import word_key
from textarmor.defenses.correction.usage import Usage
from textarmor.text.language import Language

PRIOR_TOKENS = 3000
"""What is assumed of the user's text weighs as much as this many tokens of it."""

# Listed words
_HALF_WEIGHT = 30_000  # the user's text weighs as much as the background at this many tokens
_MOST_WEIGHT = 0.7
_DISCOUNT = 0.4  # of each word's count
_DISTRUST = 0.5  # for each letter: a long word that the dictionary lacks is often a misspelling
_ALWAYS_STANDARD = 9.6  # a word that costs less than this needs no dictionary
_DEAREST = 20.0  # the most that a standard word costs
_COMMON = (0.0, 6.5, 10.0, 12.5, 13.5)  # by its length, the most that a common word costs
_STRICTER = 2.5  # how much less, if it is not standard

# Guesses. Very common words are seldom attacked, and a model has little use for very rare ones.
_COMMON_GUESS = 8.0
_COMMON_SLOPE = 0.2
_RARE_GUESS = 12.0
_RARE_SLOPE = 0.3

# New words
_NOVEL_SHARE = 0.003  # of all tokens, until the user's text tells
_NOVEL = 2.0
_LETTER_WEIGHT = 0.9
_ALIEN_LETTER = 4.0
_FOREIGN_WORD = 17.0
_COMPOUND = 2.5
_SHORTEST_PART = 3
_LONGEST_COMPOUND = 40

# Codes
_CODE = 8.0
_CODE_DIGITS = 2.5
_CODE_LETTER = 3.0
_INNER_DIGITS = 3.0

_RUNS = regex.compile(r"\d+|\D+")
_DIGIT = regex.compile(r"\d")
_LONG_NUMBER = regex.compile(r"\d\d+")
_NO_LETTER = regex.compile(r"[^\p{L}\p{M}]|\p{Default_Ignorable_Code_Point}")


class Vocabulary:
    """A unigram model of word keys, which mixes the background with the user's text."""

    def __init__(self, usage: Usage, language: Language) -> None:
        self.usage = usage
        self.language = language
        self.background = load_background(language.code)
        self.total = max(usage.tokens.total(), 1)
        """The number of tokens in the user's text."""
        self._weight = min(self.total / (self.total + _HALF_WEIGHT), _MOST_WEIGHT)
        self.listed_costs = Memo(self._listed_cost)
        """The cost of each word that the background or the user's text holds. Others cost `inf`."""
        self.word_costs = Memo(self._word_cost)
        """The cost of any word."""
        self.guess_costs = Memo(self._guess_cost)
        """The cost of a word as a correction."""

    def key(self, word: str) -> str:
        """The word as the vocabulary holds it."""
        return word_key(word, self.language.code)

    def is_listed(self, word: str) -> bool:
        """Whether the background or the user's text holds the word."""
        return word in self.background.costs or word in self.usage.tokens

    def is_standard(self, word: str) -> bool:
        """Whether the word is in the dictionary, is very common, or is the user's own."""
        if word in self.background.standard or self.usage.tokens.get(word, 0) > 1:
            return True
        if word.endswith("'s") and word in self.background.costs:
            return self.is_standard(word.removesuffix("'s"))
        return self.background.costs.get(word, inf) < _ALWAYS_STANDARD

    def is_common(self, word: str) -> bool:
        """Whether the word is so likely that no other reading of it is worth a search."""
        most = _COMMON[min(len(word), len(_COMMON) - 1)]
        return self.listed_costs[word] < (most if self.is_standard(word) else most - _STRICTER)

    def is_trusted(self, word: str) -> bool:
        """Whether the word is common, or is standard and too long to be so by chance."""
        return self.is_common(word) or (len(word) > 4 and self.is_standard(word))

    def is_sound(self, word: str) -> bool:
        """Whether the word is trusted, and is not likely to be a mere fragment of another."""
        is_whole = len(word) > 2 or word in self.language.function_words
        return is_whole and self.is_trusted(word)

    def targets(self, most: int | None = None) -> list[str]:
        """The words that a correction may give: the background's commonest, then the user's."""
        own = (word for word, _ in self.usage.tokens.most_common(most))
        return list(dict.fromkeys([*self.background.targets[:most], *filter(is_spelt, own)]))

    def share_seen_once(self, wanted: Callable[[str], bool]) -> float:
        """The share of tokens that are new words of some kind, by Good and Turing's estimate."""
        count = sum(map(wanted, self._seen_once))
        return (count + PRIOR_TOKENS * _NOVEL_SHARE) / (self.total + PRIOR_TOKENS)

    @cached_property
    def alphabet(self) -> frozenset[str]:
        """The letters in which the language is written."""
        letters = self.background.alphabet or alphabet_of(self.targets())
        return letters.union(*self.language.accents, *self.language.keyboard)

    @property
    def _seen_once(self) -> Iterable[str]:
        return (word for word, count in self.usage.tokens.items() if count == 1 and word.isalpha())

    @cached_property
    def _novelty(self) -> float:
        """The cost of a word being one that no list holds."""
        return _NOVEL - log(self.share_seen_once(lambda word: word not in self.background.costs))

    @cached_property
    def _letter_model(self) -> LetterModel:
        if self.background.costs:
            return self.background.letter_model
        return LetterModel(self.targets() or ["a"])

    def _listed_cost(self, word: str) -> float:
        if not self.is_listed(word):
            return inf
        general = exp(-self.background.costs.get(word, inf))
        own = max(self.usage.tokens.get(word, 0) - _DISCOUNT, 0) / self.total
        cost = -log(self._weight * own + (1 - self._weight) * general)
        if self.background.has_dictionary and not self.is_standard(word):
            return cost + _DISTRUST * min(len(word), 10)
        return cost

    def _guess_cost(self, word: str) -> float:
        cost = self.word_costs[word]
        if cost < _COMMON_GUESS:
            return cost + _COMMON_SLOPE * (_COMMON_GUESS - cost)
        if word in self.background.costs and word not in self.usage.tokens:
            return cost + _RARE_SLOPE * max(cost - _RARE_GUESS, 0)
        return cost

    def _word_cost(self, word: str) -> float:
        listed = self.listed_costs[word]
        if self.is_standard(word):
            return min(listed, _DEAREST)
        if _DIGIT.search(word):
            return min(listed, self._code_cost(word))
        return listed if listed < _DEAREST else min(listed, self._novel_cost(word))

    def _code_cost(self, word: str) -> float:
        """The cost of a word with digits in it, such as "3rd" or "A320"."""
        runs = _RUNS.findall(word)
        cost = _CODE + _INNER_DIGITS * sum(run.isdecimal() for run in runs[1:-1])
        for run in runs:
            if run.isdecimal():
                cost += _CODE_DIGITS
            else:
                cost += min(self.listed_costs[run], _CODE_LETTER * len(run))
        cost += _ALIEN_LETTER * sum(not letter.isascii() for letter in word)
        # wordfreq lists each number of several digits as zeros.
        zeroed = _LONG_NUMBER.sub(lambda run: "0" * len(run[0]), word)
        return min(cost, self.listed_costs[zeroed])

    def _novel_cost(self, word: str) -> float:
        aliens = sum(letter not in self.alphabet for letter in word)
        if aliens == len(word) and _is_ordinary_script(word):
            return _FOREIGN_WORD
        spelt = _LETTER_WEIGHT * self._letter_model.cost(word) + _ALIEN_LETTER * aliens
        return self._novelty + min(spelt, self._compound_cost(word))

    def _compound_cost(self, word: str) -> float:
        """The cost of the word as two words that were made one on purpose."""
        best = inf
        for cut in range(_SHORTEST_PART, min(len(word) - _SHORTEST_PART + 1, _LONGEST_COMPOUND)):
            head = word[:cut]
            tail = word[cut:]
            if self._may_compound(head) and self._may_compound(tail):
                best = min(best, self.listed_costs[head] + self.listed_costs[tail])
        return best + _COMPOUND

    def _may_compound(self, word: str) -> bool:
        return self.is_standard(word) and word not in self.language.function_words


def _is_ordinary_script(word: str) -> bool:
    """Whether the word is in one script, in the letters in which that script is usually typed."""
    if _NO_LETTER.search(word) or not unicodedata.is_normalized("NFKC", word):
        return False
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in word}
    return len(scripts) == 1 and (word.isascii() or scripts != {"LATIN"})
