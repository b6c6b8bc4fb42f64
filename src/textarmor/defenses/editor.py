"""Making edited copies of training rows, as they are typed or as a guard would read them."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from textarmor.core.arrays import Ints, Masks
from textarmor.core.dataset import Example
from textarmor.core.edits import Candidate, Edit, compatible, extend
from textarmor.defenses.correction.corrector import Corrector
from textarmor.defenses.variants import SEMANTIC, TYPO, Misspeller, Swapper, is_editable
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.text.language import Language
from textarmor.text.words import Span
from textarmor.training.problem import Problem

_CORRECTED_SHARE = 0.25  # of the rows with typos, those that go through the guard's corrections

type Reader = Callable[[Sequence[str]], list[Candidate]]
"""Gives the edits by which a guard would correct each text."""


class Change(NamedTuple):
    """Edits to make to a row."""

    example: Example
    edits: Candidate
    corrected: bool = False
    """Whether the edited text then goes through the guard's corrections."""


class Editor:
    """Proposes edits for the words of a problem's rows, and applies them.

    Args:
        problem: The rows, which give the alphabet and the words to swap in.
        language: Their language.
        weights: How often each kind of edit is wanted.
        reader: What corrects the texts in front of the trained model, if anything does.
        seed: The seed of every draw.
        device: Where to run the model that finds words of like meaning. Without it, swaps come
            from the thesaurus alone.
    """

    def __init__(
        self,
        problem: Problem,
        language: Language,
        weights: Mapping[int, float],
        reader: Reader | None,
        seed: int,
        device: str | None = None,
    ) -> None:
        self.rng = np.random.default_rng(seed)
        self._hardening = hardening_of(problem.task)
        self._language = language
        self._reader = reader
        self._sources: dict[int, Misspeller | Swapper] = {}
        if weights[SEMANTIC] and self._language.trusts_swaps:
            self._sources[SEMANTIC] = Swapper(problem.texts, self._language, device, seed)
        if weights[TYPO]:
            self._sources[TYPO] = Misspeller(problem.texts, self._language, seed)
        self.weights = {kind: weights[kind] for kind in self._sources}
        """The weights of the kinds that it makes. A language whose swaps read badly gets none."""

    def drawn_kinds(self, rows: int) -> Ints:
        """A kind of edit for each of so many rows, drawn by the weights."""
        weights = np.array(list(self.weights.values()))
        return self.rng.choice(list(self.weights), rows, p=weights / weights.sum())

    def drawn_corrections(self, kinds: Ints) -> Masks:
        """Which rows are learnt as corrected, so that the model bears the guard's mistakes."""
        share = _CORRECTED_SHARE if self._reader else 0
        drawn: Masks = (kinds == TYPO) & (self.rng.random(len(kinds)) < share)
        return drawn

    def may_edit(self, text: str, span: Span, kind: int) -> bool:
        """Whether the word may be edited. A name, known by its capital, is never swapped."""
        start, end = span
        word = text[start:end]
        is_name = start > 0 and word.istitle()
        return is_editable(word, self._language) and not (kind == SEMANTIC and is_name)

    def variants(self, word: str, kind: int, count: int) -> list[str]:
        """Up to `count` random spellings or words to put in the word's place."""
        return self._sources[kind].variants(word, count)

    def proposals(self, text: str, span: Span, kind: int, count: int) -> list[Edit]:
        """Up to `count` random edits of a word, if it may be edited."""
        if not self.may_edit(text, span, kind):
            return []
        return [Edit(*span, new) for new in self.variants(text[slice(*span)], kind, count)]

    def redrawn(self, text: str, typos: Sequence[Edit]) -> list[Edit]:
        """New random typos of the same words."""
        spans = [(edit.start, edit.end) for edit in typos]
        return [edit for span in spans for edit in self.proposals(text, span, TYPO, 1)]

    def applied(self, changes: Sequence[Change]) -> list[Example]:
        """Each row after its change, with a label that has followed the edits."""
        edited = [self._hardening.edited(example, edits) for example, edits, _ in changes]
        if self._reader:
            corrected = [i for i, change in enumerate(changes) if change.corrected]
            repairs = self._reader([edited[i].text for i in corrected])
            for i, edits in zip(corrected, repairs, strict=True):
                edited[i] = self._hardening.edited(edited[i], edits)
        return edited


def reader_of(corrector: Corrector) -> Reader:
    """A reader that takes the corrector's likeliest reading."""
    return lambda texts: [readings[0].edits for readings in corrector.read(texts)]


def combined(edits: Sequence[Edit], most: int, base: Candidate = ()) -> Candidate:
    """`base`, and the first of the edits that change other words, up to `most` in all."""
    for edit in edits:
        if len(base) < most and compatible(base, edit):
            base = extend(base, edit)
    return base
