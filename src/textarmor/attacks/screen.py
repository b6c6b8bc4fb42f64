"""Whether candidates stay close enough to their text. Checking costs no queries."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from textarmor.attacks.scheduler import Steps, batched
from textarmor.core.edits import Candidate, Edit, edited_passages
from textarmor.core.model import Floats
from textarmor.language.judge import Judge
from textarmor.language.similarity import Similarity, lowest_cosine

_MOST_CHECKS = 24  # spent on one ranking, before its candidates are given up


class Screen:
    def __init__(
        self, text: str, limit: float, encoder: Similarity, entailment: Judge | None
    ) -> None:
        self._text, self._limit = text, limit
        self._encoder, self._entailment = encoder, entailment
        self.counts: Counter[str] = Counter()
        self.similarities: dict[Candidate, float] = {(): 1.0}
        self._entailed: dict[Edit, bool] = {}
        self._embeddings: dict[str, Floats] = {}

    def refused(self, candidate: Candidate) -> bool:
        """Whether the candidate is already known to fail."""
        return self.similarities.get(candidate, 1) < self._limit or not all(
            self._entailed.get(edit, True) for edit in candidate
        )

    def passing(
        self, candidates: Sequence[Candidate], *, similarity: bool = True, meaning: bool = True
    ) -> Steps[list[Candidate]]:
        if similarity and self._limit:
            yield from self._measure([c for c in candidates if not self.refused(c)])
        if meaning and self._entailment:
            edits = (edit for c in candidates if not self.refused(c) for edit in c)
            new = [edit for edit in dict.fromkeys(edits) if edit not in self._entailed]
            changes = [(self._text, (edit,)) for edit in new]
            verdicts = yield from batched(self._entailment.keeps_meaning, changes)
            self._entailed |= zip(new, verdicts, strict=True)
            self.counts["entailment_checked"] += len(new)
            self.counts["refused_by_entailment"] += verdicts.count(False)
        return [candidate for candidate in candidates if not self.refused(candidate)]

    def first(
        self, ranked: Sequence[Candidate], count: int, most: int = _MOST_CHECKS, **checks: bool
    ) -> Steps[list[Candidate]]:
        """The first `count` candidates that pass, checking as few as it can."""
        kept: list[Candidate] = []
        waiting = list(ranked)
        while most > 0 and (missing := min(count - len(kept), most)):
            if not (waiting := [c for c in waiting if not self.refused(c)]):
                break
            kept += yield from self.passing(waiting[:missing], **checks)
            waiting, most = waiting[missing:], most - missing
        return kept

    @cached_property
    def _chunk_starts(self) -> list[int]:
        return self._encoder.chunk_starts(self._text)

    def _measure(self, candidates: Sequence[Candidate]) -> Steps[None]:
        passages = {
            candidate: edited_passages(self._text, candidate, self._chunk_starts)
            for candidate in candidates
            if candidate not in self.similarities
        }
        texts = (text for pairs in passages.values() for pair in pairs for text in pair)
        new = [text for text in dict.fromkeys(texts) if text not in self._embeddings]
        vectors = self._embeddings
        vectors |= zip(new, (yield from batched(self._encoder.embed, new)), strict=True)
        for candidate, pairs in passages.items():
            cosine = self.similarities[candidate] = lowest_cosine(pairs, vectors)
            self.counts["similarity_checked"] += 1
            self.counts["refused_by_similarity"] += cosine < self._limit
