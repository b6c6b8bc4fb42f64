"""fastText's format: a text on each line, with its label as a word such as `__label__spam`."""

import re

from textarmor.core.errors import InputError, listing
from textarmor.data.columns import Columns
from textarmor.data.labels import FASTTEXT_PREFIX
from textarmor.data.table import Table

_LABEL = re.compile(rf"(?<!\S){FASTTEXT_PREFIX}(\S+)\s*")
_SEPARATOR = re.compile(r"[,;|\t]")
_LINE_END = re.compile(r"\r\n?|\n")


def looks_like_fasttext(content: str, columns: Columns) -> bool:
    """Whether there is no header, and the first line or most lines are a label and a text."""
    lines = [line for line in _LINE_END.split(content[:100_000]) if line.strip()]
    labelled = [_is_labelled(line) for line in lines]
    if not any(labelled):
        return False
    if labelled[0]:
        return True
    has_header = any(columns.count_titles(_SEPARATOR.split(line)) > 1 for line in lines[:30])
    return not has_header and sum(labelled) > len(lines) / 2


def _is_labelled(line: str) -> bool:
    """Whether the line has a label word, with no separator that would make it a table's cell."""
    label = _LABEL.search(line) if FASTTEXT_PREFIX in line else None
    if label is None:
        return False
    before = line[: label.start()].strip()
    return not (_SEPARATOR.search(label[1]) or "\t" in before or before.endswith((",", ";", "|")))


def read_fasttext(name: str, content: str) -> Table:
    """A table of texts and labels. A line without a label is a row without one."""
    rows = []
    for number, line in enumerate(_LINE_END.split(content), 1):
        labels = list(dict.fromkeys(_LABEL.findall(line)))
        if len(labels) > 1:
            raise InputError(
                f"Line {number} of {name} has several labels ({listing(labels)}). "
                "Each row needs one text and one label."
            )
        if line.strip():
            rows.append((_LABEL.sub("", line).strip(), labels[0] if labels else ""))
    return Table(name, ["text", "label"], rows)
