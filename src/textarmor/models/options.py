"""The options of every command that runs a MODEL."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Le

from textarmor.core.options import Location, Option, Options, argument
from textarmor.data.options import LabelOptions
from textarmor.runtime.options import DeviceOptions

type ModelSource = object
"""A Hugging Face id, a folder, `module:attribute`, a URL, or the Python object itself."""

ModelArgument = Annotated[
    ModelSource,
    argument("A Hugging Face id, a model's folder, module:attribute or a URL.", "MODEL"),
]


@dataclass(frozen=True, kw_only=True)
class HostedOptions(Options):
    """How to reach a model behind a URL."""

    api: Annotated[
        str | None, Option("The format that a URL speaks, if it is not textarmor's own.", "NAME")
    ] = None
    model_name: Annotated[
        str | None, Option("The model to ask for, where the server wants its name.", "NAME")
    ] = None
    multi_label: Annotated[  # not saved, since a result names its task
        bool,
        Option("Read a URL's scores as independent labels, even if they sum to 1.", saved=False),
    ] = False
    key_env: Annotated[  # not saved, since a key may be given here by mistake
        str | None,
        Option(
            "The environment variable that holds the URL's key, in place of TEXTARMOR_TOKEN.",
            "VARIABLE",
            changes_result=False,
            saved=False,
        ),
    ] = None
    concurrency: Annotated[
        int,
        Ge(1),
        Le(256),
        Option("The most requests in flight to a URL.", "N", changes_result=False, saved=False),
    ] = 16
    allow_plain_http: Annotated[
        bool,
        Option("Send the key unencrypted to another machine.", changes_result=False, saved=False),
    ] = False


@dataclass(frozen=True, kw_only=True)
class CapOptions(Options):
    """How much a model may be asked."""

    max_total_queries: Annotated[  # an audit saves it only where it is given
        int | None,
        Ge(1),
        Option(
            "The most texts to send to the model in the whole run, retries included.",
            "N",
            changes_result=False,
            saved=False,
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class BareModelOptions(CapOptions, HostedOptions, LabelOptions, DeviceOptions):
    """How to open a model as it is."""

    threshold: Annotated[
        str | Mapping[str, float] | Mapping[int, float] | None,
        Option("Decide for that class from this probability up.", "CLASS=P"),
    ] = None
    prompt: Annotated[
        Location | None,
        Option(
            "A chat model's prompt with {text}, or a zero-shot hypothesis with {label}.", "FILE"
        ),
    ] = None


@dataclass(frozen=True, kw_only=True)
class ModelOptions(BareModelOptions):
    """How to open a model, and whether to put a guard around it."""

    with_guard: Annotated[
        Location | None, Option("Put the guard that harden saved there around the model.", "FOLDER")
    ] = None
