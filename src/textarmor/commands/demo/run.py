"""The `demo` command, which runs the main commands in turn on real reviews."""

import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import cast

import textarmor.commands.demo.report  # noqa: F401  (it registers the result's views)
from textarmor.commands.demo.call import Call
from textarmor.commands.demo.findings import demo_verdict, finding
from textarmor.commands.demo.result import DemoResult, Step
from textarmor.commands.demo.reviews import short_reviews
from textarmor.commands.demo.settings import DemoSettings
from textarmor.commands.demo.steps import TEST, TRAIN, demo_calls
from textarmor.commands.skeleton import Run, command
from textarmor.data.table import Table
from textarmor.data.writing import write_table
from textarmor.jobs.folder import Output, claim
from textarmor.jobs.layout import RESULT_FILES
from textarmor.pages.result import Result

_TEST_ROWS = 1000


@command(DemoSettings)
def demo(settings: DemoSettings, run: Run) -> DemoResult:
    """Train, poison, see the drift, scan, audit, harden, audit again and certify.

    Each step is an ordinary command, with a folder of its own in `out`.

    Returns:
        Each step's command and finding, and a `verdict` on them all.

    Example:
        >>> result = textarmor.demo(out="demo")  # doctest: +SKIP
        >>> result.rows[0].command  # doctest: +SKIP
        'textarmor train cnn train.csv --test test.csv --out model'
    """
    start = time.perf_counter()
    reviews = short_reviews()
    calls = demo_calls(settings.rows)
    output = _claim_folder(calls, settings, run)
    folder = cast(Path, output.path)
    for call in calls:
        call.check(folder)

    _write_data(reviews, output)
    results = {call.out: call.run(output, settings, run.progress) for call in calls}
    return DemoResult(
        verdict=demo_verdict(results),
        seconds=time.perf_counter() - start,
        rows=[_step(call, results[call.out], folder) for call in calls],
    )


def _claim_folder(calls: Sequence[Call], settings: DemoSettings, run: Run) -> Output:
    """The user's output folder, or else a temporary one, since steps pass files to each other."""
    files = (*RESULT_FILES, TRAIN.name, TEST.name, *(call.out for call in calls))
    output = run.claim_for(["demo", settings.rows], files, inputs=())
    if output.path:
        return output
    temporary = run.resources.enter_context(tempfile.TemporaryDirectory())
    return run.resources.enter_context(claim(temporary, "demo", False, files))


def _write_data(reviews: list[tuple[str, str]], output: Output) -> None:
    parts = {TRAIN.name: reviews[_TEST_ROWS:], TEST.name: reviews[:_TEST_ROWS]}
    with output.publishing(TEST.name) as staging:
        for name, rows in parts.items():
            write_table(Table(name, ["text", "label"], rows), staging / name)


def _step(call: Call, result: Result, folder: Path) -> Step:
    return Step(
        title=call.title,
        command=call.command_line,
        finding=finding(result).replace(f"{folder}{os.sep}", ""),
        report=f"{call.out}/report.html" if result.folder else None,
    )
