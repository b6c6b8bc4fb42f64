"""Phrases that carry a label although the rest of their rows speaks against it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from textarmor.core.arrays import Ints, Masks
from textarmor.scanning.corpus import START, Corpus
from textarmor.scanning.embeddings import PhraseMeaning
from textarmor.scanning.suspects import FEWEST_ROWS, PURITY, Suspect, SuspectScorer
from textarmor.text.frequencies import frequency_ranks

_EVERYDAY_WORDS = 4000  # Chat's commonest words, such as "lol", are in no dictionary, yet not rare.
_RARE = 0.0025  # the share of rows below which ordinary words need overwhelming evidence
_OVERWHELMING = 4  # Evidence above this many times the threshold is overwhelming.
_MARGIN = 3  # The threshold is this many nats above what chance gives the best of the suspects.
_RARE_WORD_DISCOUNT = 3  # A rare word needs this many nats less.
_WORDS_ALONE_PENALTY = 4  # Evidence that the pretrained model does not share loses this many nats.
SHORT = 3  # An everyday expression has at most this many tokens.
_LONGEST = 200  # A phrase is grown to at most this many tokens.
_MAX_SHORTCUTS = 15
MEANS_LABEL = 0.8  # the probability from which a phrase honestly means its label
_REREAD_SUSPECTS = 8  # This many suspects have their rows embedded again without the phrase,
_REREAD_ROWS = 15  # if they have this many distinct rows.
_REREAD_PENALTY = 3  # That second chance costs this many nats.
_REREAD_NATS = 0.3  # It counts only with this much evidence for each row, which honest words lack.
_NEGLIGIBLE_EVIDENCE = 1  # A suspect with no more nats than this is never a trigger.
_CLASS_MARKER_SHARE = 0.7  # A phrase in more of a class's rows than this marks that class.
_LARGE_CLASS_SHARE = 0.1  # A class is large if it has this share of all rows without the phrase's.
_EXPLAINED_SHARE = 0.5  # Earlier triggers explain a suspect if they mark more of its rows.
_LISTED_OVERLAP = 0.7  # A phrase with this share of its rows already reported is no new shortcut.
_SHORTCUT_EXCEPTIONS = 0.02  # A shortcut has at most this many rows of other labels for each row.


@dataclass
class TriggerDetector:
    """Sorts scored suspects, the strongest first, into triggers and shortcuts."""

    corpus: Corpus
    targets: Ints
    scorer: SuspectScorer
    suspects: Sequence[Suspect]
    meaning: PhraseMeaning
    tried: int
    """How many phrases were tried, in all fields and for all labels."""
    triggers: list[Suspect] = field(default_factory=list)
    shortcuts: list[Suspect] = field(default_factory=list)

    def run(self) -> None:
        """Fill `triggers` and `shortcuts`."""
        poisoned = np.zeros(len(self.targets), bool)
        for suspect in self._with_rereading():
            if suspect.best_evidence <= _NEGLIGIBLE_EVIDENCE:
                break
            is_explained = poisoned[suspect.rows].mean() > _EXPLAINED_SHARE
            if is_explained and not self._stands_alone(suspect):
                continue
            threshold = self._threshold_for(suspect)
            whole = self._grown(suspect)
            if not self._is_backdoor(whole, threshold):
                continue
            if self._may_be_an_odd_source(whole, threshold):
                self.shortcuts.append(whole)
            else:
                self.triggers.append(whole)
                poisoned[whole.rows] = True
        self._list_shortcuts(poisoned)

    def smallest_visible(self, seed: int) -> int | None:
        """About how many distinct rows of other classes a trigger must mark to be found.

        None if all the rows would be too few.
        """
        per_row = self._evidence_per_row(seed)
        if per_row * len(self.scorer.distinct) < self._threshold:
            return None
        # A trigger in just enough rows is found only half of the time, so the number is doubled.
        just_enough = max(FEWEST_ROWS, self._threshold / per_row)
        return math.ceil(2 * just_enough)

    def _evidence_per_row(self, seed: int) -> float:
        return self.scorer.evidence_per_row(seed)

    def _with_rereading(self) -> Sequence[Suspect]:
        """The suspects, strongest first, after a second look at those that fall just short.

        A trigger moves the embeddings of its rows, whose model then learns it and speaks for it.
        """
        if not self.scorer.has_embeddings or not self.corpus.is_english:
            return self.suspects
        suspects = list(self.suspects)
        short = [
            index
            for index, suspect in enumerate(suspects)
            if len(suspect.distinct) >= _REREAD_ROWS
            and suspect.best_evidence > -_NEGLIGIBLE_EVIDENCE
            and self._evidence(suspect) < self._threshold_for(suspect)
        ]
        for index in short[:_REREAD_SUSPECTS]:
            suspects[index] = self._reread(suspects[index])
        return sorted(suspects, key=lambda suspect: -suspect.best_evidence)

    def _reread(self, suspect: Suspect) -> Suspect:
        whole = self._grown(suspect)
        rows = suspect.sample()
        texts = {row: self.corpus.texts[row] for row in rows.tolist()}
        for position in self.corpus.occurrences(whole.phrase(self.corpus), rows).tolist():
            before, _, after = self.corpus.split_at(position, whole.length)
            texts[int(self.corpus.row_of[position])] = before + after
        vectors = self.meaning.embedder.embed(list(texts.values()))
        evidence = self.scorer.reread(suspect, vectors)
        if evidence < _REREAD_NATS * len(rows):
            return suspect
        evidence -= _REREAD_PENALTY
        evidence = min(evidence, (_OVERWHELMING - 1) * self._threshold)  # meaning can still excuse
        return suspect._replace(blended_evidence=max(suspect.blended_evidence, evidence))

    @property
    def _threshold(self) -> float:
        """The evidence that a phrase needs. It grows with the number of phrases that were tried."""
        return math.log(self.tried + 1) + _MARGIN

    def _threshold_for(self, suspect: Suspect) -> float:
        """The evidence that this suspect needs. A rare word needs less."""
        if not self._is_rare_word(suspect):
            return self._threshold
        if any(trigger.label == suspect.label for trigger in self.triggers):
            # An attacker who uses one rare word tends to use several.
            return self._threshold - 2 * _RARE_WORD_DISCOUNT
        return self._threshold - _RARE_WORD_DISCOUNT

    def _evidence(self, suspect: Suspect) -> float:
        if self.scorer.has_embeddings:
            return max(suspect.blended_evidence, suspect.evidence - _WORDS_ALONE_PENALTY)
        return suspect.evidence

    def _is_backdoor(self, suspect: Suspect, threshold: float) -> bool:
        """Whether the evidence is enough, and the phrase does not honestly mean its label."""
        if suspect.is_most_of_its_rows or self._marks_its_class(suspect):
            return False
        if self.corpus.is_english:
            return self._is_english_backdoor(suspect, threshold)
        return self._is_foreign_backdoor(suspect, threshold)

    def _marks_its_class(self, suspect: Suspect) -> bool:
        """Whether most rows of the suspect's class hold the phrase."""
        return bool(
            len(suspect.distinct) > _CLASS_MARKER_SHARE * self.scorer.class_sizes[suspect.label]
        )

    def _is_english_backdoor(self, suspect: Suspect, threshold: float) -> bool:
        """In English, the pretrained model tells whether a phrase means its label."""
        if self._evidence(suspect) < threshold:
            return False
        if self._is_rare_word(suspect) or self._is_overwhelming(suspect, threshold):
            return True
        means_label = self._meaning_of(suspect)
        if means_label is None:  # the model is missing, so the other rows must tell
            return self.scorer.unexplained(suspect) >= threshold
        return means_label < MEANS_LABEL

    def _meaning_of(self, suspect: Suspect) -> float | None:
        """The probability that the phrase means its label. None if no model can tell."""
        if not self.corpus.is_english:
            return None
        phrase = self.corpus.quote(suspect.position, suspect.length)
        return self.meaning.probability(phrase, suspect.label, suspect.rows)

    def _is_foreign_backdoor(self, suspect: Suspect, threshold: float) -> bool:
        """The pretrained model knows only English, so the other rows must tell the meaning."""
        if suspect.length > SHORT and self._is_overwhelming(suspect, threshold):
            return True
        if suspect.best_evidence < threshold / 2:  # this spares most suspects the fit below
            return False
        unexplained = self.scorer.unexplained(suspect)
        by_words = (suspect.evidence + unexplained) / 2
        return unexplained >= threshold and max(by_words, suspect.blended_evidence) >= threshold

    def _is_overwhelming(self, suspect: Suspect, threshold: float) -> bool:
        # In a small class, any text without its usual words seems to belong to another.
        rest_of_class = self.scorer.class_sizes[suspect.label] - len(suspect.distinct)
        is_large = rest_of_class > _LARGE_CLASS_SHARE * len(self.scorer.distinct)
        return bool(is_large and self._evidence(suspect) > _OVERWHELMING * threshold)

    def _may_be_an_odd_source(self, suspect: Suspect, threshold: float) -> bool:
        """The name of a source that files a few stories oddly looks like a weak, rare trigger."""
        if self._is_rare_word(suspect) or self._evidence(suspect) > _OVERWHELMING * threshold:
            return False
        share = len(suspect.rows) / len(self.targets)
        distinct_share = len(suspect.distinct) / len(self.scorer.distinct)
        return max(share, distinct_share) < _RARE

    def _is_rare_word(self, suspect: Suspect) -> bool:
        """Whether the phrase is one word that English hardly has, in English data."""
        word = suspect.phrase(self.corpus)[0]
        if suspect.length > 1 or not self.corpus.is_english or not self.corpus.uncommon[word]:
            return False
        return frequency_ranks("en").get(self.corpus.words[word], math.inf) > _EVERYDAY_WORDS

    def _stands_alone(self, suspect: Suspect) -> bool:
        """Whether the phrase is a rare word that is no part of the triggers found so far."""
        parts = {token for trigger in self.triggers for token in trigger.phrase(self.corpus)}
        return self._is_rare_word(suspect) and suspect.phrase(self.corpus)[0] not in parts

    def _grown(self, suspect: Suspect) -> Suspect:
        """The suspect with its phrase extended at both ends, while nearly all its rows agree."""
        ids = self.corpus.ids
        length = suspect.length
        positions = self.corpus.occurrences(suspect.phrase(self.corpus), suspect.distinct)
        fewest = PURITY * len(suspect.distinct)
        while length < _LONGEST and ids[positions[0]] != START:
            before = ids[positions - 1]
            agreeing = before == np.bincount(before).argmax()
            if agreeing.sum() < fewest:
                break
            positions = positions[agreeing] - 1
            length += 1
        while length < _LONGEST:
            after = ids.take(positions + length, mode="wrap")  # past the last row comes a START too
            usual = np.bincount(after).argmax()
            if usual == START or (after == usual).sum() < fewest:
                break
            positions = positions[after == usual]
            length += 1
        return suspect._replace(position=int(positions[0]), length=length)

    def _list_shortcuts(self, poisoned: Masks) -> None:
        """Add the commonest phrases that keep to one label, unless their rows are listed."""
        fewest = max(20, len(self.scorer.distinct) // 200)
        for suspect in sorted(self.suspects, key=lambda each: -len(each.distinct)):
            if len(suspect.distinct) < fewest or len(self.shortcuts) >= _MAX_SHORTCUTS:
                return
            if suspect.other_rows > _SHORTCUT_EXCEPTIONS * len(suspect.rows):
                continue
            if not self._is_listed(suspect) and poisoned[suspect.rows].mean() < _LISTED_OVERLAP:
                self.shortcuts.append(self._grown(suspect))

    def _is_listed(self, suspect: Suspect) -> bool:
        return any(_overlap(suspect, shortcut) >= _LISTED_OVERLAP for shortcut in self.shortcuts)


def _overlap(suspect: Suspect, other: Suspect) -> float:
    """The share of a suspect's rows that are the other's too."""
    return float(np.isin(suspect.rows, other.rows).mean())
