"""The options of `serve`."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from textarmor.core.options import Option
from textarmor.models.options import ModelArgument, ModelOptions


@dataclass(frozen=True)
class ServeSettings(ModelOptions):
    """Run a model behind HTTP."""

    model: ModelArgument
    _: KW_ONLY
    port: Annotated[int, Option("The port to listen on. 0 picks a free one.", "N")] = 8000
    host: Annotated[str, Option("Any address but loopback needs TEXTARMOR_TOKEN.", "ADDRESS")] = (
        "127.0.0.1"
    )
