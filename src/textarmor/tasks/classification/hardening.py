"""What hardening needs to know about classifiers."""

from collections.abc import Mapping, Sequence
from statistics import fmean

lazy from scipy import sparse
lazy from torch import Tensor

from textarmor.core.arrays import Ints, Masks
from textarmor.core.dataset import Example
from textarmor.tasks.classification.audit_result import AuditResult
from textarmor.tasks.classification.goal import CONFIDENT
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.classification.prediction import PredictResult
from textarmor.tasks.hardening.guard import Guard, GuardParts, Thresholds
from textarmor.tasks.hardening.hardening import AttackedFigures, Detector, Hardening
lazy from textarmor.tasks.classification.guard import ConfidenceGate, GuardedModel

_MEASURES = ("ece", "confidence_shift", "lc", "ari", "focus_stability")


class ClassificationHardening(Hardening[Classifier, AuditResult, PredictResult]):
    """A text has one class, which no edit moves."""

    label_survives_rewriting = True

    def membership(self, examples: Sequence[Example], labels: Sequence[str]) -> sparse.csr_array:
        index = {label: i for i, label in enumerate(labels)}
        targets = [index[example.label] for example in examples]
        return sparse.eye_array(len(labels), format="csr")[targets]

    def edited_targets(self, targets: Sequence[Ints], pieces: Masks) -> Sequence[Ints]:
        return targets

    def outputs_within(self, outputs: Tensor, tokens: int) -> Tensor:
        return outputs

    def guard(self, model: Classifier, parts: GuardParts, thresholds: Thresholds) -> Guard:
        return GuardedModel(model, parts, thresholds)

    def control(self, model: Classifier, texts: Sequence[str], review_rate: float) -> Classifier:
        return ConfidenceGate(model, texts, review_rate)

    def detector(self, model: Classifier) -> Detector | None:
        return model if isinstance(model, GuardedModel) else None

    def successful_texts(self, audit: AuditResult) -> list[str]:
        """The confident successes or, where the model is never that sure, all of them."""
        successes = [row.strongest for row in audit.rows if row.status == "success"]
        confident = [success for success in successes if success.confidence >= CONFIDENT]
        return [success.text for success in confident or successes]

    def verdicts(self, prediction: PredictResult) -> list[str | None]:
        return [row.verdict for row in prediction.rows]

    def attacked_figures(self, audit: AuditResult) -> AttackedFigures:
        intervals = {}
        if "rdr" in audit.worst_case.intervals:
            intervals["worst_rdr"] = audit.worst_case.intervals["rdr"]
        return AttackedFigures(
            robust_accuracy=audit.worst_case.robust_accuracy,
            worst_rdr=audit.worst_case.rdr,
            attacks={name: figures.rdr for name, figures in audit.attacks.items()},
            mean_rdr=audit.mean_rdr,
            intervals=intervals,
            families=_accuracy_by_family(audit),
            measures=_mean_measures(audit),
            outcomes=audit.outcomes or {},
            classes=audit.model.labels,
        )

    def reviewed_rows(self, model: Classifier, audit: AuditResult) -> set[int]:
        counted = (row for row in audit.rows if audit.attacks[row.attack].counted)
        return {row.row for row in counted if "review" in (row.verdict, row.strongest.verdict)}


def _accuracy_by_family(audit: AuditResult) -> dict[str, float]:
    """Averaged over the budgets."""
    budgets = list(audit.budgets.values())
    accuracies = {
        family: [budget.families[family].robust_accuracy for budget in budgets]
        for family in budgets[0].families
    }
    return _means(accuracies)


def _mean_measures(audit: AuditResult) -> dict[str, float]:
    """Averaged over the attacks."""
    attacks = audit.attacks.values()
    return _means({name: [getattr(attack, name) for attack in attacks] for name in _MEASURES})


def _means(series: Mapping[str, Sequence[float | None]]) -> dict[str, float]:
    """The mean of each series' known values. A series without any is left out."""
    means = {}
    for name, values in series.items():
        if known := [value for value in values if value is not None]:
            means[name] = fmean(known)
    return means


HARDENING = ClassificationHardening()
