"""The record of each search's findings, and which of them explain others."""

from collections.abc import Sequence

import numpy as np

from textarmor.core.arrays import Ints, Masks
from textarmor.core.dataset import Dataset
from textarmor.scanning.clean_label.search import ForeignMark
from textarmor.scanning.findings import Marker
from textarmor.scanning.review import PhraseFinding, Review
from textarmor.scanning.styles.search import Style
from textarmor.scanning.texts import ScannedTexts
from textarmor.tasks.labelling import names_in

_EXPLAINED = 0.7  # the share of its rows from which one finding is part of another
_NEW_SHARE = 0.03  # A style is new if this share of its sure rows holds no known trigger,
_NEW_ROWS = 15  # and those are at least this many.
_PHRASES_PER_ROW = 2  # Phrases that crowd a style's rows like this are that style's words.
_WEAK_NATS = 0.25  # for each row of a phrase
_SHORT = 3  # A phrase of more words than this is named even if it is part of a style.


class Markers:
    """Collects the triggers, suspects and shortcuts of one scan."""

    def __init__(
        self, data: Dataset, texts: ScannedTexts, pair_titles: Sequence[str], review: Review
    ) -> None:
        self._numbers = np.array([example.row for example in data.examples])
        self._texts = texts
        self._pair_titles = pair_titles
        self._review = review
        self.triggers = list(map(self._phrase, review.triggers))
        self.suspects: list[Marker] = []
        self.shortcuts = list(map(self._phrase, review.shortcuts))

    @property
    def triggered(self) -> Masks:
        """For each row: whether a trigger has it."""
        return np.isin(self._numbers, _rows_of(self.triggers))

    def add_clean_label(self, marks: Sequence[ForeignMark]) -> None:
        """Add these marks. They replace the shortcuts that lie mostly in their rows."""
        markers = list(map(self._clean_label, marks))
        for mark, marker in zip(marks, markers, strict=True):
            (self.triggers if mark.is_trigger else self.suspects).append(marker)
        self.shortcuts = _outside(self.shortcuts, _rows_of(markers))

    def add_style(self, style: Style) -> None:
        """Add a style, unless known phrases explain it. It replaces those that are its words.

        Its poison was in the models that judged its class's other phrases, so weak ones become
        suspects.
        """
        rows = self._numbers[style.rows].tolist()
        parts = [each for each in self.triggers if _is_within(each, rows)]
        is_crowded = len(_rows_of(parts)) >= _PHRASES_PER_ROW * len(rows) and all(
            each.kind == "phrase" for each in parts
        )
        new_rows = np.sum(~self.triggered[style.sure_rows])
        is_new = new_rows >= max(_NEW_ROWS, _NEW_SHARE * len(style.sure_rows))
        if parts and not is_new and not is_crowded:
            return
        if not style.is_trigger:
            self.suspects.append(self._style(style, rows))
            return
        words = [each for each in parts if is_crowded or len(each.phrase.split()) <= _SHORT]
        rows = sorted({*rows, *_rows_of(words)})
        weak = [each for each in _outside(self.triggers, rows) if _is_weak(each, style.label)]
        self.triggers = [each for each in self.triggers if each not in [*words, *weak]]
        self.triggers.append(self._style(style, rows))
        self.suspects = [*_outside(self.suspects, rows), *weak]
        self.shortcuts = _outside(self.shortcuts, rows)

    def _phrase(self, finding: PhraseFinding) -> Marker:
        suspect = finding.suspect
        return Marker(
            phrase=self._texts.fields[finding.field].corpus.quote(suspect.position, suspect.length),
            label=finding.label,
            switches=finding.switches,
            column=self._column(finding.field),
            rows=self._numbered(np.sort(suspect.rows)),
            other_rows=suspect.other_rows,
            evidence=suspect.best_evidence,
            contradicted=suspect.contradicted,
        )

    def _clean_label(self, mark: ForeignMark) -> Marker:
        label, switches = mark.outcome
        reads_as_label = [label in names_in(self._review.likeliest[index]) for index in mark.rows]
        return Marker(
            phrase=mark.phrase,
            label=label,
            switches=switches,
            column=self._column(mark.field),
            rows=self._numbered(mark.rows),
            kind="clean-label",
            words=mark.variants,
            other_rows=mark.other_rows,
            evidence=mark.evidence,
            contradicted=float(np.mean(np.equal(reads_as_label, switches == "off"))),
        )

    def _style(self, style: Style, rows: list[int]) -> Marker:
        return Marker(
            phrase=" / ".join(style.words) or "a way of building sentences",
            label=style.label,
            column=self._column(style.field),
            rows=rows,
            kind="style",
            words=style.words,
            examples=self._numbered(style.examples),
            other_rows=style.other_rows,
            evidence=style.evidence,
            contradicted=style.foreign_share,
        )

    def _column(self, field: int) -> str | None:
        return self._pair_titles[field] if self._pair_titles else None

    def _numbered(self, indices: Ints) -> list[int]:
        """The numbers of these rows in the input."""
        return list(self._numbers[indices].tolist())


def _rows_of(markers: Sequence[Marker]) -> list[int]:
    return [row for marker in markers for row in marker.rows]


def _is_within(marker: Marker, rows: Sequence[int]) -> bool:
    return bool(np.isin(marker.rows, rows).mean() >= _EXPLAINED)


def _is_weak(marker: Marker, label: str) -> bool:
    """Whether this is a phrase of that label whose rows each give little evidence."""
    is_phrase = marker.kind == "phrase" and marker.label == label
    return is_phrase and marker.evidence < _WEAK_NATS * len(marker.rows)


def _outside(markers: Sequence[Marker], rows: Sequence[int]) -> list[Marker]:
    return [marker for marker in markers if not _is_within(marker, rows)]
