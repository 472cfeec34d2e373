"""The MINE statistics the slow and obvious way: lists, logarithms and no pruning."""

from collections import Counter
from functools import cache
from itertools import groupby
from math import inf, log, log2


def equipartition(values, bins):
    """Each value's bin. Equal values stay together."""
    bin_of, current, filled, left = {}, 0, 0, len(values)
    share = left / bins
    for value, size in sorted(Counter(values).items()):
        if filled and abs(filled + size - share) >= abs(filled - share):
            current, filled = current + 1, 0
            share = left / (bins - current)
        bin_of[value] = current
        filled, left = filled + size, left - size
    return [bin_of[value] for value in values]


def clumps(x, rows):
    """Each point's clump: a run of x within one row, or one x that is in several rows."""

    def label(value):
        found = {row for other, row in zip(x, rows, strict=True) if other == value}
        return ("row", *found) if len(found) == 1 else ("mixed", value)

    runs = groupby(sorted(set(x)), key=label)
    clump_of = {value: clump for clump, (_, run) in enumerate(runs) for value in run}
    return [clump_of[value] for value in x]


def entropy(labels):
    return -sum(k / len(labels) * log(k / len(labels)) for k in Counter(labels).values())


def score(x, y, columns, asked_rows, most_clumps):
    """The normalised information of the best columns on x, with y equipartitioned."""
    rows = equipartition(y, asked_rows)
    if len(set(rows)) == 1:
        return 0.0
    parts = clumps(x, rows)
    if max(parts) + 1 > most_clumps:
        parts = equipartition(parts, most_clumps)

    @cache
    def column(start, end):
        inside = [row for row, part in zip(rows, parts, strict=True) if start <= part < end]
        return len(inside) / len(x) * entropy(inside)

    @cache
    def uncertainty(end, allowed):
        if end == 0 or allowed == 0:
            return inf if end else 0.0
        return min(uncertainty(start, allowed - 1) + column(start, end) for start in range(end))

    information = entropy(rows) - uncertainty(max(parts) + 1, columns)
    return information / log(min(columns, len(set(rows))))


def matrix(x, y, alpha, c, estimator):
    """The score of each grid, by (rows, columns)."""
    cells = int(max(len(x) ** alpha if alpha <= 1 else min(alpha, len(x)), 4))
    scores = {}
    for rows in range(2, cells // 2 + 1):
        for columns in range(2, cells // rows + 1):
            y_even = score(x, y, columns, rows, max(int(c * (cells // rows)), 1))
            x_even = score(y, x, rows, columns, max(int(c * (cells // columns)), 1))
            if estimator == "mic_e":
                scores[rows, columns] = y_even if rows > columns else x_even
            else:
                scores[rows, columns] = max(y_even, x_even)
    return scores


def statistics(scores):
    mic = max(scores.values())
    return {
        "mic": mic,
        "mas": max(abs(value - scores[grid[::-1]]) for grid, value in scores.items()),
        "mev": max(value for grid, value in scores.items() if 2 in grid),
        "mcn": min(log2(r * k) for (r, k), value in scores.items() if value + 1e-4 >= mic),
        "tic": sum(scores.values()),
    }
