"""Tail probabilities, as logarithms so that the strongest associations stay in order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincc, gammaln

from analytics.columns import Floats

# With fewer draws than this beyond a statistic, counting them is too noisy to give its p.
ENOUGH_BEYOND = 30
# Statistics this close are the same one, summed in another order.
SAME = 1e-7
# A statistic beside its values on shuffled data: their number, how many are at least as large,
# the ENOUGH_BEYOND-th largest, and their mean and variance.
DRAWN = ("statistic", "draws", "beyond", "anchor", "mean", "variance")


def log_gamma_tail(shape: Any, x: Any) -> Floats:
    """log P(X > x) for a gamma variable of scale 1."""
    tail = gammaincc(shape, np.maximum(x, 0.0))
    with np.errstate(divide="ignore", invalid="ignore"):
        # The first term of the continued fraction, which is all that matters far out.
        far = shape * np.log(x) - x - gammaln(shape) - np.log(x - shape + 1)
        return np.asarray(np.where(tail > 1e-300, np.log(tail), far))


def against(statistics: Floats, draws: Floats) -> dict[str, Any]:
    """The fields of DRAWN, given all the draws in rising order."""
    beyond = len(draws) - draws.searchsorted(statistics - SAME)
    fields = statistics, len(draws), beyond, draws[-ENOUGH_BEYOND], draws.mean(), draws.var()
    return dict(zip(DRAWN, fields, strict=True))


def log_p_of_draws(drawn: dict[str, Any] | NDArray[np.void], scale: float) -> Floats:
    """The log of the chance that shuffled data scores at least each statistic.

    Where the draws run out, the tail goes on as a shifted gamma with their mean and variance.
    Its scale is not fitted: a table with mutual information I turns up by chance about once in
    exp(n I) shuffles, which fixes how fast the tail of a statistic made of I must fall.
    """
    statistic, draws, beyond, anchor, mean, variance = np.broadcast_arrays(
        *(drawn[field] for field in DRAWN)
    )
    result = np.asarray(np.log((np.maximum(beyond, ENOUGH_BEYOND) + 1) / (draws + 1)))
    far = statistic > anchor
    shape = np.maximum(variance[far] / scale**2, 1.0)
    here, there = (
        log_gamma_tail(shape, shape + (point[far] - mean[far]) / scale)
        for point in (statistic, anchor)
    )
    result[far] += here - there
    return result


def false_discovery_rates(p: Floats) -> Floats:
    """Benjamini and Hochberg's q for p-values in rising order."""
    rates = p * (len(p) / np.arange(1, len(p) + 1))
    return np.minimum.accumulate(rates[::-1])[::-1]
