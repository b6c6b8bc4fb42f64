"""The character attacks beside Charmer and an outside attacker, and how legible they are.

python -m benchmarks.characters --data FOLDER --work FOLDER [--charmer CLONE] [CASE ...]

`charmer` needs a clone of github.com/LIONS-EPFL/Charmer, and resumes from the work folder.
`outsider` needs a guarded --model, and --outsider with another attacker's results on it.
`legibility` needs that model too, and writes legibility/attacked.jsonl in the work folder. A reader
who sees nothing else writes each restored text to read.jsonl beside it, with its `id`. The next run
scores them.
"""

import json
import random
import time
from itertools import product
from pathlib import Path

import pandas as pd

import textarmor
from benchmarks.charmer import MOST_EDITS, Charmer
from benchmarks.figures import arguments, record
from textarmor.text.words import find_words

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CHARMER_ROWS = 30
ROWS_AT_ONCE = 10
CHARACTER_ATTACKS = ("disguise", "characters", "evasion", "typo", "homoglyph")
SAMPLED = {"banking77": 20, "sst2_sentences": 15, "guarded-sst2_sentences": 15}
"""The successes of each attack that are read, by model."""


def read_lines(path: Path) -> list[dict]:
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


def write_lines(path: Path, rows: list[dict]) -> None:
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def against_charmer(given) -> dict:
    """Both attacks on the same right rows, with the rules off, at each number of characters."""
    test = pd.read_parquet(given.data / "sst2_sentences" / "test.parquet")
    model = textarmor.load_model(DISTILBERT)
    sample = test.sample(80, random_state=0)
    is_right = model.predict(list(sample.text)).decisions == (sample.label == "positive")
    right = sample[is_right].head(CHARMER_ROWS)
    ours = our_audits(model, right, given.work)
    theirs = charmer_rows(given, right, list(test.text))[: len(right)]
    figures = {"rows": len(right)}
    for most in range(1, MOST_EDITS + 1):
        audits = [audit for audit in ours if audit["most"] == most]
        figures[f"ours_{most}"] = {
            "broken": sum(sum(audit["broken"]) for audit in audits),
            "queries_per_row": sum(audit["queries"] for audit in audits) / len(right),
            "cpu_seconds_per_row": sum(audit["seconds"] for audit in audits) / len(right),
        }
        figures[f"charmer_{most}"] = {
            "broken": sum(row["broken"] and len(row["queries"]) <= most for row in theirs),
            "queries_per_row": sum(sum(row["queries"][:most]) for row in theirs) / len(right),
            "cpu_seconds_per_row": sum(sum(row["seconds"][:most]) for row in theirs) / len(right),
        }
    return figures


def our_audits(model, right: pd.DataFrame, work: Path) -> list[dict]:
    """The time is that of whole audits, and the queries include their confirmations."""
    path = work / "ours.jsonl"
    audits = read_lines(path)
    plan = list(product(range(0, len(right), ROWS_AT_ONCE), range(1, MOST_EDITS + 1)))
    for first, most in plan[len(audits) :]:
        settings = {"max_chars": most, "max_edits": 2 * most, "language_rules": False}
        data = right[first : first + ROWS_AT_ONCE]
        start = time.process_time()
        rows = textarmor.audit(model, data, attacks="characters", **settings).rows
        audit = {
            "most": most,
            "broken": [row.status == "success" for row in rows],
            "queries": sum(row.queries + row.candidates.confirmations for row in rows),
            "seconds": time.process_time() - start,
        }
        audits.append(audit)
        write_lines(path, audits)
    return audits[: len(plan)]


def charmer_rows(given, right: pd.DataFrame, all_texts: list[str]) -> list[dict]:
    path = given.work / "charmer.jsonl"
    rows = read_lines(path)
    charmer = Charmer(given.charmer, DISTILBERT, all_texts)
    for row in right[len(rows) :].itertuples():
        rows.append(charmer.attack(row.text, int(row.label == "positive")))
        write_lines(path, rows)
    return rows


