"""Measure how easily a text model is fooled. Each name is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textarmor.core.audit import AuditResult
    from textarmor.core.errors import InputError
    from textarmor.core.prediction import PredictResult
    from textarmor.loading import load_model
    from textarmor.workflows.audit import audit
    from textarmor.workflows.demo import demo
    from textarmor.workflows.predict import predict

__all__ = ["AuditResult", "InputError", "PredictResult", "audit", "demo", "load_model", "predict"]

_HOMES = {
    "AuditResult": "core.audit",
    "InputError": "core.errors",
    "PredictResult": "core.prediction",
    "load_model": "loading",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'textarmor' has no attribute {name!r}")
    return getattr(import_module(f"textarmor.{_HOMES.get(name, f'workflows.{name}')}"), name)


def __dir__() -> list[str]:
    return __all__
