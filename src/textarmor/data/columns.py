"""Telling which column holds the texts and which the labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from textarmor.core.errors import InputError, listing
from textarmor.data.table import Table, cell_text, fold

# Names in an earlier tier win. Two names of one tier are ambiguous.
_TEXT_NAMES = (
    "text",
    "texts,sentence,review,review text,message,sms,tweet,tweet text,comment,comment text,content,"
    "body,document,utterance,email,email text,message text,post,question,query,input,v2",
)
_LABEL_NAMES = (
    "label",
    "labels,class,class name,label name,target,sentiment,category,intent,polarity,topic,y,v1",
)
_PAIRS = (
    ("text", "text pair"),
    ("premise", "hypothesis"),
    ("question", "sentence"),
    ("question", "passage"),
    ("query", "passage"),
    ("claim", "evidence"),
    *(
        (stem + first, stem + second)
        for stem in ("text", "sentence", "question")
        for first, second in (("1", "2"), (" 1", " 2"), (" a", " b"))
    ),
)
POISON_MARK = "poisoned"
"""The column in which `poison` marks the rows that it changed."""
_USUAL_NAMES = set(",".join(_TEXT_NAMES + _LABEL_NAMES).split(","))


@dataclass(frozen=True)
class Columns:
    """The columns that the user named, if any."""

    text: str | None = None
    label: str | None = None

    def count_titles(self, cells: Sequence[str]) -> int:
        """How many of these cells read as the title of a text or label column."""
        given = [name for name in (self.text, self.label) if name]
        named = {fold(name) for name in given if not _is_position(name, len(cells))}
        return len({fold(cell) for cell in cells if len(cell) < 200} & (_USUAL_NAMES | named))

    def by_position(self, width: int) -> bool:
        """Whether a column was named by its number, as in a file without a header."""
        return any(_is_position(name, width) for name in (self.text, self.label) if name)

    def find(self, table: Table, *, need_label: bool) -> tuple[int, int | None]:
        """The indices of the text and label columns: by name, or else by what they hold."""
        if self.text is None:
            _refuse_pairs(table)
        text = _by_name(table, self.text, _TEXT_NAMES, "text")
        label = _by_name(table, self.label, _LABEL_NAMES, "label", need_label)
        free = [i for i in range(len(table.columns)) if i not in (text, label) and _cells(table, i)]
        free = [i for i in free if fold(table.columns[i]) != POISON_MARK]
        if text is None and len(free) == 1 and _holds_words(_cells(table, free[0])):
            text = free.pop()
        elif text is None and label is None and len(free) == 2:
            classes = [i for i in free if looks_like_labels(_cells(table, i))]
            if len(classes) == 1:
                label, text = classes[0], sum(free) - classes[0]
        if text is None or text == label:
            raise _cannot_tell(table, "text")
        if label is None and need_label:
            if len(free) != 1 or not looks_like_labels(_cells(table, free[0])):
                raise _cannot_tell(table, "label")
            label = free[0]
        return text, label


def _is_position(name: str, width: int) -> bool:
    return name.isdecimal() and 1 <= int(name) <= width


def _refuse_pairs(table: Table) -> None:
    """A model of pairs that is given one text of each is another model."""
    places = {fold(title): index for index, title in enumerate(table.columns)}
    for pair in _PAIRS:
        indices = [places[name] for name in pair if name in places]
        if len(indices) == 2 and any(cell_text(row[indices[1]]).strip() for row in table.rows):
            first, second = (table.columns[index] for index in indices)
            raise InputError(
                f"{table.name} holds pairs of texts, in {first!r} and {second!r}, and only single "
                "texts are supported. To use one column alone, name it with --text-column."
            )


def looks_like_labels(cells: Sequence[str]) -> bool:
    """Short values that repeat."""
    return fmean(map(len, cells)) <= 30 and len(Counter(map(fold, cells))) <= len(cells) / 2


def _holds_words(cells: Sequence[str]) -> bool:
    """Unlike a column of ids or scores."""
    return (
        sum(cell.lower() != cell.upper() or not cell.isascii() for cell in cells) > len(cells) / 2
    )


def _cells(table: Table, index: int) -> list[str]:
    return [cell for row in table.rows[:2000] if (cell := cell_text(row[index]).strip())]


def _by_name(
    table: Table, given: str | None, tiers: Sequence[str], role: str, needed: bool = True
) -> int | None:
    if given is not None and table.columns.count(given) == 1:
        return table.columns.index(given)
    for names in [[fold(given)]] if given is not None else [tier.split(",") for tier in tiers]:
        found = [i for i, column in enumerate(table.columns) if fold(column) in names]
        if len(found) > 1 and (needed or given):
            raise _cannot_tell(table, role)
        if found:
            return found[0] if len(found) == 1 else None
    if given is not None:
        raise InputError(
            f"{table.name} has no column {given!r} for --{role}-column. "
            f"Its columns are {listing(table.columns)}."
        )
    return None


def _cannot_tell(table: Table, role: str) -> InputError:
    return InputError(
        f"Cannot tell which column of {table.name} holds the {role}s. Its columns are "
        f"{listing(table.columns)}. Name them with --text-column and --label-column."
    )
