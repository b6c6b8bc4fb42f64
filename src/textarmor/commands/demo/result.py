"""The result of `demo`."""

from pydantic import Field

from textarmor.core.records import Record
from textarmor.pages.result import Result


class Step(Record):
    """One command of the demo."""

    title: str
    """What the step is for."""
    command: str
    """The command line that repeats the step, when it is run in the demo's folder."""
    finding: str
    """Its result in plain words."""
    report: str | None
    """The path of its report, relative to the demo's folder."""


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
