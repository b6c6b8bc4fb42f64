"""Which model holds up best under which poison?"""

import csv
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from textarmor.core.errors import InputError, cause
from textarmor.core.progress import Progress, silent
from textarmor.core.results import DataInfo
from textarmor.core.study import Cell, StudyResult
from textarmor.data.reading import DataOptions
from textarmor.data.writing import for_spreadsheet
from textarmor.loading import Names
from textarmor.models.tfidf import TFIDF_MODELS
from textarmor.report.verdict import study_notes, study_verdict
from textarmor.runtime.collection import seldom_collecting
from textarmor.store.executor import run_units
from textarmor.store.folder import claim
from textarmor.store.journal import Journal
from textarmor.store.layout import CELLS, RESULT_FILES
from textarmor.workflows.cluster.workers import Workers, connected
from textarmor.workflows.grid.cell import CellRunner, Outcome, Unit, plan_units
from textarmor.workflows.grid.spec import Plan, read_plan
from textarmor.workflows.grid.summary import ModelSummary, duels
from textarmor.workflows.inputs import OutputOptions, only, refuse_unknown
from textarmor.workflows.outputs import save

_MOST_DEFAULT_JOBS = 4  # each holds a model and a copy of the data
_FEW_ROWS = 2000  # below this, starting workers takes longer than the work

_Run = Callable[[Sequence[Unit]], Iterator[tuple[Unit, Any]]]


class StudyOptions(DataOptions, OutputOptions, total=False):
    labels: Names | None


@seldom_collecting()
def study(
    spec: Any,
    *,
    train: Any = None,
    test: Any = None,
    jobs: int | None = None,
    cluster: Any = None,
    device: str = "auto",
    **options: Unpack[StudyOptions],
) -> StudyResult:
    """Run a grid of models, poisons, rates and seeds.

    `spec` is a TOML file, a preset's name or a mapping of the same keys. `train` and `test` replace
    its data. Cells that `out` already holds are not run again. Neither `jobs` nor a Dask
    `cluster` changes a result.
    """
    refuse_unknown(StudyOptions, options)
    if jobs is not None and jobs < 1:
        raise InputError("--jobs must be at least 1.")
    if jobs is not None and cluster is not None:
        raise InputError("A cluster runs a cell on each of its workers, so it takes no --jobs.")
    plan = read_plan(spec, train, test, options.get("labels"), **only(DataOptions, options))
    progress = options.get("progress", silent)
    # The folder belongs to the data and not to the grid, so that a grid can grow in place.
    job = ["study", plan.train.examples, plan.test.examples]
    files = (*RESULT_FILES, CELLS)
    inputs = [spec, *plan.sources, *plan.files]
    overwrite = options.get("overwrite", False)
    with connected(cluster, progress) as workers:
        if plan.spec.needs_torch or set(plan.spec.models) - set(TFIDF_MODELS):
            from textarmor.attacks.catalogue import attack_names
            from textarmor.runtime.device import pick_device
            from textarmor.workflows.assessing import check_attacks

            for model in plan.spec.models if plan.spec.attacks else ():
                check_attacks(attack_names(plan.spec.attacks), model, tagged=False)
            device = workers.choose_device(device) if workers else str(pick_device(device))
        units = plan_units(plan, device)
        with claim(options.get("out"), job, overwrite, files, inputs) as output:
            run = _on_cluster(plan, workers) if workers else _here(plan, device, jobs)
            result = _result(plan, units, *_finish(run, units, output.journal("cells"), progress))
            return save(result, output, partial(_write_csv, result.cells))


def _here(plan: Plan, device: str, jobs: int | None) -> _Run:
    if jobs is None:
        alone = device not in ("auto", "cpu") or len(plan.train.examples) < _FEW_ROWS
        jobs = 1 if alone else min((os.cpu_count() or 1) // plan.spec.threads, _MOST_DEFAULT_JOBS)
    return partial(run_units, CellRunner(plan, {}, device), jobs=jobs)


def _on_cluster(plan: Plan, workers: Workers) -> _Run:
    from textarmor.workflows.cluster.shipping import Carried

    workers.equip(partial(CellRunner, plan, {path: Carried(path) for path in plan.files}))
    return workers.run


def _finish(
    run: _Run, units: Sequence[Unit], journal: Journal, progress: Progress
) -> tuple[dict[str, Outcome], dict[str, str]]:
    """The outcome or the error of every unit. Errors are not saved, so the next run tries again."""
    saved = {record["cell"]["key"]: record for record in journal.recover()}
    keys = [unit.cell.key for unit in units]
    done = {key: Outcome(**saved[key]) for key in keys if key in saved}
    errors = {}
    waiting = [unit for unit in units if unit.cell.key not in done]
    progress("cells", len(units) - len(waiting), len(units))
    for step, (unit, outcome) in enumerate(run(waiting), 1):
        if isinstance(outcome, BaseException):
            errors[unit.cell.key] = cause(outcome)
        else:
            done[unit.cell.key] = outcome
            journal.append(outcome.model_dump())
        progress("cells", len(units) - len(waiting) + step, len(units))
    return done, errors


def _result(
    plan: Plan, units: Sequence[Unit], done: dict[str, Outcome], errors: dict[str, str]
) -> StudyResult:
    by_model: dict[str, list[Outcome]] = {}
    for unit in (unit for unit in units if unit.cell.key in done):
        by_model.setdefault(unit.cell.name, []).append(done[unit.cell.key])
    summaries = [ModelSummary(plan, outcomes) for outcomes in by_model.values()]
    finished = {key: cell for summary in summaries for key, cell in summary.cells.items()}
    cells = [
        finished.get(cell.key) or cell.model_copy(update={"error": errors[cell.key]})
        for cell, _, _ in units
    ]
    result = StudyResult(
        verdict="",
        settings=plan.spec,
        labels=plan.classes,
        train=DataInfo.of(plan.train),
        test=DataInfo.of(plan.test),
        cells=cells,
        groups=[group for summary in summaries for group in summary.groups],
        harms=[harm for summary in summaries if (harm := summary.harm())],
        showcases=[shown for summary in summaries if (shown := summary.showcase())],
        duels=duels([outcome for outcomes in by_model.values() for outcome in outcomes]),
        rows=cells,
    )
    words = {"verdict": study_verdict(result), "notes": study_notes(result)}
    return result.model_copy(update=words)


def _write_csv(cells: Sequence[Cell], folder: Path) -> None:
    rows = [
        cell.model_dump(exclude={"attacks", "confusion", "losses"})
        | {
            f"{attack}_{name}": v
            for attack, found in cell.attacks.items()
            for name, v in found.items()
        }
        for cell in cells
    ]
    titles = list(dict.fromkeys(name for row in rows for name in row))
    with (folder / CELLS).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [titles, *([for_spreadsheet(row.get(title)) for title in titles] for row in rows)]
        )
