"""Measures of strength other than MINE's. Rows come as `complete_rows` sorts them."""

import math

import numpy as np

from analytics.columns import Counts, Floats
from analytics.compiled import compiled
from analytics.partition import running_totals
from analytics.rows import midranks


@compiled
def centred(numbers: Floats, rows: Counts) -> Floats:
    """Scaled by a power of two first, which is exact and keeps squares from overflowing."""
    values, largest, total = np.empty(len(rows), np.float64), 0.0, 0.0
    for row in rows:
        largest = max(largest, abs(numbers[row]))
    factor = math.ldexp(1.0, min(-math.frexp(largest)[1], 1000))
    for at in range(len(rows)):
        values[at] = numbers[rows[at]] * factor
        total += values[at]
    for at in range(len(rows)):
        values[at] -= total / len(rows)
    return values


@compiled
def correlation(x: Floats, y: Floats) -> float:
    """Of centred values. NaN if one is infinite."""
    xx = yy = xy = 0.0
    for row in range(len(x)):
        xx += x[row] * x[row]
        yy += y[row] * y[row]
        xy += x[row] * y[row]
    return min(max(xy / math.sqrt(xx * yy), -1.0), 1.0) if xx * yy > 0 else math.nan


@compiled
def cramers_v(x: Counts, y: Counts) -> float:
    """Cramér's V less what chance gives a table of this shape (Bergsma's correction)."""
    n, across, down = len(x), running_totals(x), running_totals(y)
    # Only the occupied cells are visited, since the whole table may be very large.
    phi_squared, start = -1.0, 0
    for end in range(1, n + 1):
        row, column = x[start], y[start]
        if end == n or x[end] != row or y[end] != column:
            margins = float(across[row + 1] - across[row]) * float(down[column + 1] - down[column])
            phi_squared += (end - start) ** 2 / margins
            start = end
    rows, columns = len(across) - 2, len(down) - 2
    ceiling = min(rows - rows**2 / (n - 1), columns - columns**2 / (n - 1))
    return root_of_share((phi_squared - rows * columns / (n - 1)) / ceiling)


@compiled
def correlation_ratio(categories: Counts, ordered: Counts) -> float:
    """The root of the share of the ranks' variance that the categories explain beyond chance."""
    n, totals, ranks = len(ordered), running_totals(categories), midranks(ordered)
    groups = len(totals) - 1
    sums, spread, between = np.zeros(groups, np.float64), 0.0, 0.0
    for row in range(n):
        sums[categories[row]] += ranks[row]
        spread += ranks[row] ** 2
    for group in range(groups):
        between += sums[group] ** 2 / (totals[group + 1] - totals[group])
    return root_of_share(1 - (1 - between / spread) * (n - 1) / (n - groups))


@compiled
def root_of_share(share: float) -> float:
    return math.sqrt(min(max(share, 0.0), 1.0))
