"""Running a command: its errors and its exit code."""

import errno
import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from rich.console import Console

import textarmor
from textarmor.cli.progress import ProgressDisplay
from textarmor.cli.summaries import summarise
from textarmor.core.errors import InputError, cause
from textarmor.pages.formats import printable
from textarmor.pages.result import Result

DONE, GATE_FAILED, BAD_INPUT, BROKE = range(4)  # the exit codes
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _console(stderr: bool = False) -> Console:
    """A console that reads nothing as markup, since it prints users' text."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def run(command: str, arguments: Mapping[str, object]) -> int:
    """Call the command's function, print its result or its error, and return the exit code."""
    errors = _console(stderr=True)
    given = {name: value for name, value in arguments.items() if value is not None}
    out = Path(str(given.pop("out", None) or _new_folder(command)))
    try:
        function = getattr(textarmor, command)
        if command == "serve":  # it has no result, and Ctrl-C is how it ends
            with suppress(KeyboardInterrupt):
                function(**given)
            return DONE
        with ProgressDisplay(errors) as progress:
            result = function(**given, out=out, progress=progress)
    except InputError as error:
        errors.print(printable(f"Error: {error.message}"), soft_wrap=True)
        return BAD_INPUT
    except BaseException as error:  # whatever a model raises, it must not choose the exit code
        if os.environ.get("TEXTARMOR_DEBUG"):
            errors.print_exception()
        message = _what_broke(error)
        if out.is_dir():
            flags = "without --overwrite and with" if given.get("overwrite") else "with"
            message += f" To go on from the finished work, run it again {flags} --out {out}"
        errors.print(printable(message), soft_wrap=True)
        return BROKE
    with suppress(BrokenPipeError):
        summarise(result, _console())
    return _exit_code(result)


def _what_broke(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted."
    if isinstance(error, MemoryError):
        return "The memory ran out. Take a sample with --rows, or use a larger machine."
    if any(os.strerror(number) in str(error) for number in _NO_ROOM):  # Rust's errors have no errno
        return "The disk has no room for the results. Free some, or choose another --out."
    return f"The run broke: {cause(error)}."


def _exit_code(result: Result) -> int:
    if result.broke:
        return BROKE
    return DONE if result.passed else GATE_FAILED


def _new_folder(command: str) -> Path:
    folders = (Path("textarmor-results", f"{command}-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())
