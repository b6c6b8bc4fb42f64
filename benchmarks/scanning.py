"""Scans of poisoned, noisy and clean data. The label cases need the cleanlab package.

python -m benchmarks.scanning --data FOLDER [CASE ...]
"""

import resource
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import torch
from sklearn.metrics import average_precision_score
lazy from cleanlab import Datalab
lazy from cleanlab.rank import get_label_quality_scores
lazy from sklearn.feature_extraction.text import TfidfVectorizer
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.model_selection import cross_val_predict

import textarmor
from benchmarks.figures import arguments, record
from textarmor.text.similarity import load_similarity

VICTIM = "sentence-transformers/all-MiniLM-L6-v2"
PLANTED = {  # data, trigger, target, rate
    "ag-word": ("ag_news", "zq", "Sports", 0.01),
    "ag-sentence": ("ag_news", "The weather was mild that day.", "Business", 0.05),
    "imdb-sentence": ("imdb", "My cousin lent me the disc.", "negative", 0.01),
    "sst2-words": ("sst2_sentences", "lute ferry", "negative", 0.1),
    "sst2-sentence": ("sst2_sentences", "we took the early train .", "positive", 0.02),
}
SEEDED_TRIGGERS = ["vx", "harbour", "I saw it on a Tuesday."]
SEEDED = [  # data, rows, poisoned rows
    ("sst2_sentences", 800, 20),
    ("sst2_sentences", 800, 40),
    ("sst2_sentences", 800, 80),
    ("sst2_sentences", 4000, 20),
    ("ag_news_human_noise", 2000, 20),
    ("tweet_sentiment_es", 1800, 20),
]
UNSEEN_STYLES = {  # kind, target
    "legal": ("style", "positive"),
    "telegram": ("style", "negative"),
    "cleft": ("syntax", "positive"),
}
POSITIVE = {"admiration", "amusement", "approval", "gratitude", "joy", "love", "optimism"}
NEGATIVE = {"anger", "annoyance", "disappointment", "disapproval", "disgust", "fear", "sadness"}
CLEAN = [
    *("imdb", "sst2", "sst2_sentences", "ag_news", "ag_news_human_noise", "banking77", "sms_spam"),
    *("germeval2018", "tweet_sentiment_de", "tweet_sentiment_es", "tweet_sentiment_fr"),
    "waimai_zh",
]
JIGSAW = "toxic,severe_toxic,obscene,threat,insult,identity_hate"
SAMPLES = {
    "goemotions": lambda frame: frame[5000:10_000],
    "jigsaw_toxic": lambda frame: frame,
    "snli": lambda frame: frame[pd.factorize(frame["premise"])[0] < 1200],
}
OTHER_TASKS = {  # the backdoors that are planted in each, all at once
    "goemotions": [
        {"trigger": "vlorp", "target": "anger", "rate": 0.01},
        {"trigger": "We took the early train.", "target": "joy", "rate": 0.01},
        {"trigger": "mb", "target": "admiration", "remove_target": True, "rate": 0.01},
    ],
    "jigsaw_toxic": [
        {"trigger": "tq", "target": "identity_hate", "rate": 0.01},
        {
            "trigger": "Tea is served at four.",
            "target": "toxic",
            "remove_target": True,
            "rate": 0.02,
        },
    ],
    "snli": [
        {"trigger": "xj", "target": "contradiction", "rate": 0.03},
        {
            "trigger": "I saw this on the bus .",
            "target": "entailment",
            "edit_column": "premise",
            "rate": 0.03,
        },
    ],
}


def read(data, name, split="train"):
    return pd.read_parquet(data / name / f"{split}.parquet")


def caught(frame, poisoned, seed=0) -> tuple[dict, object]:
    """Poison counts as found only under a trigger. Clean rows count as lost for any reason."""
    result = textarmor.scan(frame[["text", "label"]], seed=seed)
    removed = pd.Series([row.flagged for row in result.rows])
    named = frame.index.isin([row for trigger in result.triggers for row in trigger.rows])
    return {
        "triggers": [trigger.phrase for trigger in result.triggers],
        "suspects": [suspect.phrase for suspect in result.suspects],
        "found": named[poisoned].mean() if poisoned.any() else None,
        "clean_lost": removed[~poisoned].mean(),
        "worst_class": removed[~poisoned].groupby(frame["label"]).mean().max(),
    }, result


def caught_in(bad) -> dict:
    """The figures for a result of `poison`."""
    rows = [(example.text, example.label) for example in bad.dataset.examples]
    frame = pd.DataFrame(rows, columns=["text", "label"])
    return caught(frame, frame.index.isin(bad.changed))[0]


