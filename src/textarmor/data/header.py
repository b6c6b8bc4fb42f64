"""Finding the header of a CSV file or a worksheet, which may have none, or notes above it.

A title is a column's name. A known title is one that names texts or labels, such as "text".
"""

import re
import string
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from textarmor.core.errors import InputError, listing
from textarmor.data.columns import Columns, looks_like_labels
from textarmor.data.conll import TOKEN_NAMES
from textarmor.data.labels import is_missing
from textarmor.data.table import Row, cell_text, fold

_HEADER_LINES = 30  # the header is looked for in this many lines
_SAMPLE_LINES = 500  # this many lines show how wide the rows are, and what their columns hold
_RECURRENCE_LINES = 2000  # this many lines are searched for the cells of a possible header
_ONE_WORD_SHARE = 0.6  # a column with a lower share of one-word cells holds sentences
_LONGEST_UNSPACED_WORD = 4  # characters
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?")
_ONE_WORD = re.compile(r"[\w.-]{0,29}\w")
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]")  # scripts with no spaces between words
_WORD = re.compile(r"\w+")
# These name a column, though they do not tell which one holds the texts or the labels.
_TITLE_WORDS = {
    *("id", "title", "headline", "description", "feedback", "phrase", "reviews", "comments"),
    *("tweets", "type", "tag", "rating", "score", "stars", "emotion", "genre", "section"),
    *("texte", "avis", "commentaire", "note", "classe", "catégorie", "étiquette"),
    *("texto", "testo", "frase", "comentario", "clase", "categoria", "categoría", "etiqueta"),
    *("tekst", "satz", "kommentar", "bewertung", "klasse", "kategorie", "текст", "класс"),
}
_CLASS_WORDS = {
    *("positive", "negative", "neutral", "pos", "neg", "neu", "mixed", "other", "unknown"),
    *("none", "irrelevant", "good", "bad", "yes", "no", "true", "false", "ham"),
}


class Line(NamedTuple):
    """The cells of one line of a file, and its number from 1."""

    number: int
    cells: Row

    @property
    def texts(self) -> list[str]:
        """The cells as text, without the spaces around them."""
        return [cell_text(cell).strip() for cell in self.cells]

    @property
    def filled(self) -> int:
        """How many of the cells hold anything."""
        return sum(map(bool, self.texts))


def find_header(name: str, lines: Sequence[Line], columns: Columns) -> int | None:
    """The index of the line that names the columns, or None if the data has no header."""
    start = likely_header(lines, columns)
    if start is None or columns.count_titles(lines[start].texts):
        return start
    return start if _starts_with_header(name, lines[start:], columns) else None


def likely_header(lines: Sequence[Line], columns: Columns) -> int | None:
    """The index of the line with known titles, or else of the first that is as wide as the rows.

    Without a known title, None if there is only one column, or if that line is plainly a row of
    data because one of its cells recurs below it.
    """
    top = lines[:_HEADER_LINES]
    title_counts = [columns.count_titles(line.texts) for line in top]
    for index, count in enumerate(title_counts):
        if count >= 2:
            return index
    width = Counter(line.filled for line in lines[:_SAMPLE_LINES]).most_common(1)[0][0]
    first = next((i for i, line in enumerate(top) if line.filled >= width), 0)
    # Look for a single known title. Only notes stand above a header, and they are narrower than
    # the rows, so the header is no later than the first full line.
    for index, line in enumerate(top[: first + 1]):
        if title_counts[index] and line.filled >= min(width, 2):
            # A known title that recurs below is really a label, such as the class "question".
            labels = _recurring(line, lines[index + 1 : _RECURRENCE_LINES])
            if width == 1 or not columns.count_titles(labels):
                return index
    if width == 1:
        return None
    later = lines[first + 1 : _RECURRENCE_LINES]
    if _are_column_numbers(top[first].texts) or not _recurring(top[first], later):
        return first
    return None


def _recurring(line: Line, later: Sequence[Line]) -> list[str]:
    """The cells of a line that occur again in their columns, other than in copies of the line."""
    cells = [fold(cell) for cell in line.texts]
    others = ([fold(cell) for cell in other.texts] for other in later)
    seen = {place for other in others if other != cells for place in enumerate(other)}
    return [cell for index, cell in enumerate(cells) if cell and (index, cell) in seen]


def _are_column_numbers(titles: Sequence[str]) -> bool:
    """Whether the titles are 0, 1 and so on, as pandas writes for columns without names."""
    return all(title == str(index) for index, title in enumerate(titles))


def _starts_with_header(name: str, lines: Sequence[Line], columns: Columns) -> bool:
    """Whether the first line is a header, when it holds no known title and none of it recurs."""
    titles = lines[0].texts
    if _are_column_numbers(titles) or any(fold(title) in TOKEN_NAMES for title in titles):
        return True
    if columns.by_position(len(titles)):
        return False
    rows = [line.texts for line in lines[1:_SAMPLE_LINES]]
    below = [_column(rows, index) for index in range(len(titles))]
    filled = [(title, cells) for title, cells in zip(titles, below, strict=True) if cells]
    if any(_stands_out(title, cells) for title, cells in filled):
        return True
    if any(all(map(_NUMBER.fullmatch, [title, *cells])) for title, cells in filled):
        return False  # a number above numbers is data
    has_sentences = any(_are_sentences(cells) for _, cells in filled)
    are_words = all(_is_one_word(title) for title in titles if title)
    if not rows or (has_sentences and are_words and not _reads_like_a_row(filled)):
        return True
    raise InputError(
        f"Cannot tell whether line {lines[0].number} of {name} ({listing(titles)}) is a header. If "
        "it is, name its columns with --text-column and --label-column. If it is a row, give their "
        "numbers, such as --text-column 1 --label-column 2."
    )


def _are_sentences(cells: Sequence[str]) -> bool:
    return sum(map(_is_one_word, cells)) < len(cells) * _ONE_WORD_SHARE


def _reads_like_a_row(columns: Sequence[tuple[str, Sequence[str]]]) -> bool:
    """Whether a first line of single words may be a short text and its label, and no header.

    Each of `columns` is one of those words, with the cells below it.
    """
    words = [word for word, _ in columns]
    if any(fold(word) in _TITLE_WORDS for word in words):
        return False
    mixes_cases = any(map(str.istitle, words)) and any(map(str.islower, words))
    return mixes_cases or any(_fits_column(word, cells) for word, cells in columns)


def _fits_column(word: str, cells: Sequence[str]) -> bool:
    """Whether the word is a usual class, is numbered like the cells, or occurs in one of them."""
    if fold(word) in _CLASS_WORDS:
        return True
    stem = word.rstrip(string.digits)
    if stem != word and any(cell.rstrip(string.digits) == stem for cell in cells):
        return True
    return any(word.casefold() in _WORD.findall(cell.casefold()) for cell in cells)


def _column(rows: Sequence[Sequence[str]], index: int) -> list[str]:
    """The non-empty cells of a column."""
    return [row[index] for row in rows if index < len(row) and row[index]]


def _stands_out(title: str, cells: Sequence[str]) -> bool:
    """Whether the title is a word above numbers, or is capitalised above lower-case labels."""
    if is_missing(title):
        return False
    if all(map(_NUMBER.fullmatch, cells)):
        return not _NUMBER.fullmatch(title)
    return title[:1].isupper() and looks_like_labels(cells) and all(map(str.islower, cells))


def _is_one_word(cell: str) -> bool:
    return (
        bool(_ONE_WORD.fullmatch(cell)) and len(_UNSPACED.findall(cell)) <= _LONGEST_UNSPACED_WORD
    )
