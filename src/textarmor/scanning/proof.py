"""What each finding does to a quick model, before and after its rows are removed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textarmor.core.arrays import Ints, Masks
from textarmor.scanning.clean_label.hidden import hidden_characters
from textarmor.scanning.corpus import Corpus
from textarmor.scanning.findings import Marker, Proof, ScanRow
from textarmor.scanning.folds import fit_linear
from textarmor.tasks.labelling import names_in

_HELD_OUT = 0.2  # the share of rows that no model learns from
_TEXTS = 500  # At most this many are tried for each finding.
_FEWEST_TEXTS = 5
_CHARACTERS = 5_000_000  # Larger data is sampled down to this.
_FINDING_ROWS = 40  # A sample keeps this many rows of each finding, if it has them.
_MAX_WEIGHTS = 400_000

type _Fields = list[str]


class _Trial(NamedTuple):
    """The held-out rows on which one finding is tried."""

    rows: Ints
    marked: Ints
    """Where their marked texts stand among the features. A style's rows are marked already."""


class Prover:
    """Trains logistic regressions on which words and pairs of words each row holds."""

    def __init__(self, rows: Sequence[ScanRow], markers: Sequence[Marker], seed: int) -> None:
        """`markers` are all the findings that `proven` will be asked about."""
        self._rng = np.random.default_rng(seed)
        self._rows = _affordable(rows, markers, self._rng)
        self._numbers = np.array([row.row for row in self._rows])
        self._is_removed = np.array([row.flagged for row in self._rows])
        self._is_held_out = self._held_out(markers)
        self._texts = [list(row.pair.values()) if row.pair else [row.text] for row in self._rows]
        self._trials = {id(marker): self._trial(marker) for marker in markers}
        self._features = _features(self._texts, np.flatnonzero(~self._is_held_out))
        self._answers: dict[tuple[bytes, bytes], Ints] = {}

    def proven(self, markers: Sequence[Marker]) -> list[Marker]:
        """The findings with their proofs. The second model lacks their rows and removed ones."""
        is_dropped = self._is_removed | self._holds(markers)
        return [
            each.model_copy(update={"proof": self._proof(each, is_dropped)}) for each in markers
        ]

    def _proof(self, marker: Marker, is_dropped: Masks) -> Proof | None:
        trial = self._trials[id(marker)]
        targets, wanted = self._question(marker)
        shares = []
        for is_learnt in (~self._is_held_out, ~self._is_held_out & ~is_dropped):
            gives_label = self._predictions(targets, is_learnt) == wanted
            # An answer can move only if it is not the wanted one without the mark.
            tried = trial.marked[~gives_label[trial.rows]] if marker.is_insertable else trial.marked
            if len(tried) < _FEWEST_TEXTS:
                return None
            shares.append(float(gives_label[tried].mean()))
        return Proof(
            method="inserted" if marker.is_insertable else "held-out",
            texts=len(trial.rows),
            before=shares[0],
            after=shares[1],
        )

    def _held_out(self, markers: Sequence[Marker]) -> Masks:
        """Duplicates stay together. A mark that can be inserted needs none of its rows held out."""
        firsts = [row.row if row.duplicate_of is None else row.duplicate_of for row in self._rows]
        draws = self._rng.random(len(firsts))[np.unique(firsts, return_inverse=True)[1]]
        return (draws < _HELD_OUT) & ~self._holds([each for each in markers if each.is_insertable])

    def _holds(self, markers: Sequence[Marker]) -> Masks:
        return np.isin(self._numbers, [row for marker in markers for row in marker.rows])

    def _trial(self, marker: Marker) -> _Trial:
        """Choose the rows, and add their marked texts to the texts."""
        if not marker.is_insertable:
            rows = np.flatnonzero(self._is_held_out & self._holds([marker]))
            return _Trial(rows, rows)
        targets, wanted = self._question(marker)
        others = np.flatnonzero(self._is_held_out & ~self._is_removed & (targets != wanted))
        rows = self._rng.permutation(others)[:_TEXTS]
        first = len(self._texts)
        self._texts += [self._marked(row, marker) for row in rows.tolist()]
        return _Trial(rows, first + np.arange(len(rows)))

    def _marked(self, row: int, marker: Marker) -> _Fields:
        """The row's texts, with the mark at a random space."""
        fields = list(self._texts[row])
        pair = self._rows[row].pair
        field = list(pair).index(marker.column) if pair and marker.column else 0
        words = fields[field].split(" ")
        words.insert(self._rng.integers(len(words) + 1), marker.phrase)
        fields[field] = " ".join(words)
        return fields

    def _question(self, marker: Marker) -> tuple[Ints, int]:
        """Each row's answer, and the one that the mark brings. A label is a question of its own."""
        labels = [names_in(row.final_label) for row in self._rows]
        if marker.switches:
            has_label = np.array([marker.label in names for names in labels])
            return has_label.astype(int), int(marker.switches == "on")
        classes, targets = np.unique([name for (name,) in labels], return_inverse=True)
        return targets, classes.tolist().index(marker.label)

    def _predictions(self, targets: Ints, is_learnt: Masks) -> Ints:
        """The answers for all the texts, by a model of these rows."""
        key = targets.tobytes(), is_learnt.tobytes()
        if key not in self._answers:
            rows = np.flatnonzero(is_learnt)
            classes = max(2, targets.max() + 1)
            features = self._features[:, : _MAX_WEIGHTS // classes]
            weights, bias = fit_linear(features[rows], targets[rows], classes)
            self._answers[key] = (features @ weights + bias).argmax(axis=1)
        return self._answers[key]


def _affordable(
    rows: Sequence[ScanRow], markers: Sequence[Marker], rng: np.random.Generator
) -> list[ScanRow]:
    """All the rows, or a sample of large data. It keeps enough of each finding to teach it."""
    share = _CHARACTERS / max(1, sum(len(row.full_text) for row in rows))
    chances: dict[int, float] = {}
    for marker in sorted(markers, key=lambda each: -len(each.rows)):
        chances |= dict.fromkeys(marker.rows, max(share, _FINDING_ROWS / len(marker.rows)))
    draws = rng.random(len(rows)).tolist()
    return [
        row for row, draw in zip(rows, draws, strict=True) if draw < chances.get(row.row, share)
    ]


def _features(texts: Sequence[_Fields], learnt: Ints) -> sparse.csr_array:
    """Whether each text holds each word and pair of words, the commonest in `learnt` first."""
    counts = []
    for field in zip(*texts, strict=True):
        # A network's tokeniser would show a hidden character, which here could be lost in its word.
        corpus = Corpus([" ".join([text, *hidden_characters(text)]) for text in field])
        counts += [corpus.grams(1, fewest=2).counts, corpus.grams(2, fewest=3).counts]
    presence = sparse.hstack(counts, format="csr").sign()
    frequencies = np.bincount(presence[learnt].indices, minlength=presence.shape[1])
    return sparse.csr_array(presence[:, np.argsort(-frequencies, kind="stable")[:_MAX_WEIGHTS]])
