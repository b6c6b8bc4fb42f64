"""The runs behind docs/armor-results.md.

python -m benchmarks.armor --data FOLDER [CASE ...]
"""

import json
from pathlib import Path

import textarmor
from benchmarks.figures import arguments, record
from textarmor.armor.guard import ConfidenceGate
from textarmor.data.reading import read_dataset, sample
from textarmor.metrics.comparison import change
from textarmor.metrics.scorecards import paired_tests
from textarmor.workflows.assessing import Assessor

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
FULL = {"minilm-sst2": (MINILM, "sst2_sentences", 2), "gru-ag": ("gru", "ag_news", 3)}
PAPER = ["typo", "synonym", "fgsm", "pgd", "paraphrase"]

CUT = {"attacks": "typo", "max_edits": 3, "audit_rows": 100}
LARGE = {**CUT, "rows": 2000, "audit_rows": 20, "epochs": 1}
LONG = {**CUT, "rows": 8000, "max_tokens": 200, "audit_rows": 40}
ABLATION = {**CUT, "max_edits": 1, "audit_rows": 300, "epochs": 3, "guard": "none"}
CASES = {
    "bert-sst2": ("bert", "sst2_sentences", LARGE),
    "roberta-sst2": ("roberta", "sst2_sentences", LARGE),
    "lstm-sst2": ("lstm", "sst2_sentences", CUT),
    "gru-sst2": ("gru", "sst2_sentences", CUT),
    "lstm-ag": ("lstm", "ag_news", CUT),
    "lstm-imdb": ("lstm", "imdb", LONG),
    "gru-imdb": ("gru", "imdb", LONG),
    "ner": (MINILM, "conll2003", {**CUT, "rows": 4000, "attacks": "typo,homoglyph"}),
} | {
    name: ("lstm", "sst2_sentences", ABLATION | settings)
    for name, settings in {
        "no-semantic": {"alpha": 0},
        "no-typos": {"beta": 0},
        "no-noise": {"gamma": 0},
        "no-consistency": {"consistency": 0},
        "guard-alone": {"alpha": 0, "beta": 0, "gamma": 0, "guard": "heads"},
        "snapshots": {"guard": "snapshots"},
        "whole": {"guard": "heads"},
    }.items()
}


def figures_of(versions, guard, training_time_ratio) -> dict:
    figures = {
        name: card.model_dump(exclude={"broken"}, exclude_defaults=True)
        for name, card in versions.items()
    }
    figures |= {
        f"{t.figure}, {t.before} to {t.after}": [t.change, *t.interval]
        for t in paired_tests(versions)
    }
    figures["training_time_ratio"] = training_time_ratio
    if guard:
        figures["prediction_time_ratio"] = guard.prediction_time_ratio
        for name, found in guard.detection.items():
            figures[f"detection, {name}"] = found.model_dump(exclude={"roc", "intervals"})
    return figures


def splits(folder: Path):
    validation = folder / "validation.parquet"
    calibration = validation if validation.exists() else None
    return folder / "train.parquet", read_dataset(folder / "test.parquet"), calibration


def cut(case: str, data: Path, out: Path) -> None:
    architecture, name, settings = CASES[case]
    train, test, calibration = splits(data / name)
    test = sample(test, 300 if settings is LARGE else 2000, None, 0)
    duel = textarmor.harden(
        architecture, train, test=test, calibration=calibration, **settings, out=out, overwrite=True
    ).comparison
    record("armor", case, figures_of(duel.versions, duel.guard, duel.training_time_ratio))


def full(case: str, data: Path, out: Path, typos_only: bool) -> None:
    """The control and the weights alone face only typos. Stopped, it resumes at its audits."""
    architecture, name, epochs = FULL[case]
    train, test, calibration = splits(data / name)
    if not (out / "standard/result.json").exists():
        common = {"epochs": epochs, "overwrite": True}
        textarmor.harden(
            architecture,
            train,
            calibration=calibration,
            audit_rows=0,
            **common,
            out=out / "guarded",
        )
        textarmor.train(architecture, train, **common, out=out / "standard")
    standard, guarded = (textarmor.load_model(out / kind) for kind in ("standard", "guarded"))
    ratio = per_row(out / "guarded") / per_row(out / "standard")
    attacks, budgets = (["typo"], [3]) if typos_only else (PAPER, [1, 3, 5])
    case += ", typos only" * typos_only
    assessor = Assessor(test, 300, attacks, {"max_edits": budgets}, out / f"audits-{len(attacks)}")
    versions = {
        "standard": assessor.score("standard", standard),
        "guarded": assessor.score("guarded", guarded),
    }
    guard = assessor.guard_figures(
        guarded, guarded
    )  # it meets the attacks on the standard model too
    record("armor", case, figures := figures_of(versions, guard, ratio))

    control = ConfidenceGate(standard, test.texts, versions["guarded"].review_rate)
    assessor.attacks, assessor.limits = ["typo"], {"max_edits": 3}
    versions |= {
        name: assessor.score(name, m)
        for name, m in (("threshold", control), ("hardened", guarded.bare))
    }
    figures = figures_of(versions, assessor.guard_figures(guarded, guarded), ratio)
    del figures["worst_rdr, standard to hardened"]  # the two faced different attacks
    figures = {
        name: value
        for name, value in figures.items()
        if not name.startswith("mean_rdr") or "standard to guarded" in name
    }
    rows = sample(test, 300, None, 0)
    figures["weights alone, typo"] = paired(
        assessor.audits["standard"], assessor.audits["hardened"], "typo"
    )
    unseen = (
        textarmor.audit(model, rows, attacks="homoglyph") for model in (standard, guarded.bare)
    )
    figures["weights alone, homoglyph"] = paired(*unseen, "homoglyph")
    record("armor", case, figures)
    figures["typo by transfer"] = textarmor.audit(
        guarded, rows, attacks="typo", surrogate=standard
    ).worst_case.rdr
    record("armor", case, figures)


def per_row(folder: Path) -> float:
    result = json.loads((folder / "result.json").read_text())
    return result["seconds"] / result["data"]["rows"]


def paired(first, second, attack: str) -> list[float]:
    """Each one's RDR at three edits, on the rows both get right, and the change's interval."""
    before, after = (
        {r.row: 0 < len(r.edits) <= 3 for r in result.rows if r.correct and r.attack == attack}
        for result in (first, second)
    )
    found = change(before, {row: after[row] for row in after if row in before})
    return [found.before, found.after, *found.intervals["change"]]


if __name__ == "__main__":
    parser = arguments(__doc__, [*FULL, *CASES])
    parser.add_argument("--out", type=Path, default=Path("textarmor-results"))
    parser.add_argument("--typos-only", action="store_true", help="minutes, and not hours")
    given = parser.parse_args()
    for chosen in given.cases:
        if chosen in FULL:
            full(chosen, given.data, given.out / chosen, given.typos_only)
        else:
            cut(chosen, given.data, given.out / chosen)
