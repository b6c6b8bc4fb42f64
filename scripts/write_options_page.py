"""Writes docs/options.md from the commands' settings classes. A test checks that it is current."""

import inspect
from pathlib import Path

from textarmor.commands.table import COMMANDS

PAGE = Path(__file__).parents[1] / "docs/options.md"
INTRODUCTION = """# Options

Every option of every command. In Python, a flag is a keyword, with underscores for its dashes.
`scripts/write_options_page.py` makes this page from the commands' settings classes.
"""


def row(declared):
    option = declared.option
    if option.python_only:
        name = f"`{declared.name}`, in Python only"
    elif option.positional:
        name = f"`{option.metavar}`"
    else:
        name = (
            f"`{declared.spelling} {option.metavar}`"
            if option.metavar
            else f"`{declared.spelling}`"
        )
    if option.flag:
        name += f"; in Python `{declared.name}`"
    default = ""
    if declared.required or option.required_flag:
        default = "required"
    elif declared.default is True:
        default = "on"
    elif type(declared.default) in (int, float, str):
        default = f"`{declared.default}`"
    return f"| {name} | {default} | {declared.help} |"


def table(rows):
    return "\n".join(["| Option | Default | Meaning |", "|---|---|---|", *rows])


def page():
    rows = {
        name: [row(each) for each in settings.declarations()] for name, settings in COMMANDS.items()
    }
    # An option that most commands take alike is listed once.
    everything = dict.fromkeys(line for lines in rows.values() for line in lines)
    shared = [
        line
        for line in everything
        if sum(line in lines for lines in rows.values()) >= 4 and "| required |" not in line
    ]
    sections = [INTRODUCTION, f"## Shared options\n\n{table(shared)}\n"]
    for name, settings in COMMANDS.items():
        own = [line for line in rows[name] if line not in shared]
        taken = ", ".join(
            line.split("`")[1].split()[0].join("``") for line in rows[name] if line in shared
        )
        sections.append(
            f"## {name}\n\n{inspect.getdoc(settings)}\n\n{table(own)}\n\nIt also takes {taken}.\n"
        )
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(page())
