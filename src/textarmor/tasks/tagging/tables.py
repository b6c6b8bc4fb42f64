"""Recognising a table of tokens and tags, in each of the shapes that people save."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from textarmor.core.errors import InputError
from textarmor.data.columns import Columns
from textarmor.data.conll import TAG, TAG_NAMES, TOKEN_NAMES
from textarmor.data.table import Table, cell_text, fold
from textarmor.data.tags import OUTSIDE
from textarmor.tasks.cells import list_items


def cell_items(cell: object) -> list[str]:
    """The tokens or tags in a cell: a list, a printed list, or items between spaces."""
    items = list_items(cell)
    return cell_text(cell).split() if items is None else items


def tagged_table(table: Table, columns: Columns) -> Table | None:
    """The table with a sentence in each row, and its tokens and tags first. None if untagged."""
    tokens = _find_column(table, columns.text, (*TOKEN_NAMES, "text", "sentence"))
    tags = _find_column(table, columns.label, TAG_NAMES)
    if tokens is None or tags is None:
        return None
    title = fold(table.columns[tokens])
    if any(_is_sentence(row[tokens], row[tags], title) for row in table.rows[:20]):
        return _moved_to_front(table, [tokens, tags])
    first_tags = [tag for row in table.rows[:50] for tag in cell_text(row[tags]).split()]
    if title in TOKEN_NAMES and _are_tags(first_tags):
        return _grouped_in_sentences(table, tokens, tags)
    return None


def _find_column(table: Table, given: str | None, usual_names: Sequence[str]) -> int | None:
    titles = [fold(column) for column in table.columns]
    wanted = [fold(given)] if given else usual_names
    return next((titles.index(name) for name in wanted if name in titles), None)


def _is_sentence(token_cell: object, tag_cell: object, token_title: str) -> bool:
    """Whether the two cells hold a whole sentence, and not one token or a text with its class."""
    tags = cell_items(tag_cell)
    if isinstance(token_cell, list | tuple | np.ndarray) or token_title in ("tokens", "words"):
        # A lone string or number may be a text's class, so it takes two items to count as tags.
        fewest = 2 if isinstance(tag_cell, str | int) else 1
        return len(cell_items(token_cell)) == len(tags) >= fewest
    return len(tags) > 1 and _are_tags(tags)


def _are_tags(labels: Sequence[str]) -> bool:
    """Whether these are tags, and not classes that are single letters, such as S, M and L."""
    has_clear_tag = any(len(label) > 1 or label.upper() in (OUTSIDE, "I") for label in labels)
    return has_clear_tag and all(map(TAG.fullmatch, labels))


def _moved_to_front(table: Table, front: list[int]) -> Table:
    order = front + [index for index in range(len(table.columns)) if index not in front]
    return replace(
        table,
        columns=[table.columns[index] for index in order],
        rows=[[row[index] for index in order] for row in table.rows],
    )


def _grouped_in_sentences(table: Table, tokens: int, tags: int) -> Table:
    """From a token in each row to a sentence in each row."""
    id_columns = [i for i, title in enumerate(table.columns) if fold(title).startswith("sent")]
    if not id_columns:
        raise InputError(
            f"{table.name} has a token in each row, so it needs a column of sentence ids."
        )
    sentences: list[tuple[list[str], list[str]]] = []
    previous_id = None
    for row in table.rows:
        # The id may stand in a sentence's first row alone.
        sentence_id = cell_text(row[id_columns[0]]).strip() or previous_id
        if sentence_id != previous_id or not sentences:
            sentences.append(([], []))
        sentence_tokens, sentence_tags = sentences[-1]
        sentence_tokens.append(cell_text(row[tokens]))
        sentence_tags.append(cell_text(row[tags]))
        previous_id = sentence_id
    titles = [table.columns[tokens], table.columns[tags]]
    return Table(table.name, titles, sentences, notes=table.notes)
