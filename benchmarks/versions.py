"""Each command's time beside that of another checkout, as the median of alternating runs.

python -m benchmarks.versions --data FOLDER --before CHECKOUT [CASE ...]
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.figures import arguments, record

RUNS = 5
CASES = {
    "help": "audit --help",
    "train-logreg": "train logreg long.csv --out OUT",
    "train-cnn": "train cnn short.csv --epochs 2 --out OUT",
    "predict": "predict logreg long.csv --out OUT",
    "poison": "poison long.csv --kind flip --rate 0.1 --out OUT.csv",
    "scan": "scan long.csv --rows 2000 --out OUT",
    "explain": "explain logreg long.csv --rows 20 --out OUT",
    "audit": "audit cnn short.csv --rows 30 --attacks typo,synonym --out OUT",
    "harden": "harden logreg short.csv --audit-rows 0 --out OUT",
    "certify": "certify parts short.csv --threat poison --out OUT",
    "study": "study study.toml --jobs 1 --out OUT",
}
MODELS = (
    "train logreg long.csv --out logreg",
    "train cnn short.csv --epochs 2 --out cnn",
    "train logreg short.csv --partitions 20 --out parts",
)
STUDY = """train = "long.csv"
test = "long.csv"
models = ["logreg"]
poisons = ["flip"]
rates = [0.3]
"""


def seconds(checkout: Path, command: str, folder: Path) -> float:
    words = [sys.executable, "-m", "textarmor", *shlex.split(command)]
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve() / "src")}
    start = time.perf_counter()
    subprocess.run(words, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def prepare(data: Path, checkout: Path, folder: Path) -> None:
    for name, source in (("long", "imdb"), ("short", "sst2_sentences")):
        rows = pd.read_parquet(data / source / "train.parquet", columns=["text", "label"])
        rows[:5000].to_csv(folder / f"{name}.csv", index=False)
    (folder / "study.toml").write_text(STUDY)
    for command in MODELS:
        seconds(checkout, command, folder)


if __name__ == "__main__":
    parser = arguments(__doc__, CASES)
    parser.add_argument("--before", type=Path, required=True, help="the other checkout")
    given = parser.parse_args()
    checkouts = {"before": given.before, "now": Path(__file__).parents[1]}
    with tempfile.TemporaryDirectory() as scratch:
        prepare(given.data, given.before, Path(scratch))
        for case in given.cases:
            times = {side: [] for side in checkouts}
            for run in range(RUNS):
                for side, checkout in checkouts.items():
                    command = CASES[case].replace("OUT", f"{case}-{side}-{run}")
                    times[side].append(seconds(checkout, command, Path(scratch)))
            medians = {side: median(own) for side, own in times.items()}
            record("versions", case, medians | {"ratio": medians["now"] / medians["before"]})
