"""The result of `demo`."""

from pydantic import Field

from textarmor.core.records import Record
from textarmor.pages.result import Result


class Step(Record):
    """One command of the demo."""

    title: str
    """What it is for."""
    command: str
    """What repeats it, in the demo's folder."""
    finding: str
    """Its result in plain words."""
    report: str | None
    """The path of its page, from that folder."""


class DemoResult(Result):
    """The steps of the demo, and what they add up to."""

    command: str = "demo"
    """The command that made it."""
    verdict: str
    """The finding in a few sentences."""
    seconds: float
    """The time of all the steps."""
    rows: list[Step] = Field(exclude=True, repr=False)
    """The steps, in their order."""
