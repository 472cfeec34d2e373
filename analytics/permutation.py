"""A permutation test of independence for two ordered variables with few ties.

The statistic is n · TICe on small grids. Once ties are broken at random, its null depends on n
alone, and less and less as n grows. So one simulation serves every pair of a small n, and a short
ladder of simulations serves all the larger ones.
"""

import math
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from analytics.columns import Counts, entropy_table
from analytics.kernel import total_information
from analytics.tails import Null
from analytics.variables import Kind, Sample

CELLS = 9
CUTS_PER_COLUMN = 5.0
DRAWS = 20_000
BATCH = 500
LADDER = (48, 96, 192, 384, 768)
# The statistic is a sum of n · I / log(shorter side) over the grids; see `Null`.
TAIL_SCALE = sum(
    1 / math.log(min(rows, columns))
    for rows in range(2, CELLS // 2 + 1)
    for columns in range(2, CELLS // rows + 1)
)


def suits(sample: Sample) -> bool:
    """Whether a variable is ordered, with so few ties that breaking them loses little."""
    commonest = int(sample.sizes.max())
    return sample.kind is not Kind.UNORDERED and commonest <= max(len(sample.levels) / 8, 2)


def statistic(x: Sample, y: Sample, rng: np.random.Generator) -> float:
    """n · TICe, with the ties of each variable broken independently."""
    n = len(x.levels)
    xs, ys = _untied(x, rng), _untied(y, rng)
    return n * float(total_information(xs, ys[None], CELLS, CUTS_PER_COLUMN, entropy_table(n))[0])


def null_weights(n: int) -> dict[int, float]:
    """The sizes whose nulls stand for n's, each with its weight: linear in 1 / n."""
    if n <= LADDER[0] or n in LADDER:
        return {n: 1.0}
    if n > LADDER[-1]:
        return {LADDER[-1]: 1.0}
    below = max(size for size in LADDER if size < n)
    above = min(size for size in LADDER if size > n)
    weight = (1 / n - 1 / above) / (1 / below - 1 / above)
    return {below: weight, above: 1 - weight}


@lru_cache(maxsize=128)
def simulate_null(n: int, seed: int) -> Null:
    """The statistic on random permutations of n untied values."""
    rng = np.random.default_rng([seed, n])
    ranks, table = np.arange(n, dtype=np.uint32), entropy_table(n)
    shuffled = np.tile(ranks, (BATCH, 1))
    draws = []
    for _ in range(DRAWS // BATCH):
        rng.permuted(shuffled, axis=1, out=shuffled)
        draws.append(total_information(ranks, shuffled, CELLS, CUTS_PER_COLUMN, table))
    return Null.of(n * np.concatenate(draws), TAIL_SCALE)


def log_p(observed: float, n: int, nulls: Mapping[int, Null]) -> float:
    """The log of p, given the nulls of the sizes in `null_weights(n)`."""
    return sum(weight * nulls[size].log_p(observed) for size, weight in null_weights(n).items())


def _untied(sample: Sample, rng: np.random.Generator) -> Counts:
    n = len(sample.levels)
    ranks = np.empty(n, np.uint32)
    ranks[(sample.levels.astype(np.int64) * n + rng.permutation(n)).argsort()] = np.arange(n)
    return ranks
