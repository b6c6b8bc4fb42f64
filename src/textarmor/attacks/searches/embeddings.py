"""FGSM and PGD: move the embeddings along the gradient, and project them to real words."""

from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.linalg import norm

from textarmor.attacks.limits import Proposer
from textarmor.attacks.scheduler import Steps
from textarmor.attacks.searches.guides import owned_tokens
from textarmor.attacks.trial import Trial
from textarmor.attacks.victim import unit
from textarmor.core.arrays import Floats
from textarmor.core.edits import Candidate, Edit, extend
from textarmor.tasks.model import Gradient
from textarmor.text.words import Word

_MOST_WORDS = 24  # those with the steepest gradients are moved
_STRIDES = (0.25, 1.0, 4.0)  # FGSM's step sizes, as shares of an embedding's length
_STEPS = 12
_CONTINUOUS_STEPS = 5
_TRIES = 3  # real texts that are queried for each step


class _Space(NamedTuple):
    """The words that may move, and where they may land."""

    words: list[Word]
    tokens: Floats
    """Of shape (words, tokens): 1 where the token is the word's."""
    moves: Floats
    """From a word's embedding to one of its options', for all options of all words."""
    owner: np.ndarray
    edits: list[Edit]

    @classmethod
    def of(cls, trial: Trial, gradient: Gradient, near: Proposer) -> Steps[_Space | None]:
        assert trial.victim.white_box
        slopes = norm(owned_tokens(gradient, trial.editable, ()) @ gradient.gradients, axis=1)
        steepest = (
            trial.editable[i] for i in np.argsort(-slopes, kind="stable")[: 4 * _MOST_WORDS]
        )
        while wave := list(islice(steepest, _MOST_WORDS - len(trial.options))):
            yield from trial.offer({word: near(word) for word in wave})
        if not (words := list(trial.options)):
            return None
        moves = [-trial.victim.white_box.shifts(w.text, trial.options[w]) for w in words]
        return cls(
            words,
            owned_tokens(gradient, words, ()).toarray().astype(np.float32),
            np.concatenate(moves),
            np.repeat(np.arange(len(words)), [len(part) for part in moves]),
            [Edit(w.start, w.end, new) for w in words for new in trial.options[w]],
        )

    def along(self, directions: Floats) -> Floats:
        """How far each move goes along its word's direction."""
        lengths: Floats = np.einsum("ij,ij->i", self.moves, directions[self.owner])
        return lengths


def fgsm(trial: Trial, near: Proposer, epsilon: float) -> Steps[None]:
    """One step against the gradient's sign. Each word lands on its nearest allowed neighbour."""
    gradient = yield from trial.gradient(())
    if space := (yield from _Space.of(trial, gradient, near)):
        slopes = space.tokens @ gradient.gradients
        scale = np.sqrt(np.mean(gradient.embeddings**2))
        towards, harm = space.along(-np.sign(slopes)), -space.along(slopes)
        for _ in trial.budgets():
            for stride in _STRIDES:
                nearness = 2 * stride * scale * towards - norm(space.moves, axis=1) ** 2
                yield from _land(trial, space, nearness, harm, 2 * _TRIES)
                if trial.strongest.settled:
                    break
    if trial.queries_left >= 1:
        step = -epsilon * np.sqrt(np.mean(gradient.embeddings**2)) * np.sign(gradient.gradients)
        moved = yield from trial.gradient((), step * _own(gradient))
        trial.remarks["continuous_success"] = _crossed(trial, gradient, moved)


