"""`cells.csv`, which has a line for each cell."""

import csv
from collections.abc import Sequence
from pathlib import Path

from textarmor.commands.study.result import Cell
from textarmor.data.writing import for_spreadsheet
from textarmor.jobs.layout import CELLS


def write_cells(cells: Sequence[Cell], folder: Path) -> None:
    """Write the file into the folder."""
    rows = list(map(_columns, cells))
    titles = list(dict.fromkeys(title for row in rows for title in row))
    with (folder / CELLS).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(titles)
        writer.writerows([for_spreadsheet(row.get(title)) for title in titles] for row in rows)


def _columns(cell: Cell) -> dict[str, object]:
    columns = cell.model_dump(exclude={"attacks", "confusion", "losses"})
    for attack, figures in cell.attacks.items():
        columns |= {f"{attack}_{name}": value for name, value in figures.items()}
    return columns
