"""CoNLL files: a token on each line with its tag, and an empty line after each sentence."""

import re
from collections import Counter
from typing import NamedTuple

from textarmor.core.errors import InputError, listing
from textarmor.data.columns import Columns
from textarmor.data.limits import check_words
from textarmor.data.table import Table, fold
from textarmor.data.tags import OUTSIDE, PLACES, parse_tag

TOKEN_NAMES = ("tokens", "words", "token", "word")
TAG_NAMES = ("ner tags", "tags", "ner", "ner tag", "tag", "labels", "label")
_PLACE = f"[{''.join(PLACES)}]"
# O, or a tag's position with its type after it (B-PER) or before it (PER-B), or alone (B).
TAG = re.compile(rf"O|{_PLACE}(?:[-_]\S+)?|\S+-(?-i:{_PLACE})", re.IGNORECASE)
_PHRASES = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "NC", "VC", "PC"}
_UNNAMED = Columns()
_GAP = re.compile(r"[ \t]+")
_TAGGED_SHARE = 0.8  # a file looks like CoNLL if at least this share of its lines have a tag
_NUMBERED_SHARE = 0.9  # a first column with over this share of numbers holds no tokens


class _Layout(NamedTuple):
    token_column: int
    tag_column: int
    width: int


def _cells(line: str) -> list[str]:
    line = line.strip(" \t\r\ufeff")
    return [cell.strip(" ") for cell in line.split("\t")] if "\t" in line else _GAP.split(line)


def looks_like_conll(content: str) -> bool:
    """Whether nearly all lines are a word and a tag, with both O and other tags among them."""
    lines = [_cells(line) for line in content[:100_000].strip().splitlines()]
    rows = [cells for cells in lines if cells != [""] and not _is_remark(cells)]
    words = [cells for cells in rows if not any(" " in cell for cell in cells[:2])]
    tagged = [[cell.upper() for cell in cells[1:] if TAG.fullmatch(cell)] for cells in words]
    tags = {tag for line in tagged for tag in line}
    nearly_all_tagged = sum(map(bool, tagged)) >= _TAGGED_SHARE * len(rows)
    return nearly_all_tagged and OUTSIDE in tags and len(tags) > 1


def read_conll(name: str, content: str, columns: Columns = _UNNAMED) -> Table:
    """A table with a sentence in each row. Columns are named by their numbers, from 1."""
    check_words(name, content)
    lines = [_cells(line) for line in re.split("\r\n?|\n", content)]
    layout = _layout(name, lines, columns)
    sentences: list[tuple[list[str], list[str]]] = []
    in_sentence = False
    for number, cells in enumerate(lines, 1):
        if cells[0].upper() in ("", "-DOCSTART-"):
            in_sentence = False
        elif len(cells) == layout.width and TAG.fullmatch(cells[layout.tag_column]):
            if not in_sentence:
                sentences.append(([], []))
                in_sentence = True
            tokens, tags = sentences[-1]
            tokens.append(cells[layout.token_column])
            tags.append(cells[layout.tag_column])
        elif sentences and not _is_remark(cells):
            raise InputError(
                f"Line {number} of {name} is not {layout.width} columns with a tag such as O or "
                "B-PER."
            )
    titles = [columns.text or "tokens", columns.label or "tags"]
    return Table(name, titles, sentences)


def _is_remark(cells: list[str]) -> bool:
    """Whether the line is a comment, or a header that was repeated where files were joined."""
    return cells[0].startswith("#") or (
        fold(cells[0]) in TOKEN_NAMES and fold(cells[-1]) in TAG_NAMES
    )


def _layout(name: str, lines: list[list[str]], columns: Columns) -> _Layout:
    widths = Counter(len(cells) for cells in lines if len(cells) > 1 and not _is_remark(cells))
    width = max(widths, key=widths.__getitem__, default=0)
    rows = [cells for cells in lines if len(cells) == width and not _is_remark(cells)]
    tag = _numbered(name, columns.label, width)
    if tag is None:
        tag = _tag_column(name, rows, width)
    token = _numbered(name, columns.text, width)
    if token is None:
        lines_are_numbered = sum(cells[0].isdigit() for cells in rows) > _NUMBERED_SHARE * len(rows)
        token = 1 if tag > 1 and lines_are_numbered else 0
    return _Layout(token, tag, width)


def _numbered(name: str, given: str | None, width: int) -> int | None:
    """The index of a column that the user named by its number."""
    if not (given and given.isdecimal()):
        return None
    if not 1 <= int(given) <= width:
        raise InputError(f"{name} has no column {given}. It has {width}, counted from 1.")
    return int(given) - 1


def _tag_column(name: str, rows: list[list[str]], width: int) -> int:
    """The index of the one column of entity tags, or else of the last column with any tags.

    A column with tags but no entities holds phrase chunks, such as B-NP, or nothing but O.
    """
    types: dict[int, Counter[str]] = {}
    for column in range(1, width):
        cells = Counter(row[column] for row in rows)
        tags = Counter({cell: count for cell, count in cells.items() if TAG.fullmatch(cell)})
        if tags.total() > len(rows) / 2:
            types[column] = Counter(parse_tag(tag)[1] for tag in tags.elements())
            del types[column][""]  # the tag O has no type
    if not types:
        raise InputError(f"{name} needs a token and a tag such as O or B-PER on each line.")
    entities = [column for column, counts in types.items() if _are_entities(counts)]
    if len(entities) > 1:
        described = (f"column {index + 1} ({listing(sorted(types[index]))})" for index in entities)
        raise InputError(
            f"{name} has tags in {' and in '.join(described)}. Name one by its number, such as "
            f"--label-column {entities[0] + 1}."
        )
    return entities[0] if entities else max(types)


def _are_entities(types: Counter[str]) -> bool:
    """Whether most tags are of other types than phrase chunks, such as NP."""
    phrases = sum(count for kind, count in types.items() if kind.upper() in _PHRASES)
    return phrases < types.total() / 2
