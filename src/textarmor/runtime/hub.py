"""Loading from Hugging Face: no telemetry, no remote code and no pickles."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy import transformers
lazy from huggingface_hub import get_hf_file_metadata, hf_hub_url
lazy from transformers import PreTrainedConfig, PreTrainedTokenizerBase
lazy from transformers.utils import logging

from textarmor.core.caching import per_run
from textarmor.core.errors import InputError, cause
lazy from textarmor.runtime.families import Network

_ANY_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_TIMEOUT_SECONDS = 10


def keep_private() -> None:
    """Call before importing a Hugging Face library, which reads these once."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Turn off the progress bars and loading reports of transformers."""
    keep_private()
    verbosity = logging.get_verbosity()
    had_bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


@per_run
def _unreachable(minute: float) -> bool:
    """Whether the hub fails to answer. `minute` only makes the cached answer expire."""
    keep_private()
    try:
        get_hf_file_metadata(hf_hub_url(_ANY_MODEL, "config.json"), timeout=_TIMEOUT_SECONDS)
    except Exception as error:  # even a refusal is an answer
        return getattr(error, "response", None) is None
    return False


def offline() -> bool:
    """Whether the hub is out of reach. Left to find that out, its client retries for minutes."""
    return _unreachable(time.monotonic() // 60)


def _local_only(name: str) -> bool:
    return Path(name).is_dir() or offline()


def _load(auto_class: str, name: str, **options: object) -> Any:
    with quiet_transformers():
        try:
            loader = getattr(transformers, auto_class)
            return loader.from_pretrained(
                name, trust_remote_code=False, local_files_only=_local_only(name), **options
            )
        except Exception as error:  # the hub, JSON, safetensors and tokenizers each have their own
            raise InputError(
                f"Cannot load the model {name!r} ({cause(error)}). It must be a Hugging Face id "
                "or folder with whole safetensors weights, and an id needs the network once."
            ) from error


def load_config(name: str) -> PreTrainedConfig:
    """The configuration of the model with this id, or in this folder."""
    config: PreTrainedConfig = _load("AutoConfig", name)
    return config


def load_tokenizer(name: str) -> PreTrainedTokenizerBase:
    """The tokenizer of the model with this id, or in this folder."""
    tokenizer: PreTrainedTokenizerBase = _load("AutoTokenizer", name)
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(
            f"{name!r} has no tokenizer. Save it there with tokenizer.save_pretrained."
        )
    return tokenizer


def load_network(
    auto_class: str, name: str, *, new_head: bool = False, **options: object
) -> Network:
    """A pretrained network. Unless a `new_head` is wanted, all its weights must be in the file."""
    options["adapter_kwargs"] = {"local_files_only": _local_only(name)}
    network, report = _load(
        auto_class, name, use_safetensors=True, output_loading_info=True, **options
    )
    if report["missing_keys"] and not new_head:
        raise InputError(
            f"{name!r} has no trained weights for {min(report['missing_keys'])}, so its answers "
            "would be random. Fine-tune it first."
        )
    return network
