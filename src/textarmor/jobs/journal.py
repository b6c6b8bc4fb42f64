"""Finished units of work, kept as they finish so that a killed run can resume."""

import json
from pathlib import Path
from typing import Any

from textarmor.jobs.files import json_line


class Journal:
    """Lines of JSON that are only ever appended. Without a path it keeps nothing."""

    def __init__(self, path: Path | None) -> None:
        self._path = path

    def recover(self) -> list[Any]:
        """Every whole record. A last line that a killed run left unfinished is cut off the file."""
        if self._path is None or not self._path.exists():
            return []
        with self._path.open("rb+") as file:
            content = file.read()
            end = content.rfind(b"\n") + 1
            file.truncate(end)
        return [json.loads(line) for line in content[:end].splitlines()]

    def clear(self) -> None:
        """Forget every record."""
        if self._path is not None:
            self._path.unlink(missing_ok=True)

    def append(self, record: object) -> None:
        """Keep a record, which may be anything that JSON can hold."""
        if self._path is not None:
            with self._path.open("ab") as file:
                file.write(json_line(record))
