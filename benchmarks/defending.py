"""The default defence under attacks that know it: the runs behind docs/defence-results.md.

python -m benchmarks.defending --data FOLDER [CASE ...]

A stopped run goes on from its models and its audits in --out.
"""

import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from unittest import mock

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import textarmor
from benchmarks.figures import arguments, record
from textarmor.attacks.engine import Engine
from textarmor.attacks.searches.beam import Beam
from textarmor.data.options import ReadOptions
from textarmor.data.reading import sample
from textarmor.stats.intervals import wilson
from textarmor.tasks.reading import read_dataset

PAIRINGS = {  # architecture, data, epochs
    "minilm-sst2": ("sentence-transformers/all-MiniLM-L6-v2", "sst2_sentences", 2),
    "gru-ag": ("gru", "ag_news", 3),
}
EVASION_IN_PLACE = "evasion without added words"
CHARACTERS = ["typo", "homoglyph", EVASION_IN_PLACE, "disguise", "characters"]
JIGSAW_LABELS = "toxic,severe_toxic,obscene,threat,insult,identity_hate"
WIDER = 5


def once(command, out: Path, /, *arguments, **options):
    """The command's result, which is read from its folder if an earlier run finished it."""
    if (out / "result.json").exists():
        return textarmor.load_result(out)
    return command(*arguments, **options, out=out)


def wider_search():
    """Every beam search tries five times as many edits in each of its passes."""
    usual = Beam._pass
    return mock.patch.object(
        Beam, "_pass", lambda beam, size: usual(beam, size._replace(width=WIDER * size.width))
    )


def no_added_words(word, options):
    return options if word.text else []


def endings(attempts) -> dict:
    """How the rows that were right and accepted when clean end, at their worst."""
    rows = {attempt.row for attempt in attempts if attempt.correct}
    wrong = {attempt.row for attempt in attempts if attempt.status == "success"}
    review = {attempt.row for attempt in attempts if attempt.correct and attempt.reviewed} - wrong
    errors = {attempt.row for attempt in attempts if attempt.status == "error"} - wrong - review
    right = rows - wrong - review - errors
    figures = {"rows": len(rows), "errors": len(errors)}
    for name, ended in {"wrong": wrong, "review": review, "right": right}.items():
        figures[name] = [len(ended) / len(rows), *wilson(len(ended), len(rows))]
    return figures | {"queries_per_row": sum(each.queries for each in attempts) / len(rows)}


def default_attacks(model, rows, out: Path) -> dict[str, list[str]]:
    """The default audit's counted attacks. Each group's figure includes the groups before it."""
    audit = once(textarmor.audit, out, model, rows, rows=2, max_queries=1, judge=False)
    budgeted = {row.attack: row.within_budget for row in audit.rows}
    others = [
        name for name, each in audit.attacks.items() if each.counted and name not in CHARACTERS
    ]
    return {
        "characters": CHARACTERS,
        "within budget": [name for name in others if budgeted[name]],
        "all": sorted((name for name in others if not budgeted[name]), key="padding".__ne__),
    }


def no_second_review(attempts):
    """A row that is in review already needs no search for another review."""
    reviewed = {attempt.row for attempt in attempts if attempt.reviewed}
    usual = Engine._search_for_review

    def search(engine, attack, trial, *rest):
        if trial.row not in reviewed:
            yield from usual(engine, attack, trial, *rest)

    return mock.patch.object(Engine, "_search_for_review", search)


def cascade(model, rows, groups, out: Path, earlier=None, **options) -> dict[str, list]:
    """The attempts behind each group's worst case. An attack skips the rows that are broken.

    `earlier` has the attempts of another search, by group, which count too.
    """
    attempts = []
    by_group = {}
    for group, names in groups.items():
        known = earlier[group] if earlier else []
        for name in names:
            so_far = [*known, *attempts]
            ended = {each.row for each in so_far if each.status == "success" or not each.correct}
            left = tuple(example for example in rows.examples if example.row not in ended)
            if not left:
                break
            rules = [no_added_words] if name == EVASION_IN_PLACE else []
            attack = {"attacks": name.split()[0], "rules": rules, "judge": False, **options}
            with no_second_review(so_far):
                audit = once(
                    textarmor.audit, out / name, model, replace(rows, examples=left), **attack
                )
            attempts += audit.rows
        by_group[group] = [*known, *attempts]
    return by_group


def of_rows(attempts: dict[str, list], rows) -> dict[str, list]:
    numbers = {example.row for example in rows.examples}
    return {group: [a for a in each if a.row in numbers] for group, each in attempts.items()}


def clean_figures(model, test) -> dict:
    result = textarmor.predict(model, test)
    reviewed = result.verdicts.get("review", 0)
    return {"score": result.score, "review": reviewed / len(result.rows), "rows": len(result.rows)}


def time_ratio(folder: Path, warm_up: list[str], texts: list[str]) -> float:
    """Guarded over bare CPU time, at the best of three. The texts are new to each guard."""
    bare_times = []
    guarded_times = []
    for _ in range(3):
        guarded = textarmor.load_model(folder)
        guarded.predict(warm_up)
        for model, times in ((guarded.unwrap(), bare_times), (guarded, guarded_times)):
            start = time.process_time()
            model.predict(texts)
            times.append(time.process_time() - start)
    return min(guarded_times) / min(bare_times)


