"""A result's three files: writing them, and reading them back."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from textarmor.core.audit import AuditResult
from textarmor.core.certificates import CertifyResult
from textarmor.core.demo import DemoResult
from textarmor.core.entities import EntityAuditResult, TaggingResult
from textarmor.core.errors import InputError, cause
from textarmor.core.explanation import ExplainResult
from textarmor.core.hardening import HardenResult
from textarmor.core.prediction import PredictResult
from textarmor.core.results import FORMAT, Result
from textarmor.core.scanning import ScanResult
from textarmor.core.study import StudyResult
from textarmor.core.training import TrainResult
from textarmor.store.files import json_line
from textarmor.store.folder import Location, Output
from textarmor.store.layout import RESULT_FILES

_FIGURES, _ROWS, _PAGE = RESULT_FILES
_KINDS: dict[str, type[Result]] = {
    "audit": AuditResult,
    "certify": CertifyResult,
    "demo": DemoResult,
    "explain": ExplainResult,
    "harden": HardenResult,
    "predict": PredictResult,
    "scan": ScanResult,
    "study": StudyResult,
    "train": TrainResult,
}
_FOR_TAGGERS: dict[str, type[Result]] = {"robust_f1": EntityAuditResult, "f1": TaggingResult}


def save[Saved: Result](
    result: Saved, output: Output, write_more: Callable[[Path], Any] | None = None
) -> Saved:
    """Earlier files stay until all the new ones are whole."""
    if output.path is None:
        return result
    from textarmor.report.page import render  # slow to import, and only needed here

    with output.publishing(_FIGURES) as staging:
        if write_more:
            write_more(staging)
        with (staging / _ROWS).open("wb") as file:
            file.writelines(json_line(row.model_dump()) for row in result.rows)
        (staging / _PAGE).write_bytes(render(result).encode())
        (staging / _FIGURES).write_bytes(f"{result.model_dump_json(indent=2)}\n".encode())
    return result.model_copy(update={"folder": output.path})


def load_result(folder: Location) -> Result:
    """The result that a command saved in a folder, with its rows.

    A model or a cleaned copy stays on the disk, where it is a MODEL or DATA like any other.
    """
    path = Path(folder).expanduser()
    path = path.parent if path.is_file() else path
    try:
        fields = json.loads((path / _FIGURES).read_bytes())
        if fields["format"] > FORMAT:
            raise ValueError(f"it is in format {fields['format']}; upgrade textarmor")
        tagged = (kind for key, kind in _FOR_TAGGERS.items() if key in fields)
        kind = next(tagged, _KINDS[fields["command"]])
        (row,) = get_args(kind.model_fields["rows"].annotation)
        with (path / _ROWS).open("rb") as lines:
            rows = [row(**json.loads(line)) for line in lines]
        return kind(**fields, rows=rows, folder=path)
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise InputError(f"{path} holds no whole result ({cause(error)}).") from error
