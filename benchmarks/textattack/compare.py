"""textarmor's audit beside TextAttack, on the same rows and limits.

    python -m benchmarks.textattack.compare --data FOLDER --peer PYTHON [CASE ...]

Each tool runs its whole search, so that no setting is picked on the rows that are reported.
"""

import json
import os
import resource
import subprocess
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pandas as pd
import torch

import textarmor
from benchmarks.figures import arguments, record
from benchmarks.textattack.victims import TRANSFORMER, tfidf_pipeline
from textarmor.core.edits import Edit
from textarmor.text.judge import load_judge

SECOND_JUDGE = "cross-encoder/nli-MiniLM2-L6-H768"


class Case(NamedTuple):
    attack: str
    test: str
    rows: int
    most_words: int | None = None
    train: str | None = None
    """The TF-IDF pipeline's training data. Without it, the victim is the transformer."""
    as_installed: int = 0
    """Rows on which to time the peer with its own padding too."""


CASES = {
    "sst2-typo": Case("typo", "sst2/validation", 100, as_installed=3),
    "sst2-synonym": Case("synonym", "sst2/validation", 100),
    "imdb-typo": Case("typo", "imdb/test", 50, most_words=80),
    "imdb-synonym": Case("synonym", "imdb/test", 50, most_words=80),
    "tfidf-imdb-typo": Case("typo", "imdb/test", 50, train="imdb/train"),
    "tfidf-imdb-synonym": Case("synonym", "imdb/test", 50, most_words=150, train="imdb/train"),
    "tfidf-sst2-typo": Case("typo", "sst2/validation", 100, train="sst2_sentences/train"),
    "tfidf-sst2-synonym": Case("synonym", "sst2/validation", 50, train="sst2_sentences/train"),
}


def run_peer(python: str, **job) -> dict:
    script = Path(__file__).with_name("peer.py")
    done = subprocess.run([python, script], input=json.dumps(job), capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def meaning(pairs: list[tuple[str, str]], rows: int) -> dict:
    """Both judges' opinion of the successes. No search calls either."""
    changes = [(text, (Edit(0, len(text), adversarial),)) for text, adversarial in pairs]
    cpu = torch.device("cpu")
    judges = {"judge": load_judge(cpu), "second_judge": load_judge(cpu, SECOND_JUDGE)}
    kept = {name: sum(judge.keeps_meaning(changes)) for name, judge in judges.items()}
    return {"successes": len(pairs), "rows": rows, "kept": kept}


def compare(name: str, case: Case, data: Path, python: str) -> dict:
    test = pd.read_parquet(data / f"{case.test}.parquet")
    if case.most_words:
        test = test[test["text"].str.split().str.len() <= case.most_words]
    rows = list(zip(test["text"], test["label"], strict=True))[: case.rows]
    train = case.train and str(data / f"{case.train}.parquet")
    job = {"attack": case.attack, "train": train}

    peer = run_peer(python, **job, rows=rows, as_installed=False)
    tried = [row for row in peer["rows"] if row["status"] != "Skipped"]
    wins = sum(row["status"] == "Successful" for row in tried)
    seconds = sum(row["seconds"] for row in peer["rows"])
    model = textarmor.load_model(tfidf_pipeline(train) if train else TRANSFORMER)

    def ours(**settings) -> dict:
        result = textarmor.audit(
            model,
            rows,
            attacks=[case.attack],
            min_similarity=0.85,
            language_rules=False,
            **settings,
        )
        figures = result.attacks[case.attack]
        return {"successes": figures.broken, "queries": figures.queries, "seconds": figures.seconds}

    default = ours()
    figures = {
        "rows": len(rows),
        "correct": len(tried),
        "peer": {
            "successes": wins,
            "queries": sum(row["queries"] for row in tried) / len(tried),
            "seconds": seconds,
            "peak_mb": peer["peak_mb"],
        },
        "default_effort": default,
        "speed_up": seconds / default["seconds"],
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }
    with mock.patch.dict(os.environ, TEXTARMOR_BF16="0"):
        fast, model = model, textarmor.load_model(tfidf_pipeline(train) if train else TRANSFORMER)
        ours(max_queries=4)  # warms the model up
        figures["without_bf16"] = plain = ours()
        figures["speed_up_without_bf16"] = seconds / plain["seconds"]
    model = fast
    if few := case.as_installed:
        stock = run_peer(python, **job, rows=rows[:few], as_installed=True)
        slow, fast = (sum(row["seconds"] for row in run["rows"][:few]) for run in (stock, peer))
        figures["as_installed"] = {"rows": few, "slower_by": slow / fast}
    if name == "sst2-synonym":
        strict = textarmor.audit(model, rows, attacks=["synonym"]).rows
        theirs = zip(rows, peer["rows"], strict=True)
        figures["meaning"] = {
            "default_rules": meaning(
                [(row.text, row.adversarial) for row in strict if row.status == "success"],
                len(tried),
            ),
            "peer": meaning(
                [
                    (text, row["adversarial"])
                    for (text, _), row in theirs
                    if row["status"] == "Successful"
                ],
                len(tried),
            ),
        }
    return figures


if __name__ == "__main__":
    parser = arguments(__doc__, CASES)
    parser.add_argument("--peer", required=True, help="the Python of TextAttack's environment")
    given = parser.parse_args()
    for chosen in given.cases:
        found = compare(chosen, CASES[chosen], given.data, given.peer)
        if chosen != given.cases[0]:  # a peak covers the whole process, and its children inherit it
            del found["peak_mb"], found["peer"]["peak_mb"]
        record("textattack", chosen, found)
