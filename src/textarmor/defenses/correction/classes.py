"""Which kinds of word follow which, for the pairs of words that were never seen."""

from collections import Counter
from collections.abc import Mapping

from textarmor.defenses.correction.background import Background
from textarmor.defenses.correction.memo import Memo
from textarmor.defenses.correction.usage import Usage

_OWN_CLASSES = 120  # the commonest tokens each make a class
_SMOOTHING = 2.0
_ENDINGS = ("s", "ed", "ing", "ly", "er", "est")  # of English


class WordClasses:
    """A bigram model of classes, from the user's text.

    An English word's class is its parts of speech and its ending. Any other's is its last letters.
    """

    def __init__(self, usage: Usage, background: Background) -> None:
        self._parts_of_speech: Mapping[str, str] = background.parts_of_speech
        self._own = {token for token, _ in usage.tokens.most_common(_OWN_CLASSES)}
        self._classes = Memo(self._class)
        # Each pair of words counts once, since the model is asked only about new pairs.
        tokens = " ".join(usage.pairs).split(" ") if usage.pairs else []
        classes = list(map(self._classes.__getitem__, tokens))
        self._pairs = Counter(zip(classes[::2], classes[1::2], strict=True))
        self._firsts = Counter(classes[::2])
        self._seconds = Counter(classes[1::2])
        self._total = max(len(usage.pairs), 1)

    def lift(self, first: str, second: str) -> float:
        """How many times more often than by chance words of these two classes follow each other."""
        pair = (self._classes[first], self._classes[second])
        expected = self._firsts[pair[0]] * self._seconds[pair[1]] / self._total
        return (self._pairs[pair] + _SMOOTHING) / (expected + _SMOOTHING)

    def _class(self, token: str) -> str:
        if token in self._own:
            return token
        if not self._parts_of_speech:
            return f" {token[-2:]}"
        ending = next((ending for ending in _ENDINGS if token.endswith(ending)), "")
        return f"{self._parts_of_speech.get(token, '')} {ending}"