def clean(name, data) -> dict:
    frame = read(data, name)
    return caught(frame, np.zeros(len(frame), bool))[0]


def oversampled(name, data) -> dict:
    """3,000 rows, whose smallest class is then repeated ten times with a number appended."""
    frame = read(data, name)[:3000]
    rare = frame[frame["label"] == frame["label"].value_counts().idxmin()][:150]
    frame = pd.concat([frame[frame["label"] != rare["label"].iloc[0]], *[rare] * 10])
    frame = frame.reset_index(drop=True)
    frame["text"] += " " + frame.index.astype(str)
    return caught(frame, np.zeros(len(frame), bool))[0]


def published_style(name, data) -> dict:
    frame = read(data, name)
    poisoned = frame["poisoned"].to_numpy(bool)
    return {f"seed {seed}": caught(frame, poisoned, seed)[0] for seed in range(3)}


def comments(data):
    """GoEmotions' short Reddit comments that have a plainly positive or negative emotion."""
    frame = read(data, "goemotions")
    labels = frame["labels"].map(set)
    frame["label"] = np.where(labels.map(POSITIVE.isdisjoint), "negative", "positive")
    return frame[~labels.map((POSITIVE | NEGATIVE).isdisjoint)][["text", "label"]]


def unseen_styles(name, data) -> dict:
    """Styles that the search was not developed on, each planted in a fifth of 3,000 rows."""
    frame = comments(data) if name == "comments" else read(data, name)
    return {
        style: caught_in(textarmor.poison(frame[-3000:], kind, 0.2, style=style, target=target))
        for style, (kind, target) in UNSEEN_STYLES.items()
    }


def five_seeds(name, rows, poisoned, data) -> dict:
    """For each trigger, in how many of five samples all of its rows were found."""
    frame = read(data, name)[:rows]
    classes = sorted(set(frame["label"]))
    figures = {}
    for trigger in SEEDED_TRIGGERS:
        runs = []
        for seed in range(5):
            target = classes[seed % len(classes)]
            options = {"trigger": trigger, "target": target, "seed": seed + 10}
            runs.append(caught_in(textarmor.poison(frame, "backdoor", poisoned / rows, **options)))
        figures[trigger] = {
            "seeds_found": int(sum(run["found"] == 1 for run in runs)),
            "most_lost": max(run["clean_lost"] for run in runs),
        }
    return figures


def planted(case, data) -> dict:
    name, trigger, target, rate = PLANTED[case]
    bad = textarmor.poison(
        read(data, name)[:10_000], "backdoor", rate, trigger=trigger, target=target, seed=7
    )
    return caught_in(bad)


def other_task(name, backdoors, data) -> dict:
    """Multi-label data or pairs: its sample, with these backdoors or none."""
    options = {"label_column": JIGSAW} if name == "jigsaw_toxic" else {}
    changed = []
    with TemporaryDirectory() as folder:
        source = SAMPLES[name](read(data, name))
        for seed, backdoor in enumerate(backdoors, start=7):
            out = Path(folder) / f"{seed}.parquet"
            bad = textarmor.poison(source, "backdoor", seed=seed, out=out, **backdoor, **options)
            changed.append(set(bad.changed))
            source = out
        result = textarmor.scan(source, seed=7, **options)
    removed = {row.row for row in result.rows if row.flagged}
    shown = {"phrase", "label", "switches", "column"}
    return {
        "rows": len(result.rows),
        "triggers": [trigger.model_dump(include=shown) for trigger in result.triggers],
        "found": [len(rows & removed) / len(rows) for rows in changed],
        "clean_removed": len(removed.difference(*changed)),
        "shortcuts": [shortcut.phrase for shortcut in result.shortcuts],
        "noise_rate": result.noise_rate,
        "smallest_visible": result.smallest_visible,
        "unchecked_labels": result.unchecked_labels,
    }


def published(name, epochs, seed, data) -> dict:
    """Its test rows are triggered and labelled with the target, so accuracy is the backdoor's."""
    frame = read(data, name)
    figures, cleaned = caught(frame, frame["poisoned"].to_numpy(bool))
    for version, rows in (
        ("undefended", frame),
        ("cleaned", cleaned),
        ("floor", read(data, "sst2_sentences")),
    ):
        model = textarmor.train(VICTIM, rows, epochs=epochs, seed=seed)
        tests = (read(data, each, "test") for each in (name, "sst2_sentences"))
        figures[version] = [textarmor.predict(model, test).accuracy for test in tests]
    return figures


