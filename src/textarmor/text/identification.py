"""The language of a data set, and which of its texts are in it."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

import py3langid
import regex

from textarmor.core.replies import spread_sample
from textarmor.text.languages.table import LANGUAGES

_NOT_LANGUAGE = regex.compile(r"[@#]\w+|https?://\S+")
_CHARACTERS = 2000  # that are read of each text
_SAMPLE = 200  # texts
# These two are gaps between log-likelihoods, in nats.
_TIE = 3.0  # a gap that proves nothing: a few English words can trail another language by this
_PRIOR = 15.0  # the gap that it takes for one text to overrule the language of the rest


def find_language(texts: Sequence[str]) -> str:
    """The ISO 639-1 code of most texts' language. It is English unless another is clearly ahead."""
    sample = [_log_likelihoods(text) for text in spread_sample(texts, _SAMPLE)]
    # A language with word lists of its own wins a close call against its neighbours.
    support = Counter(dict.fromkeys(LANGUAGES, 2 * _TIE))
    for scores in sample:
        likeliest = max(scores.values())
        # The cap keeps a few long texts from outvoting the rest.
        support.update({code: max(score - likeliest, -_PRIOR) for code, score in scores.items()})
    best = next(code for code, _ in support.most_common() if len(code) == 2)  # an ISO 639-1 code
    if median(scores[best] - scores["en"] for scores in sample) <= _TIE:
        return "en"
    return best


def are_in_language(texts: Sequence[str], code: str) -> list[bool]:
    """Whether each text is in the language. What most of the texts are in settles a close call."""
    margins = [_margin(text, code) for text in texts]
    is_usual = median(spread_sample(margins, _SAMPLE)) >= -_TIE
    least = -_PRIOR if is_usual else _TIE
    return [margin >= least for margin in margins]


def _margin(text: str, code: str) -> float:
    """The language's log-likelihood minus the best other's. 0 if py3langid lacks the language."""
    scores = _log_likelihoods(text)
    if code not in scores:
        return 0.0
    return scores.pop(code) - max(scores.values())


def _log_likelihoods(text: str) -> dict[str, float]:
    return dict(py3langid.rank(_NOT_LANGUAGE.sub(" ", text[:_CHARACTERS])))
