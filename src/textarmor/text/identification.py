"""Which texts are English."""

from collections.abc import Sequence
from statistics import median

import py3langid
import regex

from textarmor.core.replies import spread_sample

_NOT_LANGUAGE = regex.compile(r"[@#]\w+|https?://\S+")
_CHARACTERS = 2000  # of each text
_SAMPLE = 200
# Both are in nats. A few English words alone can trail another language by the first.
_TIE = 3.0
_PRIOR = 15.0


def are_english(texts: Sequence[str]) -> list[bool]:
    """A short text tells little, so the language of most of the texts settles a close call."""
    starts = [text[:_CHARACTERS] for text in texts]
    mostly_english = median(map(_english_margin, spread_sample(starts, _SAMPLE))) >= -_TIE
    least = -_PRIOR if mostly_english else _TIE
    return [_english_margin(start) >= least for start in starts]


def _english_margin(text: str) -> float:
    """The log-likelihood of English, less that of the likeliest other language."""
    scores: dict[str, float] = dict(py3langid.rank(_NOT_LANGUAGE.sub(" ", text)))
    return scores.pop("en") - max(scores.values())
