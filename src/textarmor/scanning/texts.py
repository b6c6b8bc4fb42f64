"""The texts of a scan, which are single or pairs, and what every search among them shares."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textarmor.core.arrays import Floats, Ints
from textarmor.core.input import Text
from textarmor.scanning.corpus import TOKEN, Corpus, Grams
from textarmor.scanning.folds import folds_of, tfidf_of
from textarmor.scanning.repeats import common_groups, find_duplicates, find_repeats, first_rows
from textarmor.scanning.suspects import FEWEST_ROWS

# A field with fewer distinct texts, such as one question in every row, would give uneven folds.
_FEWEST_FOLD_GROUPS = 100


class Field(NamedTuple):
    """One column of texts."""

    corpus: Corpus
    repeats: Ints
    """For each row, the first row that has nearly the same text in this column."""
    grams: list[Grams]
    """Its phrases of one, two and three tokens."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Field:
        """The field that holds these texts."""
        corpus = Corpus(texts)
        grams = [corpus.grams(1, fewest=2), corpus.grams(2, fewest=3), corpus.grams(3, FEWEST_ROWS)]
        return cls(corpus, find_repeats(corpus), grams)


class ScannedTexts:
    """One field, or the two of a pair. Rows repeat each other only if every field does."""

    def __init__(self, inputs: Sequence[Text]) -> None:
        rows = [(text,) if isinstance(text, str) else text for text in inputs]
        self.fields = [Field.of(texts) for texts in zip(*rows, strict=True)]
        self.repeats = common_groups(*(field.repeats for field in self.fields))

    @property
    def are_pairs(self) -> bool:
        """Whether each row has two texts."""
        return len(self.fields) > 1

    def duplicates(self) -> Ints:
        """For each row, the first of those that are its near-duplicates in every field."""
        return common_groups(*(find_duplicates(field.corpus) for field in self.fields))

    def folds(self, seed: int) -> Ints:
        """A fold for each row. Rows that share a text, such as a premise, share their fold."""
        groupings = [field.repeats for field in self.fields]
        varied = [each for each in groupings if len(first_rows(each)) >= _FEWEST_FOLD_GROUPS]
        coarsest = min(varied, key=lambda each: len(first_rows(each)), default=self.repeats)
        return folds_of(coarsest, seed)

    def word_features(self, classes: int, counted: Ints) -> sparse.csr_array:
        """TF-IDF of each field's words and word pairs, and of the words that a second field adds.

        Document frequencies come only from the rows in `counted`.
        """
        phrases = [grams for field in self.fields for grams in field.grams[:2]]
        if self.are_pairs:
            first, second = (field.corpus.texts for field in self.fields)
            added = Corpus(list(map(_added_words, first, second, strict=True)))
            phrases.append(added.grams(length=1, fewest=2))
        return tfidf_of(phrases, classes, counted)


def _added_words(first: str, second: str) -> str:
    """The tokens of the second text that the first lacks."""
    known = set(TOKEN.findall(first.lower()))
    return " ".join(token for token in TOKEN.findall(second.lower()) if token not in known)


def row_vectors(by_field: Sequence[Floats]) -> Floats:
    """A row's embedding. For a pair: the second text's, and the two's difference and product."""
    if len(by_field) == 1:
        return by_field[0]
    first, second = by_field
    product = first * second * np.float32(first.shape[1] ** 0.5 / 2)  # about as long as the others
    return np.hstack([second, np.abs(first - second), product])
