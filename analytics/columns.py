"""The best columns for given rows: OptimizeXAxis of Reshef et al. (2011).

A column of m points, m_r of them in row r, costs m log m - sum(m_r log m_r). The mutual
information of a grid is the cost of one column holding everything, less the cost of the grid's
columns, over n. So the search is a shortest path, with additions and minima alone.
"""

import math

import numpy as np
from numpy.typing import NDArray

from analytics.compiled import compiled, inlined
from analytics.lanes import ENDS, LANES, min_plus

Floats = NDArray[np.float64]
# Unsigned, so that numba leaves out its check for a negative index.
Counts = NDArray[np.uint32]
Integers = NDArray[np.int64]

UNREACHED = 2**60


@compiled
def entropy_unit(n: int) -> float:
    return math.ldexp(1.0, math.frexp(n * math.log(max(n, 1)))[1] - 51)


@compiled
def entropy_table(n: int) -> Integers:
    """k log k at n - k, in whole units, and then n zeros.

    Sums of whole numbers are exact, so equal grids score the same and no rounding can mislead the
    pruning. It runs backwards so that a difference of two counts is looked up with no subtraction.
    """
    table, units = np.zeros(2 * n + 1, np.int64), 1 / entropy_unit(n)
    for k in range(2, n + 1):
        table[n - k] = np.rint(k * math.log(k) * units)
    return table


@inlined
def _up_to(counts: Counts, first: int, table: Integers) -> tuple[Integers, Integers, Integers]:
    """For each of the ENDS cuts from `first`: k log k of the points between an earlier cut and
    it, by the count at that earlier cut."""
    n, last = len(table) // 2, len(counts) - 1
    a, b, c = counts[first], counts[min(first + 1, last)], counts[min(first + 2, last)]
    return table[n - a :], table[n - b :], table[n - c :]


@inlined
def column_costs(
    counts: Counts, rows: int, first: int, starts: int, table: Integers, costs: Integers
) -> None:
    """costs[s * ENDS + e] for the column from cut s to cut first + e, for each s below `starts`.

    Looking up is most of the search's time. Three ends and two rows a pass, which share their
    loads, are as many as fit the registers of x86.
    """
    every, one, other = counts[0], counts[1], counts[2]
    t, a, b = _up_to(every, first, table), _up_to(one, first, table), _up_to(other, first, table)
    for s in range(starts):
        h, i, j = every[s], one[s], other[s]
        costs[np.uint64(ENDS * s)] = t[0][h] - a[0][i] - b[0][j]
        costs[np.uint64(ENDS * s + 1)] = t[1][h] - a[1][i] - b[1][j]
        costs[np.uint64(ENDS * s + 2)] = t[2][h] - a[2][i] - b[2][j]
    for row in range(3, rows + 1, 2):
        one, other = counts[row], counts[row + 1]
        a, b = _up_to(one, first, table), _up_to(other, first, table)
        for s in range(starts):
            i, j = one[s], other[s]
            u, v, w = a[0][i] + b[0][j], a[1][i] + b[1][j], a[2][i] + b[2][j]
            costs[np.uint64(ENDS * s)] -= u
            costs[np.uint64(ENDS * s + 1)] -= v
            costs[np.uint64(ENDS * s + 2)] -= w


@compiled
def cheapest_columns(
    counts: Counts,
    rows: int,
    columns: int,
    table: Integers,
    scratch: tuple[Integers, Integers, Integers, Counts],
) -> Integers:
    """At each j below `columns`, the lowest cost of at most j + 1 columns.

    counts[0, t] is the number of points left of cut t; counts[r, t] is the number of those in row
    r, from 1 to `rows`; and a row of zeros follows. Costs are worked out for a few ends of a column
    at a time, so memory is cuts x columns, not cuts x cuts.
    """
    best, costs, reach, alive_from = scratch
    cuts, blocks = counts.shape[1] - 1, (columns - 2) // LANES + 1
    stride = (cuts + 1) * LANES
    for block in range(blocks):
        alive_from[block] = 0
        for lane in range(LANES):
            best[block * stride + lane] = 0

    for first in range(1, cuts + 1, ENDS):
        last = min(first + ENDS - 1, cuts)
        # With two columns, the first starts at the left edge and the second ends at the right.
        starts = last if columns > 2 or last == cuts else 1
        column_costs(counts, rows, first, starts, table, costs)
        for block in range(blocks):
            fewest, start = block * LANES, np.int64(alive_from[block])
            for e in range(ENDS):
                reach[e, 0] = costs[e]
                for lane in range(LANES):
                    reach[e, np.uint64(fewest + 1 + lane)] = UNREACHED
            min_plus(reach, fewest + 1, best, block * stride, costs, start, min(first, starts))

        for block in range(blocks):
            base, fewest = block * stride, block * LANES
            for end in range(first, last + 1):
                for lane in range(LANES):
                    best[np.uint64(base + end * LANES + lane)] = reach[
                        np.uint64(end - first), np.uint64(fewest + lane)
                    ]
                if end < starts:
                    for e in range(end - first + 1):  # no column ends before it starts
                        costs[ENDS * end + e] = UNREACHED
                    min_plus(reach, fewest + 1, best, base, costs, end, end + 1)

            # Splitting a column never raises its cost. So a cut through which `last` is reached
            # no more cheaply than with one column fewer loses to `last` from here on. The first
            # block holds the single column, against which almost no cut loses.
            start = np.int64(alive_from[block])
            while block > 0 and start < last:
                cost, dominated = costs[np.uint64(start * ENDS + last - first)], True
                for lane in range(LANES):
                    through = best[np.uint64(base + start * LANES + lane)] + cost
                    dominated &= through >= best[np.uint64(base + last * LANES + lane)]
                if not dominated:
                    break
                start += 1
            alive_from[block] = start
    return reach[(cuts - 1) % ENDS, :]
