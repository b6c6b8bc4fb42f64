"""The meaning judge: an entailment model's opinion on whether an edited text says the same."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from scipy.special import softmax

from textarmor.core.arrays import Floats
from textarmor.core.caching import per_run
from textarmor.core.edits import Candidate, edited_passages
from textarmor.runtime.device import fastest_dtype
from textarmor.runtime.hub import load_config
from textarmor.runtime.pretrained import load_encoder
from textarmor.text.words import sentence_starts, word_spans

MODEL = "cross-encoder/nli-deberta-v3-xsmall"
FILTER = "cross-encoder/nli-MiniLM2-L6-H768"
"""The model with which searches filter candidates, so that `MODEL` judges them independently."""
_MOST_CACHED = 100_000
_MOST_WORDS = 80  # two passages of this size fit the judge's input


Change = tuple[str, Candidate]
"""A text and its edits."""

Pair = tuple[str, str]
"""A premise and a hypothesis."""


class Judge:
    """An entailment model, asked about the sentences that edits changed."""

    def __init__(self, device: torch.device, name: str) -> None:
        dtype = fastest_dtype(device) if name == FILTER else torch.float32
        self._encoder = load_encoder(
            "AutoModelForSequenceClassification", name, device, dtype=dtype
        )
        classes = load_config(name).label2id
        assert classes
        self._entailment = int(classes["entailment"])
        self._verdicts: dict[Pair, bool] = {}  # several attacks try the same edits

    def keeps_meaning(self, changes: Sequence[Change]) -> list[bool]:
        """Whether each edited sentence and its original entail each other."""
        passages = [_changed_passages(change) for change in changes]
        forward = self._entailed([pair for pairs in passages for pair in pairs])
        return self._entail_originals(passages, asked=forward)

    def adds_no_contradiction(self, changes: Sequence[Change]) -> list[bool]:
        """For edits that add words: whether each edited sentence still entails its original."""
        passages = [_changed_passages(change) for change in changes]
        every_pair = [pair for pairs in passages for pair in pairs]
        return self._entail_originals(passages, asked=every_pair)

    def probabilities(self, pairs: Sequence[Pair]) -> Floats:
        """The probability that each pair's first text entails its second."""
        probabilities: Floats = softmax(self._encoder.run(pairs), axis=1)
        return probabilities[:, self._entailment]

    def _entail_originals(self, passages: list[list[Pair]], asked: list[Pair]) -> list[bool]:
        """For each change, whether all its edited passages entail their originals.

        Only the (original, edited) pairs in `asked` are put to the model. Any other pair fails.
        """
        backward = set(self._entailed([(after, before) for before, after in asked]))
        return [all((after, before) in backward for before, after in pairs) for pairs in passages]

    def _entailed(self, pairs: list[Pair]) -> list[Pair]:
        """The distinct pairs whose first text entails the second, in order."""
        if len(self._verdicts) > _MOST_CACHED:
            self._verdicts.clear()
        distinct = dict.fromkeys(pairs)
        if new := [pair for pair in distinct if pair not in self._verdicts]:
            entailed = self._encoder.run(new).argmax(axis=1) == self._entailment
            self._verdicts.update(zip(new, entailed.tolist(), strict=True))
        return [pair for pair in distinct if self._verdicts[pair]]


def _changed_passages(change: Change) -> list[Pair]:
    text, edits = change
    return edited_passages(text, edits, _passage_starts(text))


def _passage_starts(text: str) -> list[int]:
    """Where each sentence starts. Long ones are split, to keep edits within the judge's input."""
    cuts = []
    for start, end in pairwise([*sentence_starts(text), len(text)]):
        words = word_spans(text[start:end])
        cuts.append(start)
        cuts += [start + first for first, _ in words[_MOST_WORDS::_MOST_WORDS]]
    return cuts


@per_run
def load_judge(device: torch.device, name: str = MODEL) -> Judge:
    """The run's judge, with the named entailment model."""
    return Judge(device, name)
