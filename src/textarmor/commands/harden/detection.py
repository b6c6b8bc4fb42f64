"""How well a guard tells attacked texts from clean ones, and what it costs in time."""

import time
from collections.abc import Callable, Sequence

import numpy as np
from sklearn.metrics import auc, roc_auc_score, roc_curve

from textarmor.commands.harden.result import Detection
from textarmor.core.arrays import Floats
from textarmor.core.input import Text
from textarmor.stats.intervals import rates
from textarmor.tasks.hardening.hardening import Detector
from textarmor.tasks.model import Model

_CURVE_POINTS = 60
_MOST_TIMINGS = 3
_TIMING_SECONDS = 5  # no more timing runs start once they have taken this long together


def measure_detection(
    detector: Detector, clean_texts: Sequence[Text], attacked_texts: Sequence[Text]
) -> Detection:
    """How well the detector tells these two kinds of text apart."""
    texts: list[Text] = [*clean_texts, *attacked_texts]
    scores = detector.detection_scores(texts)
    confidence = detector.unguarded_confidence(texts)
    return detection(scores, confidence, len(clean_texts), detector.review_thresholds.alarm)


def detection(scores: Floats, confidence: Floats, clean: int, alarm: float) -> Detection:
    """The figures of these scores, of which the first `clean` are those of clean texts."""
    attacks = len(scores) - clean
    attacked = np.arange(len(scores)) >= clean
    flagged = scores > alarm
    false_alarms = int(flagged[~attacked].sum())
    misses = int((~flagged[attacked]).sum())
    _, intervals = rates(fpr=(false_alarms, clean), fnr=(misses, attacks))
    false_rates, true_rates, _ = roc_curve(attacked, scores)
    shown = np.unique(np.linspace(0, len(false_rates) - 1, _CURVE_POINTS).astype(int))
    return Detection(
        attacks=attacks,
        auc=auc(false_rates, true_rates),
        low_confidence_auc=roc_auc_score(attacked, -confidence),
        accuracy=1 - (false_alarms / clean + misses / attacks) / 2,
        fpr=false_alarms / clean,
        fnr=misses / attacks,
        intervals=intervals,
        roc=list(zip(false_rates[shown].tolist(), true_rates[shown].tolist(), strict=True)),
    )


def prediction_time_ratio(guarded: Model, detector: Detector, texts: Sequence[Text]) -> float:
    """The guarded model's time over the bare one's, on texts whose words are new to the guard."""

    def predict_afresh() -> None:
        detector.sanitiser.clear_cache()
        guarded.answer(texts)

    return _best_time(predict_afresh) / _best_time(lambda: guarded.unwrap().answer(texts))


def _best_time(work: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < _MOST_TIMINGS and sum(times) < _TIMING_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
