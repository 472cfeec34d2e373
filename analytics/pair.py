"""One pair of variables: which measure and which test suit it, and what they give."""

import zlib
from dataclasses import dataclass

import numpy as np

from analytics import contingency, measures, permutation
from analytics.mine import mine_of_levels
from analytics.variables import Kind, Sample, Variable, complete_rows

FEWEST_ROWS = 10


@dataclass
class Pair:
    """A row of the ranking, before the tests that share a null have their p."""

    x: str
    y: str
    n: int
    measure: str | None = None
    strength: float | None = None
    mic: float | None = None
    mas: float | None = None
    mev: float | None = None
    mcn: float | None = None
    tic: float | None = None
    theta: float | None = None
    pearson: float | None = None
    spearman: float | None = None
    note: str | None = None
    log_p: float | None = None
    statistic: float | None = None
    """The permutation test's statistic, for a pair that takes that test."""


def examine(x: Variable, y: Variable, seed: int) -> Pair:
    """Measure and test a pair. Only the two columns, their names and the seed matter."""
    first, second = complete_rows(*sorted((x, y), key=lambda one: one.name))
    pair = Pair(x.name, y.name, len(first.levels), note=_obstacle(first, second))
    if pair.note:
        return pair
    _measure(pair, first, second)
    rng = np.random.default_rng([seed, *(zlib.crc32(one.name.encode()) for one in (first, second))])
    if permutation.suits(first) and permutation.suits(second):
        pair.statistic = permutation.statistic(first, second, rng)
    else:
        pair.log_p = contingency.log_p(first, second, rng)
    return pair


def _obstacle(x: Sample, y: Sample) -> str | None:
    n = len(x.levels)
    if n < FEWEST_ROWS:
        return f"too few complete rows: at least {FEWEST_ROWS} are needed"
    if constant := [one.name for one in (x, y) if len(one.sizes) == 1]:
        verb = "is" if len(constant) == 1 else "are"
        return f"{' and '.join(constant)} {verb} constant on the complete rows"
    for one in (x, y):
        if one.kind is Kind.UNORDERED and len(one.sizes) > n / 2:
            return f"{one.name} has too many categories: more than one for every two rows"
    return None


def _measure(pair: Pair, x: Sample, y: Sample) -> None:
    if x.kind is y.kind is Kind.UNORDERED:
        pair.measure, pair.strength = "cramers_v", measures.cramers_v(x, y)
    elif Kind.UNORDERED in (x.kind, y.kind):
        categories, ordered = (x, y) if x.kind is Kind.UNORDERED else (y, x)
        pair.measure = "correlation_ratio"
        pair.strength = measures.correlation_ratio(categories, ordered)
    else:
        found = mine_of_levels(x.levels, y.levels)
        pair.measure, pair.strength = "mic", found.mic
        pair.mic, pair.mas, pair.mev, pair.mcn = found.mic, found.mas, found.mev, found.mcn
        pair.tic, pair.theta = found.tic, found.theta
        pair.pearson, pair.spearman = measures.pearson(x, y), measures.spearman(x, y)