def pgd(trial: Trial, near: Proposer, epsilon: float) -> Steps[None]:
    """Many steps, each kept inside the hull of the allowed words, and each tried as a real text."""
    gradient = yield from trial.gradient(())
    if space := (yield from _Space.of(trial, gradient, near)):
        for _ in trial.budgets():
            yield from _descend(trial, space, gradient)
    if trial.queries_left >= _CONTINUOUS_STEPS:
        radius = epsilon * norm(gradient.embeddings, axis=1).mean()
        nudge, moved = np.zeros_like(gradient.gradients), gradient
        for _ in range(_CONTINUOUS_STEPS):
            slopes = moved.gradients * _own(gradient)
            nudge -= 0.5 * radius * slopes / (norm(slopes, axis=1, keepdims=True) + 1e-30)
            nudge *= radius / np.maximum(norm(nudge, axis=1, keepdims=True), radius + 1e-30)
            moved = yield from trial.gradient((), nudge)
            if crossed := _crossed(trial, gradient, moved):
                break
        trial.remarks["continuous_success"] = crossed


def _descend(trial: Trial, space: _Space, gradient: Gradient) -> Steps[None]:
    """Each word is a mixture of itself and its options, whose shares sum to the budget."""
    assert trial.victim.white_box
    stance = trial.victim.white_box.stance(*trial.contest())
    harm = np.zeros(len(space.edits))
    for step in range(_STEPS):
        slopes = space.tokens @ gradient.gradients
        # A sure model's local gradient is a poor compass, so the general stance steadies it.
        steadied = slopes + norm(slopes, axis=1, keepdims=True) * stance
        harm = 0.7 * harm - unit(space.along(steadied))
        tried = yield from _land(trial, space, harm, harm, _TRIES)
        if trial.strongest.settled or (trial.success and step > _STEPS / 2) or not tried:
            return
        shares = np.exp(8 * (harm / (np.abs(harm).max() or 1) - 1))
        shares *= trial.max_edits / shares.sum()
        shares /= np.maximum(np.bincount(space.owner, shares), 1)[space.owner]
        mixed = np.zeros((len(space.words), space.moves.shape[1]), np.float32)
        np.add.at(mixed, space.owner, space.moves * shares[:, None].astype(np.float32))
        gradient = yield from trial.gradient((), np.einsum("wt,wd->td", space.tokens, mixed))


def _land(trial: Trial, space: _Space, nearness: Floats, harm: Floats, tries: int) -> Steps[int]:
    """Project to real texts: word by word, the most harmful first, to the nearest that is allowed.

    An edit is kept if the model's margin falls. Gives the number of texts that were queried.
    """
    order = np.argsort(-nearness, kind="stable")
    base: Candidate = ()
    before = trial.queries
    while len(base) < trial.max_edits and not trial.strongest.settled:
        used, landings = {edit.start for edit in base}, dict[int, list[int]]()
        for i in order.tolist():
            edit = space.edits[i]
            if edit.start in used or len(landings.get(edit.start, ())) == 3:
                continue
            candidate = extend(base, edit)
            if candidate not in trial.findings and not trial.screen.refused(candidate):
                landings.setdefault(edit.start, []).append(i)
        ranked = sorted(
            (
                (harm[i] / (1 + turn), i)
                for found in landings.values()
                for turn, i in enumerate(found)
            ),
            reverse=True,
        )
        fresh = [extend(base, space.edits[i]) for _, i in ranked]
        count = -(-tries // trial.max_edits)
        chosen = yield from trial.screen.first(
            fresh, count, 4 * count, similarity=trial.short, meaning=False, exploring=True
        )
        yield from trial.attempt(chosen)
        longer = [c for c in trial.attempted if len(c) == len(base) + 1]
        best = yield from trial.screen.first(
            sorted(longer, key=trial.margin), 1, 3, similarity=False
        )
        if not best:
            break
        base = best[0]
    return trial.queries - before


def _own(gradient: Gradient) -> Floats:
    """A column that is 1 for the text's own tokens, and 0 for the tokenizer's marks."""
    return (gradient.spans[:, 1:] > gradient.spans[:, :1]).astype(np.float32)


def _crossed(trial: Trial, start: Gradient, moved: Gradient) -> bool:
    leader, rival = trial.contest()
    scores = trial.findings[()].answer.scores  # these hold the user's threshold
    return bool(scores[leader] - scores[rival] + moved.lead - start.lead < 0)
