"""The ranking of the pairs of a table's variables by significance."""

import difflib
import math
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import combinations, product
from numbers import Integral

import numpy as np
import polars as pl

from analytics import permutation
from analytics.errors import AnalysisError
from analytics.pair import Pair, examine
from analytics.tails import false_discovery_rates
from analytics.variables import Variable, variable

SCORES = ("strength", "mic", "mas", "mev", "mcn", "tic", "theta", "pearson", "spearman", "p", "q")
SCHEMA = pl.Schema(
    {"x": pl.String(), "y": pl.String(), "n": pl.Int64(), "measure": pl.String()}
    | dict.fromkeys(SCORES, pl.Float64())
    | {"note": pl.String()}
)
# A task takes pairs until it has about this many rows: enough to outweigh sending it.
ROWS_PER_TASK = 20_000


def associate(
    frame: pl.DataFrame,
    x: Sequence[str] | None = None,
    y: Sequence[str] | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> pl.DataFrame:
    """One row for each pair of columns, the most significant first.

    With neither `x` nor `y`, all pairs; with one of them, those columns against all the others;
    with both, one set against the other. Each pair uses the rows where both values are present.
    Numbers, Booleans and dates are numbers, `pl.Enum` is ordered, and text is unordered. A pair
    that cannot be tested comes last, with the reason in `note`.

    The work runs on `executor`, or else in the calling thread, with the same result.
    `progress(done, total)` counts pairs, and is called in the calling thread.
    """
    if not isinstance(frame, pl.DataFrame):
        raise AnalysisError(f"frame must be a Polars DataFrame, not {type(frame).__name__}")
    if not isinstance(seed, Integral) or seed < 0:
        raise AnalysisError(f"seed must be a whole number, 0 or more, not {seed!r}")
    names = _choose_pairs(frame.columns, x, y)
    needed = dict.fromkeys(name for pair in names for name in pair)
    variables = {name: variable(frame[name]) for name in needed}

    size = ROWS_PER_TASK // max(frame.height, 100) + 1
    tasks = [
        [(variables[first], variables[second]) for first, second in names[start : start + size]]
        for start in range(0, len(names), size)
    ]
    run = executor.map if executor else map
    pairs: list[Pair] = []
    if progress:
        progress(0, len(names))
    for examined in run(partial(_examine_all, seed=seed), tasks):
        pairs += examined
        if progress:
            progress(len(pairs), len(names))

    waiting = [(pair, pair.statistic) for pair in pairs if pair.statistic is not None]
    sizes = sorted({n for pair, _ in waiting for n in permutation.null_weights(pair.n)})[::-1]
    nulls = dict(zip(sizes, run(partial(permutation.simulate_null, seed=seed), sizes), strict=True))
    for pair, statistic in waiting:
        pair.log_p = permutation.log_p(statistic, pair.n, nulls)
    return _ranking(pairs)


def _examine_all(task: list[tuple[Variable, Variable]], seed: int) -> list[Pair]:
    return [examine(x, y, seed) for x, y in task]


def _choose_pairs(
    columns: list[str], x: Sequence[str] | None, y: Sequence[str] | None
) -> list[tuple[str, str]]:
    """Each pair once, whichever way round it is first met, and no column with itself."""
    if x is None and y is None:
        pairs = list(combinations(columns, 2))
    else:
        distinct: dict[frozenset[str], tuple[str, str]] = {}
        for first, second in product(_known(x, columns), _known(y, columns)):
            if first != second:
                distinct.setdefault(frozenset((first, second)), (first, second))
        pairs = list(distinct.values())
    if not pairs:
        raise AnalysisError(
            "there is no pair to compare: at least two different columns are needed"
        )
    return pairs


def _known(names: Sequence[str] | None, columns: list[str]) -> list[str]:
    if names is None:
        return columns
    chosen = [names] if isinstance(names, str) else list(names)
    for name in chosen:
        if name not in columns:
            folded = {column.casefold(): column for column in columns}
            nearest = difflib.get_close_matches(str(name).casefold(), folded, n=1, cutoff=0)
            hint = f"; the nearest name is {folded[nearest[0]]!r}" if nearest else ""
            raise AnalysisError(f"there is no column {name!r}{hint}")
    return chosen


def _ranking(pairs: list[Pair]) -> pl.DataFrame:
    """Ordered by log p, which still differs between pairs whose p is too small for a float."""

    def rank(pair: Pair) -> tuple[float, float, str, str]:
        log_p = math.inf if pair.log_p is None else pair.log_p
        return log_p, -(pair.strength or 0.0), pair.x, pair.y

    pairs = sorted(pairs, key=rank)
    p = np.exp([pair.log_p for pair in pairs if pair.log_p is not None])
    p = p.clip(sys.float_info.min, 1.0)
    untested = [None] * (len(pairs) - len(p))
    tests = {"p": p.tolist() + untested, "q": false_discovery_rates(p).tolist() + untested}
    return pl.DataFrame(
        {name: tests.get(name) or [getattr(pair, name) for pair in pairs] for name in SCHEMA},
        schema=SCHEMA,
    )
