"""A result's files: writing them, and reading them back."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import get_args

from textarmor.core.errors import InputError, cause
from textarmor.core.options import Location
from textarmor.jobs.files import json_line
from textarmor.jobs.folder import Output
from textarmor.jobs.layout import JUNIT, RESULT_FILES, SUMMARY
from textarmor.pages.ci import gates_of, junit, markdown
from textarmor.pages.page import render
from textarmor.pages.result import FORMAT, Result

_FIGURES, _ROWS, _PAGE = RESULT_FILES


def save[Saved: Result](
    result: Saved, output: Output, write_more: Callable[[Path], None] | None = None
) -> Saved:
    """Write the result to the claimed folder. Earlier files stay until the new ones are whole."""
    if output.path is None:
        return result

    with output.publishing(_FIGURES) as staging:
        if write_more:
            write_more(staging)
        with (staging / _ROWS).open("wb") as file:
            file.writelines(json_line(row.model_dump()) for row in result.rows)
        (staging / _PAGE).write_bytes((render(result) or "").encode())
        gates = gates_of(result)
        if gates is not None:
            (staging / JUNIT).write_bytes(junit(result, gates))
            (staging / SUMMARY).write_bytes(markdown(result, gates).encode())
        (staging / _FIGURES).write_bytes(f"{result.model_dump_json(indent=2)}\n".encode())
    return result.model_copy(update={"folder": output.path})


def read_result[Saved: Result](
    folder: Location, type_of: Callable[[Mapping[str, object]], type[Saved]]
) -> Saved:
    """The folder's result with its rows. `type_of` tells its class from its fields."""
    path = Path(folder).expanduser()
    if path.is_file():
        path = path.parent
    try:
        fields = json.loads((path / _FIGURES).read_bytes())
        if fields["format"] > FORMAT:
            raise ValueError(f"it is in format {fields['format']}; upgrade textarmor")
        kind = type_of(fields)
        (row_type,) = get_args(kind.model_fields["rows"].annotation)
        with (path / _ROWS).open("rb") as lines:
            rows = [row_type(**json.loads(line)) for line in lines]
        return kind(**fields, rows=rows, folder=path)
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{path} holds no whole result ({cause(error)}).") from error
