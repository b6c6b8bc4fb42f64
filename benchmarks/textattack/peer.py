"""Runs in TextAttack's environment: reads a job as JSON, and prints its rows as JSON."""

import json
import random
import resource
import sys
import time

import nltk
import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from victims import CLASSES, TRANSFORMER, tfidf_pipeline

nltk.download = lambda *_, **__: True  # the data is installed; TextAttack would fetch it again

import textattack  # noqa: E402
from textattack.constraints.overlap import MaxWordsPerturbed  # noqa: E402
from textattack.constraints.semantics.sentence_encoders import SBERT, UniversalSentenceEncoder  # noqa: E402
from textattack.models.wrappers import HuggingFaceModelWrapper, ModelWrapper  # noqa: E402

SIMILARITY = "sentence-transformers/all-MiniLM-L6-v2"
RECIPES = {
    "typo": textattack.attack_recipes.DeepWordBugGao2018,
    "synonym": textattack.attack_recipes.PWWSRen2019,
    "contextual": textattack.attack_recipes.BAEGarg2019,
}


class PaddedToLongest(HuggingFaceModelWrapper):
    """TextAttack's own wrapper pads every text to 512 tokens."""

    @torch.inference_mode()
    def __call__(self, texts):
        inputs = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        return self.model(**inputs).logits.numpy()


class Pipeline(ModelWrapper):
    def __init__(self, pipeline):
        self.model = pipeline

    def __call__(self, texts):
        return self.model.predict_proba(texts)


def without_tensorflow(constraint):
    """BAE's sentence encoder gives way to the one that both tools use, with the same settings."""
    if not isinstance(constraint, UniversalSentenceEncoder):
        return constraint
    names = "threshold metric compare_against_original window_size skip_text_shorter_than_window"
    return SBERT(
        model_name=SIMILARITY, **{name: getattr(constraint, name) for name in names.split()}
    )


def build(job: dict) -> textattack.Attack:
    if job["train"]:
        victim = Pipeline(tfidf_pipeline(job["train"]))
    else:
        wrapper = HuggingFaceModelWrapper if job["as_installed"] else PaddedToLongest
        network = AutoModelForSequenceClassification.from_pretrained(TRANSFORMER).eval()
        victim = wrapper(network, AutoTokenizer.from_pretrained(TRANSFORMER))
    stock = RECIPES[job["attack"]].build(victim)
    constraints = [  # the cheap ones first
        *stock.pre_transformation_constraints,
        MaxWordsPerturbed(max_num_words=3),
        *map(without_tensorflow, stock.constraints),
        SBERT(model_name=SIMILARITY, threshold=0.85, metric="cosine"),
    ]
    if job["attack"] == "contextual":
        stock.transformation.max_length = 128  # its language model pads to 512 too
    return textattack.Attack(
        stock.goal_function, constraints, stock.transformation, stock.search_method
    )


def main() -> None:
    job = json.load(sys.stdin)
    attack = build(job)
    attack.attack("a fine film", 1)  # whatever loads lazily does so outside the timing
    rows = []
    for row, (text, label) in enumerate(job["rows"]):
        random.seed(row)
        np.random.seed(row)
        start = time.perf_counter()
        result = attack.attack(text, CLASSES.index(label))
        rows.append(
            {
                "seconds": time.perf_counter() - start,
                "status": type(result).__name__.removesuffix("AttackResult"),
                "queries": result.num_queries,
                "adversarial": result.perturbed_result.attacked_text.text,
            }
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print("\n" + json.dumps({"rows": rows, "peak_mb": peak}))


if __name__ == "__main__":
    main()
