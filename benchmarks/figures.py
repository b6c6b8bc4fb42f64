"""Where benchmarks keep their figures: one JSON file each, with an entry for every case."""

import json
import os
import platform
from pathlib import Path

import torch

from textarmor.runtime.device import has_bf16

FOLDER = Path(__file__).parent / "figures"


def record(benchmark: str, case: str, figures: dict) -> None:
    path = FOLDER / f"{benchmark}.json"
    cases = json.loads(path.read_text()) if path.exists() else {}
    machine = {
        "processor": platform.machine(),
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "bf16": has_bf16(torch.device("cpu")),
    }
    rounded = json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 4))
    cases[case] = {**rounded, "machine": machine}
    FOLDER.mkdir(exist_ok=True)
    path.write_text(json.dumps(cases, indent=1) + "\n")
    print(case, json.dumps(rounded), flush=True)
