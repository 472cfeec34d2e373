"""Runs the kernels for encoded queries, in one piece or shared out to an executor."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from cbr import kernels
from cbr.arrays import Floats, Integers
from cbr.attributes import attribute_query
from cbr.kernels import AttributeIndex, AttributeQuery, ConceptLists, Scan
from cbr.semantic import ConceptSpace, QueryVector, concept_products

# A block's running sums stay in the processor's first-level cache.
_BLOCK = 1024
# A shorter run of patients is scanned in less time than it takes to hand it to a worker.
_SHORTEST_SPAN = 50_000

_Result = TypeVar("_Result")


class Index(NamedTuple):
    """Everything that a worker needs to answer encoded queries."""

    attributes: AttributeIndex
    space: ConceptSpace
    lists: ConceptLists


class Query(NamedTuple):
    number: int
    positions: Floats
    vector: QueryVector


class Found(NamedTuple):
    """Aligned arrays with an entry for each hit."""

    rows: Integers
    distance: Floats
    ivdm: Floats
    semantic: Floats
    member: Integers


def nearest_to_each(
    index: Index, queries: Sequence[Query], scan: Scan, k: int, executor: Executor | None
) -> list[Found]:
    """The k nearest patients of each query."""
    return [
        _best(spans, k)
        for batch in _share_out(_search_each, index, queries, scan, k, executor)
        for spans in zip(*batch, strict=True)
    ]


def nearest_to_any(
    index: Index, queries: Sequence[Query], scan: Scan, k: int, executor: Executor | None
) -> Found:
    """The k patients whose nearest query is nearest."""
    batches = _share_out(_search_any, index, queries, scan, k, executor)
    return _best([found for batch in batches for found in batch], k)


def distances_to(index: Index, query: Query, rows: Integers) -> tuple[Floats, Floats]:
    """The unscaled attribute and semantic distances from a query to the given patients."""
    return _both_distances(index, *_prepare(index, query), rows)


def _share_out(
    search: Callable[[Index, Sequence[Query], Scan, int], _Result],
    index: Index,
    queries: Sequence[Query],
    scan: Scan,
    k: int,
    executor: Executor | None,
) -> list[list[_Result]]:
    """Results by batch of queries, then by span of patients. Few queries mean more spans."""
    if executor is None:
        return [[search(index, queries, scan, k)]]
    workers = os.cpu_count() or 1
    batches = min(workers, len(queries))
    spans = max(1, min(workers // batches, scan.stop // _SHORTEST_SPAN))
    futures = [
        [
            executor.submit(search, index, queries[first:last], scan._replace(start=a, stop=b), k)
            for a, b in _split(scan.stop, spans)
        ]
        for first, last in _split(len(queries), batches)
    ]
    return [[future.result() for future in batch] for batch in futures]


def _split(count: int, parts: int) -> list[tuple[int, int]]:
    return list(pairwise(count * part // parts for part in range(parts + 1)))


def _search_each(index: Index, queries: Sequence[Query], scan: Scan, k: int) -> list[Found]:
    return [_search(index, query, scan, k, np.inf) for query in queries]


def _search_any(index: Index, queries: Sequence[Query], scan: Scan, k: int) -> Found:
    """A group's top k are among its members' top k, and each member must match the best so far."""
    best = _best([_search(index, queries[0], scan, k, np.inf)], k)
    for query in queries[1:]:
        # Just above the k-th distance, since a lower row at the same distance displaces it.
        ceiling = np.nextafter(best.distance[-1], np.inf) if len(best.rows) == k else np.inf
        found = _search(index, query, scan, k, ceiling)
        if len(found.rows):
            best = _best([best, found], k)
    return best


def _search(index: Index, query: Query, scan: Scan, k: int, ceiling: float) -> Found:
    """The k nearest patients that are nearer than `ceiling`, in no order."""
    profile, products = _prepare(index, query)
    bounds = np.empty((len(query.positions), kernels.CELLS))
    kernels.bound_cells(index.attributes, profile, bounds)
    distance, rows, block = np.full(k, ceiling), np.full(k, kernels.NO_ROW), np.zeros(_BLOCK)
    kernels.scan_nearest(
        index.attributes, profile, bounds, index.lists, products, scan, block, distance, rows
    )
    filled = rows != kernels.NO_ROW
    rows = rows[filled]
    ivdm, semantic = _both_distances(index, profile, products, rows)
    return Found(rows, distance[filled], ivdm, semantic, np.full(len(rows), query.number))


def _prepare(index: Index, query: Query) -> tuple[AttributeQuery, Floats]:
    profile = attribute_query(index.attributes, query.positions)
    return profile, concept_products(index.space, query.vector)


def _both_distances(
    index: Index, profile: AttributeQuery, products: Floats, rows: Integers
) -> tuple[Floats, Floats]:
    ivdm, semantic = np.zeros((2, len(rows)))
    kernels.attribute_distances(index.attributes, profile, rows, ivdm)
    if len(products):
        kernels.semantic_distances(index.lists, products, rows, semantic)
    return ivdm, semantic


def _best(parts: Sequence[Found], k: int) -> Found:
    """The k best distinct patients, in order of distance and then row."""
    found = Found(*map(np.concatenate, zip(*parts, strict=True)))
    order = np.lexsort((found.member, found.rows, found.distance))
    _, firsts = np.unique(found.rows[order], return_index=True)
    chosen = order[np.sort(firsts)[:k]]
    return Found._make(field[chosen] for field in found)