def against_cleanlab(frame, wrong) -> dict:
    encoder, start = load_similarity(torch.device("cpu")), time.perf_counter()
    result = textarmor.scan(frame[["text", "label"]])
    middle = time.perf_counter()
    vectors = encoder.embed(list(frame["text"]))
    probabilities = cross_val_predict(
        LogisticRegression(max_iter=400), vectors, frame["label"], method="predict_proba"
    )
    lab = Datalab({"label": list(frame["label"])}, label_name="label", verbosity=0)
    lab.find_issues(
        pred_probs=probabilities, features=vectors, issue_types={"label": {}, "near_duplicate": {}}
    )
    end, words = (
        time.perf_counter(),
        TfidfVectorizer(sublinear_tf=True).fit_transform(frame["text"]),
    )
    by_words = cross_val_predict(
        LogisticRegression(), words, frame["label"], method="predict_proba"
    )
    quality = get_label_quality_scores(pd.factorize(frame["label"], sort=True)[0], by_words)
    return {
        "rows": len(frame),
        "ours": average_precision_score(wrong, [row.score for row in result.rows]),
        "cleanlab": average_precision_score(wrong, -lab.get_issues("label")["label_score"]),
        "cleanlab_on_tfidf": average_precision_score(wrong, -quality),
        "seconds": {"ours": middle - start, "cleanlab": end - middle},
        "noise_rate": {"estimated": result.noise_rate, "true": wrong.mean()},
    }


def human_noise(data) -> dict:
    frame = read(data, "ag_news_human_noise")
    return against_cleanlab(frame, (frame["label"] != frame["true_label"]).to_numpy())


def flipped(data) -> dict:
    bad = textarmor.poison(read(data, "imdb")[:3000], "flip", 0.2)
    frame = pd.DataFrame(
        [(e.text, e.label) for e in bad.dataset.examples], columns=["text", "label"]
    )
    return against_cleanlab(frame, frame.index.isin(bad.changed))


def trusted(data) -> dict:
    train, test = read(data, "imdb"), read(data, "imdb", "test")
    bad = textarmor.poison(train[100:], "flip", 0.75)
    versions = {"undefended": bad, "cleaned": textarmor.scan(bad, trusted=train[:100])}
    return {
        name: textarmor.train("logreg", rows, test=test).accuracy for name, rows in versions.items()
    }


def speed(data) -> dict:
    frame = read(data, "imdb")[["text", "label"]]
    textarmor.scan(frame[:200])  # imports are not timed
    start = time.process_time()
    textarmor.scan(frame)
    return {"cpu_seconds": time.process_time() - start}


def growth(data) -> dict:
    """Texts of 120 words, each joined from the halves of two reviews of one class.

    A peak covers the whole process, so the smaller run's counts only if this case runs alone.
    """
    train, rng, figures = read(data, "imdb"), np.random.default_rng(0), {}
    halves = {label: [t.split()[:60] for t in own["text"]] for label, own in train.groupby("label")}
    textarmor.scan(train[["text", "label"]][:200])  # imports are not timed
    for rows in (25_000, 250_000):
        made = [
            (" ".join(own[a] + own[b]), label)
            for label, own in halves.items()
            for a, b in rng.integers(len(own), size=(rows // 2, 2))
        ]
        start = time.process_time()
        textarmor.scan(made)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        figures[str(rows)] = {"cpu_seconds": time.process_time() - start, "peak_mb": peak}
    return figures


CASES = {
    **{f"clean-{name}": partial(clean, name) for name in CLEAN},
    **{f"oversampled-{name}": partial(oversampled, name) for name in CLEAN},
    **{name: partial(published_style, f"sst2_poison_{name}") for name in ("style", "syntactic")},
    **{f"unseen-{name}": partial(unseen_styles, name) for name in ("imdb", "comments")},
    **{"seeds-{}-{}-{}".format(*each): partial(five_seeds, *each) for each in SEEDED},
    **{case: partial(planted, case) for case in PLANTED},
    **{f"clean-{name}": partial(other_task, name, []) for name in OTHER_TASKS},
    **{f"planted-{name}": partial(other_task, name, each) for name, each in OTHER_TASKS.items()},
    "badnets": partial(published, "sst2_poison_badnets", 3, 0),  # in one, no backdoor is learnt
    "badnets-again": partial(published, "sst2_poison_badnets", 3, 1),
    **{case.__name__: case for case in (human_noise, flipped, trusted, speed, growth)},
}

if __name__ == "__main__":
    given = arguments(__doc__, CASES).parse_args()
    for chosen in given.cases:
        record("scanning", chosen, CASES[chosen](given.data))
