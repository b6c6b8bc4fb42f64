"""The edits that one attack may make to one text, and what they cost of its budget."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise, starmap

from rapidfuzz.distance import Levenshtein

from textarmor.attacks.limits import AttackTraits, BatchedRule, Limits
from textarmor.attacks.scheduler import Steps, batched
from textarmor.core.edits import Candidate, Edit, compatible, extend, words_changed
from textarmor.text.words import Word


class EditSpace:
    """The edits that have passed the rules so far. A success may contain no other edit."""

    def __init__(self, text: str, attack: AttackTraits, limits: Limits) -> None:
        self._text = text
        self._attack = attack
        self._largest_budget = limits.budgets[-1]
        self._rules = attack.rules + limits.rules if limits.language_rules else limits.rules
        self.max_chars = attack.max_chars
        """The most characters to change. With such a limit, a word may be edited again."""
        self.options: dict[Word, tuple[str, ...]] = {}
        """The replacements that a search among words may try for each word."""
        self.counts: Counter[str] = Counter()
        """How many edits were proposed and refused, under the names of `Candidates`."""
        self._permitted: dict[tuple[int, int], set[str]] = {}
        self._free: set[Edit] = set()

    def allow(self, word: Word, proposed: Sequence[str]) -> list[str]:
        """The proposed replacements that the rules permit."""
        kept = proposed
        for rule in self._rules:
            if kept:
                kept = rule(word, kept)
        return self._permit(word, len(proposed), kept)

    def offer(self, proposals: Mapping[Word, Sequence[str]]) -> Steps[None]:
        """Add these replacements to `options`, as far as the rules permit."""
        remaining = dict(proposals)
        for rule in self._rules:
            offers = [(word, tuple(options)) for word, options in remaining.items() if options]
            kept: Iterable[Sequence[str]]
            if isinstance(rule, BatchedRule):
                kept = yield from batched(rule.many, offers)
            else:
                kept = starmap(rule, offers)
            remaining.update(zip((word for word, _ in offers), kept, strict=True))
        for word, options in remaining.items():
            if allowed := self._permit(word, len(proposals[word]), options):
                self.options[word] = tuple(allowed)

    def adopt(self, candidate: Candidate, *, free: bool) -> None:
        """Permit the edits of an earlier audit, which passed the same rules there."""
        for edit in candidate:
            self._permitted.setdefault((edit.start, edit.end), set()).add(edit.new)
        if free:
            self._free.update(candidate)

    def within_budget(self, candidate: Candidate) -> bool:
        """Whether every edit of the candidate counts against the word budget."""
        return self._free.isdisjoint(candidate)

    def spent(self, edits: Iterable[Edit]) -> int:
        """How many words of the budget the edits use. A name counts as one word."""
        replaced = [self._text[edit.start : edit.end] for edit in edits if edit not in self._free]
        return len(replaced) if self._attack.kind == "names" else words_changed(replaced)

    def extended(self, base: Candidate, edit: Edit) -> Candidate:
        """The base with one more edit, which may take the place of an earlier one of its word."""
        return extend(self._beside(base, edit), edit)

    def has_room(self, base: Candidate, edit: Edit, budget: int) -> bool:
        """Whether the base can be extended by the edit, within this budget of words."""
        others = self._beside(base, edit)
        if not compatible(others, edit) or self.spent([*others, edit]) > budget:
            return False
        if self.max_chars is None:
            return True
        return self._characters(base) < self._characters([*others, edit]) <= self.max_chars

    def has_room_at(self, base: Candidate, word: Word, budget: int) -> bool:
        """Whether the base leaves this word open to an edit, within this budget of words."""
        edit = Edit(word.start, word.end, word.text)
        others = self._beside(base, edit)
        return compatible(others, edit) and self.spent([*others, edit]) <= budget

    def _beside(self, base: Candidate, edit: Edit) -> Candidate:
        """The edits of the base that stay when this one is added."""
        if self.max_chars is None:
            return base
        return tuple(e for e in base if (e.start, e.end) != (edit.start, edit.end))

    def _characters(self, edits: Iterable[Edit]) -> int:
        """How many characters the edits insert, replace or delete."""
        return sum(Levenshtein.distance(self._text[start:end], new) for start, end, new in edits)

    def size(self, candidate: Candidate) -> tuple[bool, int]:
        """A sort key that puts candidates within the budget first, and then the smaller ones."""
        if self.within_budget(candidate):
            return False, self.spent(candidate)
        return True, len(candidate)

    def contains(self, candidate: Candidate) -> bool:
        """Whether the candidate has edits, all permitted, disjoint and within the top budget."""
        return (
            bool(candidate)
            and self.spent(candidate) <= self._largest_budget
            and (self.max_chars is None or self._characters(candidate) <= self.max_chars)
            and all(a != b and a.end <= b.start for a, b in pairwise(candidate))
            and all(e.new in self._permitted.get((e.start, e.end), ()) for e in candidate)
        )

    def _permit(self, word: Word, proposed: int, kept: Sequence[str]) -> list[str]:
        self.counts["proposed"] += proposed
        self.counts["refused_by_rules"] += proposed - len(kept)
        allowed = [new for new in dict.fromkeys(kept) if new != word.text]
        self._permitted.setdefault((word.start, word.end), set()).update(allowed)
        if not self._attack.budgeted:
            self._free.update(Edit(word.start, word.end, new) for new in allowed)
        return allowed
