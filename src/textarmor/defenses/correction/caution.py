"""Asks for more evidence before a rare word is changed, where such words abound, as in chat.

So the share of right words that are changed stays about the same in any kind of text.
"""

from math import log

from textarmor.defenses.correction.lattice import Arc
from textarmor.defenses.correction.usage import has_mixed_case
from textarmor.defenses.correction.vocabulary import Vocabulary

_USUAL_SHARE = 0.006  # of tokens that are new and not standard. Caution starts above it.
_SLOPE = 7.0
_CAPITALISED = 2.5  # the least that a rare word with a capital gains, since it may be a name
_OWN_WORD = 0.7  # the share of the caution that holds against a word of the user's text
_RIVAL = 3.5  # the most by which caution puts a word ahead of its likely correction
_NAME = 5.0  # the further cost of a guess that is far from a word with a capital
_BRAND = 4.0  # the further cost of parting a word such as "NetApp"


class Caution:
    """What rare words gain by being left alone."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._gains = {capitalised: self._gain(capitalised) for capitalised in (True, False)}

    def boldness(self, word: str, tokens: tuple[str, ...], is_far: bool) -> float:
        """The further cost of a guess that may spoil a name, or is far from a rare word."""
        cost = 0.0
        if is_far and word.isalpha():
            cost += self._of(word)
            cost += _NAME if word.istitle() else 0.0
        if len(tokens) > 1 and has_mixed_case(word):
            cost += _BRAND
        return cost

    def favoured(self, word: str, arc: Arc, rival: Arc | None) -> Arc:
        """The arc of a word as it is written, made cheaper against its likeliest correction.

        That may keep the correction from being the first reading, but not from being a reading.
        """
        gain = self._of(word)
        if not gain:
            return arc
        if rival is None or rival.cost > arc.cost:
            return arc._replace(cost=arc.cost - gain / 2)
        if all(token in self._vocabulary.usage.tokens for token in rival.tokens):
            gain *= _OWN_WORD
        return arc._replace(cost=max(arc.cost - gain, rival.cost - _RIVAL))

    def _of(self, word: str) -> float:
        gain = self._gains[word[0].isupper() and not word.isupper()]
        if not gain:
            return 0.0
        key = self._vocabulary.key(word)
        is_rare = not self._vocabulary.is_common(key)
        return gain if is_rare and self._vocabulary.alphabet.issuperset(key) else 0.0

    def _gain(self, capitalised: bool) -> float:
        vocabulary = self._vocabulary

        def is_wanted(word: str) -> bool:
            has_case = (word in vocabulary.usage.capitalised) == capitalised
            return has_case and not vocabulary.is_standard(word)

        # Without a dictionary, fewer words count as standard.
        usual = _USUAL_SHARE if vocabulary.background.has_dictionary else 2 * _USUAL_SHARE
        gain = _SLOPE * max(log(vocabulary.share_seen_once(is_wanted) / usual), 0)
        return max(gain, _CAPITALISED) if capitalised else gain
