"""Many pairs in one compiled call: which measure and which test suit each, and what they give."""

from enum import IntEnum
from typing import Any

import numpy as np

from analytics import contingency, measures, permutation
from analytics.columns import Counts, Floats, Integers, entropy_table
from analytics.compiled import compiled
from analytics.kernel import characteristic_matrix, most_cells, summarise
from analytics.partition import running_totals
from analytics.rows import Levels, complete_rows, midranks
from analytics.tails import DRAWN
from analytics.variables import Kind

FEWEST_ROWS = 10
MEASURED = ("strength", "mic", "mas", "mev", "mcn", "tic", "pearson", "spearman", "dcor")
# What is known of a pair. NaN is "does not apply".
FOUND = np.dtype(
    [(name, np.float64) for name in ("n", "outcome", "freedom", "floor", *MEASURED, *DRAWN)]
)


class Outcome(IntEnum):
    """The test that a pair takes, or why it takes none."""

    PERMUTATION = 0
    CONTINGENCY = 1
    LOG_RANK = 2
    TOO_FEW_ROWS = 3
    X_CONSTANT = 4
    Y_CONSTANT = 5
    BOTH_CONSTANT = 6
    X_SCATTERED = 7
    Y_SCATTERED = 8
    X_NO_EVENT = 9
    Y_NO_EVENT = 10
    BOTH_CENSORED = 11
    OWN_EVENT = 12
    TOO_FEW_EVENTS = 13


@compiled
def examine(
    variables: tuple[Integers, Levels, Floats, Integers],
    pairs: Integers,
    grids: tuple[float, float, bool],
    seed: int,
    results: Any,
) -> None:
    """Fill in a record of FOUND for each pair. Only its columns, their keys and the seed matter."""
    kinds, levels, numbers, keys = variables
    for at in range(len(pairs)):
        found, i, j = results[at], pairs[at, 0], pairs[at, 1]
        # A pair is tested the same way round, however it was asked for.
        a, b = (i, j) if keys[i] <= keys[j] else (j, i)
        rows, first, second = complete_rows(levels[a], levels[b])
        x, y = (first, second) if a == i else (second, first)
        found["n"] = len(rows)
        if not _can_be_tested(x, y, kinds[i], kinds[j], found):
            continue
        table = entropy_table(len(rows))
        _measure(x, y, kinds[i], kinds[j], grids, table, found)
        if kinds[i] == Kind.NUMBER and kinds[j] == Kind.NUMBER:
            xs, ys = measures.centred(numbers[i], rows), measures.centred(numbers[j], rows)
            found["pearson"] = measures.correlation(xs, ys)
        np.random.seed((seed + keys[a] * 1_000_003 + keys[b]) & 0xFFFF_FFFF)
        _test(first, second, kinds[a] == Kind.UNORDERED, kinds[b] == Kind.UNORDERED, table, found)


@compiled
def _can_be_tested(x: Counts, y: Counts, x_kind: int, y_kind: int, found: Any) -> bool:
    if len(x) < FEWEST_ROWS:
        found["outcome"] = Outcome.TOO_FEW_ROWS.value
        return False
    x_levels, y_levels = x.max() + 1, y.max() + 1
    if x_levels == 1:
        outcome = Outcome.BOTH_CONSTANT if y_levels == 1 else Outcome.X_CONSTANT
    elif y_levels == 1:
        outcome = Outcome.Y_CONSTANT
    elif x_kind == Kind.UNORDERED and x_levels > len(x) / 2:
        outcome = Outcome.X_SCATTERED
    elif y_kind == Kind.UNORDERED and y_levels > len(x) / 2:
        outcome = Outcome.Y_SCATTERED
    elif x_kind == Kind.CENSORED or y_kind == Kind.CENSORED:
        outcome = Outcome.LOG_RANK  # These are few, and are left to `survival`.
    else:
        return True
    found["outcome"] = outcome.value
    return False


@compiled
def _measure(
    x: Counts,
    y: Counts,
    x_kind: int,
    y_kind: int,
    grids: tuple[float, float, bool],
    table: Integers,
    found: Any,
) -> None:
    if x_kind == Kind.UNORDERED and y_kind == Kind.UNORDERED:
        found["strength"] = measures.cramers_v(x, y)
    elif x_kind == Kind.UNORDERED:
        found["strength"] = measures.correlation_ratio(x, y)
    elif y_kind == Kind.UNORDERED:
        found["strength"] = measures.correlation_ratio(y, x)
    else:
        alpha, c, mic_e = grids
        cells = most_cells(len(x), alpha)
        statistics = summarise(characteristic_matrix(x, y, cells, c, mic_e, table), cells)
        found["mic"], found["mas"], found["mev"], found["mcn"], found["tic"] = statistics
        found["strength"] = found["mic"]
        found["spearman"] = measures.correlation(midranks(x), midranks(y))


@compiled
def _test(
    x: Counts, y: Counts, x_unordered: bool, y_unordered: bool, table: Integers, found: Any
) -> None:
    across, down = running_totals(x), running_totals(y)
    if not (x_unordered or y_unordered) and permutation.suits(across) and permutation.suits(down):
        found["outcome"] = Outcome.PERMUTATION.value
        xs, ys = permutation.untied(x, across), permutation.untied(y, down)
        found["statistic"] = permutation.statistic(xs, ys, table)
        return
    found["outcome"] = Outcome.CONTINGENCY.value
    row_of, rows = contingency.bins_of_levels(across, x_unordered, contingency.most_bins(len(x)))
    column_of, columns = contingency.bins_of_levels(
        down, y_unordered, contingency.most_bins(len(x))
    )
    cells = np.zeros((rows, columns), np.uint32)
    for row in range(len(x)):
        cells[row_of[x[row]], column_of[y[row]]] += 1
    contingency.compare_with_chance(cells, found)
