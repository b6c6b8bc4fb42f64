"""What single words mean, as a language's similarity model sees them.

A word's tone is its sentiment: its place on the axis from words of blame to words of praise.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import batched

import numpy as np
import torch

from textarmor.core.arrays import Floats
from textarmor.core.caching import per_run
from textarmor.text import english
from textarmor.text.judge import FILTER, load_judge
from textarmor.text.language import Language
from textarmor.text.languages.english import ENGLISH
from textarmor.text.similarity import similarity_model
from textarmor.text.thesaurus import readings

_NEIGHBOURS = 40
_SAME_TONE = 0.3  # the most that the tones of two close words may differ
_NEUTRAL_TONE = 0.25  # the furthest from 0 that a neutral word's tone may be
_NEUTRAL_OPINION = 0.12  # the most by which a neutral word entails one side more than the other
_JUDGED_AT_ONCE = 32
_RARE_USES = 2  # a part of speech with a lower count in WordNet is ignored
# A frame for a word, and two opposite opinions that it might entail.
_OPINIONS = (("{}", "good", "bad"), ("My verdict: {}.", "I like it.", "I dislike it."))
_PRAISE = "good great excellent wonderful best love beautiful pleasant success helpful clever happy"
_BLAME = "bad awful poor terrible worst hate ugly unpleasant failure useless stupid sad"


class Lexicon:
    """The neighbours, tones and closeness of words, from their embeddings.

    A multilingual model puts translations together, so English praise and blame mark the tones of
    every language. `neutral` knows only English.
    """

    def __init__(self, device: torch.device, language: Language) -> None:
        self._device = device
        self._language = language
        self._similarity = similarity_model(language.similarity_model, device).load()
        self._vectors: dict[str, Floats] = {}
        self._is_neutral: dict[str, bool] = {}

        # The axis is scaled so that the mean of praise has a tone of 1, and that of blame -1.
        praise = self.vectors(_PRAISE.split()).mean(axis=0)
        blame = self.vectors(_BLAME.split()).mean(axis=0)
        self._middle = (praise + blame) / 2
        self._axis = (praise - self._middle) / np.sum((praise - self._middle) ** 2)
        self.neighbours = lru_cache(maxsize=50_000)(self._neighbours)

    @cached_property
    def _words(self) -> list[str]:
        common = self._language.frequency_ranks()
        known = self._similarity.encoder.tokenizer.words
        return [word for word in known if len(word) > 2 and word in common]

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: i for i, word in enumerate(self._words)}

    @cached_property
    def _table(self) -> torch.Tensor:
        """The embedding of each of `_words`, centred and then scaled to length 1."""
        table = self._similarity.encoder.embed(self._words).cpu()
        return torch.nn.functional.normalize(table - table.mean(dim=0))

    def _neighbours(self, word: str) -> list[str]:
        """The nearest common words in embedding space. They include antonyms."""
        if word not in self._index:
            return []
        nearest = (self._table @ self._table[self._index[word]]).topk(_NEIGHBOURS + 1).indices
        return [self._words[i] for i in nearest[1:].tolist()]  # the first is the word itself

    def vectors(self, words: Sequence[str]) -> Floats:
        """The embedding of each word by itself."""
        words = [word.strip().lower() for word in words]
        if new := [word for word in dict.fromkeys(words) if word not in self._vectors]:
            self._vectors |= zip(new, self._similarity.embed(new), strict=True)
        return np.array([self._vectors[word] for word in words])

    def tones(self, words: Sequence[str]) -> Floats:
        """About 1 for praise, -1 for blame, and 0 for a word that is neither."""
        tones: Floats = np.einsum("ij,j", self.vectors(words) - self._middle, self._axis)
        return tones

    def closeness(self, words: Sequence[str], others: Sequence[str]) -> Floats:
        """Cosines of shape (words, others), with 0 where one is too low or the tones differ."""
        first = torch.from_numpy(self.vectors(words))
        second = torch.from_numpy(self.vectors(others))
        cosines: Floats = (first @ second.T).numpy()
        alike = abs(self.tones(words)[:, None] - self.tones(others)) <= _SAME_TONE
        return np.where(alike & (cosines >= self._language.least_word_cosine), cosines, 0)

    def neutral(self, words: Sequence[str], most: int) -> list[str]:
        """The first `most` nouns that carry no opinion, by tone and by an entailment model."""
        nouns = [word for word in words if _is_noun(word) and not _states_a_fact(word)]
        kept: list[str] = []
        for batch in batched(nouns, _JUDGED_AT_ONCE, strict=False):
            if len(kept) >= most:
                break
            if new := [word for word in batch if word not in self._is_neutral]:
                self._is_neutral.update(zip(new, self._are_neutral(new), strict=True))
            kept += [word for word in batch if self._is_neutral[word]]
        return kept[:most]

    def _are_neutral(self, words: Sequence[str]) -> list[bool]:
        pairs = [
            (frame.format(word), opinion)
            for word in words
            for frame, *opinions in _OPINIONS
            for opinion in opinions
        ]
        probabilities = load_judge(self._device, FILTER).probabilities(pairs)
        by_frame = probabilities.reshape(len(words), -1, 2)  # (words, frames, opinions)
        # A word's leaning is the widest gap, in any frame, between the two opposite opinions.
        leanings = np.ptp(by_frame, axis=2).max(axis=1)
        neutral = (leanings <= _NEUTRAL_OPINION) & (abs(self.tones(words)) <= _NEUTRAL_TONE)
        return list(map(bool, neutral))


def _is_noun(word: str) -> bool:
    """Whether the word is hardly ever anything but a noun, or is unknown to WordNet."""
    others = [reading for reading in readings(word) if reading.pos != "NOUN"]
    if not others:
        return True
    can_be_noun = len(others) < len(readings(word))
    return can_be_noun and all(reading.entry.uses < _RARE_USES for reading in others)


def _states_a_fact(word: str) -> bool:
    return english.is_negation(word) or word in english.NUMBERS


@per_run
def load_lexicon(device: torch.device, language: Language = ENGLISH) -> Lexicon:
    """The run's lexicon of the language."""
    return Lexicon(device, language)
