"""Fit the scorer of word swaps: python -m scripts.fit_swap_scorer swords/validation.parquet

It learns the share of raters who would use each candidate, from the validation set of Swords (Lee,
Donahue, Jia, Iyabor and Liang, NAACL 2021, CC BY 3.0). The file has a row for each substitute, with
`target_id`, `context`, `target`, `offset`, `pos`, `substitute` and `score`. The script prints what
each threshold gives in cross-validation, and writes the numbers that it learned from all rows.
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from benchmarks.swords import ACCEPTED, Target, read_targets
from textarmor.attacks.rules import LanguageRules
from textarmor.core.caching import run_scope
from textarmor.core.edits import Edit
from textarmor.text.languages.english import ENGLISH
from textarmor.text.masked_lm import load_masked_lm
from textarmor.text.similarity import load_similarity
from textarmor.text.swap_candidates import CandidatePool
from textarmor.text.swap_fit import fit_features
from textarmor.text.swap_scorer import LEAST_PROMISE, Regression
from textarmor.text.words import find_words, match_case

OUTPUT = Path(__file__).parents[1] / "src/textarmor/text/resources/swap_scorer.json"
CPU = torch.device("cpu")
PENALTY = 50
THRESHOLDS = (0.4, 0.45, 0.48, 0.5, 0.52, 0.55, 0.6)


class Stage(NamedTuple):
    """How one of the two regressions is fitted."""

    has_products: bool
    unrated_weight: float
    """Nobody thought of an unrated candidate, so it counts as refused, with this weight."""


FIRST = Stage(has_products=True, unrated_weight=0.3)
SECOND = Stage(has_products=False, unrated_weight=0)


def candidate_tables(targets: list[Target]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The features and the ratings of the targets' candidates, as far as the rules allow them."""
    pool = CandidatePool(load_masked_lm(CPU, ENGLISH))
    sentences = dict.fromkeys(target.sentence for target in targets)
    pools = pool.candidates([tuple(find_words(sentence)) for sentence in sentences])
    by_place = {(word.source, word.start): (word, candidates) for word, candidates in pools}
    rules = LanguageRules(ENGLISH)
    features = []
    ratings = []
    for number, target in enumerate(targets):
        place = (target.sentence, len(target.before))
        if place not in by_place:
            continue
        word, candidates = by_place[place]
        allowed = candidates.forms
        for rule in (*rules.for_swaps, rules.no_antonym):
            allowed = rule(word, allowed)
        features.append(pd.DataFrame(candidates.features, candidates.forms).loc[list(allowed)])
        for new in allowed:
            swap = (word.source, Edit(word.start, word.end, match_case(new, word.text)))
            ratings.append((number, word.text.lower(), swap, target.score(new)))
    columns = ["target", "word", "swap", "score"]
    return pd.concat(features, ignore_index=True), pd.DataFrame(ratings, columns=columns)


def fit(stage: Stage, features: pd.DataFrame, scores: pd.Series) -> Regression:
    """Each candidate counts as accepted and as refused, in the shares of its raters."""
    scaling = Regression(
        features.mean().to_dict(), features.std().to_dict(), stage.has_products, 0, []
    )
    terms = scaling.terms(features)
    shares = scores.fillna(0).to_numpy()
    weights = np.where(scores.isna(), stage.unrated_weight, 1)
    model = LogisticRegression(alpha=PENALTY, solver="newton-cholesky").fit(
        np.vstack([terms, terms]),
        np.repeat([1, 0], len(terms)),
        sample_weight=np.concatenate([weights * shares, weights * (1 - shares)]),
    )
    return scaling._replace(intercept=model.intercept_.item(), weights=model.coef_[0].tolist())


def out_of_fold(stage: Stage, features: pd.DataFrame, ratings: pd.DataFrame) -> pd.Series:
    """Each candidate's prediction by a regression that has not seen its target word."""
    predictions = pd.Series(0.0, ratings.index)
    for train, held in GroupKFold(10).split(features, groups=ratings.word):
        regression = fit(stage, features.iloc[train], ratings.score.iloc[train])
        predictions.iloc[held] = regression.predict(features.iloc[held])
    return predictions


def print_curve(likings: pd.Series, ratings: pd.DataFrame, targets: int) -> None:
    for threshold in THRESHOLDS:
        allowed = ratings[likings >= threshold]
        best = likings[allowed.index].groupby(allowed.target).idxmax()
        accepted = ratings.score[best].dropna() > ACCEPTED
        print(
            f"At {threshold:.2f}, {accepted.mean():.0%} of the rated best swaps are accepted, "
            f"which covers {accepted.sum() / targets:.0%} of the targets; "
            f"{(allowed.score.dropna() > ACCEPTED).mean():.0%} of all rated swaps are accepted."
        )


def fit_both(targets: list[Target]) -> dict[str, Regression]:
    """The second regression learns from the first one's out-of-fold shortlists."""
    features, ratings = candidate_tables(targets)
    promises = out_of_fold(FIRST, features, ratings)
    listed = ratings[promises >= LEAST_PROMISE]
    evidence = fit_features(list(listed.swap), load_masked_lm(CPU, ENGLISH), load_similarity(CPU))
    closer = features.loc[listed.index].assign(promise=promises, **evidence)
    print_curve(out_of_fold(SECOND, closer, listed), listed, len(targets))
    return {
        "promise": fit(FIRST, features, ratings.score),
        "liking": fit(SECOND, closer, listed.score),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("validation", type=Path)
    with run_scope():
        regressions = fit_both(list(read_targets(parser.parse_args().validation)))
    numbers = json.dumps({name: each._asdict() for name, each in regressions.items()})
    rounded = json.loads(numbers, parse_float=lambda text: round(float(text), 4))
    OUTPUT.write_text(json.dumps(rounded) + "\n")
