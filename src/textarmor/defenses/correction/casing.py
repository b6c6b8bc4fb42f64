"""Capitals: how likely they are, and how a correction keeps them."""

from math import log

import regex

from textarmor.defenses.correction.usage import has_mixed_case
from textarmor.defenses.correction.vocabulary import Vocabulary

_USUAL_SHARE = 0.15  # of words that start with a capital, until the user's text tells
_PRIOR_TOKENS = 100
_NAME_FACTOR = 4  # how much more often a word that is not standard does
_PRIOR_USES = 2
_SHARES = (0.03, 0.9)  # the least and the most that is believed of any word
_HUMPS = regex.compile(r"\p{L}\p{Ll}*(?:\p{Lu}\p{Ll}{2,})+|\p{Lu}{2,}['’]?s|\p{L}+['’.]\p{L}.*")


class Casing:
    """What the user's text tells of the way in which words are written out."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        usage = vocabulary.usage
        capitalised = usage.capitalised.total() + _PRIOR_TOKENS * _USUAL_SHARE
        self._share = capitalised / (vocabulary.total + _PRIOR_TOKENS)
        rarest_first = reversed(usage.spellings.most_common())
        self._spellings = {vocabulary.key(form): form for form, _ in rarest_first}

    def cost(self, word: str, capitalised: bool) -> float:
        """The cost of writing a word key with a capital, or without one."""
        usage = self._vocabulary.usage
        prior = self._share
        if not self._vocabulary.is_standard(word):
            prior = min(_NAME_FACTOR * prior, 0.7)
        uses = usage.tokens.get(word, 0) + _PRIOR_USES
        share = (usage.capitalised.get(word, 0) + _PRIOR_USES * prior) / uses
        share = min(max(share, _SHARES[0]), _SHARES[1])
        return -log(share if capitalised else 1 - share)

    def is_odd(self, word: str) -> bool:
        """Whether the word mixes its cases as no name or brand does."""
        if not has_mixed_case(word) or word in self._vocabulary.usage.spellings:
            return False
        return len(word) > 2 and not _HUMPS.fullmatch(word)

    def written_out(self, words: str, written: str) -> str:
        """The text that replaces what was written, for these word keys."""
        if " " in words and words.replace(" ", "") == written.lower() and written.isascii():
            characters = iter(written)
            return "".join(letter if letter == " " else next(characters) for letter in words)
        spelt = self._spelt(words, written)
        capitals = [character.isupper() for character in written if character.isalpha()]
        if sum(capitals) > 1 and sum(capitals) >= 0.75 * len(capitals):
            return spelt.upper()
        is_odd = sum(capitals) > 2 and self.is_odd(written)
        if written[0].isupper() and written[0].isalpha() and not is_odd:
            return spelt[:1].upper() + spelt[1:]
        return spelt

    def _spelt(self, words: str, written: str) -> str:
        """The words as they are spelt, where their keys do not tell it all."""
        usual = self._spellings.get(words, words)
        if usual.lower() != words:
            return usual.lower()
        if "ß" in written and self._vocabulary.language.code == "de":
            return words.replace("ss", "ß", 1)
        if words.endswith("σ"):
            return words.removesuffix("σ") + "ς"
        if "’" in written:
            return words.replace("'", "’")
        return words if written.islower() else usual
