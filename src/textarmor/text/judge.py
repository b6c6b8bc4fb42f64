"""The meaning judge: an entailment model's opinion on whether an edited text says the same."""

from collections.abc import Sequence
from functools import cache

import torch
from scipy.special import softmax

from textarmor.core.arrays import Floats
from textarmor.core.edits import Candidate, edited_passages
from textarmor.runtime.device import fastest_dtype
from textarmor.runtime.hub import load_config
from textarmor.runtime.pretrained import load_encoder
from textarmor.text.words import sentence_starts, word_spans

MODEL = "cross-encoder/nli-deberta-v3-xsmall"
FILTER = "cross-encoder/nli-MiniLM2-L6-H768"
"""Searches filter with this other model, so that the judge stays independent of them."""
_MOST_KEPT = 100_000
_MOST_WORDS = 80  # two passages of this size fit the judge's input


def _passage_starts(text: str) -> list[int]:
    """Sentences, with run-on ones cut short so that no edit lies past the judge's length limit."""
    starts, cuts = sentence_starts(text), []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
        words = word_spans(text[start:end])
        cuts += [start, *(start + first for first, _ in words[_MOST_WORDS::_MOST_WORDS])]
    return cuts


class Judge:
    def __init__(self, device: torch.device, name: str) -> None:
        dtype = fastest_dtype(device) if name == FILTER else torch.float32
        self._encoder = load_encoder(
            "AutoModelForSequenceClassification", name, device, dtype=dtype
        )
        self._entailment = load_config(name).label2id["entailment"]
        self._verdicts: dict[tuple[str, str], int] = {}  # several attacks try the same edits

    def keeps_meaning(self, changes: Sequence[tuple[str, Candidate]]) -> list[bool]:
        """Whether each edited sentence and its original entail each other."""
        passages = [edited_passages(text, edits, _passage_starts(text)) for text, edits in changes]
        forward = self._entailed([pair for found in passages for pair in found])
        back = self._entailed([(after, before) for before, after in forward])
        return [all((after, before) in back for before, after in found) for found in passages]

    def adds_no_contradiction(self, changes: Sequence[tuple[str, Candidate]]) -> list[bool]:
        """For edits that add words: whether each edited sentence still entails its original."""
        passages = [edited_passages(text, edits, _passage_starts(text)) for text, edits in changes]
        kept = self._entailed([(after, before) for found in passages for before, after in found])
        return [all((after, before) in kept for before, after in found) for found in passages]

    def chances(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """That each pair's first text entails its second."""
        chances: Floats = softmax(self._encoder.run(pairs), axis=1)[:, self._entailment]
        return chances

    def _entailed(self, pairs: list[tuple[str, str]]) -> dict[tuple[str, str], None]:
        """Those pairs whose first text entails the second, in order."""
        if len(self._verdicts) > _MOST_KEPT:
            self._verdicts.clear()
        if new := [pair for pair in dict.fromkeys(pairs) if pair not in self._verdicts]:
            self._verdicts |= zip(new, self._encoder.run(new).argmax(axis=1).tolist(), strict=True)
        verdicts = map(self._verdicts.__getitem__, pairs)
        return {
            pair: None for pair, v in zip(pairs, verdicts, strict=True) if v == self._entailment
        }


@cache
def load_judge(device: torch.device, name: str = MODEL) -> Judge:
    return Judge(device, name)
