"""Telling which column holds the texts and which the labels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

from textarmor.core.errors import InputError, listing
from textarmor.data.table import Table, cell_text, fold

# Names in an earlier tier win. Two names of one tier are ambiguous.
_TEXT_NAMES = (
    {"text"},
    {
        *("texts", "sentence", "review", "review text", "message", "message text", "sms"),
        *("tweet", "tweet text", "comment", "comment text", "email", "email text", "post"),
        *("content", "body", "document", "utterance", "question", "query", "input", "v2"),
    },
)
_LABEL_NAMES = (
    {"label"},
    {
        *("labels", "class", "class name", "label name", "target", "sentiment", "category"),
        *("intent", "polarity", "topic", "y", "v1"),
    },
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
_USUAL_NAMES = {name for tier in (*_TEXT_NAMES, *_LABEL_NAMES) for name in tier}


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
        unnamed = _other_columns(table, (text, label))
        if text is None and len(unnamed) == 1 and _holds_words(_cells(table, unnamed[0])):
            text = unnamed.pop()
        elif text is None and label is None and len(unnamed) == 2:
            like_labels = [index for index in unnamed if looks_like_labels(_cells(table, index))]
            if len(like_labels) == 1:
                label = like_labels[0]
                unnamed.remove(label)
                text = unnamed.pop()
        if text is None or text == label:
            raise _cannot_tell(table, "text")
        if label is None and need_label:
            if len(unnamed) != 1 or not looks_like_labels(_cells(table, unnamed[0])):
                raise _cannot_tell(table, "label")
            label = unnamed[0]
        return text, label


def is_text_title(title: str) -> bool:
    """Whether it is a usual name for a column of texts."""
    return any(fold(title) in names for names in _TEXT_NAMES)


def is_label_title(title: str) -> bool:
    """Whether it is a usual name for a column of labels."""
    return any(fold(title) in names for names in _LABEL_NAMES)


def _other_columns(table: Table, taken: Collection[int | None]) -> list[int]:
    """The columns that are not taken, and could hold texts or labels."""
    return [
        index
        for index, title in enumerate(table.columns)
        if index not in taken and fold(title) != POISON_MARK and _cells(table, index)
    ]


def _is_position(name: str, width: int) -> bool:
    return name.isdecimal() and 1 <= int(name) <= width


def _refuse_pairs(table: Table) -> None:
    """Refuse pairs of texts, since a model of pairs answers otherwise on one text of each."""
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
    """Whether the cells are short values that repeat."""
    return fmean(map(len, cells)) <= 30 and len(set(map(fold, cells))) <= len(cells) / 2


def _holds_words(cells: Sequence[str]) -> bool:
    """Whether most cells hold letters, unlike those of ids or scores."""
    lettered = [cell for cell in cells if cell.lower() != cell.upper() or not cell.isascii()]
    return len(lettered) > len(cells) / 2


def _cells(table: Table, index: int) -> list[str]:
    """The non-empty cells at the top of a column."""
    cells = (cell_text(row[index]).strip() for row in table.rows[:2000])
    return [cell for cell in cells if cell]


def _by_name(
    table: Table,
    given: str | None,
    tiers: Sequence[Collection[str]],
    role: str,
    needed: bool = True,
) -> int | None:
    """The column that the user named, or else the one with a usual name for this role."""
    if given is not None:
        return _named_column(table, given, role)
    for names in tiers:
        matches = [index for index, title in enumerate(table.columns) if fold(title) in names]
        if len(matches) > 1 and needed:
            raise _cannot_tell(table, role)
        if matches:
            return matches[0] if len(matches) == 1 else None
    return None


def _named_column(table: Table, name: str, role: str) -> int:
    if table.columns.count(name) == 1:
        return table.columns.index(name)
    matches = [index for index, title in enumerate(table.columns) if fold(title) == fold(name)]
    if len(matches) > 1:
        raise _cannot_tell(table, role)
    if not matches:
        raise InputError(
            f"{table.name} has no column {name!r} for --{role}-column. "
            f"Its columns are {listing(table.columns)}."
        )
    return matches[0]


def _cannot_tell(table: Table, role: str) -> InputError:
    return InputError(
        f"Cannot tell which column of {table.name} holds the {role}s. Its columns are "
        f"{listing(table.columns)}. Name them with --text-column and --label-column."
    )
