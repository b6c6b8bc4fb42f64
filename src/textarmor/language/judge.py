"""The meaning judge: an entailment model's opinion on whether an edited text says the same."""

from collections.abc import Sequence
from functools import cache

import torch

from textarmor.core.edits import Candidate, edited_passages
from textarmor.language.words import sentence_starts, word_spans
from textarmor.runtime.hub import load_config
from textarmor.runtime.pretrained import load_encoder

MODEL = "cross-encoder/nli-deberta-v3-xsmall"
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
        self._encoder = load_encoder("AutoModelForSequenceClassification", name, device)
        self._entailment = load_config(name).label2id["entailment"]

    def keeps_meaning(self, changes: Sequence[tuple[str, Candidate]]) -> list[bool]:
        """Whether each edited sentence and its original entail each other."""
        passages = [edited_passages(text, edits, _passage_starts(text)) for text, edits in changes]
        pairs = [pair for found in passages for a, b in found for pair in ((a, b), (b, a))]
        verdicts = self._encoder.run(pairs).argmax(axis=1) if pairs else []
        entailed = dict(zip(pairs, (v == self._entailment for v in verdicts), strict=True))
        return [all(entailed[a, b] and entailed[b, a] for a, b in found) for found in passages]


@cache
def load_judge(device: torch.device, name: str = MODEL) -> Judge:
    return Judge(device, name)
