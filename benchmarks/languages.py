"""How many of a logreg's right rows `typo` breaks beyond English, and whether those still read.

python -m benchmarks.languages --data FOLDER [--show] [--tuning] [CASE ...]

`--show` prints the 50 successes to be read. `languages_labels.json` holds the model-labelled
verdicts on them, which count only while the sample is the one that was read.
"""

import json
import random
import tempfile
from pathlib import Path

import pandas as pd

import textarmor
from benchmarks.figures import arguments, record
from textarmor.core.caching import run_scope
from textarmor.jobs.files import digest

CASES = ("tweet_sentiment_de", "tweet_sentiment_es", "tweet_sentiment_fr", "waimai_zh")
LABELS = Path(__file__).with_name("languages_labels.json")
ROWS = 300
READ = 50
SEEDS = {"waimai_zh": 1}  # its sample of seed 0 was read while the rules were being chosen


def splits(folder: Path, tuning: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows to train on and those to audit. Tuning sees only training rows."""
    train = pd.read_parquet(folder / "train.parquet")
    if not tuning:
        return train, pd.read_parquet(folder / "test.parquet")
    held_out = train.sample(ROWS, random_state=0)
    return train.drop(held_out.index), held_out


def measure(folder: Path, tuning: bool, show: bool) -> dict:
    """The figures of one data set, under the default limits."""
    train, test = splits(folder, tuning)
    seed = SEEDS.get(folder.name, 0)
    with tempfile.TemporaryDirectory() as out:
        model = textarmor.train("logreg", train, out=out).folder
        result = textarmor.audit(model, test, attacks="typo", rows=ROWS, seed=seed)
    right = [row for row in result.rows if row.correct]
    successes = [row for row in right if row.status == "success"]
    sample = random.Random(0).sample(successes, min(READ, len(successes)))
    if show:
        for row in sample:
            print(row.row, " ".join(f"{edit.old}>{edit.new}" for edit in row.edits), "|", row.text)
    figures = {
        "language": result.settings.language,
        "right_rows": len(right),
        "broken": len(successes),
        "broken_share": len(successes) / len(right),
        "sample": digest([row.adversarial for row in sample]),
    }
    labels = json.loads(LABELS.read_text()).get(folder.name)
    if labels and labels["sample"] == figures["sample"]:
        figures["read"] = len(sample)
        figures["read_as_original"] = len(sample) - len(labels["changed_rows"])
    return figures


if __name__ == "__main__":
    parser = arguments(__doc__, CASES)
    parser.add_argument("--show", action="store_true", help="print the successes to be read")
    parser.add_argument("--tuning", action="store_true", help="use training rows; record nothing")
    given = parser.parse_args()
    with run_scope():
        for case in given.cases:
            figures = measure(given.data / case, given.tuning, given.show)
            if given.tuning:
                print(case, figures)
            else:
                record("languages", case, figures)
