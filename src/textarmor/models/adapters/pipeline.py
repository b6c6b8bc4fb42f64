"""The adapter for a pipeline of transformers."""

import sys

from textarmor.models.adapters.adapter import Request
from textarmor.tasks.model import Model
lazy from textarmor.models.adapters import huggingface
lazy from textarmor.runtime.device import pick_device


def recognises(request: Request) -> bool:
    """Whether the source is a pipeline. It cannot be one unless their module has been imported."""
    pipelines = sys.modules.get("transformers.pipelines.base")
    return pipelines is not None and isinstance(request.source, pipelines.Pipeline)


def open_model(request: Request) -> Model:
    """A model that gives the pipeline's own answers."""
    options = request.options
    return huggingface.from_pipeline(
        request.source, options.label_names or None, pick_device(options.device)
    )
