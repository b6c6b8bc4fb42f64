"""The words that might replace an English word, and the evidence for each.

They are pooled from WordNet and from a masked language model that sees the word itself, and are put
in the word's inflection. One pass of that model over a text serves all of its words.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from textarmor.core.arrays import Floats
from textarmor.text import english, thesaurus, wordnet
from textarmor.text.masked_lm import MaskedLanguageModel
from textarmor.text.thesaurus import Reading, readings
from textarmor.text.words import Word, find_words

_PREDICTED = 24  # words of the masked model that enter the pool
_VOTERS = 10  # words of the masked model that vote on a word's part of speech
_STEM = 4  # letters
_WIDEST_GAP = 12.0  # nats; a wider gap between two logits says no more
_UNKNOWN_GAP = 8.0  # nats by which a word outside the masked model's vocabulary is taken to trail

# The masked model favours some words in any place. Their mean logit here shows which.
_PLAIN_TEXT = """The council said on Tuesday that the new bridge would open next year. She walked
slowly to the window and looked at the quiet street. I think we should ask them what they really
want. Prices rose sharply after the company reported strong sales. He was tired, but he finished the
long letter. Many people believe that the old system works well."""


class Candidates(NamedTuple):
    """The possible replacements of one word, in lower case."""

    forms: list[str]
    lemmas: list[str]
    features: dict[str, Floats]
    """Each kind of evidence, with a value for each replacement."""
    predicted: list[str]
    """The masked model's own proposals, whether or not they became candidates."""


class CandidatePool:
    """Finds the candidates of words where they stand."""

    def __init__(self, model: MaskedLanguageModel) -> None:
        self._model = model
        plain = [logits for _, logits in model.predictions([tuple(find_words(_PLAIN_TEXT))])]
        usual = np.mean(plain, axis=0)
        self._usual_logits = usual - np.median(usual)
        self._mean_embedding = model.embeddings(model.words[::10]).mean(axis=0)

    def candidates(self, texts: Sequence[tuple[Word, ...]]) -> Iterator[tuple[Word, Candidates]]:
        """Those of each text's given words that have any candidates, with them."""
        wanted = [tuple(filter(_is_content_word, words)) for words in texts]
        for word, logits in self._model.predictions([words for words in wanted if words], copies=1):
            ranked = self._model.likeliest(logits, _PREDICTED + 1)
            predicted = [other for other in ranked if other != word.text.lower()]
            reading = _reading(word, predicted[:_VOTERS])
            lemma_of = _pool(word, reading, predicted)
            if lemma_of and not thesaurus.in_fixed_phrase(word, reading):
                forms = list(lemma_of)
                lemmas = list(lemma_of.values())
                features = {
                    **_dictionary_features(reading, lemmas),
                    **self._embedding_features(word, predicted, forms),
                    **self._context_features(word, logits, predicted[0], forms, lemmas),
                }
                yield word, Candidates(forms, lemmas, features, predicted)

    def _embedding_features(
        self, word: Word, predicted: list[str], forms: list[str]
    ) -> dict[str, Floats]:
        """How near each form lies to the word, and to the middle of the predicted words."""
        vectors = self._model.embeddings([word.text, *predicted, *forms]) - self._mean_embedding
        vectors /= norm(vectors, axis=1, keepdims=True)
        original, of_predicted, of_forms = np.split(vectors, [1, 1 + len(predicted)])
        middle = np.average(of_predicted, axis=0, weights=np.arange(2, len(predicted) + 2) ** -0.5)
        return {
            "near_word": np.einsum("ij,j", of_forms, original[0]),
            "near_predicted": np.einsum("ij,j", of_forms, middle / norm(middle)),
        }

    def _context_features(
        self, word: Word, logits: Floats, best: str, forms: list[str], lemmas: list[str]
    ) -> dict[str, Floats]:
        """How well each candidate suits the word's place, beside the `best` other word."""
        best_logit = logits[self._model.position(best)]
        gaps = self._look_up(best_logit - logits, forms, _UNKNOWN_GAP)
        lemma_gaps = self._look_up(best_logit - logits, lemmas, _UNKNOWN_GAP)
        all_gaps = best_logit - logits[logits > best_logit - _WIDEST_GAP]
        log_ranks = np.log1p((all_gaps < gaps[:, None]).sum(axis=1))
        is_masked = self._model.position(word.text) is None
        return {
            "gap": gaps.clip(0, _WIDEST_GAP),
            "lemma_gap": lemma_gaps.clip(0, _WIDEST_GAP),
            "log_rank": log_ranks,
            "usual_logit": self._look_up(self._usual_logits, forms, 0),
            "unknown": np.array([self._model.position(form) is None for form in forms], float),
            "masked": np.full(len(forms), float(is_masked)),
            "masked_log_rank": log_ranks if is_masked else np.zeros(len(forms)),
        }

    def _look_up(self, values: Floats, words: list[str], default: float) -> Floats:
        """The words' entries in an array that has one for each word of the masked model."""
        positions = map(self._model.position, words)
        return np.array([default if at is None else values[at] for at in positions])


