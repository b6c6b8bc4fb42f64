"""How much likelier a word is after another, from the user's text and from the background."""

from collections import Counter
from functools import cached_property
from math import exp, log

from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.vocabulary import Vocabulary

_DISCOUNT = 0.9  # of each pair's count
_UNSEEN = 2  # the count of what follows a token but was not seen, however often it was seen
_UNLISTED_LIFT = 0.8
_LEAST_LIFT = 0.25  # the pairs come from books, which lack much that users write
_UNLISTED_WORD = 18.0
_OWN_CLASSES = 120  # the commonest tokens each make a class
_CLASS_SMOOTHING = 2.0
_CLASS_POWER = 0.8
_ENDINGS = ("s", "ed", "ing", "ly", "er", "est")  # of English


class PairModel:
    """A bigram model that backs off to the language's pairs, and then to classes of words.

    A lift is how many times more often than by chance a pair occurs.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.costs = Memo(self._cost)
        """What the second of two tokens costs after the first, more than it costs alone."""

    @cached_property
    def _followers(self) -> Counter[str]:
        """How many different tokens follow each token in the user's text."""
        return Counter(pair.partition(" ")[0] for pair in self._vocabulary.usage.pairs)

    @cached_property
    def _classes(self) -> _WordClasses:
        return _WordClasses(self._vocabulary)

    def _cost(self, pair: tuple[str, str]) -> float:
        first, second = pair
        usage = self._vocabulary.usage
        # Absolute discounting. What is taken from the pairs seen goes to the general guess.
        seen = max(usage.pairs[f"{first} {second}"] - _DISCOUNT, 0)
        own = seen * exp(self._vocabulary.listed_costs[second]) if seen else 0.0
        spare = _DISCOUNT * self._followers[first] + _UNSEEN
        general = spare * self._general_lift(first, second)
        return -log((own + general) / (usage.tokens[first] + _UNSEEN))

    def _general_lift(self, first: str, second: str) -> float:
        background = self._vocabulary.background
        by_class: float = _UNLISTED_LIFT * self._classes.lift(first, second) ** _CLASS_POWER
        known = background.pair_share(first, second)
        if known is None:
            return by_class
        share, is_bound = known
        costs = background.costs
        lift = share * exp(costs.get(first, _UNLISTED_WORD) + costs.get(second, _UNLISTED_WORD))
        return min(max(lift / 2, _LEAST_LIFT), by_class) if is_bound else lift


class _WordClasses:
    """Which kinds of word follow which in the user's text.

    An English word's class is its parts of speech and its ending. Any other's is its last letters.
    """

    def __init__(self, vocabulary: Vocabulary) -> None:
        usage = vocabulary.usage
        self._parts_of_speech = vocabulary.background.parts_of_speech
        self._own = {token for token, _ in usage.tokens.most_common(_OWN_CLASSES)}
        self._classes = Memo(self._class)
        # Each pair of words counts once, since the classes matter only for new pairs.
        classes = list(map(self._classes.__getitem__, " ".join(usage.pairs).split()))
        self._pairs = Counter(zip(classes[::2], classes[1::2], strict=True))
        self._firsts = Counter(classes[::2])
        self._seconds = Counter(classes[1::2])
        self._total = max(len(usage.pairs), 1)

    def lift(self, first: str, second: str) -> float:
        pair = (self._classes[first], self._classes[second])
        expected = self._firsts[pair[0]] * self._seconds[pair[1]] / self._total
        return (self._pairs[pair] + _CLASS_SMOOTHING) / (expected + _CLASS_SMOOTHING)

    def _class(self, token: str) -> str:
        if token in self._own:
            return token
        if not self._parts_of_speech:
            return f" {token[-2:]}"
        ending = next((ending for ending in _ENDINGS if token.endswith(ending)), "")
        return f"{self._parts_of_speech.get(token, '')} {ending}"
