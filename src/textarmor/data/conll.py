"""CoNLL files: a token on each line with its tag, and an empty line after each sentence."""

import re
from collections import Counter

from textarmor.core.errors import InputError
from textarmor.data.table import Table, fold

TOKEN_NAMES = ("tokens", "words", "token", "word")
TAG_NAMES = ("ner tags", "tags", "ner", "ner tag", "tag", "labels", "label")
_TAG = re.compile(r"O|[BIESLU]-\S+", re.IGNORECASE)
_GAP = re.compile(r"[ \t]+")


def _cells(line: str) -> list[str]:
    line = line.strip(" \t\r\ufeff")
    return [cell.strip(" ") for cell in line.split("\t")] if "\t" in line else _GAP.split(line)


def looks_like_conll(content: str) -> bool:
    """For endings that other formats use too: sentences in blocks, and nearly all lines tagged."""
    lines = [_cells(line) for line in content[:100_000].strip().splitlines()]
    tags = [cells[-1].upper() for cells in lines if len(cells) > 1 and _TAG.fullmatch(cells[-1])]
    filled = sum(cells != [""] for cells in lines)
    return len(tags) >= 0.8 * filled and "O" in tags and len(set(tags)) > 1


def read_conll(name: str, content: str) -> Table:
    lines = [_cells(line) for line in re.split("\r\n?|\n", content)]
    token, tag, width = _layout(name, lines)
    sentences: list[tuple[list[str], list[str]]] = [([], [])]
    for number, cells in enumerate(lines, 1):
        tagged = len(cells) == width and bool(_TAG.fullmatch(cells[tag]))
        started = len(sentences) > 1 or bool(sentences[0][0])
        if cells[0].upper() in ("", "-DOCSTART-"):
            if sentences[-1][0]:
                sentences.append(([], []))
        elif tagged:
            sentences[-1][0].append(cells[token])
            sentences[-1][1].append(cells[tag])
        elif started and not _is_remark(cells):
            raise InputError(
                f"Line {number} of {name} is not {width} columns with a tag such as O or B-PER."
            )
    return Table(name, ["tokens", "tags"], [sentence for sentence in sentences if sentence[0]])


def _is_remark(cells: list[str]) -> bool:
    """A comment, or a header that was repeated where files were joined."""
    return cells[0].startswith("#") or (
        fold(cells[0]) in TOKEN_NAMES and fold(cells[-1]) in TAG_NAMES
    )


def _layout(name: str, lines: list[list[str]]) -> tuple[int, int, int]:
    """The token's column, the last column that holds tags, and the number of columns."""
    widths = Counter(len(cells) for cells in lines if len(cells) > 1 and not _is_remark(cells))
    width = max(widths, key=widths.__getitem__, default=0)
    rows = [cells for cells in lines if len(cells) == width and not _is_remark(cells)][:5000]
    for column in reversed(range(1, width)):
        if sum(bool(_TAG.fullmatch(cells[column])) for cells in rows) > len(rows) / 2:
            numbered = column > 1 and sum(cells[0].isdigit() for cells in rows) > 0.9 * len(rows)
            return int(numbered), column, width
    raise InputError(f"{name} needs a token and a tag such as O or B-PER on each line.")
