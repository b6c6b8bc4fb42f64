"""LIME beside the lime package, with each one's distance from a 50,000-sample reference.

python -m benchmarks.explaining --data FOLDER [CASE ...]
"""

import time

import numpy as np
import pandas as pd
import torch
import transformers
from lime.lime_text import LimeTextExplainer

import textarmor
from benchmarks.figures import arguments, record
from benchmarks.textattack.victims import TRANSFORMER, tfidf_pipeline
from textarmor.explanations.drift import drift

TEXTS = 50


def linear(data):
    pipeline = tfidf_pipeline(data / "imdb/train.parquet")
    return (
        pipeline,
        pipeline.predict_proba,
        list(pd.read_parquet(data / "imdb/test.parquet")["text"][:TEXTS]),
    )


def transformer(data):
    tokenizer = transformers.AutoTokenizer.from_pretrained(TRANSFORMER)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(TRANSFORMER).eval()

    @torch.inference_mode()
    def classify(texts):
        batches = (texts[i : i + 64] for i in range(0, len(texts), 64))
        inputs = (tokenizer(batch, padding=True, return_tensors="pt") for batch in batches)
        return torch.cat([network(**batch).logits.softmax(1) for batch in inputs]).numpy()

    sentences = pd.read_parquet(data / "sst2/validation.parquet")["text"]
    return (
        TRANSFORMER,
        classify,
        list(sentences[:TEXTS]),
    )


def compare(source, classify, texts) -> dict:
    samples = 5000 if source is TRANSFORMER else 6500  # to be no further off than the peer
    model = textarmor.load_model(source)
    textarmor.explain(model, ["a first call"])
    found = {"ours": [], "lime": []}
    for text in texts:
        reference = textarmor.explain(model, [text], samples=50_000, seed=1).rows[0]
        label = model.labels.index(reference.prediction)
        for name, rows in found.items():
            start = time.perf_counter()
            if name == "ours":
                weights = textarmor.explain(model, [text], samples=samples).rows[0].weights
            else:
                explainer = LimeTextExplainer(feature_selection="none", random_state=0)
                weights = dict(explainer.explain_instance(text, classify, [label]).as_list(label))
            seconds = time.perf_counter() - start
            pair = np.array([(w, weights.get(word, 0)) for word, w in reference.weights.items()])
            rows.append((seconds, drift(*pair.T)))
    ours, peer = (np.array(rows) for rows in found.values())
    return {
        "texts": len(texts),
        "seconds": {"ours": ours[:, 0].sum(), "lime": peer[:, 0].sum()},
        "distance_x1000": {"ours": 1000 * ours[:, 1].mean(), "lime": 1000 * peer[:, 1].mean()},
        "speed_up": peer[:, 0].sum() / ours[:, 0].sum(),
        "speed_up_by_text": (peer[:, 0] / ours[:, 0]).round(1).tolist(),
    }


if __name__ == "__main__":
    cases = {"linear": linear, "transformer": transformer}
    given = arguments(__doc__, cases).parse_args()
    for case in given.cases:
        record("speed", f"lime-{case}", compare(*cases[case](given.data)))
