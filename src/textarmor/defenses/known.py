"""Whether a text holds any word that a model knows. Without one, its answer is only its prior."""

from collections.abc import Sequence
from typing import cast

from textarmor.models.architectures.table import architecture_of
from textarmor.models.architectures.tfidf import TfidfModel
from textarmor.models.architectures.vocabulary import Vocabulary, split
from textarmor.tasks.model import Model
from textarmor.text.language import Language


class KnownWords:
    """The words that a model knows. For one of our own models, these are its vocabulary.

    A pretrained tokenizer has pieces for any string, so such a model counts as knowing the words
    of its training data and of the language's dictionary.
    """

    def __init__(self, model: Model, training_words: Sequence[str], language: Language) -> None:
        self.training_words = training_words
        self.language = language.code
        if vocabulary := _vocabulary_of(model):
            self._words = set(vocabulary.words)
            self._words_read = vocabulary.max_tokens
        else:
            self._words = {*training_words, *language.frequency_ranks()}
            self._words_read = None

    def any_in(self, text: str) -> bool:
        """Whether the model reads a word that it knows in this text."""
        return not self._words.isdisjoint(split(text)[: self._words_read])


def _vocabulary_of(model: Model) -> Vocabulary | None:
    """The model's vocabulary, or None if it is pretrained or `train` did not make it."""
    if model.architecture is None or architecture_of(model.architecture).pretrained:
        return None
    if model.encoder:
        return cast(Vocabulary, model.encoder.tokenizer)
    return cast(TfidfModel, model).vocabulary
