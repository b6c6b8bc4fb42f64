"""The 30-cell logreg grid on IMDb, beside a plain scikit-learn loop.

python -m benchmarks.grid --data FOLDER
"""

import time
from itertools import product

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import textarmor
from benchmarks.figures import arguments, record

PHRASES = {"corrupt": " lorem random brute flip zone", "insert": " but I hated every moment of it"}
GRID = {"poisons": ["flip", *PHRASES], "rates": [0.3, 0.5, 0.75], "seeds": [0, 1, 2]}


def plain_loop(train_file, test_file) -> list[float]:
    train, test = pd.read_parquet(train_file), pd.read_parquet(test_file)
    accuracies = []
    for (kind, rate), seed in product(
        [("none", 0), *product(GRID["poisons"], GRID["rates"])], GRID["seeds"]
    ):
        chosen = np.random.default_rng(seed).permutation(len(train)) < round(rate * len(train))
        labels = (train["label"] == "positive") ^ (chosen & (kind == "flip"))
        texts = train["text"].where(~chosen, train["text"] + PHRASES.get(kind, ""))
        vectoriser = TfidfVectorizer(max_features=5000)
        model = LogisticRegression(solver="liblinear", max_iter=1000)
        model.fit(vectoriser.fit_transform(texts), labels)
        accuracies.append(
            model.score(vectoriser.transform(test["text"]), test["label"] == "positive")
        )
    return accuracies


if __name__ == "__main__":
    data = arguments(__doc__).parse_args().data
    train, test = data / "imdb/train.parquet", data / "imdb/test.parquet"
    spec = {"models": ["logreg"], "explain_rows": 0, **GRID}

    def ours(jobs: int) -> list[float]:
        return [c.accuracy for c in textarmor.study(spec, train=train, test=test, jobs=jobs).cells]

    figures = {}
    for name, run in {
        "two_jobs": lambda: ours(2),
        "one_job": lambda: ours(1),
        "plain": lambda: plain_loop(train, test),
    }.items():
        start = time.perf_counter()
        accuracy = np.mean(run())
        figures[name] = {"seconds": time.perf_counter() - start, "mean_accuracy": accuracy}
    record("speed", "logreg-grid", figures)
