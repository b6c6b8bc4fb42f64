"""Attacked copies of training rows, for models that have no gradients to choose edits by."""

import numpy as np

from textarmor.core.edits import Edit, apply
from textarmor.defenses.options import DefenseOptions
from textarmor.defenses.variants import SEMANTIC, TYPO, variants
from textarmor.defenses.word_statistics import WordStatistics
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.text.words import word_spans
from textarmor.training.problem import Problem

_CANDIDATE_WORDS = 6  # edits are drawn among the words that most support a text's class
_EDITS = 2


def augmented(
    problem: Problem, statistics: WordStatistics, options: DefenseOptions, rng: np.random.Generator
) -> Problem:
    """The rows as they are, and then again with two of their most telling words edited."""
    copies = list(problem.examples)
    if edit_weight := options.alpha + (options.beta or 0):
        semantic_share = options.alpha / edit_weight
        attacked = hardening_of(problem.task).attacked_classes(copies, problem.classes)
        for i, classes in enumerate(attacked):
            spans = _telling_spans(copies[i].text, classes, statistics)
            copies[i] = copies[i]._replace(text=_edited(copies[i].text, spans, semantic_share, rng))
    return Problem([*problem.examples, *copies], problem.classes, problem.task)


def _telling_spans(
    text: str, classes: list[int], statistics: WordStatistics
) -> list[tuple[int, int]]:
    def support(span: tuple[int, int]) -> float:
        start, end = span
        word = text[start:end].lower()
        return max(statistics.support(word, label) for label in classes)

    return sorted(word_spans(text), key=support, reverse=True)[:_CANDIDATE_WORDS]


def _edited(
    text: str, spans: list[tuple[int, int]], semantic_share: float, rng: np.random.Generator
) -> str:
    chosen = sorted(spans[i] for i in rng.permutation(len(spans))[:_EDITS])
    edits = []
    for start, end in chosen:
        kind = SEMANTIC if rng.random() < semantic_share else TYPO
        if choices := variants(text[start:end].lower(), kind, rng):
            edits.append(Edit(start, end, choices[rng.integers(len(choices))]))
    return apply(text, tuple(edits))
