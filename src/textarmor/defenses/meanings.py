"""Initialising our own networks' embeddings so that words of like meaning lie together."""

import torch

from textarmor.runtime.encoder import Encoder
from textarmor.text.languages.english import ENGLISH
from textarmor.text.similarity import load_similarity

_SCALE = 0.3  # the standard deviation of what is added


@torch.no_grad()
def start_from_meanings(encoder: Encoder) -> None:
    """Add the principal components of the similarity model's embeddings, for words it knows."""
    source = load_similarity(encoder.device).encoder
    words = _known_words(encoder.tokenizer.words, source)
    if len(words) < 2:
        return
    embeddings = encoder.network.get_input_embeddings().weight
    vectors = source.embed(list(words.values())).cpu()
    vectors -= vectors.mean(dim=0)
    components = torch.linalg.svd(vectors.T @ vectors).U[:, : embeddings.shape[1]]
    projected = vectors @ components
    embeddings[list(words)] += (_SCALE * projected / projected.std()).to(embeddings)


def _known_words(words: list[str], source: Encoder) -> dict[int, str]:
    """The words that are English or one token of the source, by their ids, which start at 1."""
    dictionary = ENGLISH.frequency_ranks()
    with_pieces = zip(words, source.tokenizer.pieces(words), strict=True)
    return {
        word_id: word
        for word_id, (word, pieces) in enumerate(with_pieces, 1)
        if word in dictionary or (len(pieces) == 1 and word.isascii())
    }
