"""FGSM and PGD: move the embeddings along the gradient, and project them to real words."""

import math
from typing import NamedTuple, cast

import numpy as np
from numpy.linalg import norm

from textarmor.attacks.scheduler import Steps
from textarmor.attacks.searches.guides import tokens_of_words
from textarmor.attacks.trial import Trial
from textarmor.attacks.white_box import unit
from textarmor.core.arrays import Floats, Ints
from textarmor.core.edits import Candidate, Edit, extend
from textarmor.tasks.classification.model import ClassAnswer
from textarmor.tasks.model import Gradient
from textarmor.text.words import Word

_MOST_WORDS = 24  # those with the steepest gradients are moved
_STEP_SIZES = (0.25, 1.0, 4.0)  # of FGSM, as shares of an embedding's length
_PGD_STEPS = 12
_MOMENTUM = 0.7  # the share of a move's harm that PGD carries into its next step
_SHARPNESS = 8  # the inverse temperature of the softmax that weights the moves by their harm
_CONTINUOUS_STEPS = 5
_TRIES = 3  # real texts that are queried for each step
_NEAREST = 3  # options of each word that a projection considers


class _Moves(NamedTuple):
    """Every allowed replacement of the words that may move, as a step in embedding space."""

    words: list[Word]
    tokens: Floats
    """A matrix of shape (words, tokens), with a 1 where the token belongs to the word."""
    edits: list[Edit]
    vectors: Floats
    """For each edit, the step from its word's embedding to its replacement's."""
    word_indices: Ints
    """For each edit, its word's place in `words`."""

    def along(self, directions: Floats) -> Floats:
        """How far each move goes along its word's direction."""
        lengths: Floats = np.einsum("ij,ij->i", self.vectors, directions[self.word_indices])
        return lengths


def fgsm(trial: Trial, epsilon: float) -> Steps[None]:
    """One step against the gradient's sign. Each word goes to its nearest allowed neighbour."""
    gradient = yield from trial.gradient(())
    moves = _allowed_moves(trial, gradient)
    scale = np.sqrt(np.mean(gradient.embeddings**2))
    if moves:
        word_gradients = moves.tokens @ gradient.gradients
        alignment = moves.along(-np.sign(word_gradients))
        harm = -moves.along(word_gradients)
        for _ in trial.budgets():
            for step_size in _STEP_SIZES:
                # Minus the squared distance from a move to the step, up to a constant per word.
                nearness = 2 * step_size * scale * alignment - norm(moves.vectors, axis=1) ** 2
                yield from _project(trial, moves, nearness, harm, 2 * _TRIES)
                if trial.settled:
                    break
    if trial.queries_left >= 1:
        step = -epsilon * scale * np.sign(gradient.gradients)
        moved = yield from trial.gradient((), step * _text_mask(gradient))
        trial.remarks["continuous_success"] = _crossed_boundary(trial, gradient, moved)


def pgd(trial: Trial, epsilon: float) -> Steps[None]:
    """Many steps, each kept inside the hull of the allowed words, and each tried as a real text."""
    gradient = yield from trial.gradient(())
    moves = _allowed_moves(trial, gradient)
    if moves:
        for _ in trial.budgets():
            yield from _descend(trial, moves, gradient)
    if trial.queries_left >= _CONTINUOUS_STEPS:
        trial.remarks["continuous_success"] = yield from _continuous_pgd(trial, gradient, epsilon)


def _allowed_moves(trial: Trial, gradient: Gradient) -> _Moves | None:
    """The moves of the steepest words that have an allowed replacement, if any has."""
    assert trial.victim.white_box
    options = trial.space.options
    if not options:
        return None
    movable = list(options)
    sizes = norm(tokens_of_words(gradient, movable, ()) @ gradient.gradients, axis=1)
    words = [movable[i] for i in np.argsort(-sizes, kind="stable")[:_MOST_WORDS]]
    vectors = [-trial.victim.white_box.shifts(word.text, options[word]) for word in words]
    return _Moves(
        words=words,
        tokens=tokens_of_words(gradient, words, ()).toarray().astype(np.float32),
        edits=[Edit(word.start, word.end, new) for word in words for new in options[word]],
        vectors=np.concatenate(vectors),
        word_indices=np.repeat(np.arange(len(words)), [len(part) for part in vectors]),
    )


