"""Our attacks that have a word budget, beside the union of DeepWordBug, PWWS and BAE.

python -m benchmarks.textattack.suite --data FOLDER --peer PYTHON
"""

import pandas as pd

import textarmor
from benchmarks.figures import arguments, record
from benchmarks.textattack.compare import run_peer
from benchmarks.textattack.victims import TRANSFORMER

BUDGETED = ["synonym", "typo", "homoglyph", "evasion", "fgsm", "pgd", "contextual"]
LIMITS = {"min_similarity": 0.85, "language_rules": False}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--peer", required=True, help="the Python of TextAttack's environment")
    given = parser.parse_args()
    test = pd.read_parquet(given.data / "sst2/validation.parquet")[:60]
    rows = list(zip(test["text"], test["label"], strict=True))
    figures, held = {}, set(range(len(rows)))
    for attack in ("typo", "synonym", "contextual"):
        found = run_peer(given.peer, attack=attack, train=None, rows=rows, as_installed=False)[
            "rows"
        ]
        held &= {i for i, row in enumerate(found) if row["status"] == "Failed"}
        figures[f"peer {attack}"] = {
            "successes": sum(row["status"] == "Successful" for row in found),
            "seconds": sum(row["seconds"] for row in found),
        }
    seconds = sum(peer["seconds"] for peer in figures.values())
    figures["peer union"] = {"robust_accuracy": len(held) / len(rows), "seconds": seconds}

    model = textarmor.load_model(TRANSFORMER)
    result = textarmor.audit(model, rows, attacks=BUDGETED, **LIMITS)
    figures["our union"] = {
        "robust_accuracy": result.worst_case_within_budget.robust_accuracy,
        "seconds": sum(own.seconds for own in result.attacks.values()),
        "successes": {name: own.broken for name, own in result.budgets[3].attacks.items()},
    }
    record("textattack", "suite", figures)
