"""Fitting models to the texts, and searching data that has one class in each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from scipy import sparse

from textarmor.core.arrays import Floats, Ints
from textarmor.core.progress import Progress
from textarmor.scanning.cautious import PairDetector
from textarmor.scanning.embeddings import FieldVectors, PhraseMeaning, balanced_sample
from textarmor.scanning.folds import Features, OutOfFold
from textarmor.scanning.labels import review_labels
from textarmor.scanning.repeats import common_groups, first_rows
from textarmor.scanning.review import PhraseFinding, Review, largest
from textarmor.scanning.suspects import SuspectScorer
from textarmor.scanning.texts import ScannedTexts, row_vectors
from textarmor.scanning.triggers import TriggerDetector


@dataclass(frozen=True)
class Search:
    """The texts as the models read them. It serves every label of multi-label data in turn."""

    texts: ScannedTexts
    words: sparse.csr_array
    """The TF-IDF features of each row."""
    vectors: Sequence[FieldVectors]
    """The embeddings of each field."""
    folds: Ints
    seed: int

    @cached_property
    def _feature_sets(self) -> list[Features]:
        by_field: list[Floats] = [each.of_rows for each in self.vectors if each.of_rows is not None]
        if len(by_field) < len(self.vectors):
            return [self.words]
        return [self.words, row_vectors(by_field)]

    def models(self, targets: Ints, classes: int) -> list[OutOfFold]:
        """Models of the words, and of the embeddings if every field has them."""
        rows = first_rows(common_groups(self.texts.repeats, targets))
        return [OutOfFold(each, targets, classes, self.folds, rows) for each in self._feature_sets]

    def meaning(self, index: int, targets: Ints, classes: int, distinct: Ints) -> PhraseMeaning:
        """The judge of what phrases mean in field `index`.

        It learns from all distinct rows if those are embedded, and otherwise from a sample.
        """
        vectors = self.vectors[index]
        if vectors.of_rows is not None:
            return PhraseMeaning(vectors, targets, distinct)
        firsts = first_rows(self.texts.fields[index].repeats)
        return PhraseMeaning(vectors, targets, balanced_sample(firsts, targets, classes, self.seed))


def review_classes(
    search: Search, targets: Ints, classes: Sequence[str], progress: Progress
) -> Review:
    """Search each field for triggers, and judge each row's class."""
    progress("models", 0, 1)
    models = search.models(targets, len(classes))
    progress("triggers", 0, 1)
    detector_type = PairDetector if search.texts.are_pairs else TriggerDetector
    triggers = []
    shortcuts = []
    visible = []
    for field, (corpus, repeats, grams) in enumerate(search.texts.fields):
        groups = common_groups(repeats, targets)
        scorer = SuspectScorer(corpus, targets, groups, models)
        meaning = search.meaning(field, targets, len(classes), scorer.distinct)
        suspects = scorer.suspects(grams)
        tried = len(suspects) * len(search.texts.fields)
        detector = detector_type(corpus, targets, scorer, suspects, meaning, tried)
        detector.run()
        triggers += [PhraseFinding(each, field, classes[each.label]) for each in detector.triggers]
        shortcuts += [PhraseFinding(s, field, classes[s.label]) for s in detector.shortcuts]
        visible.append(detector.smallest_visible(search.seed))
    logits = [model.logits for model in models]
    labels = review_labels(logits, targets, first_rows(search.texts.repeats))
    return Review(
        triggers=triggers,
        shortcuts=shortcuts,
        noise_rate=labels.noise_rate,
        smallest_visible=largest(visible),
        doubt=labels.doubt,
        likeliest=[classes[index] for index in labels.likeliest.tolist()],
        wrong=labels.wrong,
        doubtful=labels.doubtful,
    )