def _continuous_pgd(trial: Trial, start: Gradient, epsilon: float) -> Steps[bool]:
    """Whether embeddings within a ball around each token fool the model. They are no real text."""
    radius = epsilon * norm(start.embeddings, axis=1).mean()
    nudge = np.zeros_like(start.gradients)
    moved = start
    for _ in range(_CONTINUOUS_STEPS):
        gradients = moved.gradients * _text_mask(start)
        nudge -= 0.5 * radius * gradients / (norm(gradients, axis=1, keepdims=True) + 1e-30)
        # Pull any token that has left its ball back to the surface.
        nudge *= radius / np.maximum(norm(nudge, axis=1, keepdims=True), radius + 1e-30)
        moved = yield from trial.gradient((), nudge)
        if _crossed_boundary(trial, start, moved):
            return True
    return False


def _descend(trial: Trial, moves: _Moves, gradient: Gradient) -> Steps[None]:
    """Gradient descent with momentum on the moves' harm, within the trial's present budget."""
    assert trial.victim.white_box
    direction = trial.victim.white_box.class_direction(*trial.contest())
    harm = np.zeros(len(moves.edits))
    for step in range(_PGD_STEPS):
        word_gradients = moves.tokens @ gradient.gradients
        # A confident model's local gradient says little, so the class direction steadies it.
        steadied = word_gradients + norm(word_gradients, axis=1, keepdims=True) * direction
        harm = _MOMENTUM * harm - unit(moves.along(steadied))
        queried = yield from _project(trial, moves, harm, harm, _TRIES)
        if trial.settled or not queried:
            return
        if trial.success and step > _PGD_STEPS / 2:
            return
        gradient = yield from trial.gradient((), _mixture(moves, harm, trial.max_edits))


def _mixture(moves: _Moves, harm: Floats, budget: int) -> Floats:
    """The nudge that mixes each word with its most harmful options. Shares sum to the budget."""
    shares = np.exp(_SHARPNESS * (harm / (np.abs(harm).max() or 1) - 1))
    shares *= budget / shares.sum()
    # Scale down any word whose shares sum to more than 1.
    shares /= np.maximum(np.bincount(moves.word_indices, shares), 1)[moves.word_indices]
    by_word = np.zeros((len(moves.words), moves.vectors.shape[1]), np.float32)
    np.add.at(by_word, moves.word_indices, moves.vectors * shares[:, None].astype(np.float32))
    by_token: Floats = np.einsum("wt,wd->td", moves.tokens, by_word)
    return by_token


def _project(trial: Trial, moves: _Moves, nearness: Floats, harm: Floats, tries: int) -> Steps[int]:
    """Try real texts near the moved embeddings, edit by edit, and return the queries spent."""
    constraint = trial.constraint
    nearest_first = np.argsort(-nearness, kind="stable").tolist()
    count = math.ceil(tries / trial.max_edits)
    queries_before = trial.queries
    base: Candidate = ()
    while len(base) < trial.max_edits and not trial.settled:
        ranked = _ranked_extensions(trial, moves, base, nearest_first, harm)
        chosen = yield from constraint.first(
            ranked, count, 4 * count, similarity=trial.short, meaning=False, exploring=True
        )
        yield from trial.attempt(chosen)
        longer = sorted((c for c in trial.attempted if len(c) == len(base) + 1), key=trial.margin)
        best = yield from constraint.first(longer, count=1, most=3, similarity=False)
        if not best:
            break
        base = best[0]
    return trial.queries - queries_before


def _ranked_extensions(
    trial: Trial, moves: _Moves, base: Candidate, nearest_first: list[int], harm: Floats
) -> list[Candidate]:
    """`base` with one of each unedited word's nearest untried moves, the most harmful first."""
    edited = {edit.start for edit in base}
    by_word: dict[int, list[int]] = {}
    for index in nearest_first:
        edit = moves.edits[index]
        if edit.start in edited or len(by_word.get(edit.start, ())) == _NEAREST:
            continue
        candidate = extend(base, edit)
        if candidate not in trial.findings and not trial.constraint.refused(candidate):
            by_word.setdefault(edit.start, []).append(index)
    scored = [
        (harm[index] / (1 + rank), index)
        for indices in by_word.values()
        for rank, index in enumerate(indices)
    ]
    return [extend(base, moves.edits[index]) for _, index in sorted(scored, reverse=True)]


def _text_mask(gradient: Gradient) -> Floats:
    """A column that is 1 for the text's tokens, and 0 for the tokenizer's special ones."""
    return (gradient.spans[:, 1:] > gradient.spans[:, :1]).astype(np.float32)


def _crossed_boundary(trial: Trial, start: Gradient, moved: Gradient) -> bool:
    """Whether the margin falls below 0 when the embeddings go from `start` to `moved`."""
    leader, rival = trial.contest()
    scores = cast(ClassAnswer, trial.findings[()].answer).scores  # these hold the user's threshold
    return bool(scores[leader] - scores[rival] + moved.margin - start.margin < 0)
