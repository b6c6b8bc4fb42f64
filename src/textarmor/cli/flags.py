"""A command's flags, made from its settings class."""

from inspect import Parameter, Signature
from typing import Annotated, override

import typer
from typer._click import Context
from typer.core import TyperCommand

from textarmor.core.options import Declaration, Options


class SeveralBaselines(TyperCommand):
    """Reads `--against a b` as `--against a --against b`."""

    @override
    def parse_args(self, ctx: Context, args: list[str]) -> list[str]:
        expanded: list[str] = []
        for word in args:
            follows_a_baseline = expanded[-2:-1] == ["--against"]
            if follows_a_baseline and not word.startswith("-"):
                expanded.append("--against")
            expanded.append(word)
        return super().parse_args(ctx, expanded)


def signature_of(settings: type[Options]) -> Signature:
    """The signature from which Typer makes the arguments and flags."""
    declarations = [each for each in settings.declarations() if not each.option.python_only]
    return Signature([_parameter(declared) for declared in declarations])


def _parameter(declared: Declaration) -> Parameter:
    option = declared.option
    if option.positional:
        info = typer.Argument(metavar=option.metavar, help=option.help)
    else:
        info = typer.Option(declared.spelling, metavar=option.metavar, help=declared.help)
    return Parameter(
        declared.name,
        Parameter.KEYWORD_ONLY,
        default=Parameter.empty if declared.required or option.required_flag else declared.default,
        annotation=Annotated[_value_type(declared), info],
    )


def _value_type(declared: Declaration) -> object:
    """Typer converts numbers and switches. The settings check all else, for Python users too."""
    if declared.option.repeated:
        return list[str]
    return declared.plain_type if declared.plain_type in (bool, int, float) else str
