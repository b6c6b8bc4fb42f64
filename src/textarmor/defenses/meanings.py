"""A start for our own networks' embeddings, at which words of like meaning lie together."""

import torch

from textarmor.runtime.encoder import Encoder
from textarmor.text import english
from textarmor.text.similarity import load_similarity

_SCALE = 0.3


@torch.no_grad()
def start_from_meanings(encoder: Encoder) -> None:
    """Adds the principal components of the similarity model's embeddings, for words it knows."""
    source, words = load_similarity(encoder.device).encoder, encoder.tokenizer.words
    common = english.frequency_ranks()
    pairs = enumerate(zip(words, source.tokenizer.pieces(words), strict=True), 1)
    known = {
        i: word for i, (word, ids) in pairs if word in common or (len(ids) == 1 and word.isascii())
    }
    if len(known) > 1:
        vectors = source.embed(list(known.values())).cpu()
        vectors -= vectors.mean(dim=0)
        table = encoder.network.get_input_embeddings().weight
        vectors = vectors @ torch.linalg.svd(vectors.T @ vectors)[0][:, : table.shape[1]]
        table[list(known)] += (_SCALE * vectors / vectors.std()).to(table)
