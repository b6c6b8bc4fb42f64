"""The commands. Each passes its arguments to the function of the same name."""

import sys
from typing import Annotated

import typer
from typer import Context, Option

from textarmor.cli import options as o
from textarmor.cli.options import flag

app = typer.Typer(
    help="Measure how easily a text model is fooled.",
    epilog="Exit codes: 0 done; 1 a gate failed; 2 bad input; 3 the run broke.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _run(context: Context) -> None:
    from textarmor.cli.running import run  # not needed for --help, which should be instant

    sys.exit(run(str(context.info_name), dict(context.params)))


@app.command()
def audit(
    context: Context,
    model: o.Model,
    data: o.Data,
    out: o.Out = None,
    attacks: Annotated[str | None, flag("A,B", "typo, homoglyph, synonym. [default: all]")] = None,
    max_edits: Annotated[int, flag("N", "The most words to change in a text.")] = 3,
    min_similarity: Annotated[
        float | None,
        flag("S", "Limits every attack; 0 is off. [default: 0.85, but none for character edits]"),
    ] = None,
    max_queries: Annotated[
        int | None, flag("N", "The most queries for each text and attack.")
    ] = None,
    language_rules: Annotated[bool, Option(help="Refuse edits that change the meaning.")] = True,
    synonyms: Annotated[str | None, flag("FILE", "Your own table, in place of WordNet.")] = None,
    from_class: Annotated[str | None, flag("CLASS", "Attack only rows of this class.")] = None,
    target_class: Annotated[str | None, flag("CLASS", "Only this answer is a success.")] = None,
    fail_under: Annotated[
        float | None, flag("SHARE", "Exit with 1 if the weakest class's robust accuracy is lower.")
    ] = None,
    rows: o.Rows = None,
    rows_per_class: o.RowsPerClass = None,
    labels: o.Labels = None,
    threshold: o.Threshold = None,
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    overwrite: o.Overwrite = False,
) -> None:
    """How easily is my model fooled?"""
    _run(context)


@app.command()
def predict(
    context: Context,
    model: o.Model,
    data: o.Data,
    out: o.Out = None,
    rows: o.Rows = None,
    rows_per_class: o.RowsPerClass = None,
    labels: o.Labels = None,
    threshold: o.Threshold = None,
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    overwrite: o.Overwrite = False,
) -> None:
    """What does my model say?"""
    _run(context)


@app.command()
def demo(
    context: Context,
    out: o.Out = None,
    rows: o.Rows = 60,
    device: o.Device = "auto",
    overwrite: o.Overwrite = False,
) -> None:
    """Audit a public sentiment model on real reviews."""
    _run(context)


def main() -> None:
    app(prog_name="textarmor")
