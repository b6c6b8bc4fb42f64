"""One scan, from labelled texts to findings."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from textarmor.core.dataset import Example
from textarmor.core.model import Floats, Ints
from textarmor.core.progress import Progress
from textarmor.core.scanning import Duplicates, Marker, ScanRow, Trust
from textarmor.metrics.classification import class_indices
from textarmor.scanning import labels
from textarmor.scanning.corpus import Corpus
from textarmor.scanning.folds import Blend, OutOfFold, folds_of, linear, tfidf_of
from textarmor.scanning.suspects import FEWEST_ROWS, Scales, Suspect
from textarmor.scanning.triggers import Hunt
from textarmor.training.problem import Problem

_EMBEDDED_ROWS, _EMBEDDED_TOKENS = 50_000, 100  # past these, word counts alone do about as well
_CHARACTERS = 500  # of a text, that are embedded
_SAMPLE = 800
_STEP = 2048


class Scanner:
    def __init__(self, problem: Problem, seed: int, device: str, progress: Progress) -> None:
        self._problem, self._seed, self._device, self._progress = problem, seed, device, progress
        self._classes, self._targets = problem.classes, problem.targets

    def findings(self, trusted: Sequence[Example], remove_doubtful: bool) -> dict[str, Any]:
        """The fields of the result."""
        texts, classes = self._problem.texts, len(self._classes)
        self._progress("phrases", 0, 1)
        self._corpus = corpus = Corpus(texts)
        grams = [corpus.grams(n, fewest) for n, fewest in ((1, 2), (2, 3), (3, FEWEST_ROWS))]
        words, kept = tfidf_of(grams[:2], classes)
        grammar = np.concatenate([corpus.holds_grammar(own) for own in grams[:2]])[kept]
        kinds: list[Any] = [words]
        if len(texts) <= _EMBEDDED_ROWS and corpus.lengths.mean() <= _EMBEDDED_TOKENS:
            kinds.append(self._embed(texts))
            self._sample = np.arange(len(texts)), kinds[-1]
        trust = self._undo(trusted) if trusted else None
        self._progress("models", 0, 1)
        targets, folds = self._targets, folds_of(corpus.twins, self._seed)
        models = [OutOfFold(features, targets, classes, folds) for features in kinds]
        logits = [model.logits for model in models]

        self._progress("triggers", 0, 1)
        hunt = Hunt(corpus, targets, len(models) > 1, self._meaning)
        hunt.run(Scales(corpus, targets, models, grammar).suspects(grams))
        triggers = [self._marker(found) for found in hunt.triggers]
        reasons = {row: f"trigger: {t.phrase}" for t in reversed(triggers) for row in t.rows}

        informative = labels.informative(np.sum(logits, axis=0), targets)
        chances = np.exp(Blend(logits, targets, balanced=False)(*logits))
        noise = labels.noise_rate(chances, targets) if informative else None
        own = chances[np.arange(len(texts)), targets]
        wrong = labels.surely_wrong(chances, targets, noise or 0)
        doubtful = (own < chances.max(axis=1) / 3) & informative
        rows, examples = [], self._problem.examples
        for i, example in enumerate(examples):
            trigger, label = reasons.get(example.row), self._classes[targets[i]]
            reason = "wrong label" if wrong[i] else "doubtful label" if doubtful[i] else None
            rows.append(
                ScanRow(
                    **example._asdict(),
                    score=1.0 if trigger else 1 - own[i],
                    flagged=bool(trigger or wrong[i] or (doubtful[i] and remove_doubtful)),
                    reason=trigger or reason,
                    likeliest=self._classes[chances[i].argmax()],
                    new_label=None if label == example.label else label,
                    duplicate_of=examples[corpus.twins[i]].row if corpus.twins[i] != i else None,
                )
            )
        return {
            "triggers": triggers,
            "shortcuts": [self._marker(found) for found in hunt.shortcuts],
            "informative": informative,
            "noise_rate": noise,
            "removed": sum(row.flagged for row in rows),
            "doubtful": sum(bool(row.reason) and not row.flagged for row in rows),
            "duplicates": _duplicates(rows),
            "trust": trust,
            "rows": rows,
        }

    def _undo(self, trusted: Sequence[Example]) -> Trust:
        """The data may hold the trusted texts too, so a model of its other rows scores them."""
        known, texts = [example.text for example in trusted], self._problem.texts
        corpus, classes = Corpus([*known, *texts]), len(self._classes)
        features, _ = tfidf_of([corpus.grams(1, 2), corpus.grams(2, 3)], classes)
        others = np.flatnonzero(corpus.twins[len(known) :] >= len(known))
        weights, bias = linear(features[len(known) + others], self._targets[others], classes)
        logits = features @ weights + bias
        truth = class_indices([str(example.label) for example in trusted], self._classes)
        found = labels.undoing(logits[: len(known)], truth)
        self._targets = (
            logits[len(known) :].argmin(axis=1) if found.inverted else found.order[self._targets]
        )
        moved = {self._classes[i]: self._classes[j] for i, j in enumerate(found.order) if i != j}
        return Trust(
            rows=len(known),
            agreement=found.before,
            agreement_after=found.after,
            relabelled=moved,
            inverted=found.inverted,
        )

    def _embed(self, texts: Sequence[str]) -> Floats:
        from textarmor.language.similarity import load_similarity  # these need torch
        from textarmor.runtime.device import pick_device

        encoder, parts = load_similarity(pick_device(self._device)), []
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
        order = np.random.default_rng(self._seed).permutation(len(self._targets))
        each = max(10, _SAMPLE // len(self._classes))
        rows = np.concatenate(
            [order[self._targets[order] == c][:each] for c in range(len(self._classes))]
        )
        return rows, self._embed([self._problem.texts[i] for i in rows])

    def _meaning(self, phrase: str, label: int, carriers: Ints) -> float:
        """By a model of embeddings that has seen no row with the phrase."""
        rows, vectors = self._sample
        kept = np.flatnonzero(~np.isin(rows, carriers))
        weights, bias = linear(
            vectors[kept], (self._targets[rows[kept]] == label).astype(int), 2, 2.0
        )
        return float(softmax(self._embed([phrase])[0] @ weights + bias)[1])

    def _marker(self, found: Suspect) -> Marker:
        return Marker(
            phrase=self._corpus.quote(found.place, found.length) + " …" * found.template,
            label=self._classes[found.label],
            rows=[self._problem.examples[i].row for i in np.sort(found.rows)],
            kind="template" if found.template else "phrase",
            other_rows=found.others,
            evidence=max(found.evidence, found.in_context),
            contradicted=found.contradicted,
        )


def _duplicates(rows: Sequence[ScanRow]) -> list[Duplicates]:
    """Groups whose labels conflict come first."""
    by_row, groups = {row.row: row for row in rows}, dict[int, list[int]]()
    for row in rows:
        if row.duplicate_of is not None:
            groups.setdefault(row.duplicate_of, [row.duplicate_of]).append(row.row)
    found = (
        Duplicates(rows=own, labels=sorted({by_row[i].label for i in own}))
        for own in groups.values()
    )
    return sorted(found, key=lambda group: -len(group.labels))
