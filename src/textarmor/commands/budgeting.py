"""A command's queries: the cap, the count that outlives a stop, and the estimate before a run."""

import logging
from pathlib import Path

from textarmor.commands.resuming import has_finished
from textarmor.commands.skeleton import Run
from textarmor.core.options import Options
from textarmor.jobs.folder import Output, occupied
from textarmor.jobs.options import OutputOptions
from textarmor.models.adapters.hosted.model import is_hosted
from textarmor.models.meter import metered, run_meter
from textarmor.models.options import CapOptions
from textarmor.tasks.model import Model

_COUNTS = "run.spent"
_log = logging.getLogger("textarmor")


def start_count(settings: Options, run: Run) -> None:
    """Count the run's queries, on top of a stopped run's. Opening the model already costs some."""
    cap = CapOptions.of(settings).max_total_queries
    if cap is None:
        return
    meter = run.resources.enter_context(metered(cap))
    destination = OutputOptions.of(settings)
    if destination.out is None or destination.overwrite:
        return
    output = Output(Path(destination.out).expanduser())
    if not has_finished(output):
        for _, spent in output.journal(_COUNTS).recover()[-1:]:
            meter.spent = spent
            meter.resumed = True


def save_count(output: Output) -> None:
    """From now on, write down each query before it is sent. Another cap's results are refused."""
    meter = run_meter()
    if meter.cap is None:
        return
    counts = output.journal(_COUNTS)
    if has_finished(output) and any(cap != meter.cap for cap, _ in counts.recover()[-1:]):
        raise occupied(output.path)
    counts.clear()
    counts.append([meter.cap, meter.spent])
    meter.on_change = lambda spent: counts.append([meter.cap, spent])


def require_room(queries: int, purpose: str) -> None:
    """Refuse a job that cannot fit in the cap. A resumed one has done some of it, and goes on."""
    meter = run_meter()
    if not meter.resumed:
        meter.require(queries, purpose)


def announce(model: Model, estimate: str) -> None:
    """Tell the user what a hosted model is about to be sent."""
    if is_hosted(model):
        _log.info("Estimated queries to %s: %s.", model.name, estimate)


def plan_queries(model: Model, most: int) -> None:
    """For a job whose queries have a known bound: refuse it or announce it."""
    require_room(most, "This job")
    announce(model, f"at most {most:,}")
