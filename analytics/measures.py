"""Measures of strength other than MINE's: correlations, and those for unordered categories."""

import math

import numpy as np

from analytics.columns import Floats
from analytics.variables import Kind, Sample


def pearson(x: Sample, y: Sample) -> float | None:
    """Pearson's r; None unless both variables are finite numbers."""
    if any(one.kind is not Kind.NUMBER or not np.isfinite(one.values).all() for one in (x, y)):
        return None
    return _correlation(x.values[x.levels], y.values[y.levels])


def spearman(x: Sample, y: Sample) -> float | None:
    """Spearman's rank correlation, with ties given their mean rank."""
    return _correlation(x.midranks, y.midranks)


def cramers_v(x: Sample, y: Sample) -> float:
    """Cramér's V less what chance gives a table of this shape (Bergsma's correction)."""
    n, rows, columns = len(x.levels), len(x.sizes), len(y.sizes)
    # Only the occupied cells are visited, since the whole table may be very large.
    cells, counts = np.unique(x.levels.astype(np.int64) * columns + y.levels, return_counts=True)
    phi_squared = (counts**2 / (x.sizes[cells // columns] * y.sizes[cells % columns])).sum() - 1
    beyond_chance = phi_squared - (rows - 1) * (columns - 1) / (n - 1)
    ceiling = min(k - 1 - (k - 1) ** 2 / (n - 1) for k in (rows, columns))
    return _root_of_share(beyond_chance / ceiling)


def correlation_ratio(categories: Sample, ordered: Sample) -> float:
    """The root of the share of the ranks' variance that the categories explain beyond chance."""
    n, groups = len(ordered.levels), len(categories.sizes)
    ranks = ordered.midranks - (n + 1) / 2
    between = (np.bincount(categories.levels, weights=ranks) ** 2 / categories.sizes).sum()
    unexplained = 1 - between / (ranks**2).sum()
    return _root_of_share(1 - unexplained * (n - 1) / (n - groups))


def _root_of_share(share: float) -> float:
    return math.sqrt(min(max(share, 0.0), 1.0))


def _correlation(x: Floats, y: Floats) -> float | None:
    # Sums rather than dot products: BLAS adds in an order that depends on its threads.
    x, y = _centred(x), _centred(y)
    spread = math.sqrt((x * x).sum() * (y * y).sum())
    return min(max(float((x * y).sum()) / spread, -1.0), 1.0) if spread else None


def _centred(values: Floats) -> Floats:
    """Scaled by a power of two first, which is exact and keeps squares from overflowing."""
    scaled: Floats = np.ldexp(values, -math.frexp(np.abs(values).max())[1])
    return scaled - float(scaled.mean())
