"""Learns how often people make each slip in English, and writes the corrector's `slips.json`.

python scripts/learn_slips.py --data FOLDER

It reads the even rows of `typos_toefl_words` and `typos_bea`, and the training rows of
`lexnorm_tweets`. The odd rows are left for `benchmarks/correcting.py`. Only costs of letters and
pairs of letters are written, and no word.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import exp, log
from pathlib import Path
from string import ascii_lowercase

import pyarrow.parquet as pq
from rapidfuzz.distance import OSA

from textarmor.defenses.correction import slips
from textarmor.text.languages.english import ENGLISH

ROUNDS = 3
PRIOR = 1.0  # a slip's general cost weighs as much as seeing it this many times
LEAST_CHANGE = 0.3  # a cost that is nearer than this to the general one is not written


def misspellings(data: Path) -> set[tuple[str, str]]:
    """Each pair of a word and its misspelling, once, so that no common word outweighs the rest."""
    rows = pq.read_table(data / "typos_toefl_words/test.parquet").to_pylist()[::2]
    rows += pq.read_table(data / "typos_bea/test.parquet").to_pylist()[::2]
    rows += pq.read_table(data / "lexnorm_tweets/train.parquet").to_pylist()
    pairs = set()
    for row in rows:
        clean = row["clean"].lower().split()
        noisy = row["noisy"].lower().split()
        if len(clean) == len(noisy):
            pairs.update(zip(clean, noisy, strict=True))
    return {
        (word, typed)
        for word, typed in pairs
        if (word + typed).replace("'", "").isalpha()
        and 0 < OSA.distance(word, typed) <= min(3, len(word) / 3)
    }


def possible_slips(source: str) -> Iterator[tuple[str, str]]:
    """The slips of one letter, or of two."""
    if len(source) == 2:
        yield source, source[0]
        yield source, source[::-1]
        return
    for letter in ascii_lowercase:
        yield source, source + letter
        if letter != source:
            yield source, letter


def learn(pairs: set[tuple[str, str]]) -> dict[str, float]:
    """Aligns the pairs by the costs so far, and counts the slips for new costs, a few times."""
    chances = Counter()
    for word, _ in pairs:
        chances.update(slips.START + word)
        chances.update(map("".join, pairwise(slips.START + word)))
    costs = {}
    for _ in range(ROUNDS):
        model = slips.Slips(ENGLISH, costs)
        made = Counter(slip for word, typed in pairs for slip in model.align(word, typed)[1])
        costs = {}
        for source, times in sorted(chances.items()):
            for slip in possible_slips(source):
                general = model.general_cost(*slip)
                cost = -log((made[slip] + PRIOR) / (times + PRIOR * exp(general)))
                if abs(cost - general) >= LEAST_CHANGE:
                    costs[">".join(slip)] = round(cost, 1)
    return costs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="holds NAME/SPLIT.parquet")
    learned = {"en": learn(misspellings(parser.parse_args().data))}
    Path(slips.__file__).with_name("slips.json").write_text(json.dumps(learned) + "\n")
