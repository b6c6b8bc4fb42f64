"""Scanning multi-label data: each label is searched by itself, as a question of yes or no."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy import sparse

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.progress import Progress
from textarmor.scanning.findings import LabelCheck
from textarmor.scanning.folds import OutOfFold
from textarmor.scanning.labels import IndicatorReview, review_indicator
from textarmor.scanning.repeats import common_groups, first_rows
from textarmor.scanning.review import PhraseFinding, Review, largest
from textarmor.scanning.search import Search
from textarmor.scanning.switches import (
    FEWEST_LABEL_ROWS,
    OffDetector,
    OffScorer,
    OnDetector,
    OnScorer,
)


@dataclass(frozen=True)
class _LabelScan:
    """What the search of one label finds."""

    check: LabelCheck
    review: IndicatorReview
    triggers: Sequence[PhraseFinding] = ()
    shortcuts: Sequence[PhraseFinding] = ()


def review_label_sets(
    search: Search, indicators: Masks, names: Sequence[str], progress: Progress
) -> Review:
    """Search each label in turn. `indicators` has a column for each."""
    searcher = _LabelSearcher(search, indicators, names)
    scans = []
    for index in range(len(names)):
        progress("labels", index, len(names))
        scans.append(searcher.scan(index))
    progress("labels", len(names), len(names))
    reviews = [scan.review for scan in scans]
    rates = [review.noise_rate for review in reviews if review.noise_rate is not None]
    likeliest = np.transpose([review.likely for review in reviews]).tolist()
    checked = [scan.check.smallest_visible for scan in scans if scan.check.smallest_visible]
    return Review(
        triggers=list(_without_echoes([each for scan in scans for each in scan.triggers])),
        shortcuts=[each for scan in scans for each in scan.shortcuts],
        noise_rate=min(1.0, sum(rates)) if rates else None,
        smallest_visible=largest(checked),
        doubt=np.max([review.doubt for review in reviews], axis=0),
        likeliest=[tuple(compress(names, row)) for row in likeliest],
        wrong=np.logical_or.reduce([review.wrong for review in reviews]),
        doubtful=np.logical_or.reduce([review.doubtful for review in reviews]),
        labels=[scan.check for scan in scans],
    )


class _LabelSearcher:
    """Searches one label at a time, in every field and in both directions."""

    def __init__(self, search: Search, indicators: Masks, names: Sequence[str]) -> None:
        self._search = search
        self._indicators = indicators
        self._label_features = sparse.csr_array(indicators, dtype=np.float32)
        self._names = names
        self._distinct = first_rows(search.texts.repeats)
        self._searches = len(names) * len(search.texts.fields)

    def scan(self, index: int) -> _LabelScan:
        name = self._names[index]
        targets = self._indicators[:, index].astype(np.int64)
        rows = int(targets.sum())
        unchecked = LabelCheck(label=name, rows=rows, smallest_visible=None)
        if np.bincount(targets[self._distinct], minlength=2).min() < FEWEST_LABEL_ROWS:
            return _LabelScan(unchecked, IndicatorReview.unjudged(targets))
        models = self._search.models(targets, 2)
        review = review_indicator([model.logits for model in models], targets, self._distinct)
        by_other_labels = self._by_other_labels(index, targets)
        triggers = []
        shortcuts = []
        visible = []
        for field in range(len(self._search.texts.fields)):
            on, off = self._detectors(field, targets, models, by_other_labels)
            triggers += [PhraseFinding(each, field, name, "on") for each in on.triggers]
            triggers += [PhraseFinding(each, field, name, "off") for each in off.triggers]
            shortcuts += [PhraseFinding(each, field, name, "on") for each in on.shortcuts]
            shortcuts += [PhraseFinding(each, field, name, "off") for each in off.shortcuts]
            visible += [each.smallest_visible(self._search.seed) for each in (on, off)]
            if on.is_blind or review.noise_rate is None:
                visible.append(None)
        check = LabelCheck(label=name, rows=rows, smallest_visible=largest(visible))
        return _LabelScan(check, review, triggers, shortcuts)

    def _by_other_labels(self, index: int, targets: Ints) -> Floats:
        """Out-of-fold logits of this label, from a row's other labels."""
        others = self._label_features[:, np.arange(len(self._names)) != index]
        return OutOfFold(others, targets, 2, self._search.folds, self._distinct).logits

    def _detectors(
        self, field: int, targets: Ints, models: Sequence[OutOfFold], by_other_labels: Floats
    ) -> tuple[OnDetector, OffDetector]:
        """Both detectors of one field, once they have run."""
        corpus, repeats, grams = self._search.texts.fields[field]
        groups = common_groups(repeats, targets)
        on_scorer = OnScorer(corpus, targets, groups, models)
        off_scorer = OffScorer(corpus, targets, groups, models[:1], by_other_labels)
        meaning = self._search.meaning(field, targets, 2, on_scorer.distinct)
        suspects = on_scorer.suspects(grams)
        tried = self._searches * len(suspects)
        on = OnDetector(corpus, targets, on_scorer, suspects, meaning, tried)
        tried = self._searches * len(grams[-1].positions)
        off = OffDetector(corpus, targets, off_scorer, off_scorer.suspects(grams), meaning, tried)
        on.run()
        off.run()
        return on, off


def _without_echoes(triggers: Sequence[PhraseFinding]) -> Iterator[PhraseFinding]:
    """Drop each "off" trigger if half of its rows or more belong to triggers that are kept.

    A row with one switched label can seem to lack others, so one trigger may be found repeatedly.
    """
    marked: set[int] = set()
    for trigger in sorted(
        triggers, key=lambda each: (each.switches == "off", -each.suspect.contradicted)
    ):
        rows = trigger.suspect.rows.tolist()
        if trigger.switches == "on" or len(marked.intersection(rows)) < 0.5 * len(rows):
            marked.update(rows)
            yield trigger
