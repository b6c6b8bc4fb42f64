"""What single words mean, as the similarity model sees them."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import torch

from textarmor.core.arrays import Floats
from textarmor.text import english
from textarmor.text.judge import FILTER, load_judge
from textarmor.text.similarity import load_similarity
from textarmor.text.thesaurus import readings

_NEIGHBOURS = 40
_CLOSE = 0.6  # the cosine of two words that can stand for each other
_SAME_TONE = 0.3
_NEUTRAL_TONE, _NEUTRAL_OPINION = 0.25, 0.12
_OPINIONS = (("{}", "good", "bad"), ("My verdict: {}.", "I like it.", "I dislike it."))
_PRAISE = "good great excellent wonderful best love beautiful pleasant success helpful clever happy"
_BLAME = "bad awful poor terrible worst hate ugly unpleasant failure useless stupid sad"


class Lexicon:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._neutral: dict[str, bool] = {}
        self._similarity = load_similarity(device)
        encoder, common = self._similarity.encoder, english.frequency_ranks()
        words = [word for word in encoder.tokenizer.words if len(word) > 2 and word in common]
        table = encoder.embed(words).cpu()
        self._table = torch.nn.functional.normalize(table - table.mean(dim=0))
        self._words, self._index = words, {word: i for i, word in enumerate(words)}
        self._vectors: dict[str, Floats] = {}
        praise, blame = (self.vectors(side.split()).mean(axis=0) for side in (_PRAISE, _BLAME))
        self._middle = (praise + blame) / 2
        self._axis = (praise - self._middle) / np.sum((praise - self._middle) ** 2)
        self.neighbours = lru_cache(maxsize=50_000)(self._neighbours)

    def _neighbours(self, word: str) -> list[str]:
        """The nearest common words in embedding space, which hold antonyms as well as synonyms."""
        if word not in self._index:
            return []
        nearest = (self._table @ self._table[self._index[word]]).topk(_NEIGHBOURS + 1).indices
        return [self._words[i] for i in nearest[1:].tolist()]

    def vectors(self, words: Sequence[str]) -> Floats:
        words = [word.strip().lower() for word in words]
        if new := [word for word in dict.fromkeys(words) if word not in self._vectors]:
            self._vectors |= zip(new, self._similarity.embed(new), strict=True)
        return np.array([self._vectors[word] for word in words])

    def tones(self, words: Sequence[str]) -> Floats:
        """About 1 for praise, -1 for blame, and 0 for a word that is neither."""
        tones: Floats = np.einsum("ij,j", self.vectors(words) - self._middle, self._axis)
        return tones

    def closeness(self, words: Sequence[str], others: Sequence[str]) -> Floats:
        """The cosine of each word with each other one, or 0 if it is low or their tones differ."""
        first, second = (torch.from_numpy(self.vectors(side)) for side in (words, others))
        cosines: Floats = (first @ second.T).numpy()
        alike = abs(self.tones(words)[:, None] - self.tones(others)) <= _SAME_TONE
        return np.where(alike & (cosines >= _CLOSE), cosines, 0)

    def neutral(self, words: Sequence[str], most: int) -> list[str]:
        """The first nouns in which neither this model nor an entailment model hears an opinion."""
        nouns = [word for word in words if _is_noun(word)]
        nouns = [w for w in nouns if not english.is_negation(w) and w not in english.NUMBERS]
        kept: list[str] = []
        for start in range(0, len(nouns), 32):
            if len(kept) < most:
                self._judge(
                    [word for word in nouns[start : start + 32] if word not in self._neutral]
                )
                kept += [word for word in nouns[start : start + 32] if self._neutral[word]]
        return kept[:most]

    def _judge(self, words: Sequence[str]) -> None:
        if words:
            pairs = [
                (f.format(w), side) for w in words for f, *sides in _OPINIONS for side in sides
            ]
            chances = load_judge(self._device, FILTER).chances(pairs).reshape(len(words), -1, 2)
            opinions = np.ptp(chances, axis=2).max(axis=1)
            neutral = (opinions <= _NEUTRAL_OPINION) & (abs(self.tones(words)) <= _NEUTRAL_TONE)
            self._neutral |= zip(words, neutral.tolist(), strict=True)


def _is_noun(word: str) -> bool:
    """Or a word that WordNet does not have, as in another language."""
    others = [reading for reading in readings(word) if reading.pos != "NOUN"]
    return not others or (
        len(others) < len(readings(word)) and all(r.entry.uses < 2 for r in others)
    )


@cache
def load_lexicon(device: torch.device) -> Lexicon:
    return Lexicon(device)
