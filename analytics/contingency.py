"""A test of independence for pairs with categories or heavy ties: G on a contingency table.

Bins are chosen from each variable alone, so choosing them does not bias the test. A well-filled
table takes its p from chi-squared, and a sparse one from random tables with the same margins,
which is what shuffling the rows would give.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlogy

from analytics.columns import Floats
from analytics.partition import equipartition
from analytics.tails import ENOUGH_BEYOND, Null, log_gamma_tail
from analytics.variables import Kind, Sample

Integers = NDArray[np.int64]

MOST_BINS = 6
MOST_CATEGORIES = 20
# Chi-squared is trusted when every cell expects this many rows.
WELL_FILLED = 10
# Draws are added in these steps, until p is plainly large or plainly tiny.
DRAWS = (300, 2_700)
PLAINLY_TINY = math.log(1e-9)
# G is 2 n I; see `Null`.
TAIL_SCALE = 2.0


def log_p(x: Sample, y: Sample, rng: np.random.Generator) -> float:
    """The log of p for two variables, neither of them constant."""
    xs, ys = _bins(x), _bins(y)
    shape = (int(xs.max()) + 1, int(ys.max()) + 1)
    table = np.bincount(xs * shape[1] + ys, minlength=math.prod(shape)).reshape(shape)
    return log_p_of_table(table, rng)


def log_p_of_table(table: Integers, rng: np.random.Generator) -> float:
    """The log of p for a table with no empty row or column."""
    rows, columns, n = table.sum(axis=1), table.sum(axis=0), int(table.sum())
    from_margins = _sum_k_log_k(rows) + _sum_k_log_k(columns) - n * math.log(n)
    g = 2 * (_sum_k_log_k(table) - from_margins)

    if rows.min() * columns.min() >= WELL_FILLED * n:
        freedom = (len(rows) - 1) * (len(columns) - 1)
        williams = 1 + ((n / rows).sum() - 1) * ((n / columns).sum() - 1) / (6 * n * freedom)
        return log_gamma_tail(freedom / 2, g / williams / TAIL_SCALE)

    # p includes the chance of this very table, which bounds it where a few rare rows coincide.
    this_table = _sum_log_factorial(rows) + _sum_log_factorial(columns)
    this_table -= math.lgamma(n + 1) + _sum_log_factorial(table)
    draws = np.empty(0)
    for count in DRAWS:
        draws = np.append(draws, 2 * (_random_tables(rows, columns, count, rng) - from_margins))
        null = Null.of(draws, TAIL_SCALE)
        result = min(max(null.log_p(g), this_table), 0.0)
        if null.beyond(g) >= 2 * ENOUGH_BEYOND or result < PLAINLY_TINY:
            break
    return result


def _bins(sample: Sample) -> Integers:
    """Each row's bin: its category with the rarest pooled, or its part of the sorted values."""
    n, levels = len(sample.levels), len(sample.sizes)
    bins = min(max(math.isqrt(n // 5), 3), MOST_BINS)
    if sample.kind is Kind.UNORDERED:
        by_size = np.argsort(-sample.sizes, kind="stable")
        bin_of = np.minimum(by_size.argsort(), MOST_CATEGORIES - 1)
    elif levels <= bins:
        bin_of = np.arange(levels)
    else:
        totals = np.append(0, sample.sizes.cumsum()).astype(np.uint32)
        edges = np.empty(bins + 1, np.uint32)
        formed = equipartition(totals, levels, bins, edges)
        bin_of = np.repeat(np.arange(formed), np.diff(edges[: formed + 1]))
    return bin_of[sample.levels]


def _random_tables(
    rows: Integers, columns: Integers, count: int, rng: np.random.Generator
) -> Floats:
    """The sum of k log k over the cells of each of `count` random tables with these margins."""
    k = np.arange(min(rows.max(), columns.max()) + 1)
    k_log_k = xlogy(k, k)
    sums = np.zeros(count)
    unplaced = np.repeat(np.sort(columns)[:, None], count, axis=1)
    remaining = int(rows.sum())
    # Small draws are the quickest, so the largest row and column are left to take what remains.
    for size in np.sort(rows)[:-1]:
        wanted, further_right = np.full(count, size), np.full(count, remaining)
        for column in unplaced[:-1]:
            further_right -= column
            cell = rng.hypergeometric(column, further_right, wanted)
            column -= cell
            wanted -= cell
            sums += k_log_k[cell]
        unplaced[-1] -= wanted
        sums += k_log_k[wanted]
        remaining -= size
    sums += k_log_k[unplaced].sum(axis=0)
    return sums


def _sum_k_log_k(counts: Integers) -> float:
    return float(xlogy(counts, counts).sum())


def _sum_log_factorial(counts: Integers) -> float:
    return float(gammaln(counts + 1).sum())
