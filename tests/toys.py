"""Models and data small enough that the right answer is known."""

import json
import re
from itertools import product
from pathlib import Path

import numpy as np
from scipy.special import expit

from textarmor.data.options import ReadOptions
from textarmor.tasks.reading import read_dataset

TESTS = Path(__file__).parent
CLASSES = ["negative", "positive"]


def linear(weights, bias=0.0):
    """A bag-of-words model: the log-odds of `positive` are the sum of its words' weights."""

    def model(texts):
        sums = [sum(weights.get(w, 0) for w in re.findall(r"\w+", t.lower())) for t in texts]
        chance = expit(np.array(sums) + bias)
        return np.c_[1 - chance, chance]

    return model


keyword = linear({"wonderful": 6}, bias=-3)


class Counting:
    """Wraps a model, keeps every text that it is given, and can be interrupted."""

    def __init__(self, model, interrupt_after=None):
        self.model, self.seen, self.interrupt_after = model, [], interrupt_after

    def __call__(self, texts):
        if self.interrupt_after and len(self.seen) > self.interrupt_after:
            raise KeyboardInterrupt
        self.seen += texts
        return self.model(texts)


_FRAMES = (
    "the acting in this {} is {} from the first scene to the last",
    "my friends and i thought that the {} was {} and we talked about it all evening",
    "all in all the {} we saw on sunday at the old cinema was {}",
)
_THINGS = ("film", "story", "play", "show")


def reviews(good=("wonderful",), bad=("long",)):
    return [
        (frame.format(thing, word), label)
        for frame, thing in product(_FRAMES, _THINGS)
        for label, words in (("positive", good), ("negative", bad))
        for word in words
    ]


def read_rows(folder):
    return [json.loads(line) for line in (folder / "rows.jsonl").read_text().splitlines()]


def read_result(folder):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads((folder / "result.json").read_text(), parse_constant=refuse)


def noisy_reviews(rows, classes=2, seed=0):
    """Random words, a few of which lean to the row's class."""
    rng = np.random.default_rng(seed)
    data = []
    for label in rng.integers(classes, size=rows):
        leaning = np.where(rng.random(4) < 0.85, label, rng.integers(classes, size=4))
        words = [f"sign{c}x{rng.integers(6)}" for c in leaning]
        words += [f"word{i}" for i in rng.integers(150, size=8)]
        data.append((" ".join(rng.permutation(words)), [*CLASSES, "third"][label]))
    return data


def tagged_sentences():
    frames = ("we saw {} in the {} .", "{} talked about the {} all evening .", "the {1} was {0} .")
    rows = []
    for frame, name, place in product(
        frames, ("ann", "bob", "eve"), ("old cinema", "scene", "play")
    ):
        marked = frame.format(
            f"{name}/B-PER",
            place.replace(" ", "/B-LOC ") + ("/I-LOC" if " " in place else "/B-LOC"),
        )
        words = [word.partition("/") for word in marked.split()]
        rows.append({"tokens": [w for w, *_ in words], "tags": [t or "O" for *_, t in words]})
    return rows


def read_data(source, *, need_label=True, tags=(), **options):
    return read_dataset(source, ReadOptions(**options), need_label=need_label, names=tags)
