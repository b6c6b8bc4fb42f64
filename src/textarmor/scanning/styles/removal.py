"""Where to draw the line between a style's rows and the clean rows of its class."""

import numpy as np
from scipy.special import expit

from textarmor.core.arrays import Floats, Ints, Masks
from textarmor.scanning.styles.membership import PoisonOdds

_RECALL = 0.97  # the share of the poison that should go
_LEAST_ODDS = -2.0  # No row goes whose log-odds of poison are below this.
_SURE_ODDS = 2.0
_LOST_OF_CLASS = 0.055  # At most this share of the class's clean rows may go with the poison,
_LOST_OF_ALL = 0.026  # and this share of all clean rows.
_TRIALS = 20_000


def rows_to_remove(scores: Floats, support: Floats, in_class: Masks) -> tuple[Ints, int]:
    """The rows of the class that are probably poisoned, the likeliest first; and how many are sure.

    A little poison still teaches a backdoor, so less likely rows go too, within a budget of clean
    rows. The loss is estimated on the other classes' manners, paired with the class's own content.
    """
    odds = PoisonOdds(scores, support, in_class)
    log_odds = odds(scores, support)
    ranked = np.sort(log_odds[in_class])
    missed = np.cumsum(expit(ranked) * (ranked > _LEAST_ODDS))
    wanted = ranked[np.searchsorted(missed, (1 - _RECALL) * missed[-1])]
    clean_in_class = in_class.sum() - missed[-1]
    clean = len(in_class) - missed[-1]
    budget = min(_LOST_OF_CLASS, _LOST_OF_ALL * clean / clean_in_class)
    rng = np.random.default_rng(0)
    is_plain = in_class & (scores <= np.quantile(scores[in_class], 0.5))
    of_clean = odds(rng.choice(scores[~in_class], _TRIALS), rng.choice(support[is_plain], _TRIALS))
    threshold = max(np.clip(wanted, _LEAST_ODDS, 0), np.quantile(of_clean, 1 - budget))
    order = np.argsort(np.where(in_class, -log_odds, np.inf), kind="stable")
    return order[: max(1, np.sum(ranked >= threshold))], max(1, int(np.sum(ranked >= _SURE_ODDS)))
