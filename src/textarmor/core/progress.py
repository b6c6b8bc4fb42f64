"""The callback through which slow work reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps that are done, and the steps in all."""


def silent(stage: str, done: int, total: int) -> None:
    """The default: report to nobody."""
