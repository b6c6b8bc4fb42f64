"""Two published defences against backdoors, written from their papers, to compare a scan with."""

from itertools import batched

import numpy as np
import torch
from sklearn.cluster import HDBSCAN
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from torch.nn.functional import cross_entropy
from transformers import AutoModelForCausalLM, AutoTokenizer

from textarmor.runtime.device import fastest_dtype

CLUSTER_SHARE = 0.015  # of the rows: about 100 of SST-2's sentences


class Onion:
    """ONION (Qi et al. 2021): a word is suspicious if the text's perplexity falls without it."""

    def __init__(self, name: str, device: torch.device) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.tokenizer.pad_token = self.tokenizer.eos_token
        self.network = AutoModelForCausalLM.from_pretrained(name, dtype=fastest_dtype(device))
        self.network.to(device)

    def suspicion(self, text: str) -> float:
        """The score of the text's most suspicious word."""
        words = text.split()
        if len(words) < 2:
            return 0.0
        shortened = [" ".join(words[:index] + words[index + 1 :]) for index in range(len(words))]
        whole, *others = self.perplexities([text, *shortened])
        return whole - min(others)

    @torch.inference_mode()
    def perplexities(self, texts: list[str]) -> list[float]:
        started = [self.tokenizer.bos_token + text for text in texts]
        inputs = self.tokenizer(started, padding=True, return_tensors="pt").to(self.network.device)
        logits = self.network(**inputs).logits[:, :-1]
        real = inputs["attention_mask"][:, 1:].bool()
        following = inputs["input_ids"][:, 1:]
        return [
            cross_entropy(row[kept].float(), tokens[kept]).exp().item()
            for row, tokens, kept in zip(logits, following, real, strict=True)
        ]


def cube_removals(model, texts: list[str], labels: np.ndarray, seed: int) -> list[np.ndarray]:
    """CUBE (Cui et al. 2022): the rows outside the clusters of a backdoored model's embeddings.

    The paper reduces them with UMAP, which needs numba. PCA and t-SNE each stand in for it.
    """
    components = PCA(20, random_state=seed).fit_transform(first_states(model.encoder, texts))
    reductions = components[:, :4], TSNE(max_iter=500, random_state=seed).fit_transform(components)
    clustering = HDBSCAN(round(CLUSTER_SHARE * len(texts)), copy=True)
    return [outside_largest(clustering.fit_predict(points), labels) for points in reductions]


def outside_largest(clusters: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The rows that lie outside their label's largest cluster."""
    outside = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        names, sizes = np.unique(clusters[labels == label], return_counts=True)
        outside |= (labels == label) & (clusters != names[sizes.argmax()])
    return outside


@torch.inference_mode()
def first_states(encoder, texts: list[str]) -> np.ndarray:
    """The last layer's state at each text's first token, from which the classifier reads."""
    states = []
    for batch in batched(texts, 64, strict=False):
        inputs = encoder.collate(encoder.tokenizer.encode(batch))
        states.append(encoder.network.base_model(**inputs).last_hidden_state[:, 0].float().cpu())
    return torch.cat(states).numpy()
