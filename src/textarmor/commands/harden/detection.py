"""How well a score tells attacked texts from clean ones."""

import numpy as np
from sklearn.metrics import auc, roc_auc_score, roc_curve

from textarmor.commands.harden.result import Detection
from textarmor.core.arrays import Floats
from textarmor.stats.intervals import rates

_POINTS = 60


def detection(scores: Floats, confidence: Floats, clean: int, alarm: float) -> Detection:
    """The first `clean` texts are clean, and the rest attacked."""
    attacked, flagged = np.arange(len(scores)) >= clean, scores > alarm
    false, true, _ = roc_curve(attacked, scores)
    shown = np.unique(np.linspace(0, len(false) - 1, _POINTS).astype(int))
    alarms, misses = int(flagged[:clean].sum()), int((~flagged[clean:]).sum())
    attacks = len(scores) - clean
    return Detection(
        attacks=attacks,
        auc=auc(false, true),
        low_confidence_auc=roc_auc_score(attacked, -confidence),
        accuracy=1 - (alarms / clean + misses / attacks) / 2,
        fpr=alarms / clean,
        fnr=misses / attacks,
        intervals=rates(fpr=(alarms, clean), fnr=(misses, attacks))[1],
        roc=list(zip(false[shown].tolist(), true[shown].tolist(), strict=True)),
    )
