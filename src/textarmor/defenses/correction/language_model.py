"""How likely words are, alone and after each other, in the language and in the user's text."""

import unicodedata
from collections import Counter
from functools import cached_property
from math import exp, inf, log

import regex

from textarmor.defenses.correction.background import alphabet_of, is_spelt, load_background
from textarmor.defenses.correction.classes import WordClasses
from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.novelty import LetterModel
from textarmor.defenses.correction.pieces import word_key
from textarmor.defenses.correction.usage import Usage
from textarmor.text.language import Language

_HALF_WEIGHT = 30_000  # the user's text weighs as much as the background at this many tokens
_MOST_WEIGHT = 0.7
_WORD_DISCOUNT = 0.4
_PAIR_DISCOUNT = 0.9
# A listed word that is not standard is often a common misspelling, the more so the longer it is.
_DISTRUST = 0.5  # for each letter
_DISTRUST_WITHOUT_DICTIONARY = 0.0
_ALWAYS_STANDARD = 9.6  # a word that costs less than this needs no dictionary
_RARE_GUESS = 12.0
_RARE_GUESS_SLOPE = 0.3
_CAUTION = 5.0
_USUAL_RARE_SHARE = 0.006
_FEWER_STANDARD = 2.0
_STRICTER = 2.5
_NOVEL = 2.0
_COMMON_GUESS = 8.0
_COMMON_GUESS_SLOPE = 0.2
_OWN_GUESS = 0.0
_COMMONEST_WORDS = 3000
_COMMON_WORDS = 25_000
_LETTER_WEIGHT = 0.9
_RAREST_PAIR = 0.1
_CLASS_POWER = 0.8
_PAIR_POWER = 1.0  # the background's pairs come from books, so their evidence is tempered
_UNLISTED_PAIR = 0.8  # how much rarer than by chance a pair is if the background lacks it
_NOVEL_SHARE = 0.003  # of words that no list holds, until the user's text tells
_PRIOR_TOKENS = 3000
_CODE = 8.0
_CODE_DIGITS = 2.5
_CODE_LETTER = 3.0
_INNER_DIGITS = 3.0
_FOREIGN_WORD = 17.0
_ALIEN_LETTER = 4.0
_COMPOUND = 2.5
_COMPOUND_PART = 3  # the fewest letters
# The most that a word of 1, 2, 3 or 4 letters may cost to be taken as it stands, and a longer one.
_TRUSTED = (0.0, 6.5, 10.0, 12.5, 13.5, 13.5)

# How often a mark occurs per token, by what touches it, until the user's text tells.
_MARK_SHARES = (
    (regex.compile(r"a[.,!?:;)\]\"'”’»“«…] | [(\[\"'“‘«»„¿¡]a| . "), 2e-2),
    (regex.compile(r"a[-'’]a|.[\p{Terminal_Punctuation}--\p{ASCII}].", regex.V1), 1e-2),
    (regex.compile(r"a[-/%*+°™®\p{Sc}] | [-@#*.…’\p{Sc}]a|a[/.,:&…]a|.[–—]."), 3e-4),
)
_ODD_MARKS = 30  # about how many other kinds there are
_RUNS = regex.compile(r"\d+|\D+")
_DIGIT = regex.compile(r"\d")
_LONG_NUMBER = regex.compile(r"\d\d+")
_NO_LETTER = regex.compile(r"[^\p{L}\p{M}]")
_HIDDEN = regex.compile(r"[\p{C}\p{Default_Ignorable_Code_Point}]")


