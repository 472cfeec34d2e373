"""A permutation test of independence for two ordered variables with few ties.

The statistic is n · TICe on small grids. Once ties are broken at random, its null depends on n
alone, and less and less as n grows. So one simulation serves every pair of a small n, and a short
ladder of simulations serves all the larger ones.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache, partial

import numpy as np

from analytics.columns import Counts, Floats, Integers, entropy_table
from analytics.compiled import compiled, signed
from analytics.kernel import characteristic_matrix
from analytics.rows import commonest
from analytics.tails import against, log_p_of_draws

CELLS = 9
CUTS_PER_COLUMN = 5.0
# A null is drawn in parts, which workers share.
PARTS, DRAWS_A_PART = 8, 2_500
LADDER = (48, 96, 192, 384, 768)
# The statistic is a sum of n · I / log(shorter side) over the grids; see `log_p_of_draws`.
TAIL_SCALE = sum(
    1 / math.log(min(rows, columns))
    for rows in range(2, CELLS // 2 + 1)
    for columns in range(2, CELLS // rows + 1)
)


@compiled
def suits(totals: Counts) -> bool:
    """Whether an ordered variable has so few ties that breaking them loses little."""
    return bool(commonest(totals) <= max(totals[-1] / 8, 2))


@compiled
def untied(levels: Counts, totals: Counts) -> Counts:
    """Ranks, with ties broken at random."""
    n = len(levels)
    if len(totals) > n:
        return levels
    rows, ranks, free = np.empty(n, np.uint32), np.empty(n, np.uint32), totals.copy()
    for row in range(n):
        # Shuffles each level's rows as they arrive.
        first, place = signed(totals[levels[row]]), signed(free[levels[row]])
        other = first + int(np.random.random() * (place - first + 1))
        rows[place], rows[other] = rows[other], row
        free[levels[row]] += 1
    for rank in range(n):
        ranks[rows[rank]] = rank
    return ranks


@compiled
def statistic(x: Counts, y: Counts, table: Integers) -> float:
    """n · TICe of untied ranks."""
    # Literals would have numba compile the whole search a second time.
    cells, mic_e = signed(CELLS), len(x) > 0
    return len(x) * float(characteristic_matrix(x, y, cells, CUTS_PER_COLUMN, mic_e, table).sum())


def log_p(statistics: Floats, n: Floats, seed: int, run: Callable[..., Iterator[Floats]]) -> Floats:
    """Each n up to the ladder has its own null. Between its rungs, log p is linear in 1 / n."""
    n = n.clip(max=LADDER[-1])
    rungs = np.array([*range(1, LADDER[0]), *LADDER])
    below, above = rungs[rungs.searchsorted(n, "right") - 1], rungs[rungs.searchsorted(n)]
    share = (1 / n - 1 / above) / np.where(below < above, 1 / below - 1 / above, 1)
    sizes = np.union1d(below, above).tolist()[::-1]
    parts = [(size, part) for size in sizes for part in range(PARTS)]
    drawn = run(partial(_null_part, seed=seed), parts)
    result = np.zeros(len(n))
    for size in sizes:
        draws = np.sort(np.concatenate([next(drawn) for _ in range(PARTS)]))
        weight = (below == size) * share + (above == size) * (1 - share)
        own = weight > 0
        result[own] += weight[own] * log_p_of_draws(against(statistics[own], draws), TAIL_SCALE)
    return result


@lru_cache(maxsize=64 * PARTS)
def _null_part(which: tuple[int, int], seed: int) -> Floats:
    rng = np.random.default_rng([seed, *which])
    ranks = np.arange(which[0], dtype=np.uint32)
    return _statistics(ranks, rng.permuted(np.tile(ranks, (DRAWS_A_PART, 1)), axis=1))


@compiled
def _statistics(x: Counts, shuffled: Counts) -> Floats:
    table, found = entropy_table(len(x)), np.empty(len(shuffled), np.float64)
    for draw in range(len(shuffled)):
        found[draw] = statistic(x, shuffled[draw], table)
    return found
