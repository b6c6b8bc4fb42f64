"""Every command on a small input and on one ten times as large: time, memory, and our own share.

python -m benchmarks.commands --data FOLDER [CASE ...]
"""

import multiprocessing
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import chdir, contextmanager
from pathlib import Path

import pandas as pd

import textarmor
from benchmarks.figures import arguments, record

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
BACKDOOR = {"kind": "backdoor", "rate": 0.05, "trigger": "zq", "target": "positive"}
CASES = {  # what comes before the data, the data, its large size, and flags
    "predict": (["cnn"], "imdb/test", 25_000, {}),
    "predict-transformer": ([DISTILBERT], "sst2/train", 10_000, {}),
    "train": (["cnn"], "imdb/test", 25_000, {}),
    "poison": ([], "imdb/test", 25_000, BACKDOOR),
    "scan": ([], "imdb/test", 25_000, {}),
    "study": (["logreg.toml"], "imdb/test", 25_000, {"jobs": 1}),
    "study-cnn": (["cnn.toml"], "imdb/test", 25_000, {"jobs": 1}),
    "explain": (["cnn"], "imdb/test", 20, {"samples": 1000}),
    "audit": ([DISTILBERT], "sst2/train", 150, {"attacks": "typo,synonym"}),
    "harden": (["mlp"], "imdb/test", 25_000, {"audit_rows": 0}),
    "harden-cnn": (["cnn"], "imdb/test", 25_000, {"audit_rows": 0}),
    "certify-masking": (["cnn"], "imdb/test", 200, {}),
    "certify": (["votes"], "imdb/test", 25_000, {"attack_rows": 0}),
}
STUDIES = {
    "logreg": 'poisons = ["flip", "insert"]\nrates = [0.1, 0.3]\nseeds = [0, 1]',
    "cnn": 'poisons = ["insert"]\nrates = [0.3]\nexplain_rows = 0\nthreads = 2',
}

_LIBRARIES = re.compile(r"/(torch|transformers|tokenizers|numpy|scipy|sklearn|pyarrow)/")
_MODEL_CALLS = {"Model.predict", "NetworkModel.gradients", "Encoder.run"}
# A process inherits its parent's peak, so a small one stands between.
_WITH_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


@contextmanager
def sampling():
    """Seconds inside the model or a numeric library, under None, and in each function of ours.

    An operator or method of an array has no frame of its own, so it counts as ours.
    """

    def sample(_, frame) -> None:
        nonlocal last
        owner = "other"
        while frame and owner:
            code = frame.f_code
            if _LIBRARIES.search(code.co_filename) or code.co_qualname in _MODEL_CALLS:
                owner = None
            elif owner == "other" and "/textarmor/" in code.co_filename:
                owner = code.co_qualname
            frame = frame.f_back
        seconds[owner] += (now := time.perf_counter()) - last
        last = now

    seconds, last = Counter(), time.perf_counter()
    signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    try:
        yield seconds
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def call_of(case: str, file: str) -> tuple[str, list[str], dict]:
    command, (first, _, _, flags) = case.partition("-")[0], CASES[case]
    flags = {**flags, "out": "out.csv" if command == "poison" else "out"}
    if command == "study":
        return command, first, {**flags, "train": file, "test": file}
    return command, [*first, file], flags


def through_the_command(case: str, file: str) -> dict:
    command, given, flags = call_of(case, file)
    words = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    start = time.perf_counter()
    line = [sys.executable, "-m", "textarmor", command, *given, *words, "--overwrite"]
    peak = subprocess.check_output([sys.executable, "-c", _WITH_PEAK, *line])
    return {"command": time.perf_counter() - start, "peak_mb": int(peak) / 1024}


def through_python(case: str, files: list[str]) -> list[dict]:
    """After a first call on other rows, which does the imports."""
    found = []
    for file in files:
        command, given, flags = call_of(case, file)
        with sampling() as seconds:
            getattr(textarmor, command)(*given, **flags, overwrite=True)
        total, _ = seconds.total(), seconds.pop(None, 0)
        largest = {name: spent / total for name, spent in seconds.most_common(4)}
        found.append({"python": total, "own_share": seconds.total() / total, "in": largest})
    return found[1:]


def measure(case: str, data) -> dict:
    first, source, large, _ = CASES[case]
    if case in ("predict", "explain", "certify", "certify-masking") and not Path(first[0]).exists():
        train = [*first, data / "imdb/train.parquet", "--rows=2000", f"--out={first[0]}"]
        subprocess.run([sys.executable, "-m", "textarmor", "train", *train], check=True)
    frame = pd.read_parquet(data / f"{source}.parquet")[["text", "label"]]
    parts = {"first": frame[-min(large // 10, 200) :], "small": frame[: large // 10]}
    for name, part in (parts | {"large": frame[:large]}).items():
        part.to_csv(f"{name}.csv", index=False)
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        timed = fresh.apply(through_python, [case, ["first.csv", "small.csv", "large.csv"]])
    return {
        size: {"rows": rows, **through_the_command(case, f"{size}.csv"), **own}
        for size, rows, own in zip(("small", "large"), (large // 10, large), timed, strict=True)
    }


if __name__ == "__main__":
    given = arguments(__doc__, CASES).parse_args()
    data = given.data.resolve()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for model, grid in STUDIES.items():
            Path(f"{model}.toml").write_text(f'models = ["{model}"]\n{grid}')
        for chosen in given.cases:
            record("commands", chosen, measure(chosen, data))
