"""Opening a model behind a URL, in the wire format that `--api` names."""

from collections.abc import Sequence

from textarmor.core.errors import InputError
from textarmor.models.adapters.hosted.client import DEFAULT_API, Refused
from textarmor.models.adapters.hosted.credentials import TOKEN
from textarmor.models.adapters.hosted.table import APIS
from textarmor.models.options import ModelOptions
from textarmor.tasks.model import Model

__all__ = ["TOKEN", "open_served"]


def open_served(source: str, options: ModelOptions, known: Sequence[str]) -> Model:
    """The model behind a URL. One that names no classes is taken to have the `known` ones.

    It is asked about one text right away, so that a wrong address, key or format shows early.
    """
    api = options.api or DEFAULT_API
    if api not in APIS:
        raise InputError(f"--api cannot be {api!r}. It is one of {', '.join(APIS)}.")
    if options.prompt is not None and api != "openai-chat":
        raise InputError("--prompt is for a chat model. Give --api openai-chat, or leave it out.")
    try:
        return APIS[api](source, options, known)
    except Refused as error:
        raise InputError(f"{error}.") from None
