"""Showing how far a command is: a bar in a terminal, and an occasional line in a log."""

import logging
import time
from typing import Self

from rich import progress as bars
from rich.console import Console

from textarmor.pages.formats import printable

_LOG_SECONDS = 15
_log = logging.getLogger("textarmor")


class ProgressDisplay(logging.Handler):
    """A `Progress` callback that draws on the console, and prints our log, in a `with` block."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console = console
        self._bar = bars.Progress(
            bars.SpinnerColumn(),
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            bars.TimeRemainingColumn(),
            bars.TextColumn("left"),
            console=console,
            transient=True,
            disable=not console.is_terminal,
            speed_estimate_period=3600,
        )
        self._task = self._bar.add_task("loading", total=None)
        self._stage = ""
        self._logged_at = time.monotonic()

    def __enter__(self) -> Self:
        _log.setLevel(logging.INFO)
        _log.addHandler(self)
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()
        _log.removeHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self._console.print(printable(record.getMessage()), soft_wrap=True)

    def __call__(self, stage: str, done: int, total: int) -> None:
        if stage != self._stage:
            self._stage = stage
            self._bar.reset(self._task, description=stage, total=total, completed=done)
        self._bar.update(self._task, completed=done)
        if not self._console.is_terminal and time.monotonic() - self._logged_at > _LOG_SECONDS:
            self._log(f"{stage}: {done}/{total}")

    def _log(self, line: str) -> None:
        self._logged_at = time.monotonic()
        if seconds_left := self._bar.tasks[0].time_remaining:
            line += f", about {seconds_left:.0f} s left"
        self._console.print(line)
