"""The lines of the grid that scores MIC, traced back from the search that found it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytics.columns import Counts, Floats, Integers, column_costs, entropy_table
from analytics.kernel import Search, row_offsets, search
from analytics.lanes import ENDS, LANES


@dataclass(frozen=True)
class Grid:
    """Where each axis is cut, midway between the values on either side."""

    x: list[float]
    y: list[float]


def winning_grid(
    ranks: tuple[Counts, Counts],
    values: tuple[NDArray[Any], NDArray[Any]],
    matrix: list[Floats],
    cells: int,
    c: float,
    mic_e: bool,
) -> Grid:
    score, _, on_y, on_x = max(
        (row.max(), -(i + 2) * (row.argmax() + 2), i + 2, int(row.argmax()) + 2)
        for i, row in enumerate(matrix)
    )
    if score == 0:
        return Grid([], [])
    x, y = ranks
    table = entropy_table(len(x))
    scores, found = search(x, y, cells, c, mic_e, table, on_y)
    if scores[row_offsets(cells)[on_y - 2] + on_x - 2] == score:
        x_cuts, y_cuts = _cuts(found, on_x, table)
    else:
        y_cuts, x_cuts = _cuts(search(y, x, cells, c, mic_e, table, on_x)[1], on_y, table)
    return Grid(_lines(values[0], x_cuts), _lines(values[1], y_cuts))


def _cuts(found: Search, columns: int, table: Integers) -> tuple[list[int], list[int]]:
    """The first level of each column but the first, and the same for the rows."""
    edges, level_starts, cut_at, counts, best = found
    end, costs = len(cut_at) - 1, np.empty(ENDS * len(cut_at), np.int64)
    chosen = []
    for before in range(min(columns, end) - 1, 0, -1):
        block, lane = divmod(before - 1, LANES)
        reached = best[block * len(cut_at) * LANES + lane :: LANES][:end]
        column_costs(counts, len(edges) - 1, end, end, table, costs)
        if not (end := int((reached + costs[::ENDS][:end]).argmin())):
            break
        chosen.append(end)
    return level_starts.searchsorted(cut_at[chosen[::-1]]).tolist(), edges[1:-1].tolist()


def _lines(values: NDArray[Any], cuts: list[int]) -> list[float]:
    levels = np.unique(values).astype(np.float64)
    return [float(levels[cut - 1] / 2 + levels[cut] / 2) for cut in cuts]
