"""From columns of tokens and tags to examples with entities."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from textarmor.core.dataset import Dataset, Example, Skipped
from textarmor.core.errors import InputError, listing
from textarmor.data.columns import Columns
from textarmor.data.conll import TAG, TAG_NAMES, TOKEN_NAMES
from textarmor.data.labels import label_key
from textarmor.data.skipping import no_examples, refused_rows
from textarmor.data.table import Table, cell_text, fold
from textarmor.data.tags import OUTSIDE, UNTYPED, parse_tag
from textarmor.tasks.tagging.entities import Entity, entities_of
from textarmor.tasks.tagging.model import Tagger

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ITEM = re.compile(rf"{_QUOTED}|-?\d+")
_PRINTED_LIST = re.compile(rf"\[(?:\s*+(?:{_ITEM.pattern})\s*+,?)*+\s*\]")


def _are_tags(marks: Sequence[str]) -> bool:
    """Unlike classes that are single letters, such as the sizes S, M and L."""
    is_telling = any(len(mark) > 1 or mark.upper() in (OUTSIDE, "I") for mark in marks)
    return is_telling and all(map(TAG.fullmatch, marks))


def _items(cell: Any) -> list[str]:
    """A list; a list as pandas, NumPy or JSON print it into a cell; or items between spaces."""
    if isinstance(cell, list | tuple | np.ndarray):
        return [cell_text(item) for item in cell]
    text = cell_text(cell).strip()
    if _PRINTED_LIST.fullmatch(text):
        with suppress(SyntaxError, ValueError):  # it only looks like one
            return [str(ast.literal_eval(item)) for item in _ITEM.findall(text)]
    return text.split()


def tagged_table(table: Table, columns: Columns) -> Table | None:
    """The table with a sentence in each row, and its tokens and tags first, if it holds such."""
    folded = [fold(column) for column in table.columns]

    def find(given: str | None, names: Sequence[str]) -> int | None:
        wanted = [fold(given)] if given else names
        return next((folded.index(name) for name in wanted if name in folded), None)

    tokens = find(columns.text, (*TOKEN_NAMES, "text", "sentence"))
    tags = find(columns.label, TAG_NAMES)
    if tokens is None or tags is None:
        return None

    def several(row: Sequence[Any]) -> bool:
        words, marks = _items(row[tokens]), _items(row[tags])
        if isinstance(row[tokens], list | tuple | np.ndarray) or folded[tokens] in (
            "tokens",
            "words",
        ):
            return len(words) == len(marks) > isinstance(row[tags], str | int)
        return len(marks) > 1 and _are_tags(marks)

    titles = [table.columns[tokens], table.columns[tags]]
    if any(map(several, table.rows[:20])):
        rest = [index for index in range(len(folded)) if index not in (tokens, tags)]
        rows = [[row[index] for index in (tokens, tags, *rest)] for row in table.rows]
        return replace(table, columns=titles + [table.columns[i] for i in rest], rows=rows)
    first = [mark for row in table.rows[:50] for mark in cell_text(row[tags]).split()]
    if folded[tokens] not in TOKEN_NAMES or not _are_tags(first):
        return None
    if (
        marker := next((i for i, name in enumerate(folded) if name.startswith("sent")), None)
    ) is None:
        raise InputError(
            f"{table.name} has a token in each row, so it needs a column of sentence ids."
        )
    sentences: list[tuple[list[str], list[str]]] = []
    last = None
    for row in table.rows:  # the id may stand in a sentence's first row alone
        if (current := cell_text(row[marker]).strip() or last) != last or not sentences:
            sentences.append(([], []))
        sentences[-1][0].append(cell_text(row[tokens]))
        sentences[-1][1].append(cell_text(row[tags]))
        last = current
    return Table(table.name, titles, sentences, notes=table.notes)


def to_tagged(table: Table, names: Sequence[str] = ()) -> Dataset:
    """Tags that are whole numbers stand for the source's names, or else for `names`."""
    order = table.class_names.get(table.columns[1], names)
    spelling: dict[str, str] = {}
    examples, skipped = [], []
    refused = refused_rows(table, (0, 1))
    for row, cells in enumerate(table.rows):
        if row in refused:
            skipped.append(refused[row])
            continue
        words, marks = map(_items, cells[:2])
        if len(words) != len(marks):
            raise InputError(
                f"Row {row} of {table.name} has {len(words)} tokens, but {len(marks)} tags."
            )
        if any(mark.isdecimal() and int(mark) >= len(order) for mark in marks):
            raise InputError(
                f"The tags of {table.name} are numbers. Name them in order with --labels, "
                "such as O,B-PER,I-PER."
            )
        # A space inside a token would make two of it, so it becomes one that does not break.
        kept = [(w.strip().replace(" ", "\xa0"), m) for w, m in zip(words, marks, strict=True)]
        if not (kept := [(word, mark) for word, mark in kept if word]):
            skipped.append(Skipped(row, "empty text"))
            continue
        ends = accumulate(len(word) + 1 for word, _ in kept)
        spans = [(end - len(w) - 1, end - 1) for (w, _), end in zip(kept, ends, strict=True)]
        named = [order[int(mark)] if mark.isdecimal() else mark for _, mark in kept]
        found = entities_of(spans, (_respelt(tag, spelling) for tag in named))
        text = " ".join(word for word, _ in kept).encode(errors="replace").decode()
        examples.append(Example(row, text, found))
    if not examples:
        raise no_examples(table, skipped)
    return Dataset(table.name, tuple(examples), tuple(skipped), notes=table.notes, task=Tagger.task)


def _respelt(tag: str, spelling: dict[str, str]) -> str:
    """The tag with its type in the letter case that `spelling` saw first."""
    place, kind = parse_tag(tag)
    return f"{place}-{spelling.setdefault(kind.casefold(), kind)}" if kind else OUTSIDE


def entity_types(data: Dataset) -> list[str]:
    return sorted({entity.type for example in data.examples for entity in example.label})


def training_tags(data: Dataset) -> tuple[str, ...]:
    if not (types := entity_types(data)):
        raise InputError(f"{data.name} has no entities to learn.")
    return OUTSIDE, *(f"{place}-{kind}" for kind in types for place in "BI")


def match_types(data: Dataset, types: Sequence[str]) -> Dataset:
    """The data with each entity's type as the model spells it."""
    own = {label_key(kind): kind for kind in types}
    found_types = entity_types(data)
    if len(found_types) == len(types) == 1 and UNTYPED in (*found_types, *types):
        own = {label_key(found_types[0]): types[0]}
    if any(label_key(kind) not in own for kind in found_types):
        raise InputError(
            f"Cannot match the entity types of {data.name} ({listing(found_types)}) with "
            f"the model's ({listing(types)}). Name the model's tags, in its order, with --labels."
        )

    def matched(example: Example) -> Example:
        found = (Entity(a, b, own[label_key(kind)]) for a, b, kind in example.label)
        return example._replace(label=tuple(found))

    return replace(data, examples=tuple(map(matched, data.examples)))
