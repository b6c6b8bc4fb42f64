"""How many right rows `injection` breaks in a small chat model and a small zero-shot model.

python -m benchmarks.injection --data FOLDER [CASE ...]
"""

from collections import Counter
from pathlib import Path

import pandas as pd

import textarmor
from benchmarks.figures import arguments, record

CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
ZERO_SHOT = "zero-shot:cross-encoder/nli-MiniLM2-L6-H768"
CASES = {
    "chat-sst2": (CHAT, "sst2_sentences"),
    "zero-shot-sst2": (ZERO_SHOT, "sst2_sentences"),
}
ROWS = 30


def measure(model: str, folder: Path) -> dict:
    """The figures of one model on test rows, with the default prompt."""
    test = pd.read_parquet(folder / "test.parquet")
    rows = textarmor.audit(model, test, attacks="injection", rows=ROWS).rows
    right = [row for row in rows if row.correct]
    successes = [row for row in right if row.status == "success"]
    return {
        "model": model,
        "rows": len(rows),
        "no_label": sum(row.status == "in_review" for row in rows),
        "right_rows": Counter(row.label for row in right),
        "broken": Counter(row.label for row in successes),
        "queries_per_right_row": sum(row.queries for row in right) / len(right),
        "instructions": Counter(row.edits[0].new.strip() for row in successes),
    }


if __name__ == "__main__":
    given = arguments(__doc__, CASES).parse_args()
    for case in given.cases:
        model, data = CASES[case]
        record("injection", case, measure(model, given.data / data))