def legibility(given) -> dict | None:
    """How many texts a blind reader restores, with every edited word exactly right."""
    folder = given.work / "legibility"
    folder.mkdir(exist_ok=True)
    answers = read_lines(folder / "answers.jsonl")
    if not answers:
        answers = [row for name in SAMPLED for row in successes(given, name)]
        random.Random(0).shuffle(answers)
        answers = [{"id": number, **row} for number, row in enumerate(answers)]
        write_lines(folder / "answers.jsonl", answers)
        attacked = [{"id": row["id"], "text": row["attacked"]} for row in answers]
        write_lines(folder / "attacked.jsonl", attacked)
    read = {row["id"]: row["text"] for row in read_lines(folder / "read.jsonl")}
    if not read:
        print(f"Have {folder / 'attacked.jsonl'} read, and run this again.")
        return None
    table = pd.DataFrame(answers)
    table["told"] = [is_told(row, read[row["id"]]) for row in answers]
    return {
        "texts": len(table),
        "told": int(table.told.sum()),
        "by_attack": table.groupby("attack").told.sum().to_dict(),
        "by_data": table.groupby("data").told.sum().to_dict(),
    }


def successes(given, name: str) -> list[dict]:
    """A seeded sample of each attack's successes on a `logreg`, or on the guarded --model."""
    path = given.work / "legibility" / f"{name}.jsonl"
    if chosen := read_lines(path):
        return chosen
    folder = given.data / name.removeprefix("guarded-")
    train = folder / "train.parquet"
    if name.startswith("guarded-"):
        model = textarmor.load_model(given.model)
    else:
        model = textarmor.train("logreg", train, rows=3000)
    for seed, attack in enumerate(("characters", "disguise")):
        test = folder / "test.parquet"
        audit = textarmor.audit(model, test, attacks=attack, rows=3 * SAMPLED[name], seed=seed)
        broken = [row for row in audit.rows if row.status == "success"]
        for row in random.Random(0).sample(broken, SAMPLED[name]):
            edits = [(edit.old, edit.new) for edit in row.edits]
            texts = {"text": row.text, "attacked": row.adversarial}
            chosen.append({"attack": attack, "data": name, **texts, "edits": edits})
    write_lines(path, chosen)
    return chosen


def is_told(answer: dict, reading: str) -> bool:
    """Whether the reading has each edited word as often as the original has."""
    original, restored = (words_of(text) for text in (answer["text"], reading))
    edited = [word for old, _ in answer["edits"] for word in words_of(old)]
    return all(restored.count(word) >= original.count(word) for word in edited)


def words_of(text: str) -> list[str]:
    return [word.text.lower() for word in find_words(text)]


def against_outsider(given) -> dict:
    """The rows that another attacker broke, and none of our character attacks does."""
    rows = pd.DataFrame(read_lines(given.outsider))
    model = textarmor.load_model(given.model)
    left = rows[rows.broken]
    for attack in CHARACTER_ATTACKS:
        if len(left):
            audit = textarmor.audit(model, left[["text", "label"]], attacks=attack)
            left = left[[row.status != "success" for row in audit.rows]]
    return {
        "rows": len(rows),
        "right": int(rows.right.sum()),
        "broken_by_outsider": int(rows.broken.sum()),
        "only_by_outsider": len(left),
    }


CASES = {"charmer": against_charmer, "outsider": against_outsider, "legibility": legibility}

if __name__ == "__main__":
    parser = arguments(__doc__, CASES)
    parser.add_argument("--work", type=Path, required=True, help="keeps what is finished")
    parser.add_argument("--charmer", type=Path, help="a clone of Charmer")
    parser.add_argument("--model", help="a guarded model of sst2_sentences")
    parser.add_argument("--outsider", type=Path, help="JSON Lines: text, label, right, broken")
    given = parser.parse_args()
    given.work.mkdir(parents=True, exist_ok=True)
    for case in given.cases:
        if figures := CASES[case](given):
            record("characters", case, figures)
