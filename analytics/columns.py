"""The best columns for given rows: OptimizeXAxis of Reshef et al. (2011).

A column of m points, m_r of them in row r, costs m log m - sum(m_r log m_r). The mutual
information of a grid is the cost of one column holding everything, less the cost of the grid's
columns, over n. So the search is a shortest path, with additions and minima alone.
"""

import math

import numpy as np
from numpy.typing import NDArray

from analytics.compiled import compiled, inlined
from analytics.lanes import LANES, min_plus

Floats = NDArray[np.float64]
# Unsigned, so that numba leaves out its check for a negative index.
Counts = NDArray[np.uint32]


@compiled
def entropy_table(n: int) -> Floats:
    """k log k for k up to n, rounded so that every sum the search makes of them is exact.

    Equal grids then score exactly the same, and no rounding can mislead the pruning.
    """
    table = np.zeros(n + 1, np.float64)
    unit = math.ldexp(1.0, math.frexp(n * math.log(max(n, 1)))[1] - 51)
    for k in range(2, n + 1):
        table[k] = np.rint(k * math.log(k) / unit) * unit
    return table


@inlined
def column_costs(
    counts: Counts, rows: int, end: int, starts: int, table: Floats, costs: Floats
) -> None:
    """costs[s] for the column from cut s to cut `end`, for each s below `starts`."""
    total, first, second = counts[0, end], counts[1, end], counts[2, end]
    for s in range(starts):
        costs[s] = (
            table[total - counts[0, s]] - table[first - counts[1, s]] - table[second - counts[2, s]]
        )
    for row in range(3, rows + 1, 2):
        first, second = counts[row, end], counts[row + 1, end]
        for s in range(starts):
            costs[s] -= table[first - counts[row, s]] + table[second - counts[row + 1, s]]


@compiled
def cheapest_columns(
    counts: Counts,
    rows: int,
    cuts: int,
    columns: int,
    table: Floats,
    scratch: tuple[Floats, Floats, Counts],
    least: Floats,
) -> None:
    """Set least[j] to the lowest cost of at most j + 1 columns, for each j below `columns`.

    counts[0, t] is the number of points left of cut t, for t from 0 to `cuts`; counts[r, t] is
    the number of those in row r, from 1 to `rows`; and a row of zeros follows. Costs are worked
    out for one end of a column at a time, so memory is cuts x columns, not cuts x cuts.
    """
    best, costs, alive_from = scratch
    blocks = (columns - 2) // LANES + 1
    stride = (cuts + 1) * LANES
    for block in range(blocks):
        alive_from[block] = 0
        for lane in range(LANES):
            best[block * stride + lane] = 0.0

    for end in range(1, cuts + 1):
        # With two columns, the first starts at the left edge and the second ends at the right.
        starts = end if columns > 2 or end == cuts else 1
        column_costs(counts, rows, end, starts, table, costs)
        least[0] = costs[0]
        for block in range(blocks):
            base, fewest = block * stride, block * LANES
            start = np.int64(alive_from[block])
            min_plus(least, fewest + 1, best, base, costs, start, starts)
            for lane in range(LANES):
                best[np.uint64(base + end * LANES + lane)] = least[np.uint64(fewest + lane)]

            # Splitting a column never raises its cost. So a cut through which `end` is reached
            # no more cheaply than with one column fewer loses to `end` from here on. The first
            # block holds the single column, against which almost no cut loses.
            while block > 0 and start < end:
                dominated = True
                for lane in range(LANES):
                    through = best[np.uint64(base + start * LANES + lane)] + costs[np.uint64(start)]
                    dominated &= through >= least[np.uint64(fewest + lane)]
                if not dominated:
                    break
                start += 1
            alive_from[block] = start
