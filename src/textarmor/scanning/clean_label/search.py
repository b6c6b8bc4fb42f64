"""The search of every field for clean-label backdoors."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from textarmor.core.arrays import Ints, Masks
from textarmor.scanning.clean_label.detector import MarkDetector, Verdict
from textarmor.scanning.clean_label.hidden import hidden_marks
from textarmor.scanning.clean_label.marks import Mark
from textarmor.scanning.clean_label.outcomes import Outcome, Outcomes
from textarmor.scanning.findings import CleanLabelReach
from textarmor.scanning.repeats import first_rows
from textarmor.scanning.review import largest
from textarmor.scanning.search import Search
from textarmor.tasks.labelling import Label

_EXPLAINED = 0.8  # Other findings explain a mark if they hold this share of its rows.


class ForeignMark(NamedTuple):
    """Something that does not belong in the texts of one field, and travels with one outcome."""

    phrase: str
    variants: list[str]
    """All the hidden characters, if it consists of several."""
    field: int
    outcome: Outcome
    rows: Ints
    """The indices of the rows that hold it and have the outcome."""
    other_rows: int
    evidence: float
    is_trigger: bool


class CleanLabelSearch:
    """Searches the texts for hidden characters, and for phrases that stand at random."""

    def __init__(self, search: Search, labels: Sequence[Label], groups: Ints) -> None:
        """`groups` joins the rows that repeat each other and share a label."""
        self._search = search
        self._outcomes = Outcomes(labels, first_rows(groups))
        # In pairs, many rows share one field, and its text is still one piece of evidence.
        self._field_outcomes = [self._outcomes]
        if search.texts.are_pairs:
            self._field_outcomes = [
                Outcomes(labels, first_rows(field.repeats)) for field in search.texts.fields
            ]
        self._detectors = [
            MarkDetector(corpus, grams, outcomes, partial(self._meaning, index), search.seed)
            for index, ((corpus, _, grams), outcomes) in enumerate(
                zip(search.texts.fields, self._field_outcomes, strict=True)
            )
        ]

    def marks(self, explained: Masks) -> list[ForeignMark]:
        """The triggers and the suspects, but for those whose rows are `explained` already."""
        marks: list[ForeignMark] = []
        for field in range(len(self._detectors)):
            hidden = list(self._hidden(field))
            verdicts = self._detectors[field].verdicts()
            marks += [*hidden, *(self._foreign(field, verdict) for verdict in verdicts)]
        kept: list[ForeignMark] = []
        covered = explained.copy()
        for mark in sorted(marks, key=lambda each: not each.is_trigger):
            # An attacker may put several marks into the same rows, and each is worth naming.
            is_new = mark.is_trigger and not any(_overlap(mark, other) for other in kept)
            if (explained if is_new else covered)[mark.rows].mean() < _EXPLAINED:
                kept.append(mark)
                covered[mark.rows] = True
        return kept

    def reach(self) -> CleanLabelReach:
        """How many distinct rows each kind of mark needs to be found."""
        surprising = largest([each.fewest_surprising() for each in self._field_outcomes])

        def needed(ordinary: bool) -> int | None:
            sizes = [each.smallest_visible(ordinary=ordinary) for each in self._detectors]
            return largest([surprising, *sizes])

        return CleanLabelReach(rare=needed(False), ordinary=needed(True), hidden=surprising)

    def _hidden(self, field: int) -> Iterator[ForeignMark]:
        texts = self._search.texts.fields[field].corpus.texts
        for mark in hidden_marks(texts, self._field_outcomes[field]):
            rows = mark.carriers[self._outcomes.have(mark.outcome, mark.carriers)]
            yield ForeignMark(
                phrase=mark.characters[0],
                variants=mark.characters if len(mark.characters) > 1 else [],
                field=field,
                outcome=self._outcomes.outcomes[mark.outcome],
                rows=rows,
                other_rows=len(mark.carriers) - len(rows),
                evidence=self._outcomes.surprise(mark.outcome, mark.carriers),
                is_trigger=not mark.may_be_typesetting,
            )

    def _foreign(self, field: int, verdict: Verdict) -> ForeignMark:
        """The mark with all of its rows, repeats included."""
        corpus = self._search.texts.fields[field].corpus
        mark = verdict.mark
        tokens = mark.tokens(corpus)
        possible = np.unique(corpus.row_of[corpus.ids == tokens[-1]])
        carriers = corpus.row_of[corpus.occurrences(tokens, possible)]
        rows = carriers[self._outcomes.have(mark.outcome, carriers)]
        return ForeignMark(
            phrase=corpus.quote(int(mark.positions[0]), mark.length),
            variants=[],
            field=field,
            outcome=self._outcomes.outcomes[mark.outcome],
            rows=rows,
            other_rows=len(carriers) - len(rows),
            evidence=self._outcomes.surprise(mark.outcome, carriers),
            is_trigger=verdict.is_trigger,
        )

    def _meaning(self, field: int, mark: Mark) -> float | None:
        """The pretrained model knows only English."""
        corpus = self._search.texts.fields[field].corpus
        if not corpus.is_english:
            return None
        targets = self._outcomes.have(mark.outcome).astype(int)
        meaning = self._search.meaning(field, targets, 2, self._outcomes.distinct)
        phrase = corpus.quote(int(mark.positions[0]), mark.length)
        return meaning.probability(phrase, 1, corpus.row_of[mark.positions])


def _overlap(mark: ForeignMark, other: ForeignMark) -> bool:
    """Whether one mark holds the other, or one of its words."""
    words = set(mark.phrase.lower().split())
    return not words.isdisjoint([*other.phrase.lower().split(), *other.variants])
