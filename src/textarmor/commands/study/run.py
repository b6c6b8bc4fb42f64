"""Which model holds up best under which poison?"""

import csv
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from textarmor.commands.skeleton import Run, command
from textarmor.commands.study.cell import CellRunner, Outcome, Unit, plan_units
from textarmor.commands.study.report import study_notes, study_verdict
from textarmor.commands.study.result import Cell, StudyResult
from textarmor.commands.study.settings import StudySettings
from textarmor.commands.study.spec import Plan, read_plan
from textarmor.commands.study.summary import ModelSummary, duels
from textarmor.core.errors import InputError, cause
from textarmor.core.progress import Progress
from textarmor.data.writing import for_spreadsheet
from textarmor.jobs.cluster.workers import Workers, connected
from textarmor.jobs.executor import run_units
from textarmor.jobs.journal import Journal
from textarmor.jobs.layout import CELLS, RESULT_FILES
from textarmor.models.architectures.tfidf import TFIDF_MODELS
from textarmor.pages.result import DataInfo
from textarmor.tasks.table import task_of
lazy from textarmor.attacks.catalogue import attack_names
lazy from textarmor.commands.harden.assessing import check_attacks
lazy from textarmor.runtime.device import pick_device

_MOST_DEFAULT_JOBS = 4  # each holds a model and a copy of the data
_FEW_ROWS = 2000  # below this, starting workers takes longer than the work

_Run = Callable[[Sequence[Unit]], Iterator[tuple[Unit, Any]]]


@command(StudySettings)
def study(settings: StudySettings, run: Run) -> StudyResult:
    """Run a grid of models, poisons, rates and seeds.

    `spec` may also be a mapping of the file's keys. Cells that `out` already holds are not run
    again. Neither `jobs` nor `cluster` changes a result.

    Returns:
        The `cells`, and their means over the seeds as `groups`.
    """
    if settings.jobs is not None and settings.cluster is not None:
        raise InputError("A cluster runs a cell on each of its workers, so it takes no --jobs.")
    plan = read_plan(settings)
    workers = run.resources.enter_context(connected(settings.cluster, run.progress))
    device = settings.device
    if plan.spec.attacks:
        for model in plan.spec.models:
            check_attacks(attack_names(plan.spec.attacks), model, task_of(plan.train))
    if plan.spec.needs_torch or set(plan.spec.models) - set(TFIDF_MODELS):
        device = workers.choose_device(device) if workers else str(pick_device(device))
    units = plan_units(plan, device)

    # The folder belongs to the data and not to the grid, so that a grid can grow in place.
    key = ["study", plan.train.examples, plan.test.examples]
    output = run.claim_for(key, (*RESULT_FILES, CELLS), [settings.spec, *plan.sources, *plan.files])
    run_cells = _on_cluster(plan, workers) if workers else _here(plan, device, settings.jobs)
    done, errors = _finish(run_cells, units, output.journal("cells"), run.progress)
    result = _result(plan, units, done, errors)
    run.write_more = partial(_write_csv, result.cells)
    return result


def _here(plan: Plan, device: str, jobs: int | None) -> _Run:
    if jobs is None:
        alone = device not in ("auto", "cpu") or len(plan.train.examples) < _FEW_ROWS
        jobs = 1 if alone else min((os.cpu_count() or 1) // plan.spec.threads, _MOST_DEFAULT_JOBS)
    return partial(run_units, CellRunner(plan, {}, device), jobs=jobs)


def _on_cluster(plan: Plan, workers: Workers) -> _Run:
    from textarmor.jobs.cluster.shipping import Carried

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
