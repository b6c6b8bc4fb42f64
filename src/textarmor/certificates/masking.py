"""A statistical certificate for any model: its vote on texts of which few words are kept."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv

from textarmor.core.arrays import Ints
from textarmor.core.dataset import Example
from textarmor.core.verdicts import ACCEPT, REVIEW
from textarmor.tasks.classification.model import Classifier, Predictions

ERROR = 0.001
_SHARE, _MOST_KEPT = 0.2, 30
_CHOOSING = 24
_LOOKS = (48, 160, 512)  # draws so far; each look gets its part of the error rate
_COPIES = 4  # of each training row
_TEXTS_AT_ONCE = 64


def mask_of(tokenizer: object) -> str:
    """What stands for a hidden word: a Hugging Face tokenizer's own token, or else one of ours."""
    return getattr(tokenizer, "mask_token", None) or "_"


def kept_words(words: int) -> int:
    return min(math.ceil(_SHARE * words), _MOST_KEPT)


def masked(text: str, mask: str, draws: int, rng: np.random.Generator) -> list[str]:
    """Words are what lies between white space. One mask stands for a whole word."""
    words, found = text.split(), []
    for _ in range(draws):
        shown = [mask] * len(words)
        for place in rng.choice(len(words), kept_words(len(words)), replace=False).tolist():
            shown[place] = words[place]
        found.append(" ".join(shown))
    return found


def masked_copies(examples: Sequence[Example], mask: str, seed: int) -> list[Example]:
    rng = np.random.default_rng(seed)
    return [e._replace(text=text) for e in examples for text in masked(e.text, mask, _COPIES, rng)]


def radius_at(chance: float, words: int) -> int:
    """The most replaced words that leave a vote of this share above a half. -1 if it is not."""
    kept, radius, untouched = kept_words(words), -1, 1.0
    while radius < words and chance - (1 - untouched) > 0.5:
        radius += 1
        untouched *= max(words - radius - kept, 0) / max(words - radius, 1)
    return radius


@dataclass
class _Poll:
    text: str
    rng: np.random.Generator
    counts: Ints
    choice: int = 0
    radius: int = -1


class MaskedModel(Classifier):
    """It answers as the exact vote does or abstains, except with a chance of `error`.

    An abstention is the verdict `review`. The draws are seeded by the text, so answers repeat.
    """

    guarded = True
    takes_threshold = False

    def __init__(self, base: Classifier, mask: str, error: float = ERROR, seed: int = 0) -> None:
        self.base, self.mask, self.error, self._seed = base, mask, error, seed
        self.name, self.labels = base.name, base.labels

    def unwrap(self) -> Classifier:
        return self.base

    def _predict(self, texts: Sequence[str], draft: bool) -> Predictions:
        polls = self.polls(texts, settle_radius=False)
        shares = np.array([poll.counts / poll.counts.sum() for poll in polls])
        found = Predictions.of(shares, np.array([poll.choice for poll in polls]))
        verdicts = np.where([poll.radius < 0 for poll in polls], REVIEW, ACCEPT)
        return replace(found, verdicts=verdicts, scores=np.log(shares + 0.01))

    def polls(self, texts: Sequence[str], settle_radius: bool = True) -> list[_Poll]:
        polls = []
        for text in texts:
            digest = hashlib.sha256(" ".join(text.split()).encode()).digest()
            rng = np.random.default_rng([self._seed, *digest])
            polls.append(_Poll(text, rng, np.zeros(len(self.labels), int)))
        for start in range(0, len(polls), _TEXTS_AT_ONCE):
            self._settle(polls[start : start + _TEXTS_AT_ONCE], settle_radius)
        return polls

    def _settle(self, polls: list[_Poll], settle_radius: bool) -> None:
        for poll, counts in zip(polls, self._draw(polls, _CHOOSING), strict=True):
            poll.choice = int(counts.argmax())  # on draws of its own, which prove nothing
        level, drawn = self.error / len(_LOOKS), 0
        for total in _LOOKS:
            unsettled = []
            for poll, counts in zip(polls, self._draw(polls, total - drawn), strict=True):
                poll.counts += counts
                hits, words = int(poll.counts[poll.choice]), len(poll.text.split())
                low = betaincinv(hits, total - hits + 1, level) if hits else 0.0
                high = betaincinv(hits + 1, total - hits, 0.95) if hits < total else 1.0
                poll.radius = max(poll.radius, radius_at(low, words))
                if poll.radius < radius_at(high, words) and (settle_radius or poll.radius < 0):
                    unsettled.append(poll)
            polls, drawn = unsettled, total

    def _draw(self, polls: Sequence[_Poll], draws: int) -> list[Ints]:
        samples = [masked(poll.text, self.mask, draws, poll.rng) for poll in polls]
        distinct = list(dict.fromkeys(text for own in samples for text in own))
        decisions = self.base.predict(distinct).decisions.tolist() if distinct else []
        decided = dict(zip(distinct, decisions, strict=True))
        return [
            np.bincount([decided[t] for t in own], minlength=len(self.labels)) for own in samples
        ]
