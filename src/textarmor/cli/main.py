"""The command line. Each command passes its flags to the function of the same name."""

import inspect
import io
import sys
from typing import Annotated

import typer

import textarmor
from textarmor.cli.flags import SeveralBaselines, signature_of
from textarmor.commands.table import COMMANDS
from textarmor.core.options import Options
lazy from textarmor.cli.running import run

app = typer.Typer(
    help="Measure how easily a text model is fooled or poisoned.",
    epilog="Exit codes: 0 done; 1 a gate failed; 2 bad input; 3 the run broke.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"textarmor {textarmor.__version__}")
        raise typer.Exit


@app.callback()
def _before(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def _add_command(name: str, settings: type[Options]) -> None:
    def call(**arguments: object) -> None:
        sys.exit(run(name, arguments))

    # Typer makes a command's flags from its function's signature and annotations.
    signature = signature_of(settings)
    vars(call)["__signature__"] = signature
    call.__annotations__ = {key: flag.annotation for key, flag in signature.parameters.items()}
    kind = SeveralBaselines if name == "explain" else None
    app.command(name, cls=kind, help=inspect.getdoc(settings))(call)


for _name, _settings in COMMANDS.items():
    _add_command(_name, _settings)


def main() -> None:
    """Run the command line."""
    # Escape the characters that the terminal's encoding lacks, so that printing cannot fail.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="textarmor")
