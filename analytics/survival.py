"""Censored times: the log-rank test across the groups of another variable."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from analytics.columns import Counts, Floats, Integers
from analytics.contingency import bins_of_levels
from analytics.partition import running_totals

MOST_BINS = 4
EVENTS_A_BIN = 20
# Chi-squared is not trusted with a group that expects fewer events.
FEWEST_EXPECTED = 5


@dataclass(frozen=True)
class LogRank:
    statistic: float
    freedom: int
    events: int

    @property
    def strength(self) -> float:
        """The root of the explained randomness (O'Quigley et al. 2005), less what chance gives."""
        return math.sqrt(1 - math.exp(-max(self.statistic - self.freedom, 0) / self.events))


def groups_of(levels: Counts, unordered: bool, events: int) -> Integers:
    """Each row's category, or its part of the sorted values."""
    most = min(max(events // EVENTS_A_BIN, 2), MOST_BINS)
    return bins_of_levels(running_totals(levels), unordered, most)[0][levels].astype(np.int64)


def log_rank(times: Counts, seen: NDArray[np.bool_], groups: Integers) -> LogRank | None:
    """`times` are dense ranks. Groups that expect few events are pooled, until two are left.
    None if there are too few events even for those."""
    # A row is at risk at the event times up to its own, so the rest need no column.
    moments = np.unique(times[seen])
    last = moments.searchsorted(times, "right")
    shape = (int(groups.max()) + 1, len(moments) + 1)
    leaving = np.bincount(groups * shape[1] + last, minlength=math.prod(shape)).reshape(shape)
    at_risk: Floats = leaving[:, :0:-1].cumsum(axis=1, dtype=np.float64)[:, ::-1]
    events, everyone = np.bincount(last[seen], minlength=shape[1])[1:], at_risk.sum(axis=0)
    observed, shares = np.bincount(groups[seen], minlength=shape[0]), at_risk / everyone

    expected = (shares * events).sum(axis=1)
    while len(expected) > 2 and expected.min() < FEWEST_EXPECTED:
        smallest, into = expected.argsort(kind="stable")[:2]
        for values in (observed, shares, expected):
            values[into] += values[smallest]
        observed, shares, expected = (
            np.delete(v, smallest, 0) for v in (observed, shares, expected)
        )
    total, small = int(events.sum()), expected.argmin()
    if len(expected) < 2 or total < 2 * FEWEST_EXPECTED or not expected[small]:
        return None
    if expected[small] < FEWEST_EXPECTED:
        # Those who die early expect few events, however many they have. The binomial errs safely.
        count, share = observed[small], expected[small] / total
        tail = min(special.bdtr(count, total, share), special.bdtrc(count - 1, total, share))
        return LogRank(float(special.chdtri(1, np.clip(2 * tail, 1e-300, 1))), 1, total)

    weighted = shares * (events * (everyone - events) / np.maximum(everyone - 1, 1))
    covariance = np.diag(weighted.sum(axis=1)) - np.einsum("it,jt->ij", weighted, shares)
    excess = (observed - expected)[1:]
    statistic = float(excess @ np.linalg.pinv(covariance[1:, 1:]) @ excess)
    return LogRank(statistic, len(excess), total)


def kaplan_meier(times: Floats, seen: NDArray[np.bool_]) -> tuple[Floats, Floats]:
    """Each distinct time, and the share still free of the event after it."""
    from scipy import stats

    curve = stats.ecdf(stats.CensoredData.right_censored(times, ~seen)).sf
    return curve.quantiles, curve.probabilities
