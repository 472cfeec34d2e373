"""The rows that two variables share, and their ranks among those rows."""

import numpy as np
from numpy.typing import NDArray

from analytics.columns import Counts, Floats
from analytics.compiled import compiled, signed
from analytics.partition import running_totals

Levels = NDArray[np.int32]

MISSING = -1


@compiled
def complete_rows(x: Levels, y: Levels) -> tuple[Counts, Counts, Counts]:
    """The rows that have both values, and each variable's dense ranks among them. They are sorted
    by x and then y, so that nothing later depends on the table's order."""
    rows, n = np.empty(len(x), np.uint32), 0
    for row in range(len(x)):
        rows[n] = row
        n += x[row] != MISSING and y[row] != MISSING
    y_ranks, x_ranks = np.empty(len(x), np.uint32), np.empty(len(x), np.uint32)
    rows = _sorted_by(x, _sorted_by(y, rows[:n], y_ranks), x_ranks)
    xs, ys = np.empty(n, np.uint32), np.empty(n, np.uint32)
    for at in range(n):
        xs[at], ys[at] = x_ranks[x[rows[at]]], y_ranks[y[rows[at]]]
    return rows, xs, ys


@compiled
def _sorted_by(levels: Levels, rows: Counts, ranks: Counts) -> Counts:
    """A stable sort by counting. It also sets each level's rank among those that occur."""
    free = np.zeros(len(levels), np.uint32)
    for row in rows:
        free[levels[row]] += 1
    placed = used = 0
    for level in range(len(free)):
        size = signed(free[level])
        free[level], ranks[level] = placed, used
        placed += size
        used += size > 0
    ordered = np.empty(len(rows), np.uint32)
    for row in rows:
        ordered[free[levels[row]]] = row
        free[levels[row]] += 1
    return ordered


@compiled
def midranks(levels: Counts) -> Floats:
    """Each row's rank less the mean rank, with ties given their mean."""
    totals, ranks = running_totals(levels), np.empty(len(levels), np.float64)
    for row, level in enumerate(levels):
        ranks[row] = (np.float64(totals[level]) + totals[level + 1] - len(levels)) / 2
    return ranks


@compiled
def commonest(totals: Counts) -> int:
    """The size of the largest group, given their running totals."""
    largest = 0
    for group in range(len(totals) - 1):
        largest = max(largest, signed(totals[group + 1] - totals[group]))
    return largest
