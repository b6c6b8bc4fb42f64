"""Loading from Hugging Face: no telemetry, no remote code and no pickles."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

lazy import transformers
lazy from huggingface_hub import file_exists, get_hf_file_metadata, hf_hub_download, hf_hub_url
lazy from transformers import PreTrainedConfig, PreTrainedTokenizerBase
lazy from transformers.utils import logging

from textarmor.core.caching import per_run
from textarmor.core.errors import InputError, cause
lazy from textarmor.runtime import peft_weights
lazy from textarmor.runtime.families import Network

_ANY_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_TIMEOUT_SECONDS = 10
_SAFE_WEIGHTS = ("model.safetensors", "model.safetensors.index.json")
_PICKLED_WEIGHTS = ("pytorch_model.bin", "pytorch_model.bin.index.json")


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


def split_revision(name: str) -> tuple[str, str | None]:
    """`ID@REVISION` as its two parts. A folder has no revision, whatever its name."""
    if Path(name).is_dir():
        return name, None
    model, _, revision = name.partition("@")
    return model, revision or None


def find_file(name: str, filename: str) -> Path | None:
    """A file of the model with this id, or in this folder. None if it cannot be had."""
    if Path(name).is_dir():
        path = Path(name, filename)
        return path if path.exists() else None
    return _downloaded(name, filename)


@per_run
def _downloaded(name: str, filename: str) -> Path | None:
    model, revision = split_revision(name)
    with quiet_transformers():
        try:
            return Path(
                hf_hub_download(model, filename, revision=revision, local_files_only=offline())
            )
        except OSError, ValueError:
            return None


def _load(auto_class: str, name: str, **options: object) -> Any:
    model, revision = split_revision(name)
    with quiet_transformers():
        try:
            return getattr(transformers, auto_class).from_pretrained(
                model,
                revision=revision,
                trust_remote_code=False,
                local_files_only=_local_only(name),
                **options,
            )
        except Exception as error:  # the hub, JSON, safetensors and tokenizers each have their own
            raise InputError(
                f"Cannot load the model {name!r} ({cause(error)}). It must be a Hugging Face id "
                "or folder with whole safetensors weights, and an id needs the network once."
            ) from error


def load_config(name: str) -> PreTrainedConfig:
    """The configuration of the model with this id, or in this folder."""
    adapter = _peft_adapter(name)
    if adapter is None or find_file(name, "config.json"):
        config: PreTrainedConfig = _load("AutoConfig", name)
    else:
        config = _load("AutoConfig", adapter.base)
    return adapter.configure(config) if adapter else config


def load_tokenizer(name: str) -> PreTrainedTokenizerBase:
    """The tokenizer of the model with this id, or in this folder."""
    adapter = _peft_adapter(name)
    if adapter and not find_file(name, "tokenizer_config.json"):
        name = adapter.base
    tokenizer: PreTrainedTokenizerBase = _load("AutoTokenizer", name)
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise InputError(
            f"{name!r} has no tokenizer. Save it there with tokenizer.save_pretrained."
        )
    return tokenizer


def load_network(
    auto_class: str, name: str, *, new_head: bool = False, **options: object
) -> Network:
    """A pretrained network. Unless a `new_head` is wanted, all its weights must be in the files."""
    adapter = _peft_adapter(name)
    if adapter is None:
        network, missing = _load_weights(auto_class, name, **options)
    else:
        network, missing = _load_base(auto_class, name, adapter, **options)
    if missing and not new_head:
        raise InputError(
            f"{name!r} has no trained weights for {min(missing)}, so its answers would be random. "
            "Fine-tune it first."
        )
    with quiet_transformers():
        return adapter.merged_into(network) if adapter else network


def _load_weights(auto_class: str, name: str, **options: object) -> tuple[Network, set[str]]:
    """The network, and the names of those of its weights that are not in the files."""
    options["adapter_kwargs"] = {"local_files_only": _local_only(name)}
    try:
        network, report = _load(
            auto_class, name, use_safetensors=True, output_loading_info=True, **options
        )
    except InputError as error:
        if _has_only_pickled_weights(name):
            raise InputError(
                f"{name!r} has only pytorch_model.bin, a pickle, which is never opened. If you "
                f"trust it, convert it in Python: for each of {auto_class} and AutoTokenizer, "
                f"call from_pretrained({split_revision(name)[0]!r}).save_pretrained('converted'). "
                "Then give that folder."
            ) from error
        raise
    mismatched = {key for key, *_ in report["mismatched_keys"]}
    return network, set(report["missing_keys"]) | mismatched


def _has_only_pickled_weights(name: str) -> bool:
    def has(filename: str) -> bool:
        if _local_only(name):
            return find_file(name, filename) is not None
        model, revision = split_revision(name)
        return file_exists(model, filename, revision=revision)

    with suppress(OSError, ValueError):
        return not any(map(has, _SAFE_WEIGHTS)) and any(map(has, _PICKLED_WEIGHTS))
    return False


def _peft_adapter(name: str) -> peft_weights.PeftAdapter | None:
    """The PEFT adapter with this id or in this folder, if that is what it is."""
    settings = find_file(name, "adapter_config.json")
    is_whole_model = any(Path(name, filename).exists() for filename in _SAFE_WEIGHTS)
    if settings is None or is_whole_model:
        return None
    weights = find_file(name, "adapter_model.safetensors")
    if weights is None:
        raise InputError(
            f"The adapter {name!r} has no adapter_model.safetensors, and a pickle is never opened. "
            "Save it again with PEFT's save_pretrained."
        )
    return peft_weights.PeftAdapter(name, settings, weights)


def _load_base(
    auto_class: str, name: str, adapter: peft_weights.PeftAdapter, **options: object
) -> tuple[Network, set[str]]:
    """The network that the adapter changes, and the weights that neither of them has."""
    config = load_config(name)
    config.update({key: options.pop(key) for key in tuple(options) if hasattr(config, key)})
    options |= {"config": config, "dtype": config.dtype, "ignore_mismatched_sizes": True}
    base, missing = _load_weights(auto_class, adapter.base, **options)
    return base, missing - adapter.replaced_weights
