"""Where networks run, and in what precision a search may run them."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from getpass import getuser
from itertools import cycle
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from textarmor.core.errors import InputError


def pick_device(name: str = "auto") -> torch.device:
    """The device that `--device` names. `auto` is the first of CUDA, MPS and the CPU."""
    counts = {"cuda": torch.cuda.device_count(), "mps": torch.mps.device_count(), "cpu": 1}
    kinds = [kind for kind, count in counts.items() if count]
    if name == "auto":
        return torch.device(kinds[0])
    numbered = [f"{kind}:{index}" for kind in kinds for index in range(counts[kind])]
    if name.lower() not in (*kinds, *numbered):
        raise InputError(f"There is no device {name!r} here. Use auto or {' or '.join(kinds)}.")
    return torch.device(name.lower())


@contextmanager
def reserved_gpu() -> Iterator[str]:
    """A GPU that no other unit of this user's work on this machine holds. It waits for one."""
    folder = Path(tempfile.gettempdir())
    for index in cycle(range(torch.cuda.device_count())):
        name = f"textarmor-{getuser()}-{torch.cuda.get_device_properties(index).uuid}.lock"
        try:
            lock = FileLock(folder / name).acquire(timeout=0.1)
        except Timeout:
            continue
        with lock:
            yield f"cuda:{index}"
        return
    raise InputError("This worker has no GPU. Use --device cpu.")


def has_bf16(device: torch.device) -> bool:
    """Whether the hardware has bf16 instructions. Emulated bf16 is slower than fp32."""
    if os.environ.get("TEXTARMOR_BF16") == "0":
        return False
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    if device.type == "cpu":
        return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())
    return False


def fastest_dtype(device: torch.device) -> torch.dtype:
    """The precision for a helper model, whose outputs only guide a search."""
    return torch.bfloat16 if has_bf16(device) else torch.float32


def token_budget(device: torch.device) -> int:
    """Tokens in a batch: on a CPU, few enough for the activations to stay in its cache."""
    return 2048 if device.type == "cpu" else 16384
