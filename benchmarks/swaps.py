"""How many swaps the rules let `contextual` try beyond English, and whether those are valid.

python -m benchmarks.swaps --data FOLDER [--show] [--tuning] [CASE ...]

`--show` prints up to 30 swaps to be read. `swaps_labels.json` holds the model-labelled verdicts on
them, which count only while the sample is the one that was read.
"""

import json
import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

import textarmor
from benchmarks.figures import arguments, record
from benchmarks.languages import CASES, splits
from textarmor.core.caching import run_scope
from textarmor.jobs.files import digest

LABELS = Path(__file__).with_name("swaps_labels.json")
ROWS = {"waimai_zh": 40}  # its swaps are many and slow to check; the others use all their rows
READ = 30


def measure(folder: Path, tuning: bool, show: bool) -> dict:
    """The figures of one data set, on the rows that a logreg gets right."""
    swaps: set[str] = set()

    def note(word: textarmor.Word, options: Sequence[str]) -> Sequence[str]:
        """As the last rule, it sees what all the others allow."""
        before, after = word.source[: word.start], word.source[word.end :]
        swaps.update(f"{before}[{word.text}>{new}]{after}" for new in options)
        return options

    train, test = splits(folder, tuning)
    with tempfile.TemporaryDirectory() as out:
        model = textarmor.train("logreg", train, out=out).folder
        rows = ROWS.get(folder.name)
        result = textarmor.audit(model, test, attacks="contextual", rows=rows, rules=[note])
    sample = random.Random(0).sample(sorted(swaps), min(READ, len(swaps)))
    if show:
        for number, swap in enumerate(sample):
            print(number, swap, flush=True)
    figures = {
        "rows": len(result.rows),
        "right_rows": sum(row.correct for row in result.rows),
        "broken": sum(row.status == "success" for row in result.rows),
        "swaps": len(swaps),
        "sample": digest(sample),
    }
    labels = json.loads(LABELS.read_text()).get(folder.name)
    if labels and labels["sample"] == figures["sample"]:
        figures |= {"read": len(sample), "valid": len(labels["valid"])}
    return figures


if __name__ == "__main__":
    parser = arguments(__doc__, CASES)
    parser.add_argument("--show", action="store_true", help="print the swaps to be read")
    parser.add_argument("--tuning", action="store_true", help="use training rows; record nothing")
    given = parser.parse_args()
    with run_scope():
        for case in given.cases:
            figures = measure(given.data / case, given.tuning, given.show)
            if given.tuning:
                print(case, figures)
            else:
                record("swaps", case, figures)