class LanguageModel:
    """A bigram model of word keys, in which any string has a cost."""

    def __init__(self, usage: Usage, language: Language) -> None:
        self.usage = usage
        self.language = language
        self._background = load_background(language.code)
        self._total = max(usage.tokens.total(), 1)
        self._weight = min(self._total / (self._total + _HALF_WEIGHT), _MOST_WEIGHT)
        self.listed_costs = Memo(self._listed_cost)
        """The cost of each word that the background or the user's text holds. Others cost `inf`."""
        self.word_costs = Memo(self._word_cost)
        """The cost of any word."""
        self.guess_costs = Memo(self._guess_cost)
        """The cost of a word as a correction. One that the user's text lacks is of less use."""
        self.pair_costs = Memo(self._pair_cost)
        """What the second of two tokens costs after the first, more than it costs alone."""

    def key(self, word: str) -> str:
        """The word as the model holds it."""
        return word_key(word, self.language.code)

    def is_listed(self, word: str) -> bool:
        """Whether the background or the user's text holds the word."""
        return word in self._background.costs or word in self.usage.tokens

    def is_standard(self, word: str) -> bool:
        """Whether the word is in the dictionary, is very common, or is the user's own."""
        if word in self._background.standard or self.usage.tokens[word] > 1:
            return True
        if word.endswith("'s") and word in self._background.costs:
            return self.is_standard(word.removesuffix("'s"))
        return self._background.costs.get(word, inf) < _ALWAYS_STANDARD

    def is_trusted(self, word: str) -> bool:
        """Whether the word is common, or is standard and too long to be one by chance."""
        return self.is_common(word) or (len(word) > 4 and self.is_standard(word))

    def is_common(self, word: str) -> bool:
        """Whether the word is so likely that no other reading of it is worth a search."""
        most = _TRUSTED[min(len(word), len(_TRUSTED) - 1)]
        return self.listed_costs[word] < (most if self.is_standard(word) else most - _STRICTER)

    @cached_property
    def targets(self) -> list[str]:
        """The words that a correction may give. The background's commonest come first."""
        own = filter(is_spelt, self.usage.tokens)
        return list(dict.fromkeys([*self._background.targets, *own]))

    @cached_property
    def common_targets(self) -> list[str]:
        """Those of the `targets` that are common in the language, or are in the user's text."""
        own = filter(is_spelt, self.usage.tokens)
        return list(dict.fromkeys([*self._background.targets[:_COMMON_WORDS], *own]))

    @cached_property
    def commonest_targets(self) -> list[str]:
        """The few `targets` for which a word of the dictionary may be a mistake."""
        own = (word for word, _ in self.usage.tokens.most_common(_COMMONEST_WORDS))
        general = self._background.targets[:_COMMONEST_WORDS]
        return list(dict.fromkeys([*general, *filter(is_spelt, own)]))

    @cached_property
    def alphabet(self) -> frozenset[str]:
        """The letters in which the language is written."""
        letters = self._background.alphabet or alphabet_of(self.targets)
        return letters.union(*self.language.accents, *self.language.keyboard)

    def case_cost(self, word: str, capitalised: bool) -> float:
        """The cost of writing the word with a capital, or without one."""
        share = self._capitalised_share
        if not self.is_standard(word):
            share = min(4 * share, 0.7)
        share = (self.usage.capitalised[word] + 2 * share) / (self.usage.tokens[word] + 2)
        share = min(max(share, 0.03), 0.9)
        return -log(share if capitalised else 1 - share)

    def mark_cost(self, key: str) -> float:
        """The cost of a mark, by its `mark_key`."""
        share = _usual_share(key) or self._odd_mark_share
        count = self.usage.marks[key] + _PRIOR_TOKENS * share
        return -log(max(count / (self._total + _PRIOR_TOKENS), self._odd_mark_share))

    @cached_property
    def caution(self) -> dict[bool, float]:
        """What a word that is not standard gains by being left alone, with a capital and without.

        Where such words abound, as in chat, more evidence is asked before one is changed. So the
        share of right words that are changed stays about the same.
        """
        rare = Counter(
            word in self.usage.capitalised
            for word, count in self.usage.tokens.items()
            if count == 1 and word.isalpha() and not self.is_standard(word)
        )
        usual = _USUAL_RARE_SHARE
        if not self._background.has_dictionary:
            usual *= _FEWER_STANDARD
        caution = {}
        for capitalised in (True, False):
            share = (rare[capitalised] + _PRIOR_TOKENS * _NOVEL_SHARE) / (
                self._total + _PRIOR_TOKENS
            )
            caution[capitalised] = _CAUTION * max(log(share / usual), 0)
        return caution

    @cached_property
    def _odd_mark_share(self) -> float:
        """The share of a mark where the user's text never has it, from those that it seldom has."""
        odd = sum(count for key, count in self.usage.marks.items() if count <= 3)
        return (odd + 10) / (self._total + _PRIOR_TOKENS) / _ODD_MARKS

    @cached_property
    def _capitalised_share(self) -> float:
        return (self.usage.capitalised.total() + 15) / (self._total + 100)

    @cached_property
    def _novelty(self) -> float:
        """The cost of a word being new. By Good and Turing, words seen once tell how many are."""
        once = (word for word, count in self.usage.tokens.items() if count == 1)
        novel = sum(word.isalpha() and word not in self._background.costs for word in once)
        return -log((novel + _PRIOR_TOKENS * _NOVEL_SHARE) / (self._total + _PRIOR_TOKENS))

    @cached_property
    def _letter_model(self) -> LetterModel:
        if self._background.costs:
            return self._background.letter_model
        return LetterModel(self.targets or ["a"])

    @cached_property
    def _classes(self) -> WordClasses:
        return WordClasses(self.usage, self._background)

    @cached_property
    def _followers(self) -> Counter[str]:
        """How many different tokens follow each token in the user's text."""
        return Counter(pair.partition(" ")[0] for pair in self.usage.pairs)

    def _listed_cost(self, word: str) -> float:
        if not self.is_listed(word):
            return inf
        general = exp(-self._background.costs.get(word, inf))
        own = max(self.usage.tokens[word] - _WORD_DISCOUNT, 0) / self._total
        cost = -log(self._weight * own + (1 - self._weight) * general)
        if self.is_standard(word):
            return cost
        per_letter = _DISTRUST if self._background.has_dictionary else _DISTRUST_WITHOUT_DICTIONARY
        return cost + per_letter * min(len(word), 10)

    def _guess_cost(self, word: str) -> float:
        cost = self.word_costs[word]
        if cost < _COMMON_GUESS:
            return cost + _COMMON_GUESS_SLOPE * (_COMMON_GUESS - cost)
        if word in self.usage.tokens:
            return cost - _OWN_GUESS
        if not self.is_listed(word):
            return cost
        return cost + _RARE_GUESS_SLOPE * max(cost - _RARE_GUESS, 0)

    def _word_cost(self, word: str) -> float:
        if self.is_standard(word):
            return min(self.listed_costs[word], 20.0)
        if _DIGIT.search(word):
            return self._code_cost(word)
        if self.listed_costs[word] < 20:
            return self.listed_costs[word]
        return min(self.listed_costs[word], self._novel_cost(word))

    def _code_cost(self, word: str) -> float:
        """The cost of a word with digits in it, such as "3rd" or "A320"."""
        listed = self.listed_costs[_LONG_NUMBER.sub(lambda run: "0" * len(run[0]), word)]
        runs = _RUNS.findall(word)
        cost = _CODE + _INNER_DIGITS * sum(run.isdecimal() for run in runs[1:-1])
        for run in runs:
            if run.isdecimal():
                cost += _CODE_DIGITS
            else:
                cost += min(self.listed_costs[run], _CODE_LETTER * len(run))
        cost += _ALIEN_LETTER * sum(not letter.isascii() for letter in word)
        return min(cost, listed, self.listed_costs[word])

    def _novel_cost(self, word: str) -> float:
        aliens = sum(letter not in self.alphabet for letter in word)
        if aliens == len(word) and _is_ordinary_script(word):
            return _FOREIGN_WORD
        spelt = _LETTER_WEIGHT * self._letter_model.cost(word) + _ALIEN_LETTER * aliens
        return self._novelty + _NOVEL + min(spelt, self._compound_cost(word))

    def _compound_cost(self, word: str) -> float:
        """The cost of the word as two words that were made one on purpose."""
        best = inf
        for cut in range(_COMPOUND_PART, len(word) - _COMPOUND_PART + 1):
            head = word[:cut]
            tail = word[cut:]
            if self._may_compound(tail) and self._may_compound(head):
                best = min(best, self.listed_costs[head] + self.listed_costs[tail])
        return best + _COMPOUND

    def _may_compound(self, word: str) -> bool:
        return self.is_standard(word) and word not in self.language.function_words

    def _pair_cost(self, pair: tuple[str, str]) -> float:
        first, second = pair
        lift = self._background_lift(first, second)
        times = self.usage.tokens[first]
        if not times:
            return -log(lift)
        # Absolute discounting. What is taken from the pairs seen goes to the background's guess.
        seen = max(self.usage.pairs[f"{first} {second}"] - _PAIR_DISCOUNT, 0)
        spare = _PAIR_DISCOUNT * self._followers[first] + 2
        own = seen * exp(self.listed_costs[second]) if seen else 0.0
        return -log((own + spare * lift) / (times + 2))

    def _background_lift(self, first: str, second: str) -> float:
        """How many times more often than by chance the pair occurs in the language."""
        by_class = _UNLISTED_PAIR * self._classes.lift(first, second) ** _CLASS_POWER
        known = self._background.pair_share(first, second)
        if known is None:
            return float(by_class)
        share, is_bound = known
        costs = self._background.costs
        lift = share * exp(costs.get(first, 18.0) + costs.get(second, 18.0))
        if is_bound:
            return float(min(max(lift / 2, _RAREST_PAIR) ** _PAIR_POWER, by_class))
        return float(lift**_PAIR_POWER)


def _usual_share(mark_key: str) -> float:
    return next((share for pattern, share in _MARK_SHARES if pattern.fullmatch(mark_key)), 0.0)


def _is_ordinary_script(word: str) -> bool:
    """Whether the word is in one script, in the letters in which that script is usually typed."""
    if (
        _NO_LETTER.search(word)
        or _HIDDEN.search(word)
        or not unicodedata.is_normalized("NFKC", word)
    ):
        return False
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in word}
    return len(scripts) == 1 and (word.isascii() or scripts != {"LATIN"})
