"""The runs behind docs/armor-results.md.

python -m benchmarks.armor --data FOLDER [CASE ...]
"""

import json
from contextlib import nullcontext
from pathlib import Path

import textarmor
from benchmarks.defending import wider_search
from benchmarks.figures import arguments, record
from textarmor.commands.audit.comparison import change
from textarmor.commands.harden.assessing import Assessor
from textarmor.commands.harden.scorecards import paired_tests
from textarmor.data.labels import match_labels
from textarmor.data.options import ReadOptions
from textarmor.data.reading import sample, split_off
from textarmor.defenses.options import DefenseOptions
from textarmor.defenses.trainer import CALIBRATION_ROWS, DualArmorTrainer
from textarmor.tasks.reading import read_dataset
from textarmor.training.options import TrainingOptions
from textarmor.training.problem import Problem

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
FULL = {  # architecture, data, epochs, paraphraser
    "minilm-sst2": (MINILM, "sst2_sentences", 2, "google/flan-t5-base"),
    "gru-ag": ("gru", "ag_news", 3, "google/flan-t5-small"),
}
PAPER = ["typo", "synonym", "fgsm", "pgd", "paraphrase"]
OTHERS = ["homoglyph", "evasion", "padding", "universal", "insertion", "contextual"]

PAPER_DEFENCE = {"guard": "heads", "false_alarms": 0.05, "search": 0}
CUT = {**PAPER_DEFENCE, "attacks": "typo", "max_edits": 3, "audit_rows": 100}
LARGE = {**CUT, "rows": 1600, "audit_rows": 24, "max_edits": 1, "epochs": 1, "batch_size": 16}
LONG = {**CUT, "rows": 8000, "max_tokens": 200, "audit_rows": 40}
ABLATION = {**CUT, "audit_rows": 300, "guard": "none"}
CASES = {
    "bert-sst2": ("bert", "sst2_sentences", LARGE),
    "roberta-sst2": ("roberta", "sst2_sentences", LARGE),
    "lstm-sst2": ("lstm", "sst2_sentences", CUT),
    "gru-sst2": ("gru", "sst2_sentences", CUT),
    "lstm-ag": ("lstm", "ag_news", CUT),
    "lstm-imdb": ("lstm", "imdb", LONG),
    "gru-imdb": ("gru", "imdb", LONG),
    "ner": (MINILM, "conll2003", {**CUT, "rows": 3000, "epochs": 2, "audit_rows": 60}),
} | {
    name: ("lstm", "sst2_sentences", ABLATION | settings)
    for name, settings in {
        "paper-recipe": {"beta": 0.7, "consistency": 0, "word_meanings": False},
        "no-meanings": {"word_meanings": False},
        "no-semantic": {"alpha": 0},
        "no-typos": {"beta": 0},
        "no-noise": {"gamma": 0},
        "no-consistency": {"consistency": 0},
        "guard-alone": {
            "alpha": 0,
            "beta": 0,
            "gamma": 0,
            "word_meanings": False,
            "guard": "heads",
        },
        "snapshots": {"guard": "snapshots"},
        "whole": {"guard": "heads"},
    }.items()
}


def figures_of(versions, guard, training_time_ratio) -> dict:
    figures = {
        name: card.model_dump(exclude={"broken", "endings"}, exclude_defaults=True)
        for name, card in versions.items()
    }
    figures |= {
        f"{t.figure}, {t.before} to {t.after}": [t.change, *t.interval]
        for t in paired_tests(versions)
    }
    figures["training_time_ratio"] = training_time_ratio
    if guard:
        figures["prediction_time_ratio"] = guard.prediction_time_ratio
        for name, detection in guard.detection.items():
            figures[f"detection, {name}"] = detection.model_dump(exclude={"roc", "intervals"})
    return figures


def splits(folder: Path):
    validation = folder / "validation.parquet"
    calibration = validation if validation.exists() else None
    return (
        folder / "train.parquet",
        read_dataset(folder / "test.parquet", ReadOptions()),
        calibration,
    )


def cut(case: str, data: Path, out: Path) -> None:
    architecture, name, settings = CASES[case]
    train, test, calibration = splits(data / name)
    test = sample(test, 300 if settings is LARGE else 2000, None, 0)
    comparison = textarmor.harden(
        architecture, train, test=test, calibration=calibration, **settings, out=out, overwrite=True
    ).comparison
    record(
        "armor",
        case,
        figures_of(comparison.versions, comparison.guard, comparison.training_time_ratio),
    )


