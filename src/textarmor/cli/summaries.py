"""Printing a result in the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from textarmor.pages.formats import printable
from textarmor.pages.result import Result
from textarmor.pages.terminal import TerminalTable, summary_of


def summarise(result: Result, console: Console) -> None:
    """Print the result's lines and tables, its notes, and where its report is."""
    for part in summary_of(result):
        if isinstance(part, str):
            console.print(printable(part), soft_wrap=True)
        else:
            console.print(_drawn(part))
    for note in result.notes:
        console.print(printable(f"Note: {note}"), style="dim", soft_wrap=True)
    if result.folder:
        report = result.folder.resolve() / "report.html"
        console.print(printable(f"Report: {report}"), soft_wrap=True)


def _drawn(content: TerminalTable) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for place, title in enumerate(content.titles):
        table.add_column(Text(printable(title)), justify="right" if place else "left")
    for row in content.rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table
