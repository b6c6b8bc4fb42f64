"""Certified accuracy on the first 3,000 test rows, and attacks on certificates and estimates.

python -m benchmarks.certificates --data FOLDER [CASE ...]
"""

import numpy as np
import pandas as pd

import textarmor
from benchmarks.figures import arguments, record

CASES = {  # data, architecture, training, threats, test rows, attacked rows
    "votes-ag": ("ag_news", "votes", {}, ["words", "chars"], 3000, 1000),
    "votes-imdb": ("imdb", "votes", {}, ["words"], 3000, 0),
    "votes-sst2": ("sst2_sentences", "votes", {}, ["words", "chars"], 3000, 0),
    "masked-sst2": ("sst2_sentences", "mlp", {"masked": True}, ["words"], 500, 0),
    "partitions-imdb": ("imdb", "logreg", {"partitions": 700}, ["poison"], 3000, 0),
}


def certified(case: str, data) -> dict:
    name, architecture, training, threats, rows, attacked = CASES[case]
    model = textarmor.train(architecture, data / name / "train.parquet", **training)
    test, figures = pd.read_parquet(data / name / "test.parquet")[:rows], {"seconds": model.seconds}
    for threat in threats:
        result = textarmor.certify(model, test, threat, attack_rows=attacked)
        radii = (0, 10, 50, 100) if threat == "poison" else range(4)
        figures[threat] = {r: result.certified_accuracy.get(r, 0) for r in radii}
        if attacked:
            figures[f"{threat}, attacked"] = result.attacked_accuracy | {
                "broken": result.broken_certificates
            }
    return figures


def estimated_radius(data) -> dict:
    """PGD on the embeddings of a hardened network, inside its margin over its gradient's length."""
    folder, figures = data / "sst2_sentences", {}
    model = textarmor.harden("lstm", folder / "train.parquet", guard="none", audit_rows=0).trained
    texts = list(pd.read_parquet(folder / "test.parquet")["text"][:500])
    pairs = [(int(decided), 1 - int(decided)) for decided in model.predict(texts).decisions]
    start = model.gradients(texts, pairs)
    for share in (0.5, 0.99):
        radii = [share * found.lead / np.linalg.norm(found.gradients) for found in start]
        nudges, moved, broken = (
            [0 * found.gradients for found in start],
            start,
            np.zeros(len(texts), bool),
        )
        for _ in range(20):
            for nudge, found, radius in zip(nudges, moved, radii, strict=True):
                nudge -= 0.2 * radius * found.gradients / (np.linalg.norm(found.gradients) + 1e-30)
                nudge *= radius / max(np.linalg.norm(nudge), radius)
            moved = model.gradients(texts, pairs, nudges)
            broken |= np.array([found.lead < 0 for found in moved])
        figures[f"broken within {share}"] = broken.mean()
    return figures


if __name__ == "__main__":
    given = arguments(__doc__, [*CASES, "estimated-radius"]).parse_args()
    for chosen in given.cases:
        found = certified(chosen, given.data) if chosen in CASES else estimated_radius(given.data)
        record("certificates", chosen, found)
