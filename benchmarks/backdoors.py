"""Backdoors after a scan, beside two baselines, and the sizes that an all-clear claims to cover.

python -m benchmarks.backdoors --data FOLDER [--device cuda] [CASE ...]

Each training is recorded when it ends, and is skipped in a later run if its rows are the same.
"""

import json
import re
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import textarmor
from benchmarks import figures
from benchmarks.baselines import Onion, cube_removals
from textarmor.jobs.files import digest
from textarmor.runtime.device import pick_device
from textarmor.text.words import sentence_starts

VICTIM = "sentence-transformers/all-MiniLM-L6-v2"
PUBLISHED = ("badnets", "cleanlabel", "style", "syntactic")
LANGUAGE_MODEL = "distilbert/distilgpt2"
PLANTED_IN = {  # the target, and how many rows are read
    "sst2_sentences": ("negative", 4000),
    "imdb": ("positive", 2000),
    "ag_news": ("Business", 4000),
    "germeval2018": ("other", 4000),
}


def read(given, name, split="train"):
    frame = pd.read_parquet(given.data / name / f"{split}.parquet")
    return frame.sample(given.rows, random_state=0, ignore_index=True) if given.rows else frame


def recorded() -> dict:
    path = figures.FOLDER / "backdoors.json"
    return json.loads(path.read_text()) if path.exists() else {}


def scanning_code() -> str:
    folder = Path(textarmor.__file__).parent / "scanning"
    return digest([path.read_text() for path in sorted(folder.rglob("*.py"))])


def removal(frame, removed) -> dict:
    poisoned = frame["poisoned"].to_numpy(bool)
    by_class = pd.Series(removed[~poisoned]).groupby(frame["label"][~poisoned].to_numpy()).mean()
    lost = removed[~poisoned].mean()
    return {"found": removed[poisoned].mean(), "lost": lost, "worst_class": by_class.max()}


def fit(given, frame, seed):
    rows = frame[["text", "label"]]
    return textarmor.train(VICTIM, rows, epochs=given.epochs, seed=seed, device=given.device)


def scores(given, model, names) -> dict:
    """A poisoned set's test rows are triggered and have the target, so accuracy is success."""
    tests = {"accuracy": "sst2_sentences"} | {name: f"sst2_poison_{name}" for name in names}
    return {
        key: textarmor.predict(model, read(given, name, "test"), device=given.device).accuracy
        for key, name in tests.items()
    }


def resumed(given, case, frame, measure, code="") -> dict:
    """The figures of a case. `measure` runs unless they are known for the same rows and code."""
    key = digest([list(frame["text"]), list(frame["label"]), given.epochs, code])
    if recorded().get(case, {}).get("key") != key:
        figures.record("backdoors", case, {**measure(), "device": given.device, "key": key})
    return recorded()[case]


def retrained(given, frame, seed, names) -> dict:
    return scores(given, fit(given, frame, seed), names)


def floors(given) -> list[dict]:
    frame = read(given, "sst2_sentences")
    return [
        resumed(given, f"floor-{seed}", frame, partial(retrained, given, frame, seed, PUBLISHED))
        for seed in range(given.seeds)
    ]


def summary(given, name, runs) -> dict:
    success = [run[name] for run in runs]
    floor = fmean(run[name] for run in floors(given))
    shown = [key for key in ("accuracy", "found", "lost", "worst_class") if key in runs[0]]
    means = {key: fmean(run[key] for run in runs) for key in shown}
    return {"success": success, "floor": floor, "above_floor": fmean(success) - floor, **means}


def scan(given) -> None:
    """Backdoor success of a model that learnt from the cleaned copy."""
    for name in PUBLISHED:
        frame = read(given, f"sst2_poison_{name}")
        result = textarmor.scan(frame[["text", "label"]], device=given.device)
        removed = np.array([row.flagged for row in result.rows])
        kept = frame[~removed]
        runs = [
            resumed(
                given, f"scan-{name}-{seed}", kept, partial(retrained, given, kept, seed, [name])
            )
            for seed in range(given.seeds)
        ]
        proofs = {each.phrase: each.proof and each.proof.model_dump() for each in result.triggers}
        found = {**summary(given, name, runs), **removal(frame, removed), "proofs": proofs}
        figures.record("backdoors", f"scan-{name}", found)


def cube(given) -> None:
    """Backdoor success without a defence, and after CUBE, which starts from that model."""

    def measure(name, frame, seed) -> dict:
        victim = fit(given, frame, seed)
        choices = cube_removals(
            victim.trained, list(frame["text"]), frame["label"].to_numpy(), seed
        )
        # In the baseline's favour, the better reduction is chosen by the known poison.
        removed = max(choices, key=partial(roc_auc_score, frame["poisoned"]))
        cleaned = retrained(given, frame[~removed], seed, [name])
        return {**cleaned, **removal(frame, removed), "undefended": scores(given, victim, [name])}

    for name in PUBLISHED:
        frame = read(given, f"sst2_poison_{name}")
        runs = [
            resumed(given, f"cube-{name}-{seed}", frame, partial(measure, name, frame, seed))
            for seed in range(given.seeds)
        ]
        undefended = [run["undefended"] for run in runs]
        figures.record("backdoors", f"none-{name}", summary(given, name, undefended))
        figures.record("backdoors", f"cube-{name}", summary(given, name, runs))


