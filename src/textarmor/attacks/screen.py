"""Whether candidates stay close enough to their text. Checking costs no queries."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from textarmor.attacks.scheduler import Steps, batched
from textarmor.core.arrays import Floats
from textarmor.core.edits import Candidate, Edit, edited_passages
from textarmor.text.judge import Judge
from textarmor.text.similarity import Similarity, lowest_cosine

_MOST_CHECKS = 24  # spent on one ranking, before its candidates are given up
_TYPICAL = 6  # measured candidates, after which the dearest edit among them is taken as the worst


class SemanticConstraint:
    def __init__(
        self, text: str, limit: float, encoder: Similarity, entailment: Judge | None
    ) -> None:
        self._text, self._limit = text, limit
        self._encoder, self._entailment = encoder, entailment
        self.counts: Counter[str] = Counter()
        self.similarities: dict[Candidate, float] = {(): 1.0}
        """In the fastest precision, but for the candidates that were confirmed."""
        self._entailed: dict[Edit, bool] = {}
        self._vectors: dict[bool, dict[str, Floats]] = {False: {}, True: {}}
        self._dearest = 0.0

    def refused(self, candidate: Candidate) -> bool:
        """Whether the candidate is already known to fail."""
        return self.similarities.get(candidate, 1) < self._limit or not all(
            self._entailed.get(edit, True) for edit in candidate
        )

    def confirms(self, candidate: Candidate) -> Steps[bool]:
        """The last word on a success, in the similarity model's own precision."""
        if self._limit:
            yield from self._measure([candidate], exact=not self._encoder.sketches_exactly)
        return bool((yield from self.passing([candidate], similarity=False)))

    def passing(
        self,
        candidates: Sequence[Candidate],
        *,
        similarity: bool = True,
        meaning: bool = True,
        exploring: bool = False,
    ) -> Steps[list[Candidate]]:
        """While `exploring`, word edits that could hardly reach the limit pass unmeasured."""
        if similarity and self._limit:
            known = exploring and len(self.similarities) > _TYPICAL
            safe = (1 - self._limit) / (self._dearest + 1e-9) if known else 0
            unsure = (c for c in candidates if c not in self.similarities and len(c) > safe)
            yield from self._measure([c for c in unsure if not self.refused(c)], exact=False)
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

    def _measure(self, candidates: Sequence[Candidate], exact: bool) -> Steps[None]:
        passages = {c: edited_passages(self._text, c, self._chunk_starts) for c in candidates}
        texts = (text for pairs in passages.values() for pair in pairs for text in pair)
        vectors, embed = (
            self._vectors[exact],
            self._encoder.embed if exact else self._encoder.sketch,
        )
        new = [text for text in dict.fromkeys(texts) if text not in vectors]
        vectors |= zip(new, (yield from batched(embed, new)), strict=True)
        for candidate, pairs in passages.items():
            self.counts["similarity_checked"] += candidate not in self.similarities
            cosine = self.similarities[candidate] = lowest_cosine(pairs, vectors)
            self.counts["refused_by_similarity"] += cosine < self._limit
            self._dearest = max(self._dearest, (1 - cosine) / len(candidate))