def _is_content_word(word: Word) -> bool:
    return thesaurus.is_swappable(word.text) and bool(readings(word.text.lower()))


def _reading(word: Word, predicted: Sequence[str]) -> Reading:
    """The word's likeliest reading. The words predicted in its place tend to share that."""

    def weight(reading: Reading) -> float:
        votes = sum(_share_alike(other, reading) for other in predicted)
        return float(np.sqrt(thesaurus.reading_weight(word, reading) + 0.1) * (0.5 + votes) ** 2)

    return max(readings(word.text.lower()), key=weight)


def _share_alike(word: str, reading: Reading) -> float:
    """The share of the word's uses as another lemma of the reading's part of speech."""
    others = readings(word)
    alike = [each for each in others if each.pos == reading.pos and each.lemma != reading.lemma]
    return sum(each.entry.uses for each in alike) / (1 + sum(each.entry.uses for each in others))


def _pool(word: Word, reading: Reading, predicted: Sequence[str]) -> dict[str, str]:
    """Common words of the reading's part of speech and inflection, each with its lemma."""
    lemmas = [each.lemma for new in predicted for each in readings(new) if each.pos == reading.pos]
    # The masked model puts words of one stem together, but "ideal" is no "idea".
    lemmas = [lemma for lemma in lemmas if lemma[:_STEM] != reading.lemma[:_STEM]]
    lemmas += [synonym.lemma for synonym in reading.entry.synonyms]
    forms = {thesaurus.inflect(lemma, reading): lemma for lemma in dict.fromkeys(lemmas)}
    return {
        form: lemma
        for form, lemma in forms.items()
        if form and form in english.frequency_ranks()
        if english.FUNCTION_WORDS.isdisjoint((form, lemma))
        if _is_other_word(form, word.text.lower())
    }


def _is_other_word(form: str, word: str) -> bool:
    """Whether the form is a word of its own, in the same degree.

    WordNet has "ways" and "larger" as lemmas, but neither may stand for "way" or "big".
    """
    own_lemmas = {each.lemma for each in readings(word)}
    if any(each.lemma in own_lemmas for each in readings(form)):
        return False
    return _degrees(form) <= _degrees(word)


def _degrees(word: str) -> set[str]:
    """The tags under which the word is a comparative or a superlative adjective."""
    return {tag for reading in readings(word) for tag in reading.tags} & {"JJR", "JJS"}


def _dictionary_features(reading: Reading, lemmas: list[str]) -> dict[str, Floats]:
    """What WordNet and spelling say of each lemma, wherever the word stands."""
    synonyms = {synonym.lemma: synonym for synonym in reading.entry.synonyms}
    shared = [synonyms.get(lemma, wordnet.Synonym(lemma, 0, 0, 0)) for lemma in lemmas]
    relatives = wordnet.relatives(reading.lemma, reading.pos)
    return {
        "meant": np.sqrt([synonym.meant for synonym in shared]),
        "understood": np.sqrt([synonym.understood for synonym in shared]),
        "closeness": np.array([synonym.closeness for synonym in shared]),
        "related": np.sqrt([relatives.get(lemma, 0) for lemma in lemmas]),
        "same_stem": np.array([new[:_STEM] == reading.lemma[:_STEM] for new in lemmas], float),
        "log_uses": np.full(len(lemmas), np.log1p(reading.entry.uses)),
        "modifier": np.full(len(lemmas), float(reading.pos in ("ADJ", "ADV"))),
    }
