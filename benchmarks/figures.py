"""What the benchmarks share: their arguments, and a JSON file of figures for each."""

import argparse
import json
import os
import platform
from pathlib import Path

import torch

from textarmor.runtime.device import has_bf16

FOLDER = Path(__file__).absolute().parent / "figures"


def arguments(description: str, cases=()) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="holds NAME/SPLIT.parquet")
    if cases:
        parser.add_argument("cases", nargs="*", default=list(cases), help=", ".join(cases))
    return parser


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
    lines = (  # one line for each of a case's entries
        f"{json.dumps(name)}: {{\n"
        + ",\n".join(f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in entry.items())
        for name, entry in cases.items()
    )
    path.write_text("{\n" + "\n},\n".join(lines) + "\n}\n}\n")
    print(case, json.dumps(rounded), flush=True)
