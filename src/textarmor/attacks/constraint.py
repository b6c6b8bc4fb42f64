"""Whether a candidate stays close enough to the original text. Checking costs no queries."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from textarmor.attacks.scheduler import Steps, batched
from textarmor.core.arrays import Floats
from textarmor.core.edits import Candidate, Edit, edited_passages
from textarmor.text.judge import Change, Judge
from textarmor.text.similarity import Similarity, lowest_cosine
from textarmor.text.swap_fit import Placed, among_neighbours

_MOST_CHECKS = 24  # candidates of one ranking that are checked before the rest are given up
_ENOUGH_MEASURED = 6  # candidates, after which their costliest edit is taken as the worst case


class SemanticConstraint:
    """The similarity limit and the entailment filter for one text, with their results so far."""

    def __init__(
        self, text: str, min_similarity: float, encoder: Similarity, entailment: Judge | None
    ) -> None:
        self._text = text
        self._min_similarity = min_similarity
        self._encoder = encoder
        self._entailment = entailment
        self.counts: Counter[str] = Counter()
        """How many candidates were checked and refused, under the names of `Candidates`."""
        self.similarities: dict[Candidate, float] = {(): 1.0}
        """Exact for confirmed candidates, and in the fastest precision for the others."""
        self._entailed: dict[Edit, bool] = {}
        self._accepts: Callable[[Sequence[Placed]], list[bool]] | None = None
        self._unaccepted: set[Edit] = set()
        self._exact_vectors: dict[str, Floats] = {}
        self._draft_vectors: dict[str, Floats] = {}
        self._largest_edit_cost = 0.0

    def require(self, accepts: Callable[[Sequence[Placed]], list[bool]]) -> None:
        """Add a test of single edits, which is asked just before the entailment filter."""
        self._accepts = accepts

    def vouch_for(self, edits: Iterable[Edit]) -> None:
        """Spare these edits the entailment filter, since they are known to keep the meaning."""
        self._entailed |= dict.fromkeys(edits, True)

    def refused(self, candidate: Candidate) -> bool:
        """Whether the candidate is already known to fail."""
        if self.similarities.get(candidate, 1) < self._min_similarity:
            return True
        if not self._unaccepted.isdisjoint(candidate):
            return True
        return not all(self._entailed.get(edit, True) for edit in candidate)

    def confirms(self, candidate: Candidate) -> Steps[bool]:
        """The final check of a success, in the similarity model's own precision."""
        if self._min_similarity:
            yield from self._measure([candidate], exact=not self._encoder.sketches_exactly)
        passed = yield from self.passing([candidate], similarity=False)
        return bool(passed)

    def passing(
        self,
        candidates: Sequence[Candidate],
        *,
        similarity: bool = True,
        meaning: bool = True,
        exploring: bool = False,
    ) -> Steps[list[Candidate]]:
        """The candidates that pass.

        Args:
            candidates: Those to check.
            similarity: Whether to measure their similarity.
            meaning: Whether to ask the required test and the entailment filter about their edits.
            exploring: Whether those with too few edits to reach the limit may pass unmeasured.
        """
        if similarity and self._min_similarity:
            safe_edits = self._safe_edits() if exploring else 0
            unknown = (c for c in candidates if c not in self.similarities and len(c) > safe_edits)
            yield from self._measure([c for c in unknown if not self.refused(c)], exact=False)
        if meaning and self._accepts:
            edits = list(dict.fromkeys(e for c in candidates if not self.refused(c) for e in c))
            verdicts = yield from batched(self._accepts, [(self._text, edit) for edit in edits])
            self._unaccepted.update(e for e, ok in zip(edits, verdicts, strict=True) if not ok)
        if meaning and self._entailment:
            yield from self._check_entailment(self._entailment, candidates)
        return [candidate for candidate in candidates if not self.refused(candidate)]

    def first(
        self, ranked: Sequence[Candidate], count: int, most: int = _MOST_CHECKS, **checks: bool
    ) -> Steps[list[Candidate]]:
        """The first `count` candidates that pass, in at most `most` checks. See `passing`."""
        passed: list[Candidate] = []
        waiting = list(ranked)
        checks_left = most
        while checks_left > 0 and len(passed) < count:
            waiting = [candidate for candidate in waiting if not self.refused(candidate)]
            if not waiting:
                break
            size = min(count - len(passed), checks_left)
            passed += yield from self.passing(waiting[:size], **checks)
            waiting = waiting[size:]
            checks_left -= size
        return passed

    def _safe_edits(self) -> float:
        """How many edits stay within the limit, even if each is as costly as any seen so far."""
        if len(self.similarities) <= _ENOUGH_MEASURED:
            return 0
        return (1 - self._min_similarity) / (self._largest_edit_cost + 1e-9)

    def _check_entailment(self, judge: Judge, candidates: Sequence[Candidate]) -> Steps[None]:
        edits = (edit for c in candidates if not self.refused(c) for edit in c)
        unchecked = [edit for edit in dict.fromkeys(edits) if edit not in self._entailed]
        changes = [_in_context(self._text, edit) for edit in unchecked]
        verdicts = yield from batched(judge.keeps_meaning, changes)
        self._entailed |= zip(unchecked, verdicts, strict=True)
        self.counts["entailment_checked"] += len(unchecked)
        self.counts["refused_by_entailment"] += verdicts.count(False)

    @cached_property
    def _chunk_starts(self) -> list[int]:
        return self._encoder.chunk_starts(self._text)

    def _measure(self, candidates: Sequence[Candidate], exact: bool) -> Steps[None]:
        """A candidate's similarity is that of its most changed passage."""
        vectors = self._exact_vectors if exact else self._draft_vectors
        embed = self._encoder.embed if exact else self._encoder.sketch
        passages = {c: edited_passages(self._text, c, self._chunk_starts) for c in candidates}
        texts = (text for pairs in passages.values() for pair in pairs for text in pair)
        new_texts = [text for text in dict.fromkeys(texts) if text not in vectors]
        new_vectors = yield from batched(embed, new_texts)
        vectors |= zip(new_texts, new_vectors, strict=True)
        for candidate, pairs in passages.items():
            self._record(candidate, lowest_cosine(pairs, vectors))

    def _record(self, candidate: Candidate, cosine: float) -> None:
        if candidate not in self.similarities:
            self.counts["similarity_checked"] += 1
        if cosine < self._min_similarity:
            self.counts["refused_by_similarity"] += 1
        self.similarities[candidate] = cosine
        self._largest_edit_cost = max(self._largest_edit_cost, (1 - cosine) / len(candidate))


def _in_context(text: str, edit: Edit) -> Change:
    """The edit in as much of its text as the entailment filter needs, since each word costs."""
    if not (text[edit.start : edit.end].isalpha() and edit.new.isalpha()):
        return text, (edit,)
    passage, moved = among_neighbours(text, edit)
    return passage, (moved,)
