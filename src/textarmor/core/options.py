"""How an option is declared. Its flag, keyword, help, docs and saved value all come from that.

A settings class is a dataclass whose fields read `name: Annotated[type, bounds, Option] = default`.
Options that several commands share are grouped in classes, beside the code that uses them.
These modules import nothing heavy, since `--help` reads them all.
"""

import os
from annotationlib import get_annotations
from collections.abc import Iterator, Sequence
from dataclasses import MISSING, dataclass, fields
from types import NoneType, UnionType
from typing import Literal, NamedTuple, Self, cast, get_args, get_origin

lazy from pydantic import TypeAdapter, ValidationError

from textarmor.core.errors import InputError

type Location = str | os.PathLike[str]
"""The path of a file or a folder."""


@dataclass(frozen=True)
class Option:
    """An option's description, apart from its name, type and default."""

    help: str
    metavar: str | None = None
    """What stands for the value in `--help`. A switch has none."""
    changes_result: bool = True
    """Whether the value affects the result. If not, a run can be resumed with another value."""
    saved: bool = True
    """Whether `result.json` records it."""
    flag: str | None = None
    """Its flag, where that is not the keyword with dashes."""
    repeated: bool = False
    """Whether the flag may be given several times."""
    required_flag: bool = False
    """Whether the command line requires it, although the Python function does not."""
    python_only: bool = False
    positional: bool = False
    """Whether the command takes it as an argument, without a flag."""


def argument(help: str, metavar: str) -> Option:
    """A positional argument, which names an input such as a model or a data file.

    It is not saved with the settings, since a run is identified by the input's content.
    """
    return Option(help, metavar, saved=False, positional=True)


class Declaration(NamedTuple):
    """One field of a settings class."""

    name: str
    annotation: object
    option: Option
    default: object

    @property
    def required(self) -> bool:
        """Whether it has no default."""
        return self.default is MISSING

    @property
    def flag(self) -> str:
        """Its name on the command line."""
        return self.option.flag or f"--{self.name.replace('_', '-')}"

    @property
    def spelling(self) -> str:
        """Its flag and, for a switch that can be on without it, the flag that turns it off."""
        if self.plain_type is bool and self.default is not False:
            return f"{self.flag}/--no-{self.flag.removeprefix('--')}"
        return self.flag

    @property
    def help(self) -> str:
        """Its help text, with its choices if it has some."""
        if choices := get_args(self.plain_type):
            return f"{self.option.help} One of {', '.join(choices)}."
        return self.option.help

    @property
    def plain_type(self) -> object | None:
        """Its type without None, if that is a number, a switch, a string or a choice of strings.

        An option of any other type takes Python objects, which the code that uses it checks.
        """
        declared = get_args(self.annotation)[0]
        members: Sequence[object] = (declared,)
        if isinstance(declared, UnionType):
            members = [member for member in get_args(declared) if member is not NoneType]
        kind, *others = members
        if not others and (kind in (bool, int, float, str) or get_origin(kind) is Literal):
            return kind
        return None


@dataclass(frozen=True, kw_only=True)
class Options:
    """The base of every group of options. Those with a `plain_type` are validated on creation."""

    def __post_init__(self) -> None:
        for declared in self.declarations():
            value = getattr(self, declared.name)
            if declared.plain_type and value is not declared.default:
                object.__setattr__(self, declared.name, _validated(declared, value))

    @classmethod
    def declarations(cls) -> Iterator[Declaration]:
        """The class's own options, and then those of the groups that it inherits from."""
        unseen = {field.name: field for field in fields(cls)}
        for group in cls.__mro__:
            for name in get_annotations(group):
                if field := unseen.pop(name, None):
                    yield Declaration(name, field.type, get_args(field.type)[-1], field.default)

    @classmethod
    def of(cls, settings: Options) -> Self:
        """This group's options alone, from settings that include some or all of them."""
        names = {field.name for field in fields(cls)}
        return cls(**{name: value for name, value in vars(settings).items() if name in names})


def _validated(declared: Declaration, value: object) -> object:
    try:
        return TypeAdapter[object](cast(type, declared.annotation)).validate_python(value)
    except ValidationError as error:
        reason = error.errors()[0]["msg"]
        raise InputError(f"{declared.flag} cannot be {value!r}. {reason}.") from None
