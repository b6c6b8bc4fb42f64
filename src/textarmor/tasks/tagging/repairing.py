"""What a tagger's guards share: repairs that keep each word in its place, and spans that follow."""

from bisect import bisect_left, bisect_right
from itertools import accumulate

from textarmor.core.edits import Candidate
from textarmor.tasks.hardening.guard import top_margins
from textarmor.tasks.tagging.entities import Entity, Spans
from textarmor.tasks.tagging.model import Tagging

_LARGEST_MARGIN = 100  # margins are capped here, and a text without words gets this one


def within_words(text: str, edits: Candidate) -> Candidate:
    """The edits that neither join nor part words."""
    return tuple(edit for edit in edits if " " not in text[edit.start : edit.end] + edit.new)


def in_original_text(answer: Tagging, edits: Candidate) -> Tagging:
    """The answer to a repaired text, with its spans where they were before the repairs."""
    spans = _before_edits([(entity.start, entity.end) for entity in answer.entities], edits)
    entities = tuple(
        Entity(*span, entity.type) for span, entity in zip(spans, answer.entities, strict=True)
    )
    return answer._replace(entities=entities, words=_before_edits(answer.words, edits))


def _before_edits(spans: Spans, edits: Candidate) -> Spans:
    """Where spans of an edited text lie in the original one."""
    # growth[i] is the number of characters that the first i edits added.
    growth = [0, *accumulate(len(edit.new) - (edit.end - edit.start) for edit in edits)]
    starts = [edit.start + growth[i] for i, edit in enumerate(edits)]
    ends = [edit.end + growth[i + 1] for i, edit in enumerate(edits)]
    return [
        (start - growth[bisect_right(ends, start)], end - growth[bisect_left(starts, end)])
        for start, end in spans
    ]


def least_margin(answer: Tagging) -> float:
    """How far the best tag leads the next, at the word where that is least."""
    return float(top_margins(answer.scores).min(initial=_LARGEST_MARGIN))
