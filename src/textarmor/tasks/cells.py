"""Cells that hold a list, such as a sentence's tags or a text's labels."""

import ast
import re

import numpy as np

from textarmor.data.table import cell_text

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = re.compile(rf"{_QUOTED}|-?\d++(?:\.\d*+)?")
_PRINTED_LIST = re.compile(rf"\[(?:\s*+(?:{_ITEM.pattern})\s*+,?)*+\s*\]")


def list_items(cell: object) -> list[str] | None:
    """The items of a list, or of one that pandas, NumPy or JSON printed. None for other cells."""
    if isinstance(cell, list | tuple | set | frozenset | np.ndarray):
        return [cell_text(item) for item in cell]
    text = cell_text(cell).strip()
    if not _PRINTED_LIST.fullmatch(text):
        return None
    try:
        return [str(ast.literal_eval(item)) for item in _ITEM.findall(text)]
    except SyntaxError, ValueError:  # it only looks like a list
        return None
