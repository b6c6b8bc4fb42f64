"""Changes to a text, always stated as spans of the original."""

from collections.abc import Iterable
from typing import NamedTuple


class Edit(NamedTuple):
    """Replace `text[start:end]` with `new`."""

    start: int
    end: int
    new: str

    @property
    def growth(self) -> int:
        """How many characters longer the edit makes the text."""
        return len(self.new) - (self.end - self.start)


Candidate = tuple[Edit, ...]
"""Edits that do not overlap, in text order. The empty tuple is the original text."""


def apply(text: str, edits: Candidate, start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with the edits, which must lie inside that span."""
    pieces = []
    for edit in edits:
        pieces += [text[start : edit.start], edit.new]
        start = edit.end
    return "".join([*pieces, text[start:end]])


def extend(candidate: Candidate, edit: Edit) -> Candidate:
    """The candidate with one more edit."""
    return tuple(sorted((*candidate, edit)))


def compatible(candidate: Candidate, edit: Edit) -> bool:
    """Whether the edit is new, and overlaps none of the candidate's spans."""
    return all(e != edit and (e.end <= edit.start or edit.end <= e.start) for e in candidate)


def words_changed(replaced: Iterable[str]) -> int:
    """How many words some edits cost, given the text that each of them replaces.

    Joining two words costs two, over a space or a hyphen.
    An insertion replaces no word, and costs one.
    """
    return sum(len(old.replace("-", " ").split()) or 1 for old in replaced)


def shifted(position: int, edits: Candidate) -> int:
    """Where a position outside the edits lies in the edited text."""
    return position + sum(edit.growth for edit in edits if edit.end <= position)


def followed(start: int, end: int, edits: Candidate) -> tuple[int, int]:
    """Where a span lies after the edits. What is inserted at either end stays outside it."""
    growth = sum(edit.growth for edit in edits if start < edit.end and edit.start < end)
    new_start = shifted(start, edits)
    return new_start, new_start + (end - start) + growth


def undoing(text: str, edits: Candidate) -> Candidate:
    """The edits that lead from the edited text back to this one."""
    inverse = []
    for edit in edits:
        start = shifted(edit.start, edits)
        inverse.append(Edit(start, start + len(edit.new), text[edit.start : edit.end]))
    return tuple(inverse)


def edited_passages(text: str, edits: Candidate, starts: list[int]) -> list[tuple[str, str]]:
    """Each passage that holds edits, as it is before them and after them.

    The text is cut into passages at `starts`, but never inside an edit.
    """
    cuts = [s for s in starts if not any(edit.start < s < edit.end for edit in edits)]
    passages = []
    ends = [*cuts[1:], len(text) + 1]  # one past the text, to take in an insertion at its end
    for start, end in zip(cuts, ends, strict=True):
        if inside := tuple(edit for edit in edits if start <= edit.start < end):
            passages.append((text[start:end], apply(text, inside, start, end)))
    return passages
