"""What to do next, chosen from an audit's findings."""

from collections.abc import Iterator, Mapping
from itertools import count as numbers
from pathlib import Path

from textarmor.attacks.catalogue import ATTACKS
from textarmor.attacks.limits import Kind
from textarmor.commands.audit.command_lines import CommandWriter
from textarmor.commands.audit.findings import realistic_successes
from textarmor.commands.audit.weaknesses import standout_class
from textarmor.defenses.retraining import can_retrain
from textarmor.pages.formats import count
from textarmor.tasks.audit import Audit
from textarmor.tasks.findings import NextStep
from textarmor.tasks.model import Model
from textarmor.tasks.outcomes import capped_rows, row_outcomes, unresolved_reasons
from textarmor.tasks.rarity import rare_among
from textarmor.tasks.scopes import without_padding

_MOST_STEPS = 4
_FEW_ROWS = 30
_AMPLE_ROWS = 100  # of each class
_MOST_ROWS = 1000  # in all, unless that leaves a class few
_NOTABLE = 0.2  # the share of the broken texts from which a kind of attack gets its own advice


class Adviser:
    """Turns what an audit found into steps, each with its command."""

    def __init__(
        self, result: Audit, model: Model, kinds: Mapping[str, Kind], writer: CommandWriter
    ) -> None:
        """`kinds` says what each attack changes."""
        self._result = result
        self._model = model
        self._kinds = kinds
        self._writer = writer
        self._successes = realistic_successes(result)
        self._rows = without_padding(result.counted_rows)

    def steps(self) -> list[NextStep]:
        """The steps, the most urgent first."""
        if self._result.why_unmeasured():
            steps = [*self._check_inputs(), *self._finish_audit()]
        else:
            steps = [*self._defend(), *self._limit_length(), *self._finish_audit()]
            steps += [*self._audit_more_rows(), *self._attack_harder()]
        if self._writer.hides_url and steps:
            advice = f"{steps[0].advice} First set MODEL_URL to the model's whole URL."
            steps[0] = steps[0].model_copy(update={"advice": advice})
        return steps[:_MOST_STEPS]

    def _check_inputs(self) -> Iterator[NextStep]:
        if self._result.constant or not any(row.correct for row in self._rows):
            yield NextStep(
                advice="Look at the model's answers, and check the columns and the labels.",
                command=self._writer.command("predict", rows=self._result.data.rows),
            )

    def _defend(self) -> Iterator[NextStep]:
        if not self._successes:
            return
        escaping = self._escaping_class()
        if self._model.guarded and not escaping:
            yield self._retrain_on_successes()
            return
        folder = _unused("hardened")
        if can_retrain(self._model):
            yield self._harden(f"Harden the model{self._aims(escaping)}.", folder, escaping)
            return
        advice = f"Put a guard around the model{self._aims(escaping)}. The model stays as it is."
        augmented = None
        if self._is_notable("words", "sentences", "names"):
            augmented = _unused("augmented", ".jsonl")
            advice += f" A guard cannot undo changes of real words, so retrain on {augmented} too."
        yield self._harden(advice, folder, escaping, augmented)
        yield self._check_guard(folder)

    def _is_notable(self, *kinds: Kind) -> bool:
        """Whether attacks of these kinds broke a good share of the broken texts."""
        broken = {row.row for row in self._successes if self._kinds[row.attack] in kinds}
        return len(broken) >= _NOTABLE * len({row.row for row in self._successes})

    def _escaping_class(self) -> str | None:
        """The class that filler gets past the model, if it stands out or is rare."""
        filled_in = [row for row in self._successes if row.attack == "filler"]
        if not filled_in:
            return None
        rare = rare_among([outcome.first.classes for outcome in row_outcomes(self._rows)])
        hidden = (name for row in filled_in for name in row.classes if name in rare)
        filled = [row for row in self._rows if row.attack == "filler" and row.status != "skipped"]
        right = [outcome for outcome in row_outcomes(filled) if outcome.correct]
        name: str | None = self._result.settings.from_class
        name = name or next(hidden, None) or standout_class(right)
        return name if name in self._model.labels else None

    def _aims(self, escaping: str | None) -> str:
        aims = []
        if self._is_notable("characters"):
            aims.append("misspelt and disguised words")
        if escaping:
            aims.append(f"the filler that hides “{escaping}” texts")
        return f" against {', and '.join(aims)}" if aims else ""

    def _harden(
        self, advice: str, folder: str, escaping: str | None, augmented: str | None = None
    ) -> NextStep:
        training = self._writer.training_data
        if not training:
            advice += (
                " Give it your training data if you have it: a model that has learnt from the "
                "audited rows must not be reported on them."
            )
        command = self._writer.command(
            "harden",
            training,
            test=self._writer.data if training else None,
            from_class=escaping,
            augmented=augmented,
            out=folder,
            with_guard=None,
        )
        return NextStep(advice=advice, command=command)

    def _check_guard(self, folder: str) -> NextStep:
        rows = "the same rows"
        if not self._writer.training_data:
            rows = "rows that the guard has not learnt from"
        return NextStep(
            advice=f"Then audit the model behind that guard, on {rows}.",
            command=self._writer.audit(with_guard=folder),
        )

    def _retrain_on_successes(self) -> NextStep:
        training = self._writer.training_data
        advice = (
            "These edits get past the guard. Export those that work on your training rows, add "
            "them to the training data, and harden again."
        )
        if not training:
            advice += " Give it your training data: rows that are trained on must not be reported."
        export = _unused("adversarial", ".jsonl")
        return NextStep(advice=advice, command=self._writer.audit(training, export=export))

    def _limit_length(self) -> Iterator[NextStep]:
        if not any(row.is_padding and row.status == "success" for row in self._result.counted_rows):
            return
        others = [name for name in self._result.attacks if name in ATTACKS and name != "padding"]
        advice = "Refuse or split over-long texts before the model reads them."
        if not others:
            yield NextStep(advice=advice)
            return
        yield NextStep(
            advice=f"{advice} Once your service does, leave padding out of the audit.",
            command=self._writer.audit(attacks=",".join(others)),
        )

    def _finish_audit(self) -> Iterator[NextStep]:
        """What to do about the texts on which the attacks reached no conclusion."""
        result = self._result
        outcomes = row_outcomes([row for row in result.counted_rows if row.attackable])
        unresolved = {outcome.first.row for outcome in outcomes if outcome.unresolved}
        rows = [row for row in result.counted_rows if row.row in unresolved]
        finding = f"The attacks reached no conclusion on {count(len(unresolved), 'text')}"
        if result.spending and capped_rows(rows):
            command = self._writer.audit(max_total_queries=2 * result.spending.cap)
            yield NextStep(advice=f"{finding}. Raise the cap, if you can.", command=command)
        elif error := next((row.error for row in rows if row.error), None):
            yield NextStep(advice=f"{finding}. Mend the error that they met: {error}")
        elif any(row.status == "out_of_queries" for row in rows):
            command = self._writer.audit(max_queries=None)
            yield NextStep(advice=f"{finding}. Let each search run to its end.", command=command)
        elif rows and self._writer.chose_attacks and not self._successes:
            reasons = "; ".join(unresolved_reasons(rows)[:1]) or "they are too long"
            command = self._writer.audit(attacks=None)
            yield NextStep(advice=f"{finding} ({reasons}). Try the default ones.", command=command)

    def _audit_more_rows(self) -> Iterator[NextStep]:
        result = self._result
        classes = result.standings(self._rows).per_class
        size = classes[result.weakest_class].size
        ample = max(_FEW_ROWS, min(_AMPLE_ROWS, _MOST_ROWS // len(classes)))
        sample = result.settings.rows or result.settings.rows_per_class
        was_all_of_it = result.settings.rows_per_class and size < result.settings.rows_per_class
        if size < _FEW_ROWS and sample and sample <= result.data.rows and not was_all_of_it:
            yield NextStep(
                advice=f"Audit more rows of each {result.class_noun}, for firmer figures.",
                command=self._writer.audit(rows=None, rows_per_class=ample),
            )

    def _attack_harder(self) -> Iterator[NextStep]:
        if self._successes or not any(row.resolved for row in self._rows):
            return
        budget = self._result.settings.max_edits + 2
        yield NextStep(
            advice="Try every attack with a larger budget, before you rely on this.",
            command=self._writer.audit(attacks="all", max_edits=budget),
        )


def _unused(stem: str, ending: str = "") -> str:
    """A name that nothing in the current folder has."""
    names = (f"{stem}{ending}" if n == 1 else f"{stem}-{n}{ending}" for n in numbers(1))
    return next(name for name in names if not Path(name).exists())
