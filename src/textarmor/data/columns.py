"""Telling which column holds the texts and which the labels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

from textarmor.core.errors import InputError, listing
from textarmor.data.options import split_names
from textarmor.data.pairs import pair_names, usual_pair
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
POISON_MARK = "poisoned"
"""The column in which `poison` marks the rows that it changed."""
_MAX_TITLE_CHARACTERS = 200
_MAX_MEAN_LABEL_CHARACTERS = 30
_INSPECTED_ROWS = 2000  # What a column holds is judged from this many rows.
_USUAL_NAMES = {name for tier in (*_TEXT_NAMES, *_LABEL_NAMES) for name in tier}


@dataclass(frozen=True)
class Columns:
    """The columns that the user named, if any."""

    text: str | None = None
    """One name, or the two of a pair with a comma between."""
    label: str | None = None
    edit: str | None = None
    """The field of a pair that may be edited."""

    @property
    def text_names(self) -> list[str]:
        """Every title that `text` could stand for: all of it, or its parts."""
        return [self.text, *split_names(self.text)] if self.text else []

    @property
    def _given(self) -> list[str]:
        return [name for name in (*self.text_names, self.label) if name]

    def count_titles(self, cells: Sequence[str]) -> int:
        """How many of these cells read as the title of a text or label column."""
        named = {fold(name) for name in self._given if not _is_position(name, len(cells))}
        titles = {fold(cell) for cell in cells if len(cell) < _MAX_TITLE_CHARACTERS}
        return len(titles & (_USUAL_NAMES | named | pair_names(titles)))

    def by_position(self, width: int) -> bool:
        """Whether a column was named by its number, as in a file without a header."""
        return any(_is_position(name, width) for name in self._given)

    def pair(self, table: Table) -> tuple[int, ...]:
        """The two columns of a pair, in the order that a model reads them. Empty for one text."""
        if self.text is None:
            return usual_pair(table)
        if "," not in self.text or fold(self.text) in map(fold, table.columns):
            return ()
        pair = tuple(_named_column(table, name, "text") for name in _two_names(table, self.text))
        if pair[0] == pair[1]:
            raise InputError("--text-column names one column twice. A pair needs two.")
        return pair

    def find(self, table: Table, *, need_label: bool) -> tuple[int, int | None]:
        """The indices of the text and label columns: by name, or else by what they hold.

        Of a pair, the text is the field that may be edited.
        """
        pair = self.pair(table)
        text = pair[-1] if pair else _by_name(table, self.text, _TEXT_NAMES, "text")
        label = _by_name(table, self.label, _LABEL_NAMES, "label", need_label)
        unnamed = _other_columns(table, (text, label, *pair))
        if text is None and len(unnamed) == 1 and _holds_words(_cells(table, unnamed[0])):
            text = unnamed.pop()
        elif text is None and label is None and len(unnamed) == 2:
            like_labels = [index for index in unnamed if looks_like_labels(_cells(table, index))]
            if len(like_labels) == 1:
                label = like_labels[0]
                unnamed.remove(label)
                text = unnamed.pop()
        if text is None or label in (text, *pair):
            raise _cannot_tell(table, "text")
        if label is None and need_label:
            if len(unnamed) != 1 or not looks_like_labels(_cells(table, unnamed[0])):
                raise _cannot_tell(table, "label")
            label = unnamed[0]
        return self._edited(table, pair or (text,)), label

    def _edited(self, table: Table, texts: Sequence[int]) -> int:
        if self.edit is None:
            return texts[-1]
        edited = _named_column(table, self.edit, "edit")
        if edited not in texts:
            titles = listing([table.columns[index] for index in texts])
            raise InputError(
                f"--edit-column must be one of the columns that are read as text: {titles}. "
                "Name those of a pair with --text-column a,b."
            )
        return edited


def _two_names(table: Table, given: str) -> list[str]:
    """The names in `--text-column a,b`, either of which may hold commas itself."""
    titles = {fold(title) for title in table.columns}
    commas = [index for index, character in enumerate(given) if character == ","]
    splits = [[given[:comma].strip(), given[comma + 1 :].strip()] for comma in commas]
    known = [names for names in splits if titles.issuperset(map(fold, names))]
    if not known and len(splits) > 1:
        raise InputError(
            f"--text-column takes one column or the two of a pair, and {given!r} is neither. "
            f"The columns of {table.name} are {listing(table.columns)}."
        )
    return (known or splits)[0]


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


def looks_like_labels(cells: Sequence[str]) -> bool:
    """Whether the cells are short values that repeat."""
    are_short = fmean(map(len, cells)) <= _MAX_MEAN_LABEL_CHARACTERS
    return are_short and len(set(map(fold, cells))) <= len(cells) / 2


def _holds_words(cells: Sequence[str]) -> bool:
    """Whether most cells hold letters, unlike those of ids or scores."""
    # ASCII letters have two cases. Other scripts may not, so any cell beyond ASCII counts.
    lettered = [cell for cell in cells if cell.lower() != cell.upper() or not cell.isascii()]
    return len(lettered) > len(cells) / 2


def _cells(table: Table, index: int) -> list[str]:
    """The non-empty cells at the top of a column."""
    cells = (cell_text(row[index]).strip() for row in table.rows[:_INSPECTED_ROWS])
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
