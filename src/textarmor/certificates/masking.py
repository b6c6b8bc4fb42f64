"""A statistical certificate for any model: its vote on texts of which few words are kept."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise
from pathlib import Path

import numpy as np
from scipy.special import betaincinv

from textarmor.core.arrays import Ints
from textarmor.core.dataset import Example
from textarmor.core.input import Context, Text, fields_of
from textarmor.core.verdicts import ACCEPT, REVIEW
from textarmor.models.certifiable import Certifiable, Certificate, Prover
from textarmor.models.manifest import Manifest, Saveable
from textarmor.models.saved import write_model
from textarmor.tasks.classification.model import Classifier, Predictions

ERROR = 0.001  # a text's certificate is wrong with at most this probability
_KEPT_SHARE = 0.2  # the share of a text's words that a masked copy keeps
_MOST_KEPT = 30
_SELECTION_DRAWS = 24  # these draws choose the class, and are no part of the proof
_STAGES = (48, 160, 512)  # total draws after each stage; the stages share the error rate equally
_TRAINING_COPIES = 4  # masked copies of each training row
_TEXTS_AT_ONCE = 64


def mask_of(tokenizer: object) -> str:
    """What stands for a hidden word: a Hugging Face tokenizer's own token, or else one of ours."""
    return getattr(tokenizer, "mask_token", None) or "_"


def kept_words(words: int) -> int:
    """How many of so many words a masked text keeps."""
    return min(math.ceil(_KEPT_SHARE * words), _MOST_KEPT)


def masked(text: Text, mask: str, draws: int, rng: np.random.Generator) -> list[Text]:
    """Random masked copies of the input. A word is what lies between white space.

    The kept words of a pair are drawn from all its fields together, so the proof covers them all.
    """
    words = _words(text)
    ends = [0, *accumulate(len(field.split()) for field in fields_of(text))]
    copies: list[Text] = []
    for _ in range(draws):
        shown = [mask] * len(words)
        for position in rng.choice(len(words), kept_words(len(words)), replace=False).tolist():
            shown[position] = words[position]
        if isinstance(text, str):
            copies.append(" ".join(shown))
        else:
            copies.append(tuple(" ".join(shown[start:end]) for start, end in pairwise(ends)))
    return copies


def _words(text: Text) -> list[str]:
    return " ".join(fields_of(text)).split()


def masked_copies(examples: Sequence[Example], mask: str, seed: int) -> list[Example]:
    """A few masked copies of each example, to train on."""
    rng = np.random.default_rng(seed)
    return [
        _with_input(example, text)
        for example in examples
        for text in masked(example.input.edited(), mask, _TRAINING_COPIES, rng)
    ]


def _with_input(example: Example, text: Text) -> Example:
    if isinstance(text, str):
        return example._replace(text=text)
    return example._replace(text=text[-1], context=Context(before=text[:-1]))


def radius_at(share: float, words: int) -> int:
    """The most words that can be replaced while a class with this share keeps over half the votes.

    Only a draw that keeps a replaced word can change its vote, so the share falls by at most the
    probability of such a draw. The radius is -1 if the share is not above a half to begin with.
    """
    kept = kept_words(words)
    radius = -1
    untouched = 1.0  # the probability that a draw keeps none of `radius + 1` replaced words
    while radius < words and share - (1 - untouched) > 0.5:
        radius += 1
        untouched *= max(words - radius - kept, 0) / max(words - radius, 1)
    return radius


@dataclass
class Poll:
    """The base model's votes on masked copies of one text."""

    text: Text
    rng: np.random.Generator
    counts: Ints
    choice: int = 0
    radius: int = -1
    """The largest radius that has been proved. At -1, the model abstains."""

    def radius_bounds(self, error: float) -> tuple[int, int]:
        """The radius that the votes prove, and the largest that more votes are likely to prove."""
        hits = int(self.counts[self.choice])
        misses = int(self.counts.sum()) - hits
        lowest_share = betaincinv(hits, misses + 1, error) if hits else 0.0  # Clopper-Pearson
        highest_share = betaincinv(hits + 1, misses, 0.95) if misses else 1.0
        words = len(_words(self.text))
        return radius_at(lowest_share, words), radius_at(highest_share, words)


