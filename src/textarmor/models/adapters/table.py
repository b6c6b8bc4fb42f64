"""The adapters. A source is offered to each in turn, so the least demanding come last."""

from textarmor.models.adapters import (
    function,
    hub_name,
    local_chat,
    network,
    opened,
    pipeline,
    scikit,
    scikit_multilabel,
    url,
    zero_shot,
)
from textarmor.models.adapters.adapter import Adapter

ADAPTERS: tuple[Adapter, ...] = (
    opened,
    url,
    zero_shot,
    local_chat,
    hub_name,
    scikit_multilabel,
    scikit,
    pipeline,
    network,
    function,
)

PROMPTED: tuple[Adapter, ...] = (url, zero_shot, local_chat)
"""Those that read `--prompt`."""
