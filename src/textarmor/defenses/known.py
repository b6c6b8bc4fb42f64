"""Whether a text holds any word that a model knows. Without one, its answer is only its prior."""

from collections.abc import Iterable
from typing import cast

from textarmor.models.architectures.tfidf import TfidfModel
from textarmor.models.architectures.vocabulary import Vocabulary, split
from textarmor.tasks.model import Model
from textarmor.text import english


class KnownWords:
    """The vocabulary of one of our own models.

    A pretrained tokenizer has pieces for any string, so such a model counts as knowing the words
    of its training data and of the English dictionary.
    """

    def __init__(self, model: Model, training_words: Iterable[str]) -> None:
        tokenizer = model.encoder.tokenizer if model.encoder else cast(TfidfModel, model).vocabulary
        if isinstance(tokenizer, Vocabulary):
            self._words = set(tokenizer.words)
            self._words_read = tokenizer.max_tokens
        else:
            self._words = {*training_words, *english.frequency_ranks()}
            self._words_read = None

    def any_in(self, text: str) -> bool:
        """Whether the model reads a word that it knows in this text."""
        return not self._words.isdisjoint(split(text)[: self._words_read])
