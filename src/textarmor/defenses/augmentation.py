"""Attacked copies of training rows, found by querying a model of any kind."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import batched, islice
from typing import NamedTuple

from textarmor.core.dataset import Dataset, Example
from textarmor.core.edits import Edit
from textarmor.defenses.correction.corrector import Corrector
from textarmor.defenses.editor import Change, Editor, combined, reader_of
from textarmor.defenses.variants import SEMANTIC, TYPO
from textarmor.defenses.word_statistics import WordStatistics
from textarmor.tasks.goal import Finding, Goal
from textarmor.tasks.hardening.hardening import hardening_of
from textarmor.tasks.model import Model
from textarmor.tasks.table import task_of
from textarmor.text.identification import find_language
from textarmor.text.languages.table import language_of
from textarmor.text.words import find_words
from textarmor.training.problem import Problem

_WEIGHTS = {SEMANTIC: 1, TYPO: 3}
_TRIES = 8  # edited texts that the model is asked about, for each row
_TRIES_OF_A_WORD = 2
_MOST_EDITS = 3
_ROWS_AT_ONCE = 1024


def augmented(model: Model, data: Dataset, corrector: Corrector | None, seed: int) -> Dataset:
    """The rows, and then a copy of each with the edits that hurt the model most.

    The rows' labels are spelt as the model's. A row that cannot be edited gets no copy.
    """
    problem = Problem(data.examples, model.labels, task_of(model))
    reader = reader_of(corrector) if corrector else None
    language = language_of(find_language(problem.texts))
    editor = Editor(problem, language, _WEIGHTS, reader, seed)
    copies = Augmenter(model, WordStatistics.of(problem), editor).copies(problem.examples)
    changed = [new for new, old in zip(copies, data.examples, strict=True) if new.text != old.text]
    return replace(data, examples=(*data.examples, *changed))


type _Findings = dict[Edit, Finding]


class _Row(NamedTuple):
    example: Example
    goal: Goal
    corrected: bool


class Augmenter:
    """Tries edits of the words that most support a row's label, and keeps the worst."""

    def __init__(self, model: Model, statistics: WordStatistics, editor: Editor) -> None:
        self._model = model
        self._task = task_of(model)
        self._statistics = statistics
        self._editor = editor

    def copies(self, examples: Sequence[Example]) -> list[Example]:
        """Each example with up to three edits."""
        batches = batched(examples, _ROWS_AT_ONCE, strict=False)
        return [copy for batch in batches for copy in self._copies(batch)]

    def _copies(self, examples: Sequence[Example]) -> list[Example]:
        goals = self._goals(examples)
        kinds = self._editor.drawn_kinds(len(examples))
        corrected = self._editor.drawn_corrections(kinds)
        classes = hardening_of(self._task).attacked_classes(examples, self._model.labels)
        rows = list(map(_Row, examples, goals, corrected, strict=True))
        shortlists = list(map(self._shortlist, rows, classes, kinds, strict=True))
        findings = self._findings(rows, shortlists)
        changes = []
        for row, tried, vital in zip(rows, findings, self._vital(rows, findings), strict=True):
            worst_first = sorted(tried, key=lambda edit: tried[edit].margin)
            edits = [edit for edit in worst_first if edit.start not in vital]
            count = int(self._editor.rng.integers(1, _MOST_EDITS + 1))
            changes.append(Change(row.example, combined(edits, count), row.corrected))
        return self._editor.applied(changes)

    def _vital(self, rows: Sequence[_Row], findings: Sequence[_Findings]) -> list[set[int]]:
        """For each row, the starts of the edited words without which the model is wrong.

        A copy that has lost its evidence but kept its label would only teach the model noise.
        An entity's own words are always needed, so none of them counts.
        """
        deletions = [
            list({edit._replace(new="") for edit, finding in tried.items() if finding.reached})
            if not row.goal.targets
            else []
            for row, tried in zip(rows, findings, strict=True)
        ]
        return [
            {edit.start for edit, finding in tried.items() if finding.reached}
            for tried in self._findings(rows, deletions)
        ]

    def _findings(self, rows: Sequence[_Row], edits: Sequence[list[Edit]]) -> list[_Findings]:
        """What the model makes of each row under each one of its edits."""
        changes = [
            Change(row.example, (edit,), row.corrected)
            for row, row_edits in zip(rows, edits, strict=True)
            for edit in row_edits
        ]
        inputs = [example.input.edited() for example in self._editor.applied(changes)]
        answers = iter(self._model.answer(inputs) if inputs else ())
        return [
            {edit: row.goal.judge((edit,), next(answers)) for edit in row_edits}
            for row, row_edits in zip(rows, edits, strict=True)
        ]

    def _goals(self, examples: Sequence[Example]) -> list[Goal]:
        answers = self._model.answer([example.input.edited() for example in examples])
        return [
            self._task.goal(self._model, example, answer, None)
            for example, answer in zip(examples, answers, strict=True)
        ]

    def _shortlist(self, row: _Row, classes: list[int], kind: int) -> list[Edit]:
        """A few edits of the example's most telling words."""
        example, goal, _ = row
        words = goal.editable(find_words(example.text), keeps_words=kind == TYPO)
        support = {
            (word.start, word.end): max(
                self._statistics.support(word.text.lower(), label) for label in classes
            )
            for word in words
        }
        edits = (
            edit
            for span in sorted(support, key=support.__getitem__, reverse=True)
            for edit in self._editor.proposals(example.text, span, kind, _TRIES_OF_A_WORD)
        )
        return list(islice(edits, _TRIES))
