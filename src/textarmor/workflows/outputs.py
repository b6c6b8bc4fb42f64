"""Writing a result's three files."""

from typing import TypeVar

from textarmor.core.results import Result
from textarmor.store.files import json_line, replacing, write_text
from textarmor.store.folder import Output

Saved = TypeVar("Saved", bound=Result)


def save(result: Saved, output: Output) -> Saved:
    """`result.json` goes first and comes back last, so where it exists, the other two match it."""
    if output.path is None:
        return result
    from textarmor.report.page import render  # slow to import, and only needed here

    page = render(result)
    (output.path / "result.json").unlink(missing_ok=True)
    with replacing(output.path / "rows.jsonl") as partial, partial.open("wb") as file:
        file.writelines(json_line(row.model_dump()) for row in result.rows)
    write_text(output.path / "report.html", page)
    write_text(output.path / "result.json", result.model_dump_json(indent=2) + "\n")
    return result.model_copy(update={"folder": output.path})
