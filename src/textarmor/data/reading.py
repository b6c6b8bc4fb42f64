"""From a command's DATA argument to examples, and samples of those."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace

import numpy as np

from textarmor.core.dataset import Dataset, Example, Skipped
from textarmor.core.errors import InputError
from textarmor.core.input import Context
from textarmor.data.columns import Columns
from textarmor.data.labels import label_key
from textarmor.data.limits import MAX_TEXT_CHARACTERS, check_shape
from textarmor.data.options import DataSource, ReadOptions
from textarmor.data.pairs import with_pairs_split
from textarmor.data.skipping import no_examples, refused_rows
from textarmor.data.sources import read_table
from textarmor.data.table import Cell, Table, cell_text

_PRINTED_LIST = re.compile(r"""\[(?:(['"])(?P<item>(?:(?!\1).)*)\1)?\]""")


def open_source(source: DataSource, options: ReadOptions) -> tuple[Table, Columns]:
    """The source's table, and the columns that the user named."""
    columns = Columns(options.text_column, options.label_column, options.edit_column)
    table = read_table(source, columns, options.encoding, options.sheet)
    if not table.rows:
        raise InputError(f"There are no rows in {table.name}.")
    check_shape(table.name, len(table.rows))
    return with_pairs_split(table), columns


def to_dataset(
    table: Table, text_column: int, label_column: int | None, pair: Sequence[int] = ()
) -> Dataset:
    """The table's texts, each with its one label if it has any. Empty texts are skipped.

    `pair` has the two columns of a pair, of which `text_column` is the one that may be edited.
    """
    order: tuple[str, ...] = ()
    labels = [""] * len(table.rows)
    if label_column is not None:
        order = tuple(table.class_names.get(table.columns[label_column], ()))
        labels = _unify(_labels(table, label_column), order)
    refused = refused_rows(table, (text_column, label_column, *pair))
    examples = []
    skipped = []
    for row, (text, label) in enumerate(zip(_column(table, text_column), labels, strict=True)):
        if row in refused:
            skipped.append(refused[row])
        elif text.strip():
            examples.append(Example(row, _without_surrogates(text), label or None))
        else:
            skipped.append(Skipped(row, "empty text"))
    if pair:
        _refuse_half_pairs(table, pair, refused)
        examples = _in_context(examples, table, text_column, pair)
    if not examples:
        raise no_examples(table, skipped)
    data = Dataset(table.name, tuple(examples), tuple(skipped), order)
    return within_limits(replace(data, notes=table.notes, inferences=table.inferences))


def _refuse_half_pairs(table: Table, pair: Sequence[int], skipped: Container[int]) -> None:
    """Refuse a pair that lacks one text, since a model's answer to it would skew the figures."""
    first, second = ([bool(text.strip()) for text in _column(table, index)] for index in pair)
    halves = [row for row in range(len(first)) if first[row] != second[row] and row not in skipped]
    if not halves:
        return
    missing = pair[1] if first[halves[0]] else pair[0]
    others = f" In all, {len(halves):,} rows have one text only." if len(halves) > 1 else ""
    raise InputError(
        f"Row {halves[0]} of {table.name} has no text in {table.columns[missing]!r}, and a pair "
        f"needs both.{others} Fill in the text or remove the row. To use one column alone, name "
        "it with --text-column."
    )


def _in_context(
    examples: Sequence[Example], table: Table, edited: int, pair: Sequence[int]
) -> list[Example]:
    """The examples, each with the other field of its pair."""
    first, second = pair
    fixed = _column(table, first if edited == second else second)

    def context(row: int) -> Context:
        fields = (_without_surrogates(fixed[row]),)
        return Context(before=fields) if edited == second else Context(after=fields)

    return [example._replace(context=context(example.row)) for example in examples]


def _without_surrogates(text: str) -> str:
    """JSON can hold half an emoji, which no tokenizer or UTF-8 file takes."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def require_independent_rows(data: Dataset) -> None:
    """Refuse data in which one row could change how the others are read.

    A certificate against poisoning counts on each row reaching one member of the ensemble.
    """
    if data.inferences:
        what, remedy = data.inferences[0]
        raise InputError(
            f"To read {data.name}, {what} had to be told from all its rows. One poisoned row could "
            f"change that, which would void --partitions. {remedy}"
        )


def within_limits(data: Dataset) -> Dataset:
    """The data, unless one of its texts is too long."""
    for example in data.examples:
        length = len(example.text)
        if example.context:
            length = max(map(len, example.input.edited()))
        if length > MAX_TEXT_CHARACTERS:
            raise InputError(
                f"Row {example.row} of {data.name} has {length:,} characters. "
                f"The limit is {MAX_TEXT_CHARACTERS:,}."
            )
    return data


def _column(table: Table, index: int) -> list[str]:
    """A column as text. Each of its cells must be a single value."""
    return _as_texts(table, index, [cells[index] for cells in table.rows])


def _labels(table: Table, index: int) -> list[str]:
    """A column of labels as text. A label may be alone in a list, as Doccano writes it."""
    return _as_texts(table, index, [_unlisted(cells[index]) for cells in table.rows])


def _unlisted(cell: Cell) -> Cell:
    """The item of a list of one, even if it is printed, as in a CSV file. An empty list is None."""
    if isinstance(cell, str):
        printed = _PRINTED_LIST.fullmatch(cell)
        return printed["item"] if printed else cell
    if isinstance(cell, list | tuple | np.ndarray) and len(cell) <= 1:
        return next(iter(cell), None)
    return cell


def _as_texts(table: Table, index: int, cells: Sequence[Cell]) -> list[str]:
    for row, cell in enumerate(cells):
        if isinstance(cell, list | tuple | dict | bytes | np.ndarray):
            raise InputError(
                f"Row {row} of {table.name} holds a {type(cell).__name__} in "
                f"{table.columns[index]!r}. Each row needs one text and one label."
            )
    return [cell_text(cell) for cell in cells]


def _unify(labels: Sequence[str], order: Sequence[str]) -> list[str]:
    """One spelling for each class: the source's name for it, or else its most common one."""
    counts = Counter(labels)
    spelling = {str(index): name for index, name in enumerate(order)}
    for label, _ in counts.most_common():
        key = label_key(label)
        spelling.setdefault(key, key if key.lstrip("-").isdigit() else label.strip())
    unified = {label: spelling[label_key(label)] for label in counts}
    return [unified[label] for label in labels]


def sample(
    data: Dataset,
    rows: int | None,
    rows_per_class: int | None,
    seed: int,
    strata: Sequence[str | None] = (),
) -> Dataset:
    """A seeded sample in the input's order: in the classes' proportions, or as many of each.

    `strata` has a class for each example, where that is not simply its label.
    """
    if rows is None and rows_per_class is None:
        return data
    if rows is not None and rows_per_class is not None:
        raise InputError("Give --rows or --rows-per-class, not both.")
    if (rows or rows_per_class or 0) < 1 or seed < 0:
        raise InputError("--rows and --rows-per-class must be at least 1, and --seed at least 0.")
    strata = strata or [example.stratum for example in data.examples]
    groups: dict[str | None, list[Example]] = {}
    for index in np.random.default_rng(seed).permutation(len(data.examples)).tolist():
        groups.setdefault(strata[index], []).append(data.examples[index])
    sizes = [len(group) for group in groups.values()]
    quotas = _apportion(rows, sizes) if rows else [rows_per_class or 0] * len(sizes)
    chosen = []
    for group, quota in zip(groups.values(), quotas, strict=True):
        chosen += group[:quota]
    return replace(data, examples=tuple(sorted(chosen)))


def split_off(data: Dataset, most: int, seed: int) -> tuple[Dataset, Dataset]:
    """The rest of the data, and a tenth of it, of `most` rows at most."""
    part = sample(data, max(1, min(len(data.examples) // 10, most)), None, seed)
    taken = {example.row for example in part.examples}
    rest = tuple(example for example in data.examples if example.row not in taken)
    return replace(data, examples=rest), part


def _apportion(total: int, sizes: list[int]) -> list[int]:
    """Split `total` rows among classes of these sizes, by largest remainder.

    Each class gets a row if there are enough, or an audit could not fail on a rare one.
    """
    exact = np.array(sizes) * min(total, sum(sizes)) / sum(sizes)
    fewest = 1 if total >= len(sizes) else 0
    shares = np.maximum(exact.astype(int), fewest)
    wanted = round(exact.sum())
    while shares.sum() < wanted:
        shares[(exact - shares).argmax()] += 1
    while shares.sum() > wanted:
        shares[shares.argmax()] -= 1
    return [int(share) for share in shares]