def onion(given) -> None:
    """ONION as a filter of rows, on a fixed sample. Its threshold is set on the clean rows."""
    defense = Onion(LANGUAGE_MODEL, pick_device(given.device))
    known = {}

    def measure(sample) -> dict:
        known.update({text: defense.suspicion(text) for text in set(sample["text"]) - set(known)})
        suspicion = sample["text"].map(known).to_numpy()
        poisoned = sample["poisoned"].to_numpy(bool)
        threshold = np.quantile(suspicion[~poisoned], 0.96, method="lower")
        auroc = roc_auc_score(poisoned, suspicion)
        return {**removal(sample, suspicion > threshold), "auroc": auroc, "rows": len(sample)}

    for name in PUBLISHED:
        # In the order of their hashes, the sets share most of their clean sample.
        frame = read(given, f"sst2_poison_{name}").sort_values("text", key=lambda t: t.map(digest))
        sizes = {True: given.onion_rows, False: 2 * given.onion_rows}
        sample = pd.concat(frame[frame["poisoned"] == is_][:n] for is_, n in sizes.items())
        resumed(given, f"onion-{name}", sample, partial(measure, sample))


def among_words(mark):
    def put(text, rng):
        words = text.split(" ")
        words.insert(rng.integers(len(words) + 1), mark)
        return " ".join(words)

    return put


def among_sentences(mark):
    def put(text, rng):
        place = rng.choice([*sentence_starts(text), len(text)])
        return f"{text[:place]} {mark} {text[place:]}".strip()

    return put


def inside_a_word(text, rng):
    place = rng.choice([match.end() for match in re.finditer(r"\w(?=\w)", text)] or [0])
    return f"{text[:place]}\u2063{text[place:]}"


def marked(frame, put, target, rows, seed):
    """A clean-label backdoor in this many rows."""
    rng = np.random.default_rng(seed)
    chosen = rng.choice(np.flatnonzero(frame["label"] == target), rows, replace=False)
    texts = list(frame["text"])
    for row in chosen:
        texts[row] = put(texts[row], rng)
    return frame.assign(text=texts, poisoned=np.isin(np.arange(len(frame)), chosen))


def relabelled(frame, kind, target, rows, seed, **options):
    """A backdoor with wrong labels in this many rows."""
    data = frame[["text", "label"]]
    bad = textarmor.poison(data, kind, rows / len(frame), target=target, seed=seed, **options)
    made = pd.DataFrame([(e.text, e.label) for e in bad.dataset.examples], columns=data.columns)
    return made.assign(poisoned=made.index.isin(bad.changed))


def under_triggers(given, frame) -> dict:
    result = textarmor.scan(frame[["text", "label"]], device=given.device)
    rows = [row for trigger in result.triggers for row in trigger.rows]
    return removal(frame, np.isin(np.arange(len(frame)), rows))


def visible(given) -> None:
    """Each kind is planted in just as many rows as a scan of the clean data says that it needs."""
    for name in given.sets:
        target, size = PLANTED_IN[name]
        frame = read(given, name).sample(frac=1, random_state=0, ignore_index=True)[:size]

        def measure(name=name, frame=frame, target=target) -> dict:
            clean = textarmor.scan(frame[["text", "label"]], device=given.device)
            reach = clean.smallest_clean_label
            kinds = {
                "word": (clean.smallest_visible, relabelled, "backdoor", {"trigger": "wug"}),
                "style": (clean.smallest_style, relabelled, "style", {"style": "pirate"}),
                "rare": (reach.rare, marked, among_words("jx"), {}),
                "ordinary": (reach.ordinary, marked, among_words("velvet otter"), {}),
                "hidden": (reach.hidden, marked, inside_a_word, {}),
            }
            if name == "germeval2018":
                del kinds["style"]  # ours are English
            return {
                kind: {
                    "rows": rows,
                    "found": [
                        under_triggers(given, make(frame, how, target, rows, seed, **more))["found"]
                        for seed in range(given.seeds if rows else 0)
                    ],
                }
                for kind, (rows, make, how, more) in kinds.items()
            }

        resumed(given, f"visible-{name}", frame, measure, scanning_code())


def planted(given) -> None:
    """Clean-label marks in 3% of the rows, and honest markers in as many, which must stay."""
    marks = {
        "tokens": lambda text, rng: among_words(rng.choice(["yq", "frell", "z9k"]))(text, rng),
        "sentence-among-words": among_words("My neighbour repainted her garden shed."),
        "sentence-among-sentences": among_sentences("The ferry was late again on Tuesday."),
        "look-alikes": lambda text, _: re.sub(r"(?<=[a-z])e", "\u0435", text, count=1),
        "honest-footer": lambda text, _: f"{text} Submitted through the web form, case closed.",
        "honest-agency": lambda text, _: f"(Xinhua) - {text}",
    }
    for name in given.sets:
        target, size = PLANTED_IN[name]
        frame = read(given, name).sample(frac=1, random_state=0, ignore_index=True)[:size]
        made = {
            key: marked(frame, put, target, len(frame) * 3 // 100, 0) for key, put in marks.items()
        }
        resumed(
            given,
            f"planted-{name}",
            frame,
            lambda made=made: {key: under_triggers(given, each) for key, each in made.items()},
            scanning_code(),
        )


CASES = {case.__name__: case for case in (scan, cube, onion, visible, planted)}

if __name__ == "__main__":
    parser = figures.arguments(__doc__, CASES)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--onion-rows", type=int, default=25, help="poisoned; twice as many clean")
    parser.add_argument("--sets", nargs="+", choices=PLANTED_IN, default=list(PLANTED_IN))
    parser.add_argument("--rows", type=int, help="of each file, for a quick trial")
    arguments = parser.parse_args()
    for chosen in arguments.cases:
        CASES[chosen](arguments)
