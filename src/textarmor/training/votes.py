"""Training `votes` on its worst-case margin, from what a pretrained model knows of each word."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from textarmor.core.arrays import Ints
from textarmor.core.progress import Progress
from textarmor.models.architectures.recipe import Recipe
from textarmor.models.architectures.vocabulary import most_common
from textarmor.models.architectures.vote_table import FULL_VOTE, words_of
from textarmor.models.architectures.votes import VOTES, VotesModel
from textarmor.runtime.batching import pad
from textarmor.runtime.device import pick_device
from textarmor.text import english
from textarmor.text.similarity import load_similarity
from textarmor.training.loop import optimise
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Fitted, Problem
from textarmor.training.recipes import adjusted, filled_in

_DATA_WORDS = 30_000  # the most words that the vocabulary takes from the training texts
_COMMON_WORDS = 15_000  # the most that it takes from the list of frequent English words
_LONGEST_WORD = 40
_LEARNT_WORDS = 1000  # training reads only so many words of a text; a prediction reads them all
_AMPLE_ROWS = 20_000  # with fewer rows, the learning rate is raised
_PROJECTION_SCALE = 0.1  # makes the shared projection learn more slowly than the corrections
_WORDS_PER_EDIT = 13
_MOST_EDITS = 3
_WORD_DROPOUT = 0.15  # so that no single word carries a text


class _VoteNetwork(nn.Module):
    """A word's votes are a linear function of its embedding, plus a correction of its own."""

    embeddings: Tensor

    def __init__(self, embeddings: Tensor, classes: int) -> None:
        super().__init__()
        self.register_buffer("embeddings", embeddings)
        self.projection = nn.Parameter(torch.zeros(embeddings.shape[1], classes))
        self.corrections = nn.Parameter(torch.zeros(len(embeddings), classes))

    def forward(self, ids: Tensor) -> Tensor:
        distinct, positions = ids.unique(return_inverse=True)
        projected = self.embeddings[distinct] @ self.projection * _PROJECTION_SCALE
        # Id 0 stands for unknown words and padding, which cast no vote.
        known = (distinct > 0)[:, None]
        votes: Tensor = torch.sigmoid(projected + self.corrections[distinct]) * known
        return votes[positions]


class _WorstCaseObjective:
    """The cross-entropy of the clean margins, and of those that a few replaced words leave."""

    def __init__(
        self,
        network: nn.Module,
        rows: Sequence[Ints],
        targets: Tensor,
        class_weights: Tensor,
        rng: np.random.Generator,
    ) -> None:
        self.network = network
        self.lengths: Ints = np.array([len(row) for row in rows])
        self._rows = rows
        self._targets = targets
        self._class_weights = class_weights
        self._rng = rng
        usual_length = np.median(self.lengths)
        self._edits = int(np.clip(usual_length // _WORDS_PER_EDIT, 1, _MOST_EDITS))
        # A softer loss spreads the votes, which a short text needs and a long one has anyway.
        self._sharpness = float(np.clip(usual_length / 100, 0.4, 1))

    def loss(self, rows: Ints) -> Tensor:
        ids = pad([self._rows[i] for i in rows])
        ids[self._rng.random(ids.shape) < _WORD_DROPOUT] = 0
        votes = self.network(torch.from_numpy(ids).to(self._targets.device))
        targets = self._targets[rows]
        # The true class's margin over itself is 0, so this log-sum-exp is the cross-entropy.
        losses = (-self._sharpness * self._worst_margins(votes, targets)).logsumexp(dim=2)
        # log1p damps large losses, so rows that are far from any certificate count for little.
        return (torch.log1p(losses).mean(dim=1) * self._class_weights[targets]).mean()

    def validation_loss(self) -> None:
        return None

    def _worst_margins(self, votes: Tensor, targets: Tensor) -> Tensor:
        """The true class's margins after 0, 1, ... edits, of shape (texts, edits + 1, classes)."""
        is_target = functional.one_hot(targets, votes.shape[2]).to(votes)[:, None]
        margins = (votes * is_target).sum(dim=2, keepdim=True) - votes
        # The worst edits replace the words that favour the true class most over each rival.
        removed = margins.relu().topk(min(self._edits, votes.shape[1]), dim=1).values
        unedited = 0 * removed[:, :1]
        edited = (removed + 1).cumsum(dim=1)  # each new word is a full vote for the rival
        costs = torch.cat([unedited, edited], dim=1) * (1 - is_target)
        return margins.sum(dim=1, keepdim=True) - costs


def fit_votes(
    problem: Problem, training: TrainingOptions, seed: int, device: str, progress: Progress
) -> Fitted:
    """Train a `votes` model."""
    place = pick_device(device)
    texts = [words_of(text) for text in problem.texts]
    words = _vocabulary(texts)
    index = {word: i for i, word in enumerate(words, 1)}
    rows = [np.array([index.get(word, 0) for word in text[:_LEARNT_WORDS]], int) for text in texts]
    progress("word meanings", 0, 1)
    network = _VoteNetwork(_embeddings(words, place), len(problem.classes)).to(place)

    targets = torch.from_numpy(problem.targets).to(place)
    weights = torch.from_numpy(problem.weights(training.class_weights)).float().to(place)
    rng = np.random.default_rng(seed)
    objective = _WorstCaseObjective(network, rows, targets, weights, rng)
    recipe = adjusted(_recipe(len(rows)), training, problem)
    curve = optimise(objective, recipe, rng, progress)

    with torch.no_grad():
        votes = network(torch.arange(len(words) + 1, device=place)) * FULL_VOTE
    model = VotesModel(VOTES.name, problem.classes, words, votes.round().cpu().numpy())
    return Fitted(model, curve, filled_in(training, recipe, VOTES))


def _vocabulary(texts: Sequence[list[str]]) -> list[str]:
    counts = Counter(word for text in texts for word in text if len(word) <= _LONGEST_WORD)
    common = [word for word in english.frequency_ranks() if word.isalpha()][:_COMMON_WORDS]
    return list(dict.fromkeys([*most_common(counts, _DATA_WORDS), *common]))


def _embeddings(words: Sequence[str], device: torch.device) -> Tensor:
    """The words' standardised embeddings, after a first row for unknown words."""
    embeddings = torch.from_numpy(load_similarity(device).sketch(["", *words]))
    return (embeddings - embeddings.mean(dim=0)) / embeddings.std(dim=0)


def _recipe(rows: int) -> Recipe:
    """The default recipe, with a higher learning rate for small data, which has few steps."""
    speedup = float(np.clip(_AMPLE_ROWS / rows, 1, 2.5))
    return replace(VOTES.recipe, learning_rate=VOTES.recipe.learning_rate * speedup)
