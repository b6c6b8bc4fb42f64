"""The searches against random swaps and against the exact optimum, and a tagger under attack.

python -m benchmarks.attacks --data FOLDER [CASE ...]
"""

import math
from functools import partial

import pandas as pd
import torch
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import textarmor
from benchmarks.figures import arguments, record
from benchmarks.textattack.suite import LIMITS
from benchmarks.textattack.victims import TRANSFORMER
from textarmor.attacks.catalogue import ATTACKS
from textarmor.attacks.recipes.base import RecipeContext
from textarmor.attacks.recipes.swaps import neighbours
from textarmor.commands.audit.comparison import change
from textarmor.core.edits import Edit, apply
from textarmor.text.languages.english import ENGLISH
from textarmor.text.words import find_words

CONTEXT = RecipeContext(victim=None, device=torch.device("cpu"), language=ENGLISH)


def random_search(trial, queries):
    """Up to three random swaps at a time. Only those within the similarity limit cost a query."""
    words, drawn = list(trial.space.options), {}
    for _ in range(4 * queries * bool(words)):
        size = min(trial.rng.integers(1, trial.max_edits + 1), len(words))
        chosen = (words[i] for i in sorted(trial.rng.choice(len(words), size, replace=False)))
        drawn[
            tuple(
                Edit(w.start, w.end, str(trial.rng.choice(trial.space.options[w]))) for w in chosen
            )
        ] = 0
    yield from trial.attempt((yield from trial.constraint.first(list(drawn), queries, len(drawn))))


def random_swaps(data) -> dict:
    """Among the same candidates, with the attack's mean number of queries on every row."""
    rows, figures = pd.read_parquet(data / "sst2/validation.parquet")[:60], {}
    for name in ("fgsm", "pgd"):
        ours = textarmor.audit(TRANSFORMER, rows, attacks=name, **LIMITS)
        search = partial(random_search, queries=math.ceil(ours.attacks[name].queries))
        blind = textarmor.Attack("random", neighbours(CONTEXT), search=search)
        control = textarmor.audit(TRANSFORMER, rows, attacks=blind, **LIMITS)
        held = ({row.row: row.status != "success" for row in side.rows} for side in (control, ours))
        figures[name] = {
            "successes": ours.worst_case.broken,
            "random": control.worst_case.broken,
            "queries": ours.attacks[name].queries,
            "continuous": ours.attacks[name].continuous_success_rate,
            "p_value": change(*held).p_value,
        }
    return figures


def optimum(data) -> dict:
    """Word counts add up, so the best three edits are the best of each word, tried one by one."""
    train, test = (pd.read_parquet(data / f"sst2_sentences/{s}.parquet") for s in ("train", "test"))
    model = make_pipeline(CountVectorizer(max_features=5000), LogisticRegression(max_iter=1000))
    model.fit(train["text"], train["label"])
    figures = {}
    for name in ("synonym", "typo"):
        propose, found, breakable = ATTACKS[name].build(CONTEXT).propose, 0, 0
        limits = {"min_similarity": 0, "language_rules": False}
        for row in textarmor.audit(model, test[:300], attacks=name, **limits).rows:
            sign, gains = 1 if row.label == "positive" else -1, []
            margin = sign * model.decision_function([row.text])[0]
            for word in find_words(row.text):
                texts = [apply(row.text, (Edit(word.start, word.end, o),)) for o in propose(word)]
                gains.append(margin - (sign * model.decision_function([row.text, *texts])).min())
            breakable += bool(row.correct and sum(sorted(gains)[-3:]) > margin)
            found += row.status == "success"
        figures[name] = {"breakable": breakable, "found": found}
    return figures


def ner(data) -> dict:
    model, test = textarmor.load_model("dslim/bert-base-NER"), data / "conll2003/test.parquet"
    result = textarmor.audit(model, test, rows=80)
    figures = {"whole test set": textarmor.predict(model, test).f1, "80 rows": result.clean.f1}
    shown = {"robust_f1", "broken", "correct"}
    attacks = {**result.attacks, "worst case": result.worst_case}
    return figures | {name: found.model_dump(include=shown) for name, found in attacks.items()}


if __name__ == "__main__":
    cases = {case.__name__: case for case in (random_swaps, optimum, ner)}
    given = arguments(__doc__, cases).parse_args()
    for case in given.cases:
        record("attacks", case, cases[case](given.data))
