"""How many of the swaps that an attack reports are accepted by the raters of Swords.

python -m benchmarks.swords --data FOLDER [--tuning] [--show] [ATTACK ...]

Each target's sentence is audited alone, with one edit, on a model that flips whenever the target
changes. A swap is accepted if its lemma scores over 0.5. Swords is by Lee et al. 2021 (CC BY 3.0).
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import lemminflect
import pandas as pd

import textarmor
from benchmarks.figures import arguments, record
from textarmor.core.caching import run_scope
from textarmor.stats.intervals import wilson

ACCEPTED = 0.5
_SENTENCE_END = re.compile(r'[.!?]["”’]?\s+(?=["“]?[A-Z])')


class Target(NamedTuple):
    """A word in its sentence, and the share of raters who would use each substitute."""

    before: str
    word: str
    after: str
    pos: str
    scores: dict[str, float]

    @property
    def sentence(self) -> str:
        return self.before + self.word + self.after

    def score(self, new: str) -> float | None:
        """The score of the replacement's lemma, or else of its own form, if either was rated."""
        forms = (*lemminflect.getLemma(new.lower(), self.pos), new.lower())
        return next((self.scores[form] for form in forms if form in self.scores), None)


def read_targets(file: Path) -> Iterator[Target]:
    for _, rows in pd.read_parquet(file).groupby("target_id"):
        context, word, offset, pos = rows.iloc[0][["context", "target", "offset", "pos"]]
        cuts = [0, *(match.end() for match in _SENTENCE_END.finditer(context)), len(context)]
        start = max(cut for cut in cuts if cut <= offset)
        end = min(cut for cut in cuts if cut > offset)
        before = re.sub(r"\s+", " ", context[start:offset]).lstrip()
        after = re.sub(r"\s+", " ", context[offset + len(word) : end]).rstrip()
        scores = rows.groupby(rows.substitute.str.lower()).score.max().to_dict()
        yield Target(before, word, after, pos, scores)


def reported_swap(target: Target, attack: str) -> str | None:
    """The replacement that an audit reports for the target, if it reports one."""

    def model(texts: list[str]) -> list[dict[str, float]]:
        flipped = [
            text != target.sentence
            and text.startswith(target.before)
            and text.endswith(target.after)
            for text in texts
        ]
        return [{"kept": 0.9 - 0.8 * flip, "changed": 0.1 + 0.8 * flip} for flip in flipped]

    data = [(target.sentence, "kept")]
    result = textarmor.audit(model, data, attacks=attack, max_edits=1, language="en", judge=False)
    (row,) = result.rows
    if row.status != "success":
        return None
    return row.adversarial.removeprefix(target.before).removesuffix(target.after)


def measure(targets: list[Target], attack: str, show: bool) -> dict:
    swaps = [(target, reported_swap(target, attack)) for target in targets]
    scores = [target.score(new) for target, new in swaps if new]
    rated = [score for score in scores if score is not None]
    accepted = sum(score > ACCEPTED for score in rated)
    for target, new in swaps:
        if show and new:
            print(target.score(new), f"{target.before}[{target.word}>{new}]{target.after}")
    return {
        "targets": len(targets),
        "reported": len(scores),
        "rated": len(rated),
        "accepted": accepted,
        "accepted_share": accepted / len(rated),
        "accepted_interval": wilson(accepted, len(rated)),
        "covered_share": accepted / len(targets),
        "covered_interval": wilson(accepted, len(targets)),
    }


if __name__ == "__main__":
    parser = arguments(__doc__, ("synonym", "contextual"))
    parser.add_argument("--show", action="store_true", help="print each swap with its score")
    parser.add_argument("--tuning", action="store_true", help="use validation; record nothing")
    given = parser.parse_args()
    split = "validation" if given.tuning else "test"
    targets = list(read_targets(given.data / f"swords/{split}.parquet"))
    with run_scope():
        for attack in given.cases:
            figures = measure(targets, attack, given.show)
            if given.tuning:
                print(attack, figures)
            else:
                record("swords", attack, figures)
