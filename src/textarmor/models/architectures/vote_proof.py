"""The exact certificates of the `votes` model, against changed words or characters."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse
lazy from rapidfuzz.distance import Levenshtein

from textarmor.core.arrays import Ints
from textarmor.core.input import Text
from textarmor.models.architectures.vote_edits import SingleEdits
from textarmor.models.architectures.vote_table import VoteTable, words_of
from textarmor.models.certifiable import Certificate, Prover, certificates
from textarmor.tasks.classification.model import Classifier

MAX_RADIUS = 1000


class VotesProver(Prover):
    """An attacker does best to remove the words that favour the winner most over a rival, and to
    add the word that favours that rival most. The radius is the last budget at which that fails.
    """

    method = "votes"
    batch_rows = 8192
    attacks = ("synonym", "typo", "homoglyph", "evasion")
    attack_rows = 100

    def __init__(self, model: Classifier, table: VoteTable, by_characters: bool) -> None:
        super().__init__(model)
        self._table = table
        self._by_characters = by_characters

    def prove(self, texts: Sequence[Text]) -> list[Certificate]:
        texts = self.model.single(texts)
        occurrences = self._table.occurrences(texts)
        totals = occurrences @ self._table.votes
        winners = totals.argmax(axis=1)
        # A tie goes to the lower index, so the classes before the winner need one vote less.
        tie_bonus = (np.arange(totals.shape[1]) < winners[:, None]).astype(int)
        slack = totals.max(axis=1, keepdims=True) - totals - tie_bonus
        radii = self._radii(occurrences, winners, slack)
        if self._by_characters:
            # The bound lets an edit make any word. Where it proves nothing, try the real edits.
            for row in np.flatnonzero(radii == 0).tolist():
                gains = self._single_edits.worst_gains(texts[row], winners[row])
                radii[row] = 1 if (gains <= slack[row]).all() else 0
        return certificates(winners, radii)

    def distance(self, original: str, changed: str) -> int:
        if self._by_characters:
            return Levenshtein.distance(original, changed)
        return Levenshtein.distance(words_of(original), words_of(changed))

    @cached_property
    def _single_edits(self) -> SingleEdits:
        return SingleEdits(self._table)

    def _radii(self, occurrences: sparse.csr_array, winners: Ints, slack: Ints) -> Ints:
        """Each text's radius against its most dangerous rival.

        `occurrences` has one entry for each word of a text, also for a repeated word. `slack` is
        the most that each class may gain on a text's winner without beating it.
        """
        votes = self._table.votes
        classes = votes.shape[1]
        rows = np.arange(len(winners))
        word_rows = np.repeat(rows, np.diff(occurrences.indptr))
        offsets = occurrences.indices * np.int64(classes)  # into the flattened votes
        for_winner = votes.take(offsets + winners[word_rows])
        best_gains = _best_gains(votes, winners)
        radii = np.full(len(rows), MAX_RADIUS)
        for step in range(1, classes):
            rivals = (winners + step) % classes
            margins = for_winner - votes.take(offsets + rivals[word_rows])
            attack = _WorstAttack(margins, word_rows, best_gains[rows, rivals], self._by_characters)
            radii = np.minimum(radii, attack.most_edits_within(slack[rows, rivals]))
        return radii


def _best_gains(votes: Ints, winners: Ints) -> Ints:
    """For each text, the most that one new word can give each class over the text's winner.

    It is never negative, since an unknown word votes 0 for every class.
    """
    distinct, positions = np.unique(winners, return_inverse=True)
    gains = np.array([(votes - votes[:, [winner]]).max(axis=0) for winner in distinct])
    return gains[positions]


class _WorstAttack:
    """What edits can gain for one rival of each text.

    Args:
        margins: For each word, its vote for its text's winner less that for the rival.
        word_rows: For each word, its text.
        best_gain: For each text, the most that a new word can gain.
        by_characters: Whether an edit is of a character, and otherwise of a word.
    """

    def __init__(self, margins: Ints, word_rows: Ints, best_gain: Ints, by_characters: bool):
        self._best_gain = best_gain
        self._by_characters = by_characters
        word_rows = word_rows[margins > 0]
        margins = margins[margins > 0]
        texts = len(best_gain)
        self._sizes = np.bincount(word_rows, minlength=texts)
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._strong_words = np.bincount(word_rows[margins > best_gain[word_rows]], minlength=texts)
        # Sort each text's margins, largest first. Each text gets a range of keys of its own, so one
        # plain sort does it, which is much faster than `np.lexsort`.
        keys = word_rows * (margins.max(initial=0) + 1)
        falling = keys - np.sort(keys - margins)
        self._cumulative = np.cumsum(np.r_[0, falling])

    def most_edits_within(self, slack: Ints) -> Ints:
        """The most edits that gain no more than `slack`. More edits never gain less."""
        radii = np.zeros_like(slack)
        for bit in reversed(range(MAX_RADIUS.bit_length())):
            more = radii + 2**bit
            radii = np.where(self._gain(more) <= slack, more, radii)
        return radii

    def _gain(self, edits: Ints) -> Ints:
        removed = added = edits
        if self._by_characters:
            # A split removes one word and adds two, and a join removes two and adds one. A join is
            # better while its second word is "strong": its margin exceeds a new word's best gain.
            joins = np.clip(self._strong_words - edits, 0, edits)
            removed = edits + joins
            added = 2 * edits - joins
        ends = self._starts + np.minimum(removed, self._sizes)
        by_removal = self._cumulative[ends] - self._cumulative[self._starts]
        gain: Ints = by_removal + added * self._best_gain
        return gain
