"""Certified accuracy on the first 3,000 test rows, and attacks on certificates and estimates.

python -m benchmarks.certificates --data FOLDER [CASE ...]
"""

from collections import Counter

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

import textarmor
from benchmarks.figures import arguments, record
from textarmor.models.architectures.vote_table import words_of

CASES = {  # data, architecture, training, threats, test rows
    "votes-ag": ("ag_news", "votes", {}, ["words", "chars"], 3000),
    "votes-imdb": ("imdb", "votes", {}, ["words"], 3000),
    "votes-sst2": ("sst2_sentences", "votes", {}, ["words", "chars"], 3000),
    "masked-sst2": ("sst2_sentences", "mlp", {"masked": True}, ["words"], 500),
    "partitions-imdb": ("imdb", "logreg", {"partitions": 700}, ["poison"], 3000),
}


def certified(case: str, data) -> dict:
    name, architecture, training, threats, rows = CASES[case]
    model = textarmor.train(architecture, data / name / "train.parquet", **training)
    test, figures = pd.read_parquet(data / name / "test.parquet")[:rows], {"seconds": model.seconds}
    for threat in threats:
        result = textarmor.certify(model, test, threat, attack_rows=0)
        radii = (0, 10, 50, 100) if threat == "poison" else range(4)
        figures[threat] = {r: result.certified_accuracy.get(r, 0) for r in radii}
    return figures


def soundness(data) -> dict:
    """Every attack that applies, with no rule, similarity or query limit, against both kinds."""
    model = textarmor.train("votes", data / "ag_news/train.parquet")
    test = pd.read_parquet(data / "ag_news/test.parquet")[:1000]
    unlimited = {"language_rules": False, "min_similarity": 0, "judge": False}
    wins = [row for row in textarmor.audit(model, test, **unlimited).rows if row.adversarial]
    figures = {"successes": Counter(row.attack for row in wins)}
    for threat, units in (("words", words_of), ("chars", str)):
        radii = [row.radius for row in textarmor.certify(model, test, threat, attack_rows=0).rows]
        gaps = [
            Levenshtein.distance(units(row.text), units(row.adversarial)) - radii[row.row]
            for row in wins
        ]
        figures[threat] = {"broken": sum(gap <= 0 for gap in gaps), "just_outside": gaps.count(1)}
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
    checks = {"soundness": soundness, "estimated-radius": estimated_radius}
    given = arguments(__doc__, [*CASES, *checks]).parse_args()
    for chosen in given.cases:
        found = certified(chosen, given.data) if chosen in CASES else checks[chosen](given.data)
        record("certificates", chosen, found)
