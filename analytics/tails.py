"""Tail probabilities, as logarithms so that the strongest associations stay in order."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincc

from analytics.columns import Floats

# With fewer draws than this beyond a statistic, counting them is too noisy to give its p.
ENOUGH_BEYOND = 30
# Statistics this close are the same one, summed in another order.
SAME = 1e-7


def log_gamma_tail(shape: float, x: float) -> float:
    """log P(X > x) for a gamma variable of scale 1."""
    tail = float(gammaincc(shape, max(x, 0.0)))
    if tail > 1e-300:
        return math.log(tail)
    # The first term of the continued fraction, which is all that matters this far out.
    return shape * math.log(x) - x - math.lgamma(shape) - math.log(x - shape + 1)


@dataclass(frozen=True)
class Null:
    """A statistic's values on shuffled data.

    Where the draws run out, the tail goes on as a shifted gamma with their mean and variance.
    Its scale is not fitted: a table with mutual information I turns up by chance about once in
    exp(n I) shuffles, which fixes how fast the tail of a statistic made of I must fall.
    """

    draws: Floats
    scale: float
    shape: float
    shift: float

    @classmethod
    def of(cls, draws: Floats, scale: float) -> "Null":
        shape = max(float(draws.var()) / scale**2, 1.0)
        return cls(np.sort(draws), scale, shape, float(draws.mean()) - shape * scale)

    def beyond(self, statistic: float) -> int:
        """How many draws are at least as large."""
        return len(self.draws) - int(self.draws.searchsorted(statistic - SAME))

    def log_p(self, statistic: float) -> float:
        """The log of the chance that shuffled data scores at least this."""
        anchor = min(statistic, float(self.draws[-ENOUGH_BEYOND]))
        counted = max(self.beyond(statistic), ENOUGH_BEYOND)
        further = self._log_tail(statistic) - self._log_tail(anchor)
        return math.log((counted + 1) / (len(self.draws) + 1)) + further

    def _log_tail(self, statistic: float) -> float:
        return log_gamma_tail(self.shape, (statistic - self.shift) / self.scale)


def false_discovery_rates(p: Floats) -> Floats:
    """Benjamini and Hochberg's q for p-values in rising order."""
    rates = p * (len(p) / np.arange(1, len(p) + 1))
    return np.minimum.accumulate(rates[::-1])[::-1]
