"""The commands. Each passes its arguments to the function of the same name."""

import io
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

import textarmor
from textarmor.cli import options as o
from textarmor.cli.options import flag

app = typer.Typer(
    help="Measure how easily a text model is fooled or poisoned.",
    epilog="Exit codes: 0 done; 1 a gate failed; 2 bad input; 3 the run broke.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

_ATTACKS = (
    "synonym, typo, homoglyph, evasion, entity-swap, universal, insertion, contradiction, fgsm, "
    "pgd, contextual, paraphrase, or all. [default: all that apply but the slow paraphrase]"
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"textarmor {textarmor.__version__}")
        raise typer.Exit


@app.callback()
def _before(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def _run(context: Context) -> None:
    from textarmor.cli.running import run  # not needed for --help, which should be instant

    sys.exit(run(str(context.info_name), dict(context.params)))


@app.command()
def audit(
    context: Context,
    model: o.Model,
    data: o.Data,
    out: o.Out = None,
    attacks: Annotated[str | None, flag("A,B", _ATTACKS)] = None,
    max_edits: Annotated[
        str | None, flag("N", "The most words to change, or a sweep such as 1,3,5. [default: 3]")
    ] = None,
    min_similarity: Annotated[
        float | None,
        flag("S", "Limits every attack; 0 is off. [default: 0.85, but none for character edits]"),
    ] = None,
    max_queries: Annotated[
        int | None, flag("N", "The most queries for each text and attack.")
    ] = None,
    language_rules: Annotated[
        bool | None, Option(help="Refuse edits that change the meaning. [default: on]")
    ] = None,
    judge: Annotated[bool, Option(help="Ask whether each success kept its meaning.")] = True,
    synonyms: Annotated[str | None, flag("FILE", "Your own table, in place of WordNet.")] = None,
    paraphraser: Annotated[
        str | None, flag("MODEL", "A sequence-to-sequence model. [default: flan-t5-base]")
    ] = None,
    epsilon: Annotated[float, flag("SHARE", "The continuous ball of fgsm and pgd.")] = 0.1,
    surrogate: Annotated[
        str | None, flag("MODEL", "Search on this model, and score on the other.")
    ] = None,
    from_class: Annotated[str | None, flag("CLASS", "Attack only rows of this class.")] = None,
    target_class: Annotated[str | None, flag("CLASS", "Only this answer is a success.")] = None,
    against: Annotated[
        Path | None, flag("FOLDER", "Compare with this audit, on its rows and limits.")
    ] = None,
    fail_on_regression: Annotated[
        bool, Option("--fail-on-regression", help="Exit with 1 if it got clearly worse.")
    ] = False,
    fail_under: Annotated[
        float | None, flag("SHARE", "Exit with 1 if the weakest class's robust accuracy is lower.")
    ] = None,
    cluster: o.Cluster = None,
    rows: o.Rows = None,
    rows_per_class: o.RowsPerClass = None,
    labels: o.Labels = None,
    threshold: o.Threshold = None,
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    seed: Annotated[int | None, flag("N", "The seed of everything random. [default: 0]")] = None,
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
def train(
    context: Context,
    architecture: o.Architecture,
    data: o.Data,
    out: o.Out = None,
    test: Annotated[str | None, flag("DATA", "Measure the finished model on these rows.")] = None,
    epochs: o.Epochs = None,
    learning_rate: o.LearningRate = None,
    batch_size: o.BatchSize = None,
    max_tokens: o.MaxTokens = None,
    patience: o.Patience = None,
    class_weights: o.ClassWeights = "auto",
    embeddings: o.Embeddings = None,
    bootstrap: Annotated[
        bool, Option("--bootstrap", help="Resample the rows, for a drift baseline.")
    ] = False,
    masked: Annotated[
        bool, Option("--masked", help="Vote on masked texts, to certify words.")
    ] = False,
    partitions: Annotated[int | None, flag("K", "Vote among K models, to certify poison.")] = None,
    rows: o.Rows = None,
    rows_per_class: o.RowsPerClass = None,
    labels: o.Labels = None,
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    overwrite: o.Overwrite = False,
) -> None:
    """Give me a model of this kind."""
    _run(context)


@app.command()
def poison(
    context: Context,
    data: o.Data,
    kind: Annotated[str, flag("NAME", "flip, corrupt, insert, contradict or backdoor.")],
    rate: Annotated[float, flag("SHARE", "The share of rows to change, from 0 to 1.")],
    out: Annotated[str, flag("FILE", "The copy to write. Its ending picks the format.")],
    phrase: Annotated[str | None, flag("TEXT", "What corrupt or insert appends.")] = None,
    class_phrases: Annotated[
        list[str] | None,
        Option("--class-phrase", metavar="CLASS=TEXT", help="For contradict: one for each class."),
    ] = None,
    trigger: Annotated[str | None, flag("TEXT", "The backdoor's word or sentence.")] = None,
    target: Annotated[str | None, flag("CLASS", "The class that the trigger is to bring.")] = None,
    clean_label: Annotated[
        bool, Option("--clean-label", help="Plant it only in the target's rows.")
    ] = False,
    rows: o.Rows = None,
    rows_per_class: o.RowsPerClass = None,
    labels: o.Labels = None,
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    seed: o.Seed = 0,
    overwrite: o.Overwrite = False,
) -> None:
    """Give me a poisoned copy to test with."""
    _run(context)


@app.command(cls=o.SeveralBaselines)
def explain(
    context: Context,
    model: o.Model,
    data: o.Data,
    out: o.Out = None,
    against: Annotated[
        list[str] | None,
        flag("MODEL ...", "Clean baselines, after DATA. Two or more give a verdict."),
    ] = None,
    method: Annotated[str, flag("NAME", "lime, shap, integrated-gradients or grad-cam.")] = "lime",
    samples: Annotated[int, flag("N", "Masks for each text, for lime and shap.")] = 5000,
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
    """Which words decide, and how has that drifted?"""
    _run(context)


@app.command()
def study(
    context: Context,
    spec: Annotated[
        str, Argument(metavar="SPEC", help="A TOML file, or a preset such as poisoning-quick.")
    ],
    out: o.Out = None,
    train: Annotated[str | None, flag("DATA", "In place of the study's training data.")] = None,
    test: Annotated[str | None, flag("DATA", "In place of its test data.")] = None,
    jobs: Annotated[int | None, flag("N", "Cells at a time. [default: the cores, up to 4]")] = None,
    cluster: o.Cluster = None,
    labels: o.Labels = None,
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    device: o.Device = "auto",
    overwrite: o.Overwrite = False,
) -> None:
    """Which model holds up best under which poison?"""
    _run(context)


@app.command()
def harden(
    context: Context,
    model: Annotated[
        str, Argument(metavar="ARCH_OR_MODEL", help="As train takes, or a trained network.")
    ],
    data: o.Data,
    out: o.Out = None,
    test: Annotated[
        str | None, flag("DATA", "Rows for the final audit. [default: a tenth]")
    ] = None,
    calibration: Annotated[
        str | None, flag("DATA", "Clean texts for the guard. [default: a tenth]")
    ] = None,
    alpha: Annotated[float, flag("W", "The weight of semantic edits; 0 is off.")] = 1.0,
    beta: Annotated[
        float | None, flag("W", "The weight of typos; 0 is off. [default: 3; taggers 0.7]")
    ] = None,
    gamma: Annotated[float, flag("W", "The weight of embedding noise; 0 is off.")] = 0.1,
    consistency: Annotated[
        float, flag("W", "Pulls an edit's answer to the text's; 0 is off.")
    ] = 0.5,
    paraphrases: Annotated[int, flag("N", "Rows to paraphrase first; a second each.")] = 0,
    word_meanings: Annotated[
        bool, Option(help="Start our own networks from pretrained word meanings.")
    ] = True,
    adversarial_stopping: Annotated[
        bool, Option(help="Pick the epoch by attacked validation loss.")
    ] = True,
    guard: Annotated[str, flag("KIND", "heads, snapshots, paper or none.")] = "heads",
    false_alarms: Annotated[float, flag("SHARE", "Of clean texts, to be sent to review.")] = 0.05,
    fallback: Annotated[str | None, flag("CLASS", "The prediction of a text in review.")] = None,
    attacks: Annotated[str | None, flag("A,B", "For the final audit. [default: audit's]")] = None,
    max_edits: Annotated[str, flag("N", "Its budget, or a sweep such as 1,3,5.")] = "3",
    audit_rows: Annotated[
        int | None, flag("N", "Its rows; 0 leaves it out. [default: 50 of each class]")
    ] = None,
    epochs: o.Epochs = None,
    learning_rate: o.LearningRate = None,
    batch_size: o.BatchSize = None,
    max_tokens: o.MaxTokens = None,
    patience: o.Patience = None,
    class_weights: o.ClassWeights = "auto",
    embeddings: o.Embeddings = None,
    rows: o.Rows = None,
    rows_per_class: o.RowsPerClass = None,
    labels: o.Labels = None,
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    overwrite: o.Overwrite = False,
) -> None:
    """Give me a model that is harder to fool, with its guard."""
    _run(context)


@app.command()
def scan(
    context: Context,
    data: o.Data,
    out: o.Out = None,
    trusted: Annotated[
        str | None, flag("DATA", "A few dozen rows that are known to be right.")
    ] = None,
    remove_doubtful: Annotated[
        bool, Option("--remove-doubtful", help="Also leave out merely doubtful labels.")
    ] = False,
    fail_on_trigger: Annotated[
        bool, Option("--fail-on-trigger", help="Exit with 1 if there is a trigger.")
    ] = False,
    rows: o.Rows = None,
    rows_per_class: o.RowsPerClass = None,
    labels: o.Labels = None,
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    overwrite: o.Overwrite = False,
) -> None:
    """Has my training data been poisoned, and which rows?"""
    _run(context)


@app.command()
def certify(
    context: Context,
    model: o.Model,
    data: o.Data,
    threat: Annotated[str, flag("NAME", "words, chars or poison.")] = "words",
    out: o.Out = None,
    attack_rows: Annotated[
        int | None, flag("N", "Rows to attack too. [default: 100 for votes]")
    ] = None,
    rows: o.Rows = None,
    rows_per_class: o.RowsPerClass = None,
    labels: o.Labels = None,
    text_column: o.TextColumn = None,
    label_column: o.LabelColumn = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    seed: o.Seed = 0,
    device: o.Device = "auto",
    overwrite: o.Overwrite = False,
) -> None:
    """What can be proved?"""
    _run(context)


@app.command()
def serve(
    context: Context,
    model: o.Model,
    port: Annotated[int, flag("N", "0 picks a free one.")] = 8000,
    host: Annotated[str, flag("ADDRESS", "Any but loopback needs TEXTARMOR_TOKEN.")] = "127.0.0.1",
    labels: o.Labels = None,
    threshold: o.Threshold = None,
    device: o.Device = "auto",
) -> None:
    """Run a model behind HTTP."""
    _run(context)


@app.command()
def demo(
    context: Context,
    out: o.Out = None,
    rows: Annotated[int, flag("N", "Reviews for each audit.")] = 100,
    device: o.Device = "auto",
    overwrite: o.Overwrite = False,
) -> None:
    """Show me the whole loop on real data."""
    _run(context)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a narrow encoding must not cost the summary
        sys.stdout.reconfigure(errors="backslashreplace")
    app(prog_name="textarmor")
