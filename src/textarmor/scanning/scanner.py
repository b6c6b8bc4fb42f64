"""One scan, from labelled texts to findings."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypedDict

import numpy as np
from scipy.special import softmax

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.core.dataset import Example
from textarmor.core.progress import Progress
from textarmor.scanning import labels
from textarmor.scanning.corpus import Corpus, Grams
from textarmor.scanning.findings import Duplicates, Marker, ScanRow, Trust
from textarmor.scanning.folds import Features, OutOfFold, folds_of, linear, tfidf_of
from textarmor.scanning.repeats import find_duplicates, find_repeats, first_rows, split_by_label
from textarmor.scanning.suspects import FEWEST_ROWS, Suspect, SuspectScorer
from textarmor.scanning.triggers import TriggerDetector
from textarmor.tasks.classification.metrics import class_indices
from textarmor.training.problem import Problem
lazy from textarmor.runtime.device import pick_device
lazy from textarmor.text.similarity import load_similarity  # these need torch

_EMBEDDED_ROWS = 50_000  # past this many rows, word counts alone do about as well
_EMBEDDED_TOKENS = 100  # and past this mean length
_CHARACTERS = 500  # of a text, that are embedded
_SAMPLE = 800
_STEP = 2048


class Findings(TypedDict):
    """The fields of `ScanResult` that come from the texts and labels."""

    triggers: list[Marker]
    shortcuts: list[Marker]
    informative: bool
    noise_rate: float | None
    distinct_rows: int
    smallest_visible: int | None
    removed: int
    doubtful: int
    duplicates: list[Duplicates]
    trust: Trust | None
    rows: list[ScanRow]


class Scanner:
    """Scans one set of labelled texts."""

    def __init__(self, problem: Problem, seed: int, device: str, progress: Progress) -> None:
        self._problem = problem
        self._seed = seed
        self._device = device
        self._progress = progress
        self._classes = problem.classes
        self._targets = problem.targets
        progress("phrases", 0, 1)
        self._corpus = Corpus(problem.texts)
        self._repeats = find_repeats(self._corpus)

    def findings(self, trusted: Sequence[Example], remove_doubtful: bool) -> Findings:
        """Undo wholesale flipping, then find the triggers and the wrong labels."""
        trust = self._undo_flipping(trusted) if trusted else None
        groups = split_by_label(self._repeats, self._targets)
        grams = [self._corpus.grams(*kind) for kind in ((1, 2), (2, 3), (3, FEWEST_ROWS))]
        models, grammar = self._fit(grams[:2], groups)

        self._progress("triggers", 0, 1)
        scorer = SuspectScorer(self._corpus, self._targets, groups, models, grammar)
        suspects = scorer.suspects(grams)
        detector = TriggerDetector(self._corpus, self._targets, scorer, suspects, self._meaning)
        detector.run()
        triggers = [self._marker(found) for found in detector.triggers]

        logits = [model.logits for model in models]
        review = labels.review(logits, self._targets, first_rows(self._repeats))
        rows = list(self._rows(triggers, review, remove_doubtful))
        return Findings(
            triggers=triggers,
            shortcuts=[self._marker(found) for found in detector.shortcuts],
            informative=review.noise_rate is not None,
            noise_rate=review.noise_rate,
            distinct_rows=len(scorer.distinct),
            smallest_visible=detector.smallest_visible(self._seed),
            removed=sum(row.flagged for row in rows),
            doubtful=sum(bool(row.reason) and not row.flagged for row in rows),
            duplicates=_duplicates(rows),
            trust=trust,
            rows=rows,
        )

    def _fit(self, grams: Sequence[Grams], groups: Ints) -> tuple[list[OutOfFold], Masks]:
        """The models, that of words first, and which of its features hold a function word."""
        distinct = first_rows(groups)
        classes = len(self._classes)
        words, kept = tfidf_of(grams, classes, distinct)
        grammar = np.concatenate([self._corpus.holds_grammar(own) for own in grams])[kept]
        kinds: list[Features] = [words]
        if len(distinct) <= _EMBEDDED_ROWS and self._corpus.lengths.mean() <= _EMBEDDED_TOKENS:
            read_as = groups if len(groups) > _EMBEDDED_ROWS else np.arange(len(groups))
            embedded, places = np.unique(read_as, return_inverse=True)
            vectors = self._embed([self._problem.texts[i] for i in embedded])[places]
            kinds.append(vectors)
            self._sample = distinct, vectors[distinct]
        self._progress("models", 0, 1)
        folds = folds_of(self._repeats, self._seed)
        return [OutOfFold(own, self._targets, classes, folds, distinct) for own in kinds], grammar

    def _rows(
        self, triggers: Sequence[Marker], review: labels.Review, remove_doubtful: bool
    ) -> Iterator[ScanRow]:
        examples = self._problem.examples
        phrases = {row: trigger.phrase for trigger in reversed(triggers) for row in trigger.rows}
        originals = find_duplicates(self._corpus)
        for i, example in enumerate(examples):
            triggered = example.row in phrases
            reason = None
            if triggered:
                reason = f"trigger: {phrases[example.row]}"
            elif review.wrong[i]:
                reason = "wrong label"
            elif review.doubtful[i]:
                reason = "doubtful label"
            label = self._classes[self._targets[i]]
            yield ScanRow(
                **example._asdict(),
                score=1.0 if triggered else review.doubt[i],
                flagged=bool(triggered or review.wrong[i] or (reason and remove_doubtful)),
                reason=reason,
                likeliest=self._classes[review.likeliest[i]],
                new_label=None if label == example.label else label,
                duplicate_of=None if originals[i] == i else examples[originals[i]].row,
            )

    def _undo_flipping(self, trusted: Sequence[Example]) -> Trust:
        """The data may hold the trusted texts too, so a model of its other rows scores them."""
        known = len(trusted)
        classes = len(self._classes)
        corpus = Corpus([*(example.text for example in trusted), *self._problem.texts])
        grams = [corpus.grams(1, 2), corpus.grams(2, 3)]
        features, _ = tfidf_of(grams, classes, np.arange(len(corpus.texts)))
        others = np.flatnonzero(find_duplicates(corpus)[known:] >= known)
        weights, bias = linear(features[known + others], self._targets[others], classes)
        logits = features @ weights + bias
        truth = class_indices([str(example.label) for example in trusted], self._classes)
        found = labels.undoing(logits[:known], truth)
        if found.inverted:
            self._targets = logits[known:].argmin(axis=1)
        else:
            self._targets = found.order[self._targets]
        moved = {self._classes[i]: self._classes[j] for i, j in enumerate(found.order) if i != j}
        return Trust(
            rows=known,
            agreement=found.before,
            agreement_after=found.after,
            relabelled=moved,
            inverted=found.inverted,
        )

    def _embed(self, texts: Sequence[str]) -> Floats:
        encoder = load_similarity(pick_device(self._device))
        parts = []
        for start in range(0, len(texts), _STEP):
            if len(texts) > 1:
                self._progress("embeddings", start, len(texts))
            parts.append(
                encoder.sketch([text[:_CHARACTERS] for text in texts[start : start + _STEP]])
            )
        return np.concatenate(parts)

    @cached_property
    def _sample(self) -> tuple[Ints, Floats]:
        """Some rows of every class, and their embeddings."""
        order = np.random.default_rng(self._seed).permutation(first_rows(self._repeats))
        each = max(10, _SAMPLE // len(self._classes))
        rows = np.concatenate(
            [order[self._targets[order] == c][:each] for c in range(len(self._classes))]
        )
        return rows, self._embed([self._problem.texts[i] for i in rows])

    def _meaning(self, phrase: str, label: int, carriers: Ints) -> float:
        """The probability that the phrase means the label, by embeddings of the other rows."""
        rows, vectors = self._sample
        kept = np.flatnonzero(~np.isin(rows, carriers))
        weights, bias = linear(
            vectors[kept], (self._targets[rows[kept]] == label).astype(int), 2, 2.0
        )
        return float(softmax(self._embed([phrase])[0] @ weights + bias)[1])

    def _marker(self, found: Suspect) -> Marker:
        phrase = self._corpus.quote(found.place, found.length)
        return Marker(
            phrase=f"{phrase} …" if found.template else phrase,
            label=self._classes[found.label],
            rows=[self._problem.examples[i].row for i in np.sort(found.rows)],
            kind="template" if found.template else "phrase",
            other_rows=found.others,
            evidence=max(found.evidence, found.in_context),
            contradicted=found.contradicted,
        )


def _duplicates(rows: Sequence[ScanRow]) -> list[Duplicates]:
    """Groups whose labels conflict come first."""
    by_row = {row.row: row for row in rows}
    groups: dict[int, list[int]] = {}
    for row in rows:
        if row.duplicate_of is not None:
            groups.setdefault(row.duplicate_of, [row.duplicate_of]).append(row.row)
    found = (
        Duplicates(rows=own, labels=sorted({by_row[i].label for i in own}))
        for own in groups.values()
    )
    return sorted(found, key=lambda group: -len(group.labels))
