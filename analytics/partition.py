"""Rows, clumps and superclumps: the partitions of Reshef et al. (2011).

Variables arrive as dense ranks, called levels. A sequence of groups is held as its running
totals, starting from 0, so group g has totals[g + 1] - totals[g] points.
"""

import numpy as np

from analytics.columns import Counts
from analytics.compiled import compiled, inlined, signed

# Distinct points sorted by (x, y): where each level of x starts, each one's y, how often it occurs.
Points = tuple[Counts, Counts, Counts]


@compiled
def running_totals(levels: Counts) -> Counts:
    """How many points lie below each level, and then how many there are in all."""
    top = int(levels.max())
    totals = np.zeros(top + 2, np.uint32)
    for level in levels:
        totals[level + 1] += 1
    for below in range(top + 1):
        totals[below + 1] += totals[below]
    return totals


@compiled
def merge_points(x: Counts, y: Counts, x_totals: Counts, y_totals: Counts) -> Points:
    """Sort by counting, first on y and then on x, and merge points that coincide."""
    n = len(x)
    by_y, ys, weights = np.empty(n, np.uint32), np.empty(n, np.uint32), np.empty(n, np.uint32)
    free = y_totals.copy()
    for point in range(n):
        by_y[free[y[point]]] = point
        free[y[point]] += 1
    starts = x_totals.copy()
    for index in by_y:
        ys[starts[x[index]]] = y[index]
        starts[x[index]] += 1

    kept = 0
    for level in range(len(x_totals) - 1):
        starts[level] = kept
        previous = np.int64(-1)
        for point in range(x_totals[level], x_totals[level + 1]):
            if ys[point] == previous:
                weights[kept - 1] += 1
            else:
                previous = np.int64(ys[point])
                ys[kept], weights[kept] = previous, 1
                kept += 1
    starts[-1] = kept
    return starts, ys, weights


@compiled
def equipartition(totals: Counts, groups: int, bins: int, edges: Counts) -> int:
    """Share whole groups among at most `bins` bins, and return how many were formed.

    Bin b gets the groups from edges[b] up to edges[b + 1]. EquipartitionYAxis opens a bin at the
    first group that would not bring the present one closer to its fair share of what is left.
    That is the first whose midpoint is at or past the share. The search for it starts where
    it would be if the groups were of one size.
    """
    n = np.int64(totals[groups])
    formed = group = 0
    edges[0] = 0
    while group < groups:
        start = np.int64(totals[group])
        twice_the_share = 2 * start - (-2 * (n - start) // (bins - formed))
        first = group + 1
        group = max(group + (groups - group) // (bins - formed), first)
        while group > first and _twice_the_midpoint(totals, group - 1) >= twice_the_share:
            group -= 1
        while group < groups and _twice_the_midpoint(totals, group) < twice_the_share:
            group += 1
        formed += 1
        edges[formed] = group
    return formed


@inlined
def _twice_the_midpoint(totals: Counts, group: int) -> int:
    return signed(totals[np.uint64(group)]) + signed(totals[np.uint64(group + 1)])


@compiled
def level_ends(points: Points, x_totals: Counts) -> tuple[Counts, Counts, Counts]:
    """The lowest and the highest y at each level of x; and, at each of its running totals, the
    distinct point that comes next."""
    starts, ys, _ = points
    levels = len(starts) - 1
    lowest, highest = np.empty(levels, np.uint32), np.empty(levels, np.uint32)
    point_after = np.zeros(x_totals[levels] + 1, np.uint32)
    for level in range(levels):
        lowest[level], highest[level] = ys[starts[level]], ys[starts[level + 1] - 1]
        point_after[x_totals[level + 1]] = starts[level + 1]
    return lowest, highest, point_after


@compiled
def find_clumps(
    lowest: Counts, highest: Counts, x_totals: Counts, row_of: Counts, clump_totals: Counts
) -> int:
    """Join neighbouring levels of x that lie wholly in the same row; return the number of clumps.

    A level spread over several rows is a clump of its own. An optimal grid never cuts a clump.
    """
    clumps, previous = 0, np.uint32(0)
    for level in range(len(lowest)):
        low, high = row_of[lowest[level]], row_of[highest[level]]
        # Written every time and kept only at a change: on noise, a branch here is a coin toss.
        clump_totals[np.uint64(clumps)] = x_totals[level]
        clumps += (low != high) | (low != previous)
        previous = low if low == high else np.uint32(0)
    clump_totals[clumps] = x_totals[-1]
    return clumps


@compiled
def count_rows(
    points: Points, row_of: Counts, rows: int, cut_at: Counts, cuts: int, counts: Counts
) -> None:
    """Fill in the counts that `cheapest_columns` reads. Cut t is before point cut_at[t]."""
    _, ys, weights = points
    flat, width = counts.ravel(), np.uint64(cuts + 1)
    for at in range(len(flat)):
        flat[at] = 0
    for cut in range(np.uint64(1), width):
        for point in range(cut_at[cut - np.uint64(1)], cut_at[cut]):
            flat[row_of[ys[point]] * width + cut] += weights[point]
    every = counts[0]
    for row in range(1, rows + 1):
        own, left = counts[row], 0
        for cut in range(width):
            left += own[cut]
            own[cut] = left
        for cut in range(width):
            every[cut] += own[cut]
