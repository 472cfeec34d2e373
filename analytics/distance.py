"""Distance correlation (Székely, Rizzo and Bakirov 2007), in n log n time and linear memory."""

import math

import numpy as np

from analytics.columns import Counts, Floats
from analytics.compiled import compiled
from analytics.measures import centred, root_of_share
from analytics.rows import Levels, complete_rows


@compiled
def distance_correlation(x_levels: Levels, y_levels: Levels, xs: Floats, ys: Floats) -> float:
    """On the complete rows of two finite variables that are not constant there."""
    rows, x_ranks, y_ranks = complete_rows(x_levels, y_levels)
    x, y, n = centred(xs, rows), centred(ys, rows), float(len(rows))
    a, b = _distance_sums(x, x_ranks), _distance_sums(y, y_ranks)
    x_spread = _covariance(2 * n * _dot(x, x), a, a)
    y_spread = _covariance(2 * n * _dot(y, y), b, b)
    joint = _covariance(2 * _products(x, y, y_ranks), a, b)
    return root_of_share(joint / math.sqrt(x_spread * y_spread))


@compiled
def _covariance(products: float, a: Floats, b: Floats) -> float:
    n = float(len(a))
    return float(products / n**2 - 2 * _dot(a, b) / n**3 + a.sum() * b.sum() / n**4)


@compiled
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for row in range(len(a)):
        total += a[row] * b[row]
    return total


@compiled
def _distance_sums(values: Floats, ranks: Counts) -> Floats:
    """Each row's summed distance to all rows."""
    n = len(values)
    below = np.zeros((n + 1, 2), np.float64)
    for row in range(n):
        below[ranks[row] + 1, 0] += 1
        below[ranks[row] + 1, 1] += values[row]
    for rank in range(n):
        below[rank + 1, 0] += below[rank, 0]
        below[rank + 1, 1] += below[rank, 1]
    sums = np.empty(n, np.float64)
    for row in range(n):
        count, total = below[ranks[row], 0], below[ranks[row], 1]
        sums[row] = (2 * count - n) * values[row] + below[n, 1] - 2 * total
    return sums


@compiled
def _products(x: Floats, y: Floats, y_ranks: Counts) -> float:
    """The sum of |dx| |dy| over the pairs of rows, for rising x.

    dx dy multiplies out into sums of 1, x, y and xy over the earlier rows. Those of lower y count
    with a plus and the rest with a minus, and a Fenwick tree over y holds the former.
    """
    n, result = len(x), 0.0
    tree, earlier = np.zeros((n + 1, 4), np.float64), np.zeros(4, np.float64)
    for row in range(n):
        own = (1.0, x[row], y[row], x[row] * y[row])
        factors = (own[3], -own[2], -own[1], 1.0)
        for term in range(4):
            lower, node = 0.0, np.int64(y_ranks[row])
            while node > 0:
                lower += tree[node, term]
                node &= node - 1
            result += factors[term] * (2 * lower - earlier[term])
            earlier[term] += own[term]
            node = np.int64(y_ranks[row]) + 1
            while node <= n:
                tree[node, term] += own[term]
                node += node & -node
    return result