def pairing(case: str, given) -> None:
    architecture, name, epochs = PAIRINGS[case]
    out = given.out / case
    train = given.data / name / "train.parquet"
    test = read_dataset(given.data / name / "test.parquet", ReadOptions())
    rows = sample(test, given.rows, None, 0)
    rows = replace(rows, spare=tuple(sorted(set(test.examples) - set(rows.examples))))
    options = {"epochs": epochs, "rows": given.train_rows}
    once(textarmor.train, out / "plain", architecture, train, **options)
    once(textarmor.harden, out / "hardened", architecture, train, audit_rows=0, **options)
    plain = textarmor.load_model(out / "plain")
    guarded = textarmor.load_model(out / "hardened")

    figures = {"clean, plain": clean_figures(plain, test)}
    figures["clean, guarded"] = clean_figures(guarded, test)
    groups = default_attacks(plain, rows, out / "audits/probe")
    budgeted = {group: groups[group] for group in ("characters", "within budget")}
    attempts = {"plain": cascade(plain, rows, groups, out / "audits/plain")}
    attempts["guarded"] = cascade(guarded, rows, groups, out / "audits/guarded")
    for version, model in (("plain", plain), ("hardened weights", guarded.unwrap())):
        name = f"{version}, one edit"
        one_edit = cascade(model, rows, budgeted, out / "audits" / name, max_edits=1)
        figures[name] = endings(one_edit["within budget"])

    attacked = [each.adversarial for each in attempts["plain"]["characters"] if each.adversarial]
    warm_up = [f"{text} wrdos" for text in read_dataset(train, ReadOptions()).texts[:64]]
    figures["time"] = {
        "clean": time_ratio(out / "hardened", warm_up, test.texts[:500]),
        "attacked": time_ratio(out / "hardened", warm_up, attacked),
    }
    save(case, figures, attempts, given)

    fewer = replace(sample(rows, given.wider_rows, None, 0), spare=rows.spare)
    usual = of_rows(attempts["guarded"], fewer)
    with wider_search():
        wider = cascade(guarded, fewer, budgeted, out / "audits/wider", usual)
    attempts = {"guarded, fewer rows": usual, "guarded, fewer rows, five times the search": wider}
    save(case, figures, attempts, given)


def spam(case: str, given) -> None:
    """A hardened `logreg`, and a scikit-learn pipeline with a guard alone."""
    out = given.out / case
    train = pd.read_parquet(given.data / "sms_spam/train.parquet")
    test = pd.read_parquet(given.data / "sms_spam/test.parquet")
    pipeline = make_pipeline(TfidfVectorizer(), LogisticRegression(class_weight="balanced"))
    pipeline.fit(train.text, train.label)
    options = {"from_class": "spam", "audit_rows": 0}
    once(textarmor.train, out / "plain", "logreg", train)
    once(textarmor.harden, out / "hardened", "logreg", train, **options)
    once(textarmor.harden, out / "guard", pipeline, train, **options)
    models = {
        "logreg": textarmor.load_model(out / "plain"),
        "logreg, hardened and guarded": textarmor.load_model(out / "hardened"),
        "pipeline": pipeline,
        "pipeline, guarded": textarmor.load_model(pipeline, with_guard=out / "guard"),
    }
    figures = {}
    for name, model in models.items():
        ham = textarmor.predict(model, test[test.label == "ham"]).rows
        accepted = fmean(row.prediction == "ham" and row.verdict != "review" for row in ham)
        figures[f"{name}, clean"] = clean_figures(model, test) | {"ham_accepted": accepted}
        for words in (30, 30 * WIDER):
            audit = once(
                textarmor.audit,
                out / "audits" / f"{name}, {words}",
                model,
                test,
                attacks="filler,padding" if words > 30 else "filler",
                from_class="spam",
                max_filler_words=words,
                judge=False,
            )
            figures[f"{name}, {words} words of filler"] = endings(audit.rows)
    save(case, figures, {}, given)


def jigsaw(case: str, given) -> None:
    """A multi-label `logreg`, on the test comments that have a label."""
    out = given.out / case
    train = given.data / "jigsaw_toxic/train.parquet"
    test = read_dataset(
        given.data / "jigsaw_toxic/test.parquet", ReadOptions(label_column=JIGSAW_LABELS)
    )
    labelled = replace(test, examples=tuple(each for each in test.examples if each.label))
    rows = sample(labelled, given.rows // 3, None, 0)
    options = {"label_column": JIGSAW_LABELS}
    once(textarmor.train, out / "plain", "logreg", train, **options)
    for guard in ("heads", "corrector"):
        once(textarmor.harden, out / guard, "logreg", train, guard=guard, audit_rows=0, **options)
    figures = {}
    for name in ("plain", "heads", "corrector"):
        model = textarmor.load_model(out / name)
        figures[f"{name}, clean"] = clean_figures(model, test)
        folder = out / "audits" / name
        audit = once(textarmor.audit, folder, model, rows, attacks="typo,homoglyph", judge=False)
        figures[f"{name}, attacked"] = endings(audit.rows) | {"of": len(rows.examples)}
    save(case, figures, {}, given)


def save(case: str, figures: dict, attempts: dict[str, dict[str, list]], given) -> None:
    """Record the figures. Those of a trial at another size are only printed."""
    for version, groups in attempts.items():
        figures |= {f"{version}, {group}": endings(each) for group, each in groups.items()}
    if given.rows == 300 and given.train_rows is None:
        record("defending", case, figures)
    else:
        print(case, *figures.items(), sep="\n")


if __name__ == "__main__":
    runs = dict.fromkeys(PAIRINGS, pairing) | {"sms-spam": spam, "jigsaw": jigsaw}
    parser = arguments(__doc__, runs)
    parser.add_argument("--out", type=Path, default=Path("textarmor-results/defending"))
    parser.add_argument("--rows", type=int, default=300, help="test rows to attack")
    parser.add_argument("--wider-rows", type=int, default=100, help="those that are searched wider")
    parser.add_argument("--train-rows", type=int, help="a sample to train on, for a trial")
    given = parser.parse_args()
    for case in given.cases:
        runs[case](case, given)
