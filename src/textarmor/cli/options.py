"""The arguments and flags that commands share. Each has the name of its Python parameter."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand


def flag(metavar: str, meaning: str) -> Any:
    return Option(metavar=metavar, help=meaning)


class SeveralBaselines(TyperCommand):
    """Reads `--against a b` as `--against a --against b`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelt: list[str] = []
        for word in args:
            more = spelt[-2:-1] == ["--against"] and not word.startswith("-")
            spelt += ["--against", word] if more else [word]
        return super().parse_args(ctx, spelt)


Model = Annotated[
    str,
    Argument(
        metavar="MODEL", help="A Hugging Face id, a model's folder, module:attribute or a URL."
    ),
]
Architecture = Annotated[
    str,
    Argument(
        metavar="ARCH",
        help="logreg, tree, mlp, mlp-reg, cnn, lstm, gru, bayes-lstm, distilbert-lora, bert, "
        "roberta, votes, or a Hugging Face encoder's id.",
    ),
]
Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A CSV, TSV, JSON Lines, JSON, Parquet, xlsx, fastText or CoNLL file, or a name like "
        "imdb:test.",
    ),
]
Out = Annotated[
    Path | None,
    flag("FOLDER", "Where the results go. [default: a new folder in textarmor-results]"),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace what --out holds, and start afresh.")
]
Rows = Annotated[int | None, flag("N", "Use a seeded sample, in the classes' proportions.")]
RowsPerClass = Annotated[int | None, flag("N", "Use a seeded sample of N rows of each class.")]
Seed = Annotated[int, flag("N", "The seed of everything random.")]
Device = Annotated[str, flag("NAME", "auto, cpu, cuda, cuda:N or mps.")]
Cluster = Annotated[str | None, flag("ADDRESS", "A Dask scheduler, whose workers share the job.")]
TextColumn = Annotated[str | None, flag("NAME", "The column of texts, if it has an unusual name.")]
LabelColumn = Annotated[str | None, flag("NAME", "The column of labels, likewise.")]
Encoding = Annotated[str | None, flag("NAME", "The file's encoding, where it cannot be told.")]
Sheet = Annotated[str | None, flag("NAME", "The sheet to read, in a workbook with several.")]
Labels = Annotated[
    str | None, flag("A,B", "The classes in order, where the model or the data has numbers.")
]
Threshold = Annotated[
    str | None, flag("CLASS=P", "Decide for that class from this probability up.")
]
Epochs = Annotated[int | None, flag("N", "[default: the architecture's, more on small data]")]
LearningRate = Annotated[float | None, flag("RATE", "The peak of the schedule.")]
BatchSize = Annotated[int | None, flag("N", "Rows for each step.")]
MaxTokens = Annotated[int | None, flag("N", "The most tokens that the model reads.")]
Patience = Annotated[int | None, flag("N", "Epochs without gain before stopping; 0 is never.")]
ClassWeights = Annotated[str, flag("KIND", "balanced, none, or auto: balanced if skewed.")]
Embeddings = Annotated[str | None, flag("FILE", "Word vectors in GloVe's format.")]
