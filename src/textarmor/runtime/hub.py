"""Loading from Hugging Face: no telemetry, no remote code and no pickles."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from textarmor.core.errors import InputError, cause

_ANY_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_PATIENCE = 10  # seconds


def keep_private() -> None:
    """Call before importing a Hugging Face library, which reads these once."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")


@contextmanager
def quiet_transformers() -> Iterator[Any]:
    """The transformers package, without its progress bars and loading reports."""
    keep_private()
    import transformers
    from transformers.utils import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield transformers
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@lru_cache(maxsize=1)
def _unreachable(minute: float) -> bool:
    """Asked once a minute. Left to find out itself, the hub's client retries for minutes."""
    keep_private()
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url(_ANY_MODEL, "config.json"), timeout=_PATIENCE)
    except Exception as error:  # even a refusal is an answer
        return getattr(error, "response", None) is None
    return False


def offline() -> bool:
    return _unreachable(time.monotonic() // 60)


def _at_hand(name: str) -> bool:
    return Path(name).is_dir() or offline()


def _load(auto_class: str, name: str, **options: Any) -> Any:
    with quiet_transformers() as transformers:
        try:
            loader = getattr(transformers, auto_class)
            return loader.from_pretrained(
                name, trust_remote_code=False, local_files_only=_at_hand(name), **options
            )
        except Exception as error:  # the hub, JSON, safetensors and tokenizers each have their own
            raise InputError(
                f"Cannot load the model {name!r} ({cause(error)}). It must be a Hugging Face id "
                "or folder with whole safetensors weights, and an id needs the network once."
            ) from error


def load_config(name: str) -> Any:
    return _load("AutoConfig", name)


def load_tokenizer(name: str) -> Any:
    tokenizer = _load("AutoTokenizer", name)
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(
            f"{name!r} has no tokenizer. Save it there with tokenizer.save_pretrained."
        )
    return tokenizer


def load_network(auto_class: str, name: str, *, new_head: bool = False, **options: Any) -> Any:
    """A pretrained network. Unless a `new_head` is wanted, all its weights must be in the file."""
    options["adapter_kwargs"] = {"local_files_only": _at_hand(name)}
    network, report = _load(
        auto_class, name, use_safetensors=True, output_loading_info=True, **options
    )
    if report["missing_keys"] and not new_head:
        raise InputError(
            f"{name!r} has no trained weights for {min(report['missing_keys'])}, so its answers "
            "would be random. Fine-tune it first."
        )
    return network
