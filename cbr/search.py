"""Runs the kernels for encoded queries, in one piece or shared out to an executor."""

import os
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cbr.arrays import Floats, Integers, frozen
from cbr.kernels import search as kernels
from cbr.layout import LANES, NO_ROW, Best, Index, Queries, Scan

# Fewer pairs of a query and a patient take less time than handing them to a worker does.
_LEAST_WORK = 300_000


class Found(NamedTuple):
    """Aligned arrays with an entry for each hit."""

    rows: Integers
    member: Integers
    distance: Floats
    ivdm: Floats
    semantic: Floats


def nearest_to_each(
    index: Index, queries: Queries, scan: Scan, k: int, executor: Executor | None
) -> Found:
    """Queries x k. Workers get queries of their own or, where those are few, patients."""
    count, parts = len(queries.positions), _parts(queries, scan, executor)
    if not (count and k):
        return _nothing((count, k))
    batches = [_slice(queries, *ends) for ends in _split(count, min(parts, count))]
    spans = _spans(scan, parts // len(batches))
    tasks = [(batch, span, k) for batch in batches for span in spans]
    pieces = _run(partial(_search_each, index), tasks, executor)
    merged = [_merged(pieces[at : at + len(spans)], k) for at in range(0, len(pieces), len(spans))]
    return Found(*map(np.concatenate, zip(*merged, strict=True)))


def nearest_to_any(
    index: Index, queries: Queries, scan: Scan, k: int, executor: Executor | None
) -> Found:
    """The k patients whose nearest query is nearest."""
    if not k:
        return _nothing((0,))
    tasks = [(queries, span, k) for span in _spans(scan, _parts(queries, scan, executor))]
    return _merged(_run(partial(_search_any, index), tasks, executor), k)


def compare(
    index: Index, queries: Queries, member: Integers, rows: Integers, itemised: bool = False
) -> tuple[Floats, Floats, Floats]:
    """Pairs' unscaled attribute and semantic distances and, if `itemised`, attributes' terms."""
    order = np.argsort(member, kind="stable")
    distances = np.zeros((2, len(rows)))
    terms = np.empty((len(rows) if itemised else 1, queries.positions.shape[1]))
    kernels.compare(index, queries, np.stack([member[order], rows[order]]), distances, terms)
    back = np.argsort(order, kind="stable")
    return distances[0, back], distances[1, back], terms[back] if itemised else terms


def _search_each(index: Index, queries: Queries, scan: Scan, k: int) -> Found:
    best = _empty(len(queries.positions), k, 0)
    kernels.nearest(index, queries, scan, best)
    member = np.repeat(np.arange(len(best.rows)), k)
    # A span with too few candidates leaves places empty. They sort last, and are never returned.
    rows = np.where(best.rows == NO_ROW, 0, best.rows).ravel()
    ivdm, semantic = (part.reshape(-1, k) for part in compare(index, queries, member, rows)[:2])
    return Found(best.rows, member.reshape(-1, k), best.distances, ivdm, semantic)


def _search_any(index: Index, queries: Queries, scan: Scan, k: int) -> Found:
    best = _empty(1, k, scan.stop - scan.start)
    kernels.nearest(index, queries, scan, best)
    reached = np.flatnonzero(best.to_group < np.inf)
    places = reached[np.argsort(best.to_group[reached], kind="stable")[:k]]
    rows, member = places + scan.start, best.member[places]
    return Found(rows, member, best.to_group[places], *compare(index, queries, member, rows)[:2])


def _nothing(shape: tuple[int, ...]) -> Found:
    return Found._make([*np.empty((2, *shape), np.int64), *np.empty((3, *shape))])


def _empty(heaps: int, k: int, patients: int) -> Best:
    return Best(
        np.full((heaps, k), np.inf),
        np.full((heaps, k), NO_ROW),
        np.full(patients, np.inf),
        np.empty(patients, np.int64),
    )


def _merged(parts: list[Found], k: int) -> Found:
    """The k best along the last axis, in order of distance and then row."""
    found = Found(*(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True)))
    order = np.lexsort((found.rows, found.distance))[..., :k]
    return Found._make(np.take_along_axis(field, order, axis=-1) for field in found)


def _run(
    search: Callable[[Queries, Scan, int], Found],
    tasks: list[tuple[Queries, Scan, int]],
    executor: Executor | None,
) -> list[Found]:
    if executor is None or len(tasks) == 1:
        return [search(*task) for task in tasks]
    return list(executor.map(search, *zip(*tasks, strict=True)))


def _parts(queries: Queries, scan: Scan, executor: Executor | None) -> int:
    most = len(queries.positions) * scan.stop // _LEAST_WORK
    return max(1, min(getattr(executor, "width", os.cpu_count() or 1), most)) if executor else 1


def _split(count: int, parts: int) -> list[tuple[int, int]]:
    return list(pairwise(count * part // parts for part in range(parts + 1)))


def _spans(scan: Scan, parts: int) -> list[Scan]:
    runs = -(-scan.stop // LANES)
    return [
        scan._replace(start=first * LANES, stop=min(last * LANES, scan.stop))
        for first, last in _split(runs, min(parts, runs))
    ]


def _slice(queries: Queries, first: int, last: int) -> Queries:
    return Queries(
        frozen(queries.positions[first:last]), queries.starts[first : last + 1], queries.nodes
    )
