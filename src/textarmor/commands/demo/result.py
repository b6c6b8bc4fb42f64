"""The result of `demo`."""

from pydantic import Field

from textarmor.core.records import Record
from textarmor.pages.result import Result


class Step(Record):
    title: str
    command: str
    """What repeats it, in the demo's folder."""
    finding: str
    report: str | None
    """The path of its page, from that folder."""


class DemoResult(Result):
    command: str = "demo"
    verdict: str
    seconds: float
    rows: list[Step] = Field(exclude=True, repr=False)
