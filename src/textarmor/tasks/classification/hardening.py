"""What hardening needs to know about classifiers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

lazy from scipy import sparse

from textarmor.core.dataset import Dataset, Example
from textarmor.core.input import Text
from textarmor.core.verdicts import REVIEW
from textarmor.tasks.classification.audit_result import AuditResult
from textarmor.tasks.classification.correcting import CorrectedClassifier
from textarmor.tasks.classification.goal import CONFIDENT
from textarmor.tasks.classification.model import Classifier
from textarmor.tasks.classification.prediction import PredictResult
from textarmor.tasks.hardening.correcting import CorrectingParts, ReviewRules
from textarmor.tasks.hardening.figures import AttackedFigures, accuracy_figures
from textarmor.tasks.hardening.guard import Guard, GuardParts, Thresholds
from textarmor.tasks.hardening.hardening import Detector, Hardening
lazy from textarmor.tasks.classification.guard import ConfidenceGate, GuardedModel

_MEASURES = ("ece", "confidence_shift", "lc", "ari", "focus_stability")


class ClassificationHardening(Hardening[Classifier, AuditResult, PredictResult]):
    """A text has one class, which no edit moves."""

    label_survives_rewriting = True
    has_members = True

    def membership(self, examples: Sequence[Example], labels: Sequence[str]) -> sparse.csr_array:
        index = {label: i for i, label in enumerate(labels)}
        targets = [index[example.label] for example in examples]
        return sparse.eye_array(len(labels), format="csr")[targets]

    def guard(self, model: Classifier, parts: GuardParts, thresholds: Thresholds) -> Guard:
        return GuardedModel(model, parts, thresholds)

    def correcting_guard(
        self, model: Classifier, parts: CorrectingParts, rules: ReviewRules
    ) -> CorrectedClassifier:
        return CorrectedClassifier(model, parts, rules)

    def control(self, model: Classifier, texts: Sequence[Text], review_rate: float) -> Classifier:
        return ConfidenceGate(model, texts, review_rate)

    def detector(self, model: Classifier) -> Detector | None:
        return model if isinstance(model, GuardedModel) else None

    def successful_texts(self, audit: AuditResult) -> list[tuple[int, str]]:
        """The confident successes or, where the model is never that sure, all of them."""
        successes = [row for row in audit.rows if row.status == "success"]
        confident = [row for row in successes if row.strongest.confidence >= CONFIDENT]
        return [(row.row, row.strongest.text) for row in confident or successes]

    def verdicts(self, prediction: PredictResult) -> list[str | None]:
        return [row.verdict for row in prediction.rows]

    def attacked_figures(self, audit: AuditResult) -> AttackedFigures:
        return replace(
            accuracy_figures(audit),
            mean_rdr=audit.mean_rdr,
            families=_accuracy_by_family(audit),
            measures=_mean_measures(audit),
        )

    def rows_with_false_labels(
        self, model: Classifier, data: Dataset, from_class: str | None
    ) -> set[int] | None:
        """A model that always gave the only class under attack would withstand all attacks."""
        if from_class is None:
            return None
        answered = zip(data.examples, model.answer(data.inputs), strict=True)
        return {
            example.row
            for example, answer in answered
            if example.label != from_class == answer.prediction(model.labels)
            and answer.verdict != REVIEW
        }


def _mean_measures(audit: AuditResult) -> dict[str, float]:
    """Each of `_MEASURES`, averaged over the attacks."""
    attacks = audit.attacks.values()
    return _means({name: [getattr(attack, name) for attack in attacks] for name in _MEASURES})


def _accuracy_by_family(audit: AuditResult) -> dict[str, float]:
    """The robust accuracy under each family of attacks, averaged over the budgets."""
    budgets = list(audit.budgets.values())
    accuracies = {
        family: [budget.families[family].robust_accuracy for budget in budgets]
        for family in budgets[0].families
    }
    return _means(accuracies)


def _means(series: Mapping[str, Sequence[float | None]]) -> dict[str, float]:
    """The mean of each series' known values. A series without any is left out."""
    means = {}
    for name, values in series.items():
        if known := [value for value in values if value is not None]:
            means[name] = fmean(known)
    return means


HARDENING = ClassificationHardening()
