"""What makes hardened weights harder: the runs behind docs/hardened-weights.md.

python -m benchmarks.ablation --data FOLDER [--device cuda] [MODEL/TRAINING ...]

No version has a guard. A stopped run keeps its finished models, and resumes its audit.
"""

import argparse
import json
import time
from itertools import product
from pathlib import Path

import textarmor
from benchmarks.figures import arguments, record
from benchmarks.one_edit import broken_share
from textarmor.data.options import ReadOptions
from textarmor.tasks.reading import read_dataset

MODELS = {
    "gru-ag": ("gru", "ag_news"),
    "minilm-sst2": ("sentence-transformers/all-MiniLM-L6-v2", "sst2_sentences"),
    "tiny-sst2": ("google/bert_uncased_L-2_H-128_A-2", "sst2_sentences"),
}
TRAININGS = {
    "plain": None,
    "hardened": {},
    "no-search": {"search": 0},
    "no-consistency": {"consistency": 0},
    "much-consistency": {"consistency": 19},
    "no-typos": {"beta": 0},
    "no-swaps": {"alpha": 0},
    "no-noise": {"gamma": 0},
    "no-meanings": {"word_meanings": False},
    "paper": {"search": 0, "beta": 0.7, "consistency": 0, "word_meanings": False},
}
WITHIN_BUDGET = "characters,disguise,typo,homoglyph,synonym,contextual,fgsm,pgd"


def trained(model: str, training: str, given: argparse.Namespace) -> dict:
    """Train the version unless that was done, and give its clean accuracy and training time."""
    architecture, name = MODELS[model]
    path = given.out / f"{model}-{training}.json"
    if path.exists():
        return json.loads(path.read_text())
    rows = given.data / name / "train.parquet"
    common = {"device": given.device, "out": given.out / f"{model}-{training}", "overwrite": True}
    start = time.process_time()
    if (settings := TRAININGS[training]) is None:
        result = textarmor.train(architecture, rows, **common)
    else:
        result = textarmor.harden(
            architecture, rows, guard="none", audit_rows=0, **settings, **common
        )
    seconds = time.process_time() - start
    test = textarmor.predict(result, given.data / name / "test.parquet")
    figures = {"accuracy": test.accuracy, "training_cpu_seconds": seconds}
    path.write_text(json.dumps(figures))
    return figures


def attacked(model: str, training: str, given: argparse.Namespace) -> dict:
    """The share of the right test rows that one edit breaks, for each attack and for any."""
    _, name = MODELS[model]
    scope = f"{given.rows}-{given.attacks}"
    audit = textarmor.audit(
        given.out / f"{model}-{training}",
        given.data / name / "test.parquet",
        attacks=given.attacks,
        max_edits=1,
        rows=given.rows,
        judge=False,
        device=given.device,
        out=given.out / f"{model}-{training}-audit-{scope}",
    )
    worst = audit.worst_case_within_budget or audit.worst_case
    return {
        "rows": given.rows,
        "right": worst.correct,
        "broken": worst.rdr,
        "attacks": {attack: figures.rdr for attack, figures in audit.attacks.items()},
    }


def quickly_attacked(model: str, training: str, given: argparse.Namespace) -> dict:
    """The same share under the quick attacker."""
    _, name = MODELS[model]
    test = read_dataset(given.data / name / "test.parquet", ReadOptions())
    opened = textarmor.load_model(given.out / f"{model}-{training}", device=given.device)
    return broken_share(opened, test.examples, given.rows)


if __name__ == "__main__":
    parser = arguments(__doc__, list(map("/".join, product(MODELS, TRAININGS))))
    parser.add_argument("--out", type=Path, default=Path("textarmor-results/ablation"))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--rows", type=int, default=1000, help="test rows to attack")
    parser.add_argument("--attacks", default=WITHIN_BUDGET)
    parser.add_argument("--quick", action="store_true", help="the quick attacker, not the audit")
    given = parser.parse_args()
    for case in given.cases:
        version = (*case.split("/"), given)
        figures = trained(*version)
        if given.quick:
            record("ablation", f"{case}, quick", figures | quickly_attacked(*version))
        else:
            record("ablation", case, figures | attacked(*version))