class MaskedModel(Classifier, Certifiable, Saveable):
    """Predicts by the base model's vote on a sample of masked copies of each text.

    Except with probability `error`, it agrees with the vote over all possible masks, or abstains.

    An abstention is the verdict `review`. The draws are seeded by the text, so answers repeat.
    """

    guarded = True
    takes_threshold = False

    def __init__(self, base: Classifier, mask: str, error: float = ERROR, seed: int = 0) -> None:
        self.name = base.name
        self.labels = base.labels
        self.base = base
        self.mask = mask
        self.error = error
        self._seed = seed

    def unwrap(self) -> Classifier:
        return self.base

    def prover(self, threat: str) -> Prover | None:
        return MaskingProver(self) if threat == "words" else None

    def save(self, architecture: str, folder: Path) -> Manifest:
        return write_model(self.base, architecture, folder).model_copy(update={"mask": self.mask})

    def _predict(self, texts: Sequence[Text], draft: bool) -> Predictions:
        polls = self.polls(texts, settle_radius=False)
        shares = np.array([poll.counts / poll.counts.sum() for poll in polls])
        predictions = Predictions.of(shares, np.array([poll.choice for poll in polls]))
        verdicts = np.where([poll.radius < 0 for poll in polls], REVIEW, ACCEPT)
        return replace(predictions, verdicts=verdicts, scores=np.log(shares + 0.01))

    def _predict_pairs(self, texts: Sequence[Text], draft: bool) -> Predictions:
        return self._predict(texts, draft)

    def polls(self, texts: Sequence[Text], settle_radius: bool = True) -> list[Poll]:
        """Draw until each text's radius is settled or, without `settle_radius`, just its class."""
        polls = [self._new_poll(text) for text in texts]
        for start in range(0, len(polls), _TEXTS_AT_ONCE):
            self._settle(polls[start : start + _TEXTS_AT_ONCE], settle_radius)
        return polls

    def _new_poll(self, text: Text) -> Poll:
        spaced = "\n".join(" ".join(field.split()) for field in fields_of(text))
        digest = hashlib.sha256(spaced.encode()).digest()
        rng = np.random.default_rng([self._seed, *digest])
        return Poll(text, rng, np.zeros(len(self.labels), int))

    def _settle(self, polls: list[Poll], settle_radius: bool) -> None:
        for poll, counts in zip(polls, self._draw(polls, _SELECTION_DRAWS), strict=True):
            poll.choice = int(counts.argmax())
        drawn = 0
        for total in _STAGES:
            unsettled = []
            for poll, counts in zip(polls, self._draw(polls, total - drawn), strict=True):
                poll.counts += counts
                proved, within_reach = poll.radius_bounds(self.error / len(_STAGES))
                poll.radius = max(poll.radius, proved)
                if poll.radius < within_reach and (settle_radius or poll.radius < 0):
                    unsettled.append(poll)
            polls = unsettled
            drawn = total

    def _draw(self, polls: Sequence[Poll], draws: int) -> list[Ints]:
        """For each poll, the votes for each class among so many new masked copies."""
        samples = [masked(poll.text, self.mask, draws, poll.rng) for poll in polls]
        distinct = list(dict.fromkeys(chain.from_iterable(samples)))
        decisions = dict(zip(distinct, self.base.predict(distinct).decisions.tolist(), strict=True))
        return [
            np.bincount([decisions[text] for text in sample], minlength=len(self.labels))
            for sample in samples
        ]


class MaskingProver(Prover):
    """Certifies a `MaskedModel`. The radius counts words that are replaced one for one."""

    method = "masking"
    batch_rows = _TEXTS_AT_ONCE
    attacks = ("typo",)
    attack_queries = 60
    queries_per_row = _SELECTION_DRAWS + _STAGES[-1]
    model: MaskedModel

    def __init__(self, model: MaskedModel) -> None:
        super().__init__(model)
        self.voter = model.base
        self.confidence = 1 - model.error

    def prove(self, texts: Sequence[Text]) -> list[Certificate]:
        return [
            Certificate(poll.choice, poll.radius) if poll.radius >= 0 else Certificate(None, None)
            for poll in self.model.polls(texts)
        ]

    def distance(self, original: str, changed: str) -> int | None:
        before = original.split()
        after = changed.split()
        if len(before) != len(after):
            return None
        return sum(old != new for old, new in zip(before, after, strict=True))
