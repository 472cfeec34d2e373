"""How long pairs will take, roughly: enough to share them out evenly and to warn of a long job."""

import numpy as np
from numpy.typing import NDArray

from analytics.columns import Floats
from analytics.mine import Grids
from analytics.rows import MISSING
from analytics.variables import Kind, Variables

# Seconds on one core of the machine that docs/performance.md describes.
A_PAIR, A_ROW, SEARCH_OF_A_THOUSAND = 4e-5, 1e-7, 1.5e-3
A_TASK = 0.02


def seconds(variables: Variables, pairs: NDArray[np.int64], grids: Grids) -> Floats:
    """For each pair. Grids that there is no room for are refused."""
    ordered = variables.kinds <= Kind.ORDERED
    rows = (variables.levels != MISSING).sum(axis=1)[pairs].min(axis=1)
    distinct = (variables.levels.max(axis=1, initial=0) + 1)[pairs].max(axis=1)
    distinct = np.minimum(distinct, rows) * ordered[pairs].all(axis=1)
    most = max(int(rows.max()), 1)
    finer = grids.cells(most, int(distinct.max())) / max(most**Grids.alpha, 4)
    search = SEARCH_OF_A_THOUSAND * (distinct / 1000) ** 1.4 * (finer * grids.c / Grids.c) ** 2
    estimate: Floats = A_PAIR + A_ROW * rows + search
    return estimate


def tasks(pairs: NDArray[np.int64], costs: Floats) -> list[NDArray[np.int64]]:
    """Runs of pairs, each long enough to outweigh handing it to a worker."""
    size = max(A_TASK, costs.sum() / 20_000)
    return np.split(pairs, np.flatnonzero(np.diff(costs.cumsum() // size)) + 1)


def in_words(duration: float) -> str:
    units = [("days", 86_400), ("hours", 3_600), ("minutes", 60)]
    name, length = next(((n, s) for n, s in units if duration >= 1.5 * s), ("seconds", 1))
    return f"{duration / length:,.0f} {name}"
