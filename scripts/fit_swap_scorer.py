"""Fit the scorer of word swaps: python -m scripts.fit_swap_scorer swords/validation.parquet

It learns the share of raters who would use each candidate, from the validation set of Swords (Lee,
Donahue, Jia, Iyabor and Liang, NAACL 2021, CC BY 3.0). The file has a row for each substitute, with
`target_id`, `context`, `target`, `offset`, `pos`, `substitute` and `score`. The script prints what
each threshold gives in cross-validation, and writes the numbers that it learned from all rows.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from benchmarks.swords import ACCEPTED, Target, read_targets
from textarmor.attacks.rules import LanguageRules
from textarmor.core.caching import run_scope
from textarmor.text.languages.english import ENGLISH
from textarmor.text.masked_lm import load_masked_lm
from textarmor.text.swap_candidates import CandidatePool
from textarmor.text.swap_scorer import Regression
from textarmor.text.words import find_words

OUTPUT = Path(__file__).parents[1] / "src/textarmor/text/resources/swap_scorer.json"
PENALTY = 50
# Nobody thought of an unrated candidate, so it is taken as refused, but with less weight.
UNRATED_WEIGHT = 0.3
THRESHOLDS = (0.3, 0.33, 0.37, 0.4, 0.45, 0.5)


def candidate_tables(targets: list[Target]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The features and the ratings of the targets' candidates, as far as the rules allow them."""
    pool = CandidatePool(load_masked_lm(torch.device("cpu"), ENGLISH))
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
        ratings += [(number, word.text.lower(), target.score(new)) for new in allowed]
    columns = ["target", "word", "score"]
    return pd.concat(features, ignore_index=True), pd.DataFrame(ratings, columns=columns)


def fit(features: pd.DataFrame, scores: pd.Series) -> Regression:
    """Each candidate counts as accepted and as refused, in the shares of its raters."""
    scaling = Regression(features.mean().to_dict(), features.std().to_dict(), 0, [])
    terms = scaling.terms(features)
    shares = scores.fillna(0).to_numpy()
    weights = np.where(scores.isna(), UNRATED_WEIGHT, 1)
    model = LogisticRegression(alpha=PENALTY, solver="newton-cholesky").fit(
        np.vstack([terms, terms]),
        np.repeat([1, 0], len(terms)),
        sample_weight=np.concatenate([weights * shares, weights * (1 - shares)]),
    )
    return scaling._replace(intercept=model.intercept_.item(), weights=model.coef_[0].tolist())


def print_cross_validation(features: pd.DataFrame, ratings: pd.DataFrame, targets: int) -> None:
    """No word is a target on both sides of a split."""
    likings = pd.Series(0.0, ratings.index)
    for train, held in GroupKFold(10).split(features, groups=ratings.word):
        regression = fit(features.iloc[train], ratings.score.iloc[train])
        likings.iloc[held] = regression.likings(features.iloc[held])
    for threshold in THRESHOLDS:
        allowed = ratings[likings >= threshold]
        best = likings[allowed.index].groupby(allowed.target).idxmax()
        accepted = ratings.score[best].dropna() > ACCEPTED
        print(
            f"At {threshold:.2f}, {accepted.mean():.0%} of the rated best swaps are accepted, "
            f"which covers {accepted.sum() / targets:.0%} of the targets; "
            f"{(allowed.score.dropna() > ACCEPTED).mean():.0%} of all rated swaps are accepted."
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("validation", type=Path)
    targets = list(read_targets(parser.parse_args().validation))
    with run_scope():
        features, ratings = candidate_tables(targets)
    print_cross_validation(features, ratings, len(targets))
    numbers = json.dumps(fit(features, ratings.score)._asdict())
    rounded = json.loads(numbers, parse_float=lambda text: round(float(text), 4))
    OUTPUT.write_text(json.dumps(rounded) + "\n")
