"""The adapters. A source is offered to each in turn, so the least demanding come last."""

from textarmor.models.adapters import (
    function,
    hub_name,
    network,
    opened,
    pipeline,
    scikit,
    url,
)
from textarmor.models.adapters.adapter import Adapter

ADAPTERS: tuple[Adapter, ...] = (
    opened,
    url,
    hub_name,
    scikit,
    pipeline,
    network,
    function,
)

PROMPTED: tuple[Adapter, ...] = (url,)
"""Those that read `--prompt`."""
