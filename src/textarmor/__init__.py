"""Measure how easily a text model is fooled or poisoned. Names are imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textarmor.attacks.recipe import Attack
    from textarmor.core.errors import InputError
    from textarmor.language.words import Word
    from textarmor.loading import load_model
    from textarmor.server.running import serve
    from textarmor.workflows.audit import audit
    from textarmor.workflows.certify import certify
    from textarmor.workflows.demo import demo
    from textarmor.workflows.explain import explain
    from textarmor.workflows.harden import harden
    from textarmor.workflows.outputs import load_result
    from textarmor.workflows.poison import poison
    from textarmor.workflows.predict import predict
    from textarmor.workflows.scan import scan
    from textarmor.workflows.study import study
    from textarmor.workflows.train import train

__all__ = [
    "Attack",
    "InputError",
    "Word",
    "audit",
    "certify",
    "demo",
    "explain",
    "harden",
    "load_model",
    "load_result",
    "poison",
    "predict",
    "scan",
    "serve",
    "study",
    "train",
]

_HOMES = {
    "serve": "server.running",
    "Attack": "attacks.recipe",
    "Word": "language.words",
    "InputError": "core.errors",
    "load_model": "loading",
    "load_result": "workflows.outputs",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("textarmor")
    if name not in __all__:
        raise AttributeError(f"module 'textarmor' has no attribute {name!r}")
    return getattr(import_module(f"textarmor.{_HOMES.get(name, f'workflows.{name}')}"), name)


def __dir__() -> list[str]:
    return __all__
