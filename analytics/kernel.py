"""The characteristic matrix of two ranked variables, and the statistics read from it.

ApproxCharacteristicMatrix of Reshef et al. (2011), and the equicharacteristic matrix of Reshef
et al. (2016). The matrix is ragged, since a grid has at most `cells` cells, and is stored flat:
the grid of r rows and k columns is at offsets[r - 2] + k - 2.
"""

import math

import numpy as np

from analytics.columns import Counts, Floats, Integers, cheapest_columns, entropy_unit
from analytics.compiled import compiled
from analytics.lanes import ENDS, LANES
from analytics.partition import (
    count_rows,
    equipartition,
    find_clumps,
    level_ends,
    merge_points,
    running_totals,
)

# A grid counts as reaching MIC, for MCN, when it comes this close.
MCN_TOLERANCE = 1e-4
# Information below this is the rounding of the table of k log k.
ROUNDING = 1e-12


# What the last search left: the edges of its rows among the levels of y, the first point of each
# level of x, the point after each cut, and the counts and the table of `cheapest_columns`.
Search = tuple[Counts, Counts, Counts, Counts, Integers]


@compiled
def most_cells(n: int, alpha: float) -> int:
    return int(max(n**alpha if alpha <= 1 else min(alpha, n), 4))


@compiled
def search(
    x: Counts, y: Counts, cells: int, c: float, mic_e: bool, table: Integers, most_rows: int
) -> tuple[Floats, Search]:
    """The flat matrix with y equipartitioned and x optimised. Grids that MICe leaves out, and
    those of more than `most_rows` rows, have 0."""
    n, offsets = len(x), row_offsets(cells)
    scores = np.zeros(offsets[-1], np.float64)
    x_totals, y_totals = running_totals(x), running_totals(y)
    x_levels, y_levels = len(x_totals) - 1, len(y_totals) - 1
    if x_levels < 2 or y_levels < 2:
        most_rows = 1
    points = merge_points(x, y, x_totals, y_totals)
    lowest, highest, point_after = level_ends(points, x_totals)

    # Everything is allocated here, for the largest case.
    most_columns = min(int(math.sqrt(cells)) if mic_e else cells // 2, x_levels)
    most_cuts = int(min(max(c * (cells // 2), 1.0), x_levels))
    most_counts = int(min(2.0 * max(c, 1.0) * cells, (cells // 2 + 2.0) * x_levels)) + cells + 4
    lanes = (most_columns // LANES + 1) * LANES
    best, costs = np.empty(lanes * (most_cuts + 1), np.int64), np.empty(ENDS * most_cuts, np.int64)
    reach = np.empty((ENDS, lanes + 1), np.int64)
    scratch = (best, costs, reach, np.empty(lanes, np.uint32))
    least, space, unit = reach[0], np.empty(most_counts, np.uint32), entropy_unit(n)
    edges, cut_at = np.empty(y_levels + 1, np.uint32), np.empty(most_cuts + 1, np.uint32)
    clump_totals = np.empty(x_levels + 1, np.uint32)
    row_of, last_edges = np.empty(y_levels, np.uint32), np.zeros(y_levels + 1, np.uint32)

    clumps = last_budget = solved = rows = cuts = 0
    counts = space[:1].reshape((1, 1))
    for asked in range(2, most_rows + 1):
        columns = min(asked, cells // asked) if mic_e else cells // asked
        rows = equipartition(y_totals, y_levels, asked, edges)

        # With ties, asking for more rows often forms the same ones, and the last search stands.
        same_rows = True
        for row in range(1, rows + 1):
            same_rows &= edges[row] == last_edges[row]
            last_edges[row] = edges[row]
        if not same_rows:
            for row in range(1, rows + 1):
                for level in range(edges[row - 1], edges[row]):
                    row_of[level] = row
            clumps = find_clumps(lowest, highest, x_totals, row_of, clump_totals)

        budget = int(min(max(c * (cells // asked), 1.0), clumps))
        useful = max(min(columns, budget), 2)
        if not same_rows or budget != last_budget or useful > solved:
            cuts = (
                equipartition(clump_totals, clumps, budget, cut_at) if budget < clumps else clumps
            )
            for cut in range(cuts + 1):
                cut_at[cut] = point_after[clump_totals[cut_at[cut] if budget < clumps else cut]]
            counts = space[: (rows + 2) * (cuts + 1)].reshape((rows + 2, cuts + 1))
            count_rows(points, row_of, rows, cut_at, cuts, counts)
            least = cheapest_columns(counts, rows, useful, table, scratch)
            last_budget, solved = budget, useful

        for k in range(2, columns + 1):
            information = (least[0] - least[min(k, useful) - 1]) * unit / n
            if information > ROUNDING:
                scores[offsets[asked - 2] + k - 2] = min(information / math.log(min(k, rows)), 1.0)
    return scores, (edges[: rows + 1], points[0], cut_at[: cuts + 1], counts, best)


@compiled
def row_offsets(cells: int) -> Counts:
    """Where each row of the ragged matrix starts, and then its size."""
    offsets = np.zeros(cells // 2, np.uint32)
    for rows in range(2, cells // 2 + 1):
        offsets[rows - 1] = offsets[rows - 2] + cells // rows - 1
    return offsets


@compiled
def characteristic_matrix(
    x: Counts, y: Counts, cells: int, c: float, mic_e: bool, table: Integers
) -> Floats:
    """The flat matrix for two arrays of dense ranks. `table` is `entropy_table(n)`."""
    matrix = search(x, y, cells, c, mic_e, table, cells // 2)[0]
    swapped = search(y, x, cells, c, mic_e, table, cells // 2)[0]
    offsets = row_offsets(cells)
    for rows in range(2, cells // 2 + 1):
        for k in range(2, cells // rows + 1):
            here = offsets[rows - 2] + k - 2
            other = swapped[offsets[k - 2] + rows - 2]
            # MICe equipartitions the axis with more bins, and x when they have as many.
            matrix[here] = other if mic_e and k == rows else max(matrix[here], other)
    return matrix


@compiled
def summarise(matrix: Floats, cells: int) -> tuple[float, float, float, float, float]:
    """MIC, MAS, MEV, MCN and TIC."""
    offsets = row_offsets(cells)
    mic = mas = mev = tic = 0.0
    for score in matrix:
        mic = max(mic, score)
        tic += score
    fewest = cells
    for rows in range(2, cells // 2 + 1):
        for k in range(2, cells // rows + 1):
            score = matrix[offsets[rows - 2] + k - 2]
            mas = max(mas, score - matrix[offsets[k - 2] + rows - 2])
            if rows == 2 or k == 2:
                mev = max(mev, score)
            if score + MCN_TOLERANCE >= mic:
                fewest = min(fewest, rows * k)
    return mic, mas, mev, math.log2(fewest), tic
