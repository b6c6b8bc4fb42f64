"""Measure how easily a text model is fooled or poisoned. Names are imported on first use."""

lazy from textarmor.attacks.recipe import Attack
lazy from textarmor.commands.audit.run import audit
lazy from textarmor.commands.certify.run import certify
lazy from textarmor.commands.demo.run import demo
lazy from textarmor.commands.explain.run import explain
lazy from textarmor.commands.harden.run import harden
lazy from textarmor.commands.loading import load_model
lazy from textarmor.commands.poison.run import poison
lazy from textarmor.commands.predict.run import predict
lazy from textarmor.commands.results import load_result
lazy from textarmor.commands.scan.run import scan
lazy from textarmor.commands.serve.run import serve
lazy from textarmor.commands.study.run import study
lazy from textarmor.commands.train.run import train
lazy from textarmor.core.errors import InputError
lazy from textarmor.text.words import Word

__version__ = "0.4.0"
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
