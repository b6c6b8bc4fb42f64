"""Errors whose message gives the cause and, where there is one, the fix."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """The model, the data or a setting cannot be used as given.

    Messages are written with flags, such as --rate. Python callers see keywords in their place.

    Example:
        >>> try:
        ...     textarmor.poison([("good", "yes"), ("bad", "no")], "flip", rate=2)
        ... except textarmor.InputError as error:
        ...     print(error)
        `rate` cannot be 2. Input should be less than or equal to 1.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message
        """The message with its flags, for the command line."""


class Unreachable(ConnectionError):
    """A served model or a cluster has failed. No row is to blame, so the whole run ends."""


@contextmanager
def exit_as_error() -> Iterator[None]:
    """Turn a model's `sys.exit()` into an error, since an exit code of 0 would read as a pass."""
    try:
        yield
    except SystemExit as stop:
        raise RuntimeError(f"the model's code called sys.exit({stop.code!r})") from stop


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names for a message: quoted, and cut short when they are long or many."""
    shown = [repr(str(name)[:40]) for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def cause(error: BaseException) -> str:
    """An exception's type and the first line of its text, to quote in a message of ours."""
    first_line = next(iter(str(error).strip().splitlines()), "")
    return f"{type(error).__name__}: {first_line[:300]}"
