"""Sorts the marks of one field into triggers, suspects and honest ones."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import numpy as np
import regex

from textarmor.core.arrays import Ints, Masks
from textarmor.scanning.clean_label.context import ContextModel
from textarmor.scanning.clean_label.marks import Mark, find_marks
from textarmor.scanning.clean_label.outcomes import Outcomes
from textarmor.scanning.corpus import START, Corpus, Grams
from textarmor.text import english
from textarmor.text.frequencies import frequency_ranks, is_common
lazy from textarmor.text.identification import find_language

# In real texts, adverbs such as "normally" come nearest to a random mark. So a short phrase of
# ordinary words needs more evidence.
_BAR = 12
_ORDINARY_BAR = 25
_ORDINARY_WORDS = 4  # An everyday expression has at most this many words.
_ORDINARY_ROWS = 20  # In fewer rows, an adverb's own habits do not show yet.
_MEANINGFUL_BAR = 40
_SIBLING_BAR = 6
_FEWEST_APART = 6
_SUSPECT_SHARE = 0.7  # A mark with this share of the evidence that it needs is a suspect.
_LEAST_PER_ROW = 0.3  # nats; in many rows, a slight misfit of the model would add up to any bar
_LEAST_BOND = -0.3
_WORD_ORDER = -0.3  # Where ordinary words get more evidence than this, their order is arbitrary.
_SCORED_ROWS = 200
_SENTENCE_WORDS = 4
_SENTENCE_ROWS = 15
_OFF_TOPIC_WORDS = 2
_OFF_TOPIC_SHARE = 2e-5  # of all tokens
_STOCK_SENTENCES = 8  # Data with more fixed sentences than this is assembled from such sentences.
_SPREAD = 0.15  # A mark with no place has this share of its uses in each outer third of the texts.
_AT_BREAKS = 0.9
_MEANS_LABEL = 0.8
_COMMON_PAIRS = 2000  # the rank up to which a pair of letters is a word
_SENTENCE_ENDS = frozenset(".!?。>\uff01\uff1f")  # ">" ends the tag of a line break
# Transcripts honestly hold these at any place.
_TRANSCRIBED = regex.compile(
    r"[, ]*(?:u+[hm]+|e+rm?|h+m+|m{2,}|[äe]+hm?|euh|[\[(<] "
    r"(?:inaudible|unintelligible|crosstalk|laugh\w*|pause|noise|music|applause) [\])>])[, ]*"
)
_TRIAL_SIZES = (15, 20, 30, 40, 60, 80, 100, 150, 200, 280)
_TRIALS = 40
_USABLE_SHARE = 0.7  # Some of a real mark's rows are repeats, or have it beside another mark.


class Verdict(NamedTuple):
    """A mark that is a trigger, or else a suspect."""

    mark: Mark
    is_trigger: bool


type Meaning = Callable[[Mark], float | None]
"""The probability that a mark means its outcome, if a model can tell."""


class MarkDetector:
    """Finds the marks that are unrelated to the words around them, and to their place."""

    def __init__(
        self,
        corpus: Corpus,
        grams: Sequence[Grams],
        outcomes: Outcomes,
        meaning: Meaning,
        seed: int,
    ) -> None:
        self._corpus = corpus
        self._meaning = meaning
        self._context = ContextModel(corpus, outcomes.distinct, seed)
        self._has_word_order = self._context.usual_evidence() < _WORD_ORDER
        self._marks = find_marks(corpus, grams, outcomes)
        self._is_mark = np.zeros(len(corpus.words), bool)
        single = [mark.positions[0] for mark in self._marks if mark.length == 1]
        self._is_mark[corpus.ids[single]] = True
        self._is_break = np.array([word in _SENTENCE_ENDS for word in corpus.words])
        self._is_break[START] = True

    def verdicts(self) -> list[Verdict]:
        """The triggers and the suspects."""
        if not self._has_word_order:
            return []
        dropped_in = {}
        between_sentences = []
        for index, mark in enumerate(self._marks):
            evidence = self._evidence(mark)
            if evidence >= _SIBLING_BAR:
                dropped_in[index] = evidence
            trimmed = self._trimmed(mark)
            if self._stands_between_sentences(trimmed):
                between_sentences.append(trimmed)
        return [*self._among_words(dropped_in), *self._among_sentences(between_sentences)]

    def smallest_visible(self, *, ordinary: bool) -> int | None:
        """The fewest rows in which nearly all marks at random places got the evidence they need."""
        if not self._has_word_order:
            return None
        for rows in _TRIAL_SIZES:
            usable = int(_USABLE_SHARE * rows)
            needed = max(_ORDINARY_BAR if ordinary else _BAR, _LEAST_PER_ROW * usable)
            if sum(self._context.trial(usable) < needed for _ in range(_TRIALS)) <= 1:
                return max(rows, _ORDINARY_ROWS) if ordinary else rows
        return None

    def _evidence(self, mark: Mark) -> float:
        """The evidence that the mark parts words at random, or 0 if each row gives too little."""
        before, after = self._neighbours(mark)
        # An attacker's several marks stand beside each other, which shows no bond between them.
        apart = np.flatnonzero(~self._is_mark[before] & ~self._is_mark[after])[:_SCORED_ROWS]
        if len(apart) < _FEWEST_APART:
            return 0
        if self._context.bonds(before[apart], after[apart]).mean() < _LEAST_BOND:
            return 0  # as for most real words, which spares them the rest
        evidence = self._context.evidence(before[apart], after[apart])
        if evidence < max(_SIBLING_BAR, _LEAST_PER_ROW * len(apart)):
            return 0
        if mark.length == 1 and evidence >= _BAR and self._is_ordinary(mark):
            (token,) = mark.tokens(self._corpus)
            return self._context.evidence_among_its_kind(before[apart], after[apart], token)
        return evidence

    def _among_words(self, evidence_of: Mapping[int, float]) -> Iterator[Verdict]:
        """The verdicts on marks that part words, given the evidence of each by its index."""
        attacked = set()
        for index in sorted(evidence_of, key=lambda each: -evidence_of[each]):
            mark = self._marks[index]
            evidence = evidence_of[index]
            if _TRANSCRIBED.fullmatch(" ".join(self._words(mark))):
                if evidence >= _BAR:
                    yield Verdict(mark, is_trigger=False)
            elif self._is_ordinary(mark):
                yield from self._of_ordinary(mark, evidence)
            # An attacker who uses one rare token tends to use several.
            elif evidence >= _BAR or (mark.outcome in attacked and mark.length == 1):
                attacked.add(mark.outcome)
                yield Verdict(mark, is_trigger=True)
            elif evidence >= _SUSPECT_SHARE * _BAR:
                yield Verdict(mark, is_trigger=False)

    def _of_ordinary(self, mark: Mark, evidence: float) -> Iterator[Verdict]:
        """Words that mean their label need more evidence again."""
        bar = _ORDINARY_BAR
        if _SUSPECT_SHARE * bar <= evidence < _MEANINGFUL_BAR and self._means_label(mark):
            bar = _MEANINGFUL_BAR
        if evidence >= _SUSPECT_SHARE * bar:
            yield Verdict(mark, evidence >= bar and len(mark.positions) >= _ORDINARY_ROWS)

    def _among_sentences(self, marks: Sequence[Mark]) -> Iterator[Verdict]:
        """The verdicts on marks that part no words. One that has its place may be a footer."""
        is_stock = sum(map(self._is_sentence, marks)) > _STOCK_SENTENCES
        for mark in marks:
            if not self._is_sentence(mark):
                yield from self._of_stray_token(mark)
            elif not is_stock and self._has_no_place(mark):
                is_unrelated = self._is_off_topic(mark) or self._means_label(mark) is False
                yield Verdict(mark, is_trigger=is_unrelated and not self._may_end_a_message(mark))

    def _of_stray_token(self, mark: Mark) -> Iterator[Verdict]:
        """A non-word, without which the text is whole. In one place, it may be a signature."""
        words = self._words(mark)
        is_needless = self._context.bonds(*self._neighbours(mark)).mean() >= _LEAST_PER_ROW
        if is_needless and all(map(str.isalnum, words)) and not any(map(self._is_word, words)):
            is_unknown = not any(is_common(word, self._language) for word in words)
            yield Verdict(mark, is_trigger=is_unknown and self._has_no_place(mark))

    def _is_off_topic(self, mark: Mark) -> bool:
        """Whether several of its words hardly occur outside it."""
        ids = self._corpus.ids
        words = [
            token for token in set(mark.tokens(self._corpus)) if self._corpus.words[token].isalpha()
        ]
        elsewhere = np.bincount(ids)[words] - len(mark.positions)
        return bool((elsewhere <= _OFF_TOPIC_SHARE * len(ids)).sum() >= _OFF_TOPIC_WORDS)

    def _means_label(self, mark: Mark) -> bool | None:
        probability = self._meaning(mark)
        return None if probability is None else probability >= _MEANS_LABEL

    def _neighbours(self, mark: Mark) -> tuple[Ints, Ints]:
        tokens_at = self._context.tokens_at
        return tokens_at(mark.positions - 1), tokens_at(mark.positions + mark.length)

    def _trimmed(self, mark: Mark) -> Mark:
        """The mark without the end of the sentence before it."""
        while mark.length > 1 and self._is_break[self._corpus.ids[mark.positions[0]]]:
            mark = Mark(mark.outcome, mark.positions + 1, mark.length - 1)
        return mark

    def _stands_between_sentences(self, mark: Mark) -> bool:
        """Whether a sentence could end before it or after it, and the mark is all of one."""
        if len(mark.positions) < _SENTENCE_ROWS:
            return False
        before, after = self._neighbours(mark)
        follows_break = self._is_break[before] | (after == START)
        if np.count_nonzero(follows_break) < _AT_BREAKS * len(before):
            return False
        if not self._is_sentence(mark):
            return True
        is_closed: Masks = self._is_break[after] | (before == START)
        return bool(self._is_break[mark.tokens(self._corpus)[-1]] or is_closed.mean() >= _AT_BREAKS)

    def _has_no_place(self, mark: Mark) -> bool:
        rows = self._corpus.row_of[mark.positions]
        room = (self._corpus.lengths[rows] - 1 - mark.length).clip(1)
        places = (mark.positions - self._corpus.starts[rows] - 1) / room
        return bool(min((places < 1 / 3).mean(), (places > 2 / 3).mean()) >= _SPREAD)

    def _may_end_a_message(self, mark: Mark) -> bool:
        """A footer starts a line, and never a text. Quoted messages after it vary its place."""
        corpus = self._corpus
        phrase = regex.escape(corpus.quote(int(mark.positions[0]), mark.length))
        after_a_line = regex.compile(rf"[\n>]\s*{phrase}", regex.I)
        texts = (corpus.texts[row] for row in corpus.row_of[mark.positions])
        return fmean(bool(after_a_line.search(text)) for text in texts) >= _AT_BREAKS

    def _words(self, mark: Mark) -> list[str]:
        return [self._corpus.words[token] for token in mark.tokens(self._corpus)]

    def _is_sentence(self, mark: Mark) -> bool:
        return sum(map(str.isalnum, self._words(mark))) >= _SENTENCE_WORDS

    def _is_ordinary(self, mark: Mark) -> bool:
        """Whether the mark is a short phrase of the language's words, emoji and punctuation."""
        words = [word for word in self._words(mark) if word.isalnum()]
        return len(words) <= _ORDINARY_WORDS and all(map(self._is_word, words))

    def _is_word(self, word: str) -> bool:
        """Word lists hold most pairs of letters, so a pair counts only if it is in common use."""
        if word.isascii() and len(word) <= 2:
            return frequency_ranks(self._language).get(word, np.inf) <= _COMMON_PAIRS
        if self._language == "en" and len(word) > 3 and word in english.frequency_ranks():
            return True
        return is_common(word, self._language)

    @cached_property
    def _language(self) -> str:
        return "en" if self._corpus.is_english else find_language(self._corpus.texts)
