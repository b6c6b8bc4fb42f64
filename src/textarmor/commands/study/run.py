"""Which model holds up best under which poison?"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain

from textarmor.commands.skeleton import Run, command
from textarmor.commands.study.cell import CellRunner
from textarmor.commands.study.outcome import Outcome
from textarmor.commands.study.plan import Plan
from textarmor.commands.study.report import study_notes, study_verdict
from textarmor.commands.study.result import StudyResult
from textarmor.commands.study.settings import StudySettings
from textarmor.commands.study.spec import read_plan
from textarmor.commands.study.spreadsheet import write_cells
from textarmor.commands.study.summary import ModelSummary, defense_comparisons
from textarmor.commands.study.units import Unit, plan_units
from textarmor.core.errors import InputError, cause
from textarmor.core.progress import Progress
from textarmor.jobs.cluster.workers import Workers, connected
from textarmor.jobs.executor import run_units
from textarmor.jobs.journal import Journal
from textarmor.jobs.layout import CELLS, RESULT_FILES
from textarmor.models.architectures.table import architecture_of
from textarmor.pages.result import DataInfo
from textarmor.tasks.scoring import scoring_of
from textarmor.tasks.table import task_of
lazy from textarmor.attacks.catalogue import attack_names
lazy from textarmor.commands.harden.assessing import check_attacks
lazy from textarmor.jobs.cluster.shipping import Carried
lazy from textarmor.runtime.device import pick_device

_MOST_DEFAULT_JOBS = 4  # each holds a model and a copy of the data
_FEW_ROWS = 2000  # below this, starting workers takes longer than the work

type _Executor = Callable[[Sequence[Unit]], Iterator[tuple[Unit, Outcome | BaseException]]]


@command(StudySettings)
def study(settings: StudySettings, run: Run) -> StudyResult:
    """Run a grid of models, poisons, rates and seeds.

    `spec` may also be a mapping of the file's keys. Cells that `out` already holds are not run
    again. Neither `jobs` nor `cluster` changes a result.

    Returns:
        The `cells`, and their means over the seeds as `groups`.

    Example:
        >>> rows = [("a wonderful film", "positive"), ("a terrible film", "negative")] * 20
        >>> spec = {"models": ["logreg"], "poisons": ["flip"], "rates": [0.9], "explain_rows": 0}
        >>> result = textarmor.study(spec, train=rows, test=rows)
        >>> [(group.title, group.accuracy) for group in result.groups]
        [('clean', 1.0), ('flip 90%', 0.0)]
    """
    if settings.jobs is not None and settings.cluster is not None:
        raise InputError("A cluster runs a cell on each of its workers, so it takes no --jobs.")
    plan = read_plan(settings)
    if plan.spec.attacks:
        for model in plan.spec.models:
            has_gradients = not architecture_of(model).is_tfidf
            check_attacks(
                attack_names(plan.spec.attacks), model, task_of(plan.train), has_gradients
            )
    workers = run.resources.enter_context(connected(settings.cluster, run.progress))
    device = _device(plan, settings.device, workers)
    units = plan_units(plan, device)

    # The folder belongs to the data and not to the grid, so that a grid can grow in place.
    key = ["study", plan.train.examples, plan.test.examples]
    output = run.claim_for(key, (*RESULT_FILES, CELLS), [settings.spec, *plan.sources, *plan.files])
    executor = _on_cluster(plan, workers) if workers else _here(plan, device, settings.jobs)
    outcomes, errors = _run_missing(executor, units, output.journal("cells"), run.progress)
    result = _result(plan, units, outcomes, errors)
    run.write_more = partial(write_cells, result.cells)
    notes = study_notes(result)
    if note := scoring_of(plan.test).note:
        notes.insert(0, note)
    return result.model_copy(update={"verdict": study_verdict(result), "notes": notes})


def _device(plan: Plan, wanted: str, workers: Workers | None) -> str:
    """The cells' device. Choosing one imports torch, so a study that needs no torch skips that."""
    if not any(map(plan.spec.needs_torch, plan.spec.models)):
        return wanted
    return workers.choose_device(wanted) if workers else str(pick_device(wanted))


def _here(plan: Plan, device: str, jobs: int | None) -> _Executor:
    return partial(run_units, CellRunner(plan, {}, device), jobs=jobs or _usual_jobs(plan, device))


def _usual_jobs(plan: Plan, device: str) -> int:
    if device not in ("auto", "cpu") or len(plan.train.examples) < _FEW_ROWS:
        return 1
    return min((os.cpu_count() or 1) // plan.spec.threads, _MOST_DEFAULT_JOBS)


def _on_cluster(plan: Plan, workers: Workers) -> _Executor:
    workers.equip(partial(CellRunner, plan, {path: Carried(path) for path in plan.files}))
    return workers.run


def _run_missing(
    executor: _Executor, units: Sequence[Unit], journal: Journal, progress: Progress
) -> tuple[dict[str, Outcome], dict[str, str]]:
    """The outcomes and the errors, by key. Errors are not saved, so the next run tries again."""
    saved = {record["cell"]["key"]: record for record in journal.recover()}
    keys = [unit.cell.key for unit in units]
    outcomes = {key: Outcome(**saved[key]) for key in keys if key in saved}
    errors = {}
    missing = [unit for unit in units if unit.cell.key not in outcomes]
    already_done = len(units) - len(missing)
    progress("cells", already_done, len(units))
    for done, (unit, outcome) in enumerate(executor(missing), already_done + 1):
        if isinstance(outcome, BaseException):
            errors[unit.cell.key] = cause(outcome)
        else:
            outcomes[unit.cell.key] = outcome
            journal.append(outcome.model_dump())
        progress("cells", done, len(units))
    return outcomes, errors


def _result(
    plan: Plan, units: Sequence[Unit], outcomes: dict[str, Outcome], errors: dict[str, str]
) -> StudyResult:
    by_model: dict[str, list[Outcome]] = defaultdict(list)
    for unit in units:
        if unit.cell.key in outcomes:
            by_model[unit.cell.name].append(outcomes[unit.cell.key])
    summaries = [ModelSummary(plan, each) for each in by_model.values()]
    finished = {key: cell for summary in summaries for key, cell in summary.cells.items()}
    cells = [
        finished.get(cell.key) or cell.model_copy(update={"error": errors[cell.key]})
        for cell, _, _ in units
    ]
    return StudyResult(
        verdict="",
        settings=plan.spec,
        labels=plan.classes,
        train=DataInfo.of(plan.train),
        test=DataInfo.of(plan.test),
        cells=cells,
        groups=[group for summary in summaries for group in summary.groups],
        harms=list(filter(None, map(ModelSummary.harm, summaries))),
        showcases=list(filter(None, map(ModelSummary.showcase, summaries))),
        duels=defense_comparisons(
            list(chain.from_iterable(by_model.values())), task_of(plan.train)
        ),
        rows=cells,
    )
