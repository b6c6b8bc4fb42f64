"""A command's options as Python users see them: in its signature, its docstring and its errors."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import cast, get_args

from textarmor.core.errors import InputError
from textarmor.core.options import Declaration, Options

_FLAG_OR_COMMAND = re.compile(r"textarmor [a-z]+ [A-Za-z]+ DATA .*|(?<![\w'\"-])--[a-z][a-z-]*")


def keyword_signature(
    settings_class: Callable[..., Options], body: Callable[..., object]
) -> inspect.Signature:
    """The signature that `help` and notebooks complete from. Its own options come first."""
    declared = {each.name: each for each in cast(type[Options], settings_class).declarations()}
    parameters = inspect.signature(settings_class).parameters
    typed = [
        parameters[name].replace(annotation=get_args(own.annotation)[0])
        for name, own in declared.items()
    ]
    return inspect.signature(body).replace(parameters=typed)


def documented(docstring: str, declarations: Sequence[Declaration]) -> str:
    """The docstring with an `Args` section before its `Returns` or `Example`."""
    lines = [
        textwrap.fill(
            f"{each.name}: {each.help}", 96, initial_indent=" " * 4, subsequent_indent=" " * 8
        )
        for each in declarations
    ]
    summary, *sections = re.split(r"\n\n(?=Returns:|Example:)", docstring)
    return "\n\n".join([summary, "\n".join(["Args:", *lines]), *sections])


@contextmanager
def naming_keywords(declarations: Sequence[Declaration]) -> Iterator[None]:
    """Let an `InputError` name keywords in place of flags. A whole command line stays as it is."""
    try:
        yield
    except InputError as error:
        keywords = {each.flag: f"`{each.name}`" for each in declarations}
        for each in declarations:
            if each.plain_type is bool:
                keywords[each.flag] = f"`{each.name}=True`"
                keywords[each.flag.replace("--", "--no-")] = f"`{each.name}=False`"
        message = _FLAG_OR_COMMAND.sub(
            lambda found: keywords.get(found[0], found[0]), error.message
        )
        error.args = (message,)
        raise
