"""The wire formats, under the names that `--api` takes."""

from collections.abc import Callable, Sequence

from textarmor.models.adapters.hosted import (
    hf,
    kserve,
    mlflow,
    native,
    openai_chat,
    openai_moderation,
    tei,
    vllm,
)
from textarmor.models.options import ModelOptions
from textarmor.tasks.model import Model

APIS: dict[str, Callable[[str, ModelOptions, Sequence[str]], Model]] = {
    "textarmor": native.open_model,
    "openai-chat": openai_chat.open_model,
    "openai-moderation": openai_moderation.open_model,
    "tei": tei.open_model,
    "hf": hf.open_model,
    "vllm": vllm.open_model,
    "kserve": kserve.open_model,
    "mlflow": mlflow.open_model,
}