def models_of(case: str, data: Path, out: Path):
    architecture, name, epochs, _ = FULL[case]
    train, test, calibration = splits(data / name)
    if not (out / "standard/result.json").exists():
        common = {"epochs": epochs, "overwrite": True}
        settings = {**PAPER_DEFENCE, "calibration": calibration, "audit_rows": 0}
        textarmor.harden(architecture, train, **settings, **common, out=out / "guarded")
        textarmor.train(architecture, train, **common, out=out / "standard")
    return test, *(textarmor.load_model(out / kind) for kind in ("standard", "guarded"))


def guard_on_plain_weights(case: str, data: Path, standard):
    """The standard model behind a guard that is built and calibrated as the hardened one's is."""
    train, _, calibration = splits(data / FULL[case][1])
    rows = match_labels(read_dataset(train, ReadOptions()), standard.labels, named=False)
    if calibration:
        clean = read_dataset(calibration, ReadOptions())
    else:
        rows, clean = split_off(rows, CALIBRATION_ROWS, 0)
    trainer = DualArmorTrainer(
        Problem(rows.examples, standard.labels),
        TrainingOptions(),
        DefenseOptions(**PAPER_DEFENCE),
        0,
    )
    return trainer.guard(standard, clean.texts[:CALIBRATION_ROWS], hardened=False)


def full(case: str, data: Path, out: Path) -> None:
    """All four versions under the paper's attacks. Stopped, it resumes at its audits."""
    test, standard, guarded = models_of(case, data, out)
    options = {"max_edits": [1, 3, 5], "paraphraser": FULL[case][-1], "judge": False}
    assessor = Assessor(test, 300, PAPER, options, out / "audits")
    ratio = per_row(out / "guarded") / per_row(out / "standard")
    guarded_standard = guard_on_plain_weights(case, data, standard)
    comparison = assessor.compare(case, standard, guarded, guarded_standard, ratio)
    record("armor", case, figures_of(comparison.versions, comparison.guard, ratio))


def checks(case: str, data: Path, out: Path) -> None:
    """An attack that training never used, a transfer attack, and a wider search."""
    test, standard, guarded = models_of(case, data, out)
    rows = sample(test, 300, None, 0)
    unseen = (textarmor.audit(m, rows, attacks="homoglyph") for m in (standard, guarded.unwrap()))
    figures = {"weights alone, homoglyph": paired(*unseen)}
    transfer = textarmor.audit(guarded, rows, attacks="typo", surrogate=standard)
    figures["typo by transfer"] = transfer.worst_case.rdr
    for name, search in {"typo": nullcontext, "typo, searched wider": wider_search}.items():
        with search():
            attack = textarmor.audit(guarded, rows, attacks="typo", rows=60).attacks["typo"]
        figures[name] = attack.model_dump(include={"correct", "broken", "queries"})
    record("armor", f"{case}, checks", figures)


def others(case: str, data: Path, out: Path) -> None:
    """The audit's default attacks that are not the paper's."""
    test, standard, guarded = models_of(case, data, out)
    rows = sample(test, 150, None, 0)
    figures = {}
    for name, model in (("standard", standard), ("guarded", guarded)):
        audit = textarmor.audit(model, rows, attacks=OTHERS, judge=False)
        figures[name] = {attack: each.rdr for attack, each in audit.attacks.items()}
        figures[name]["worst case"] = audit.worst_case.rdr
        figures[name]["within budget"] = audit.worst_case_within_budget.rdr
    record("armor", f"{case}, other attacks", figures)


def per_row(folder: Path) -> float:
    result = json.loads((folder / "result.json").read_text())
    return result["seconds"] / result["data"]["rows"]


def paired(first, second) -> list[float]:
    """Each one's RDR on the rows that both get right, and the change's interval."""
    before, after = (
        {row.row: row.status == "success" for row in result.rows if row.correct}
        for result in (first, second)
    )
    difference = change(before, {row: after[row] for row in after if row in before})
    return [difference.before, difference.after, *difference.intervals["change"]]


if __name__ == "__main__":
    runs = {name: (cut, name) for name in CASES}
    for name in FULL:
        runs |= {
            name: (full, name),
            f"{name}-checks": (checks, name),
            f"{name}-others": (others, name),
        }
    parser = arguments(__doc__, runs)
    parser.add_argument("--out", type=Path, default=Path("textarmor-results"))
    given = parser.parse_args()
    for run, name in map(runs.__getitem__, given.cases):
        run(name, given.data, given.out / name)
