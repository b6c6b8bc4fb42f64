"""Whether a text holds any word that a model knows. Without one, its answer is only its prior."""

from textarmor.defenses.evidence import Evidence
from textarmor.models.architectures.tfidf import TfidfModel
from textarmor.models.architectures.vocabulary import Vocabulary, split
from textarmor.tasks.model import Model
from textarmor.text import english


class KnownWords:
    """The vocabulary of one of our own models.

    A pretrained tokenizer has pieces for any string, so such a model counts as knowing the words
    of its training data and of the English dictionary.
    """

    def __init__(self, model: Model, evidence: Evidence) -> None:
        if vocabulary := _vocabulary(model):
            self._words = set(vocabulary.words)
            self._words_read = vocabulary.max_tokens
        else:
            self._words = {*evidence.words, *english.frequency_ranks()}
            self._words_read = None

    def any_in(self, text: str) -> bool:
        """Whether the model reads a word that it knows in this text."""
        return not self._words.isdisjoint(split(text)[: self._words_read])


def _vocabulary(model: Model) -> Vocabulary | None:
    if isinstance(model, TfidfModel):
        return model.vocabulary
    tokenizer = getattr(getattr(model, "encoder", None), "tokenizer", None)
    return tokenizer if isinstance(tokenizer, Vocabulary) else None
