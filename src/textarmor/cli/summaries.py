"""Each result as a few lines in the terminal."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import singledispatch

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from textarmor.core.audit import Audit, AuditResult, Robustness
from textarmor.core.certificates import CertifyResult
from textarmor.core.demo import DemoResult
from textarmor.core.entities import EntityAuditResult, Recognition, TaggingResult
from textarmor.core.explanation import ExplainResult
from textarmor.core.hardening import HardenResult
from textarmor.core.poisoning import PoisonResult
from textarmor.core.prediction import PredictResult
from textarmor.core.results import Classification, Result
from textarmor.core.scanning import ScanResult
from textarmor.core.study import StudyResult
from textarmor.core.training import TrainResult
from textarmor.report.audit_words import gate_lines
from textarmor.report.text import bounds, count, number, percent, printable


def summarise(result: Result, console: Console) -> None:
    for part in _body(result):
        console.print(
            printable(part) if isinstance(part, str) else part, soft_wrap=isinstance(part, str)
        )
    for note in result.notes:
        console.print(printable(f"Note: {note}"), style="dim", soft_wrap=True)
    if result.folder:
        console.print(
            printable(f"Report: {result.folder.resolve() / 'report.html'}"), soft_wrap=True
        )


def _table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for i, title in enumerate(titles):
        table.add_column(Text(printable(title)), justify="right" if i else "left")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


@singledispatch
def _body(result: Result) -> Iterable[str | Table]:
    raise NotImplementedError(result.command)


@_body.register
def _audit(result: AuditResult) -> Iterable[str | Table]:
    def outcome(figures: Robustness) -> list[object]:
        accuracy = f"{percent(figures.robust_accuracy)} {bounds(figures, 'robust_accuracy'):>8}"
        return [percent(figures.rdr), accuracy, figures.unresolved]

    rows = [
        [name, *outcome(figures), number(figures.queries, 0), number(figures.seconds, 1)]
        for name, figures in result.attacks.items()
    ]
    if not result.constant_model:
        titles = ["attack", "success", "robust accuracy", "unresolved", "queries", "seconds"]
        rows.append(["worst case", *outcome(result.worst_case)])
        if (
            within := result.worst_case_within_budget
        ) and within.broken != result.worst_case.broken:
            rows.append(["within budget", *outcome(within)])
        yield _table(titles, rows)
        if len(result.budgets) > 1:
            sweep = (
                f"{n}: {percent(b.worst_case.robust_accuracy)}" for n, b in result.budgets.items()
            )
            yield f"Worst case by words changed: {', '.join(sweep)}."
    yield from _verdict(result)


@_body.register
def _entity_audit(result: EntityAuditResult) -> Iterable[str | Table]:
    rows = [
        [
            name,
            percent(f.success_rate),
            percent(f.robust_f1),
            number(f.queries, 0),
            number(f.seconds, 1),
        ]
        for name, f in result.attacks.items()
    ]
    rows.append(["worst case", "", percent(result.robust_f1)])
    yield _table(["attack", "success", "robust F1", "queries", "seconds"], rows)
    yield from _verdict(result)


def _verdict(result: Audit) -> Iterable[str]:
    yield result.verdict
    yield from gate_lines(result)


@_body.register
def _predict(result: PredictResult) -> Iterable[str | Table]:
    shown = result.rows[:10]
    yield _table(
        ["text", "prediction", "confidence"],
        (
            [
                " ".join(row.text[:200].split())[:48],
                row.prediction,
                percent(row.probabilities[result.labels.index(row.prediction)]),
            ]
            for row in shown
        ),
    )
    yield f"Classified {count(len(result.rows), 'row')}. All of them are in rows.jsonl."
    for title, counts in (("Predictions", result.counts), ("Verdicts", result.verdicts)):
        if shares := [f"{n:,} {name}" for name, n in Counter(counts).most_common()]:
            yield f"{title}: {', '.join(shares[:10])}{', …' * bool(shares[10:])}."
    yield from _accuracy(result.clean)


@_body.register
def _tagging(result: TaggingResult) -> Iterable[str | Table]:
    yield _table(["type", "entities"], result.counts.items())
    yield f"Tagged {count(len(result.rows), 'row')}. All of them are in rows.jsonl."
    yield from _accuracy(result.clean)


def _accuracy(clean: Classification | Recognition | None) -> Iterable[str]:
    if isinstance(clean, Recognition):
        yield f"Entity F1 {percent(clean.f1)} ({bounds(clean, 'f1')})."
    elif clean:
        interval = bounds(clean, "accuracy")
        yield f"Accuracy {percent(clean.accuracy)} ({interval}), F1 {percent(clean.f1)}."


@_body.register
def _train(result: TrainResult) -> Iterable[str | Table]:
    rows = count(result.data.rows, "row")
    yield f"Trained {result.model.name} on {rows} in {result.seconds:.0f} s."
    yield f"Model: {result.folder}"
    yield from _accuracy(result.clean)


@_body.register
def _harden(result: HardenResult) -> Iterable[str | Table]:
    if result.comparison:
        titles = ["version", "clean", "to review", "unbroken", "end right", "worst RDR", "mean RDR"]
        rows = []
        for name, card in result.comparison.versions.items():
            attacked = card.robust_accuracy, card.right_without_review
            figures = card.accuracy, card.review_rate, *attacked, card.worst_rdr, card.mean_rdr
            rows.append([name, *map(percent, figures)])
        yield _table(titles, rows)
    yield result.verdict
    yield f"Model: {result.folder}"


@_body.register
def _scan(result: ScanResult) -> Iterable[str | Table]:
    if result.triggers:
        rows = (
            [t.phrase[:60], t.label, len(t.rows), number(t.evidence, 0)] for t in result.triggers
        )
        yield _table(["trigger", "label", "rows", "evidence"], rows)
    yield result.verdict
    if result.settings.fail_on_trigger:
        if result.passed:
            yield "Gate passed: no trigger."
        elif result.triggers:
            yield "Gate failed: there is a trigger."
        else:
            yield "Gate failed: this scan could not rule out a trigger."


@_body.register
def _in_words(result: CertifyResult | DemoResult) -> Iterable[str | Table]:
    yield result.verdict


@_body.register
def _poison(result: PoisonResult) -> Iterable[str | Table]:
    yield (
        f"Changed {len(result.rows):,} of {count(result.data.rows, 'row')}, and marked them in the "
        f"column “poisoned” of {result.file}"
    )


@_body.register
def _explain(result: ExplainResult) -> Iterable[str | Table]:
    lists = {f"Towards {label}": words for label, words in list(result.top_words.items())[:10]}
    for title, words in (lists | {"Gained": result.gained, "Lost": result.lost}).items():
        if words:
            yield f"{title}: {', '.join(list(words)[:8])}"
    yield f"Entropy {number(result.entropy, 2)}, spread {number(result.spread, 1)} words."
    yield result.verdict


@_body.register
def _study(result: StudyResult) -> Iterable[str | Table]:
    accuracy = {(group.title, group.name): group.accuracy for group in result.groups}
    models, titles = result.names, dict.fromkeys(title for title, _ in accuracy)
    yield _table(
        ["accuracy", *models],
        ([title, *(percent(accuracy.get((title, model))) for model in models)] for title in titles),
    )
    yield result.verdict
