"""A test of independence for pairs with categories or heavy ties: G on a contingency table.

Bins are chosen from each variable alone, so choosing them does not bias the test. A well-filled
table takes its p from chi-squared, and a sparse one from random tables with the same margins,
which is what shuffling the rows would give.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytics.columns import Counts, Floats
from analytics.compiled import compiled, inlined, signed
from analytics.partition import equipartition
from analytics.tails import ENOUGH_BEYOND, SAME, log_gamma_tail, log_p_of_draws

MOST_BINS = 6
MOST_CATEGORIES = 20
# Chi-squared is trusted when every cell expects this many rows.
WELL_FILLED = 10
# After the first draws, the rest are made only if p is neither plainly large nor plainly tiny.
FIRST_DRAWS, ALL_DRAWS = 300, 3_000
# G is 2 n I; see `log_p_of_draws`.
TAIL_SCALE = 2.0


@compiled
def bins_of_levels(totals: Counts, unordered: bool, most: int) -> tuple[Counts, int]:
    """Each level's bin, and the number of bins. Categories have one each, with the rarest pooled;
    ordered levels are shared among at most `most`."""
    levels = len(totals) - 1
    bin_of = np.empty(levels, np.uint32)
    if levels <= (MOST_CATEGORIES if unordered else most):
        for level in range(levels):
            bin_of[level] = level
        return bin_of, levels
    if unordered:
        bin_of[:] = pool = MOST_CATEGORIES - 1
        for own in range(pool):
            chosen = largest = 0
            for level in range(levels):
                size = signed(totals[level + 1] - totals[level])
                if bin_of[level] == pool and size > largest:
                    chosen, largest = level, size
            bin_of[chosen] = own
        return bin_of, MOST_CATEGORIES
    edges = np.empty(most + 1, np.uint32)
    formed = equipartition(totals, levels, most, edges)
    for own in range(formed):
        bin_of[edges[own] : edges[own + 1]] = own
    return bin_of, formed


@compiled
def most_bins(n: int) -> int:
    return min(max(int(math.sqrt(n // 5)), 3), MOST_BINS)


@compiled
def compare_with_chance(cells: Counts, found: Any) -> None:
    """Fill in what `log_p` reads, for counts with no empty row or column."""
    rows, columns = np.zeros(cells.shape[0], np.uint32), np.zeros(cells.shape[1], np.uint32)
    n, inside, log_chance = signed(0), 0.0, 0.0
    for row in range(len(rows)):
        for column in range(len(columns)):
            count = cells[row, column]
            rows[row] += count
            columns[column] += count
            n += count
            inside += _k_log_k(count)
            log_chance -= math.lgamma(count + 1.0)

    from_margins, least_expected, unevenness = -_k_log_k(n), float(n), 1.0
    for margin in (rows, columns):
        inverses = 0.0
        for size in margin:
            from_margins += _k_log_k(size)
            log_chance += math.lgamma(size + 1.0)
            inverses += n / size
        least_expected *= margin.min() / n
        unevenness *= inverses - 1
    found["statistic"] = 2 * (inside - from_margins)

    if least_expected >= WELL_FILLED:
        found["freedom"] = (len(rows) - 1) * (len(columns) - 1)
        found["statistic"] /= 1 + unevenness / (6 * n * found["freedom"])  # Williams' correction
    else:
        found["floor"] = log_chance - math.lgamma(n + 1.0)
        _simulate(rows, columns, n, from_margins, found)


def log_p(found: NDArray[np.void]) -> Floats:
    filled = found["freedom"] > 0
    result = np.empty(len(found))
    full, sparse = found[filled], found[~filled]
    result[filled] = log_gamma_tail(full["freedom"] / 2, full["statistic"] / TAIL_SCALE)
    # p includes the chance of this very table, which bounds it where a few rare rows coincide.
    result[~filled] = np.maximum(log_p_of_draws(sparse, TAIL_SCALE), sparse["floor"])
    return result


@inlined
def _k_log_k(k: Any) -> float:
    return float(k * math.log(max(k, 1.0)))


@compiled
def _simulate(rows: Counts, columns: Counts, n: int, from_margins: float, found: Any) -> None:
    factorials, table = np.zeros(n + 1, np.float64), np.zeros(n + 1, np.float64)
    for k in range(2, n + 1):
        table[k] = _k_log_k(k)
        factorials[k] = factorials[k - 1] + table[k] / k
    largest, unplaced = np.zeros(ENOUGH_BEYOND, np.float64), np.empty(len(columns), np.uint32)
    beyond, total, squares = 0, 0.0, 0.0
    for draws in range(1, ALL_DRAWS + 1):
        g = 2 * (_random_table(rows, columns, factorials, table, unplaced) - from_margins)
        beyond += g >= found["statistic"] - SAME
        total += g
        squares += g * g
        # `largest` stays in rising order.
        place = 0
        while place < ENOUGH_BEYOND and largest[place] < g:
            largest[max(place - 1, 0)], largest[place] = largest[place], g
            place += 1
        mean = total / draws
        variance = max(squares / draws - mean * mean, 0.0)
        if draws == FIRST_DRAWS:
            plainly_tiny = found["statistic"] > mean + 6 * math.sqrt(variance) + 20 * TAIL_SCALE
            if plainly_tiny or beyond >= 2 * ENOUGH_BEYOND:
                break
    found["draws"], found["beyond"], found["anchor"] = draws, beyond, largest[0]
    found["mean"], found["variance"] = mean, variance


@compiled
def _random_table(
    rows: Counts, columns: Counts, factorials: Floats, table: Floats, unplaced: Counts
) -> float:
    """The sum of k log k over the cells of a random table with these margins (Patefield 1981)."""
    remaining, total = len(factorials) - 1, 0.0
    for column in range(len(columns)):
        unplaced[column] = columns[column]
    for size in rows:
        wanted, further_right = signed(size), remaining
        for column in range(len(columns)):
            here = signed(unplaced[column])
            further_right -= here
            cell = hypergeometric(here, further_right, wanted, factorials)
            unplaced[column] -= cell
            wanted -= cell
            total += table[cell]
        remaining -= size
    return total


@compiled
def hypergeometric(good: int, bad: int, taken: int, factorials: Floats) -> int:
    """By inversion outwards from the mode; numba's own takes time in proportion to `taken`.
    `factorials` holds their logarithms."""
    least, most = max(taken - bad, 0), min(good, taken)
    if least == most:
        return least
    f, spare = factorials, bad - taken
    low = high = (taken + 1) * (good + 1) // (good + bad + 2)
    margins = f[good] + f[bad] + f[taken] + f[good + spare] - f[good + bad]
    down = up = math.exp(margins - f[low] - f[good - low] - f[taken - low] - f[spare + low])
    left = np.random.random() - up
    while left > 0 and (least < low or high < most):
        if high < most:
            up *= (good - high) * (taken - high) / ((high + 1) * (spare + high + 1))
            high += 1
            left -= up
            if left <= 0:
                break
        if least < low:
            down *= low * (spare + low) / ((good - low + 1) * (taken - low + 1))
            low -= 1
            left -= down
            if left <= 0:
                return low
    return high
