"""One scan, from labelled texts to findings."""

from collections.abc import Iterator, Sequence

import numpy as np

from textarmor.core.arrays import Floats, Ints
from textarmor.core.dataset import Example
from textarmor.core.progress import Progress
from textarmor.scanning.corpus import Corpus
from textarmor.scanning.embeddings import Embedder, PhraseMeaning, balanced_sample
from textarmor.scanning.findings import Duplicates, Findings, Marker, ScanRow
from textarmor.scanning.flipping import undo_flipping
from textarmor.scanning.folds import Features, OutOfFold, folds_of, tfidf_of
from textarmor.scanning.labels import LabelReview, review_labels
from textarmor.scanning.repeats import find_duplicates, find_repeats, first_rows, split_by_label
from textarmor.scanning.suspects import FEWEST_ROWS, Suspect, SuspectScorer
from textarmor.scanning.triggers import TriggerDetector
from textarmor.training.problem import Problem

_EMBEDDED_ROWS = 50_000  # past this many rows, word counts alone do about as well
_EMBEDDED_TOKENS = 100  # and past this mean length


class Scanner:
    """Scans one set of labelled texts."""

    def __init__(self, problem: Problem, seed: int, device: str, progress: Progress) -> None:
        self._problem = problem
        self._seed = seed
        self._progress = progress
        self._embedder = Embedder(device, progress)
        self._classes = problem.classes
        self._targets = problem.targets
        progress("phrases", 0, 1)
        self._corpus = Corpus(problem.texts)
        self._repeats = find_repeats(self._corpus)

    def findings(self, trusted: Sequence[Example], remove_doubtful: bool) -> Findings:
        """Undo wholesale flipping, then find the triggers and the wrong labels."""
        trust = None
        if trusted:
            self._targets, trust = undo_flipping(self._problem, trusted)
        groups = split_by_label(self._repeats, self._targets)
        vectors = self._embed_rows(groups)
        scorer, suspects = self._score_suspects(groups, vectors)
        meaning = self._phrase_meaning(scorer.distinct, vectors)
        detector = TriggerDetector(self._corpus, self._targets, scorer, suspects, meaning)
        detector.run()
        triggers = [self._marker(suspect) for suspect in detector.triggers]

        logits = [model.logits for model in scorer.models]
        review = review_labels(logits, self._targets, first_rows(self._repeats))
        rows = list(self._rows(triggers, review, remove_doubtful))
        return Findings(
            triggers=triggers,
            shortcuts=[self._marker(suspect) for suspect in detector.shortcuts],
            noise_rate=review.noise_rate,
            distinct_rows=len(scorer.distinct),
            smallest_visible=detector.smallest_visible(self._seed),
            pretrained_missing=self._embedder.missing,
            duplicates=_duplicates(rows),
            trust=trust,
            rows=rows,
        )

    def _embed_rows(self, groups: Ints) -> Floats | None:
        """Each row's embedding, or None if the texts are many or long, or the model is missing."""
        too_many = len(first_rows(groups)) > _EMBEDDED_ROWS
        too_long = self._corpus.lengths.mean() > _EMBEDDED_TOKENS
        if too_many or too_long or not self._embedder.is_available():
            return None
        texts = self._problem.texts
        if len(texts) <= _EMBEDDED_ROWS:
            return self._embedder.embed(texts)
        firsts, group_of_row = np.unique(groups, return_inverse=True)  # repeats share a vector
        return self._embedder.embed([texts[row] for row in firsts])[group_of_row]

    def _score_suspects(
        self, groups: Ints, vectors: Floats | None
    ) -> tuple[SuspectScorer, list[Suspect]]:
        """Fit models on the words, and on any embeddings, and score the suspects with them."""
        corpus = self._corpus
        classes = len(self._classes)
        distinct = first_rows(groups)
        unigrams = corpus.grams(length=1, fewest=2)
        bigrams = corpus.grams(length=2, fewest=3)
        trigrams = corpus.grams(length=3, fewest=FEWEST_ROWS)
        words, kept = tfidf_of([unigrams, bigrams], classes, distinct)
        grammar = np.r_[corpus.holds_grammar(unigrams), corpus.holds_grammar(bigrams)][kept]

        self._progress("models", 0, 1)
        feature_sets: list[Features] = [words] if vectors is None else [words, vectors]
        folds = folds_of(self._repeats, self._seed)
        models = [OutOfFold(each, self._targets, classes, folds, distinct) for each in feature_sets]

        self._progress("triggers", 0, 1)
        scorer = SuspectScorer(corpus, self._targets, groups, models, grammar)
        return scorer, scorer.suspects([unigrams, bigrams, trigrams])

    def _phrase_meaning(self, distinct: Ints, vectors: Floats | None) -> PhraseMeaning:
        """It compares with all distinct rows if those are embedded, and otherwise with a sample."""
        texts = self._problem.texts
        if vectors is not None:
            return PhraseMeaning(self._embedder, texts, self._targets, distinct, vectors[distinct])
        firsts = first_rows(self._repeats)
        sample = balanced_sample(firsts, self._targets, len(self._classes), self._seed)
        return PhraseMeaning(self._embedder, texts, self._targets, sample)

    def _rows(
        self, triggers: Sequence[Marker], review: LabelReview, remove_doubtful: bool
    ) -> Iterator[ScanRow]:
        examples = self._problem.examples
        phrases = {row: trigger.phrase for trigger in reversed(triggers) for row in trigger.rows}
        originals = find_duplicates(self._corpus)
        for index, example in enumerate(examples):
            triggered = example.row in phrases
            reason = None
            if triggered:
                reason = f"trigger: {phrases[example.row]}"
            elif review.wrong[index]:
                reason = "wrong label"
            elif review.doubtful[index]:
                reason = "doubtful label"
            removed_for_doubt = remove_doubtful and review.doubtful[index]
            label = self._classes[self._targets[index]]
            yield ScanRow(
                row=example.row,
                text=example.text,
                label=example.label,
                score=1.0 if triggered else review.doubt[index],
                flagged=bool(triggered or review.wrong[index] or removed_for_doubt),
                reason=reason,
                likeliest=self._classes[review.likeliest[index]],
                new_label=None if label == example.label else label,
                duplicate_of=None if originals[index] == index else examples[originals[index]].row,
            )

    def _marker(self, suspect: Suspect) -> Marker:
        phrase = self._corpus.quote(suspect.position, suspect.length)
        return Marker(
            phrase=f"{phrase} …" if suspect.template else phrase,
            label=self._classes[suspect.label],
            rows=[self._problem.examples[index].row for index in np.sort(suspect.rows)],
            kind="template" if suspect.template else "phrase",
            other_rows=suspect.other_rows,
            evidence=suspect.best_evidence,
            contradicted=suspect.contradicted,
        )


def _duplicates(rows: Sequence[ScanRow]) -> list[Duplicates]:
    """The groups of duplicates. Those whose labels conflict come first."""
    labels = {row.row: row.label for row in rows}
    members: dict[int, list[int]] = {}
    for row in rows:
        if row.duplicate_of is not None:
            members.setdefault(row.duplicate_of, [row.duplicate_of]).append(row.row)
    groups = (
        Duplicates(rows=group, labels=sorted({labels[row] for row in group}))
        for group in members.values()
    )
    return sorted(groups, key=lambda group: -len(group.labels))
