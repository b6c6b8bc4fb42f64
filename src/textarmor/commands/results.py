"""Reading any command's saved result back."""

from collections.abc import Mapping
from importlib import import_module

from textarmor.commands.certify.result import CertifyResult
from textarmor.commands.demo.result import DemoResult
from textarmor.commands.explain.result import ExplainResult
from textarmor.commands.harden.result import HardenResult
from textarmor.commands.saving import read_result
from textarmor.commands.scan.result import ScanResult
from textarmor.commands.study.result import StudyResult
from textarmor.commands.train.result import TrainResult
from textarmor.core.options import Location
from textarmor.pages.result import Result
from textarmor.tasks.table import saved_task

_RESULTS: dict[object, type[Result]] = {
    "certify": CertifyResult,
    "demo": DemoResult,
    "explain": ExplainResult,
    "harden": HardenResult,
    "scan": ScanResult,
    "study": StudyResult,
    "train": TrainResult,
}


def load_result(folder: Location) -> Result:
    """Read the result that a command saved, in this version or an earlier one.

    A model or a cleaned copy stays on the disk, where it is a MODEL or DATA like any other.

    Args:
        folder: The command's `out`, or a file in it.

    Returns:
        The record that the command returned, with its rows.

    Example:
        >>> rows = [("a fine film", "positive"), ("a dull film", "negative")]
        >>> _ = textarmor.train("logreg", rows, test=rows, out="model")
        >>> textarmor.load_result("model").accuracy
        1.0
    """
    return read_result(folder, _result_type)


def _result_type(fields: Mapping[str, object]) -> type[Result]:
    command = fields["command"]
    if command == "predict":
        return saved_task(fields).prediction_type
    kind = saved_task(fields).audit_type if command == "audit" else _RESULTS[command]
    import_module(f"textarmor.commands.{command}.report")  # it registers the result's page
    return kind
