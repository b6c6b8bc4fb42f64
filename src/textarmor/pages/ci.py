"""A result's files for CI: `junit.xml`, and a `summary.md` that fits in a pull request.

A gate is a pass-or-fail check that the user asked for, such as `--fail-under`.
"""

import re
import textwrap
from collections.abc import Iterable, Sequence
from functools import singledispatch
from typing import NamedTuple
from xml.etree import ElementTree

from textarmor.pages.formats import printable
from textarmor.pages.result import Result
from textarmor.pages.terminal import Command, TerminalTable, summary_of

_MOST_ROWS = 20
_MOST_NOTES = 10
_MOST_CHARACTERS = 1500  # of a paragraph
# What could make a link, a mention, an image, a table's border or any other markup.
_MARKUP = re.compile(r"[\\`*_\[\]<>|#&~$!]|^[-+=]|(?<=^\d)[.)]")
# What GitHub turns into a mention, a link, an emoji or an issue's number even without markup.
_AUTOLINK = re.compile(r"@|:(?=//)|(?<=www)\.|:(?=\w+:)|(?<=#)(?=\d)", re.IGNORECASE)
_WORD_JOINER = "\u2060"  # an invisible character, which breaks those patterns up


class GateOutcome(NamedTuple):
    """Whether one gate passed, and why."""

    name: str
    passed: bool
    reason: str

    @property
    def sentence(self) -> str:
        """The line that the terminal shows."""
        return f"Gate {'passed' if self.passed else 'failed'}: {self.reason}."


@singledispatch
def gates_of(result: object) -> list[GateOutcome] | None:
    """The gates that were asked for. None if the command offers no gates."""
    return None


def junit(result: Result, gates: Sequence[GateOutcome]) -> bytes:
    """A test case for each gate. A run without gates is reported as skipped, not as passed."""
    suite = ElementTree.Element("testsuite", name=f"textarmor {result.command}")

    def add_case(name: str, status: str | None, message: str) -> None:
        case = ElementTree.SubElement(
            suite, "testcase", classname=f"textarmor.{result.command}", name=name
        )
        if status:
            ElementTree.SubElement(case, status, message=printable(message))
        else:
            ElementTree.SubElement(case, "system-out").text = printable(message)

    for gate in gates:
        add_case(gate.name, None if gate.passed else "failure", gate.sentence)
    if result.broke:
        add_case("run", "error", "Errors kept the run from doing its job.")
    elif not gates:
        add_case("gate", "skipped", "No gate was asked for.")
    suite.set("tests", str(len(suite)))
    for total, status in (("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suite.set(total, str(len(suite.findall(f"testcase/{status}"))))
    suites = ElementTree.Element("testsuites")
    suites.append(suite)
    ElementTree.indent(suites)
    document: bytes = ElementTree.tostring(suites, "utf-8", xml_declaration=True)
    return document


def markdown(result: Result, gates: Sequence[GateOutcome]) -> str:
    """What the terminal shows, under a title that says how the gates ended."""
    blocks = [f"### textarmor {result.command}: {_ending(result, gates)}"]
    blocks += map(_block, summary_of(result))
    if result.notes:
        notes = "\n".join(f"- {_escaped(note)}" for note in result.notes[:_MOST_NOTES])
        blocks.append(f"<details><summary>Notes</summary>\n\n{notes}\n\n</details>")
    return "\n\n".join(blocks) + "\n"


def _block(part: str | TerminalTable) -> str:
    if isinstance(part, Command):  # nothing is markup in an indented block, and nothing can end it
        return textwrap.indent(printable(part.strip()), " " * 4)
    return _escaped(part) if isinstance(part, str) else _table(part)


def _ending(result: Result, gates: Sequence[GateOutcome]) -> str:
    if result.broke:
        return "the run broke"
    if not gates:
        return "no gate was asked for"
    return "passed" if result.passed else "failed"


def _table(table: TerminalTable) -> str:
    def line(cells: Iterable[object]) -> str:
        texts = [_escaped(str(cell)) for cell in cells]
        texts += [""] * (len(table.titles) - len(texts))
        return f"| {' | '.join(texts)} |"

    rows = list(table.rows)
    lines = [line(table.titles), "|" + "---|" * len(table.titles), *map(line, rows[:_MOST_ROWS])]
    if len(rows) > _MOST_ROWS:
        lines.append(line([f"and {len(rows) - _MOST_ROWS} more"]))
    return "\n".join(lines)


def _escaped(text: str) -> str:
    """Users' text on one line, escaped so that it cannot become markup, a link or a mention."""
    line = " ".join(printable(text[:_MOST_CHARACTERS]).split())
    unlinked = _AUTOLINK.sub(lambda found: found[0] + _WORD_JOINER, line)
    return _MARKUP.sub(lambda found: f"\\{found[0]}", unlinked)
