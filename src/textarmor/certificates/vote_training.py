"""Training `votes` on its worst-case margin, from what a pretrained model knows of each word."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textarmor.core.arrays import Ints
from textarmor.core.progress import Progress
from textarmor.models.architectures.vocabulary import most_common
from textarmor.models.architectures.votes import FULL_VOTE, VotesModel, words_of
from textarmor.runtime.batching import pad
from textarmor.runtime.device import pick_device
from textarmor.text import english
from textarmor.text.similarity import load_similarity
from textarmor.training.loop import optimise
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Fitted, Problem
from textarmor.training.recipes import RECIPES

_OWN_WORDS, _COMMON_WORDS, _LONGEST = 30_000, 15_000, 40
_LEARNT_WORDS = 1000  # of a text; a prediction reads them all
_AMPLE_ROWS = 20_000
_SHARED_PACE = 0.1  # of the weights on the embeddings, beside each word's own
_WORDS_PER_EDIT, _MOST_EDITS = 13, 3
_DROPPED = 0.15  # of a text's words at each step, so that no single one carries it


class _Votes(nn.Module):
    """A word's votes are a linear function of its meaning, plus a correction of its own."""

    meanings: Tensor

    def __init__(self, meanings: Tensor, classes: int) -> None:
        super().__init__()
        self.register_buffer("meanings", meanings)
        self.shared = nn.Parameter(torch.zeros(meanings.shape[1], classes))
        self.own = nn.Parameter(torch.zeros(len(meanings), classes))

    def forward(self, ids: Tensor) -> Tensor:
        distinct, places = ids.unique(return_inverse=True)
        logits = self.meanings[distinct] @ self.shared * _SHARED_PACE + self.own[distinct]
        votes: Tensor = (torch.sigmoid(logits) * (distinct > 0)[:, None])[places]
        return votes


class _WorstCase:
    """The cross-entropy of the clean margins, and of those that a few replaced words leave."""

    def __init__(
        self,
        network: _Votes,
        rows: Sequence[Ints],
        problem: Problem,
        weights: Tensor,
        rng: np.random.Generator,
    ) -> None:
        self.network: Any = network
        self._rows, self._weights, self._rng = rows, weights, rng
        self.lengths: Ints = np.array([len(row) for row in rows])
        self._targets = torch.from_numpy(problem.targets).to(weights.device)
        self._edits = int(np.clip(np.median(self.lengths) // _WORDS_PER_EDIT, 1, _MOST_EDITS))
        # A softer loss spreads the votes, which a short text needs and a long one has anyway.
        self._sharpness = float(np.clip(np.median(self.lengths) / 100, 0.4, 1))

    def loss(self, rows: Ints) -> Tensor:
        padded = pad([self._rows[i] for i in rows])
        padded[self._rng.random(padded.shape) < _DROPPED] = 0
        ids = torch.from_numpy(padded).to(self._weights.device)
        votes, targets = self.network(ids), self._targets[rows]
        own = functional.one_hot(targets, votes.shape[2]).to(votes)
        margins = (votes * own[:, None]).sum(dim=2, keepdim=True) - votes
        taken = margins.relu().topk(min(self._edits, ids.shape[1]), dim=1).values
        costs = torch.cat([0 * taken[:, :1], (taken + 1).cumsum(dim=1)], dim=1) * (1 - own[:, None])
        left = margins.sum(dim=1, keepdim=True) - costs
        losses = (-self._sharpness * left).logsumexp(dim=2)
        # The logarithm gives up on rows that are far from any certificate.
        return (torch.log1p(losses).mean(dim=1) * self._weights[targets]).mean()

    def validation_loss(self) -> None:
        return None


def fit_votes(
    problem: Problem, training: TrainingOptions, seed: int, device: str, progress: Progress
) -> Fitted:
    texts, place = [words_of(text) for text in problem.texts], pick_device(device)
    counts = Counter(word for text in texts for word in text if len(word) <= _LONGEST)
    common = [word for word in english.frequency_ranks() if word.isalpha()][:_COMMON_WORDS]
    words = list(dict.fromkeys([*most_common(counts, _OWN_WORDS), *common]))
    progress("word meanings", 0, 1)
    meanings = torch.from_numpy(load_similarity(place).sketch(["", *words]))
    meanings = (meanings - meanings.mean(dim=0)) / meanings.std(dim=0)
    index = {word: i for i, word in enumerate(words, 1)}
    rows = [np.array([index.get(word, 0) for word in text[:_LEARNT_WORDS]], int) for text in texts]
    network = _Votes(meanings, len(problem.classes)).to(place)
    weights = torch.tensor(
        problem.weights(training.class_weights), dtype=torch.float32, device=place
    )
    haste = float(np.clip(_AMPLE_ROWS / len(rows), 1, 2.5))  # small data has few steps to go far in
    usual = replace(RECIPES["votes"], learning_rate=RECIPES["votes"].learning_rate * haste)
    recipe = usual.adjusted(training, len(rows), len(problem.classes))
    rng = np.random.default_rng(seed)
    curve = optimise(_WorstCase(network, rows, problem, weights, rng), recipe, rng, progress)
    with torch.no_grad():
        votes = (
            (network(torch.arange(len(meanings), device=place)) * FULL_VOTE).round().cpu().numpy()
        )
    used = {name: getattr(recipe, name) for name in ("epochs", "learning_rate", "batch_size")}
    return Fitted(
        VotesModel("votes", problem.classes, words, votes), curve, replace(training, **used)
    )
