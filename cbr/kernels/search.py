"""Exact search: most patients are ruled out by their floors, and the rest are measured."""

import numpy as np

from cbr.arrays import Floats, Integers
from cbr.kernels import concepts, entry, floors, ivdm, kernel
from cbr.layout import CELLS, COSINE, Best, Index, Queries, Scan

# A block's gains fit the processor's second-level cache, and a chunk's floors its first.
_BLOCK, _CHUNK, _RUN = 65536, 1024, 64
# Distances are multiples of this, so that a tie is not broken by the order of a sum.
_GRAIN = 2.0**-40


@entry
def nearest(index: Index, queries: Queries, scan: Scan, best: Best) -> None:
    """Fill the heaps of `best`, which start at infinity and NO_ROW."""
    room, vector = concepts.climbing_room(index.graph), np.zeros(len(index.space.rarity))
    for query in range(len(queries.positions)):
        last = queries.starts[query + 1] if scan.semantic_weight else 0
        likeness = concepts.likeness_of(
            index, queries.nodes[queries.starts[query] : last], room, vector
        )
        profile = ivdm.profile_of(index.attributes, queries.positions[query])
        _scan(index, profile, likeness, scan, best, query)


@entry
def compare(
    index: Index, queries: Queries, pairs: Integers, distances: Floats, terms: Floats
) -> None:
    """Both unscaled distances of each pair of a query and a row, sorted by query. Each attribute's
    term goes into `terms`, which has a row for each pair, or else one."""
    room, vector = concepts.climbing_room(index.graph), np.zeros(len(index.space.rarity))
    pair = 0
    while pair < pairs.shape[1]:
        query = pairs[0, pair]
        nodes = queries.nodes[queries.starts[query] : queries.starts[query + 1]]
        likeness = concepts.likeness_of(index, nodes, room, vector)
        profile = ivdm.profile_of(index.attributes, queries.positions[query])
        while pair < pairs.shape[1] and pairs[0, pair] == query:
            own = terms[min(pair, len(terms) - 1)]
            distances[0, pair] = ivdm.distance(index.attributes, profile, pairs[1, pair], own)
            if len(likeness.products):
                distances[1, pair] = concepts.distance(index.lists, likeness, pairs[1, pair])
            pair += 1


@kernel
def _scan(
    index: Index, profile: Floats, likeness: concepts.Likeness, scan: Scan, best: Best, query: int
) -> None:
    attributes, lists, group = index.attributes, index.lists, len(best.to_group) > 0
    distances, rows = best.distances[0 if group else query], best.rows[0 if group else query]
    base, bounds = ivdm.bound_cells(attributes, profile)
    gains = floors.gains_of(index, likeness.products, scan)
    bounded = scan.semantic_weight > 0 and index.measure == COSINE
    tables = np.zeros((len(bounds) + 1, CELLS), np.uint8)
    totals = np.empty(min(_BLOCK, scan.stop - scan.start), np.int32)
    sums, chunk_floors = np.empty(_CHUNK, np.uint16), np.empty(_CHUNK, np.float32)
    terms, square = np.empty(len(bounds)), scan.attribute_weight**2
    quantised_at, step = -1.0, 0.0
    for start in range(scan.start, scan.stop, _CHUNK):
        least, within = chunk_floors[: scan.stop - start], (start - scan.start) % _BLOCK
        if distances[0] != quantised_at:
            quantised_at = distances[0]
            step = floors.quantise(bounds, quantised_at**2 / square - base, tables)
        line = base * square, step * square
        floors.attribute_floors(attributes, tables, start, line, sums, least)
        if bounded:
            if not within:
                floors.add_gains(lists, gains, start, totals[: scan.stop - start])
            floors.add_semantic_floors(
                lists, gains, start, scan.semantic_weight, totals[within:], least
            )
        for first in range(0, len(least), _RUN):
            run, worst, passing = (
                least[first : first + _RUN],
                np.float32(distances[0] + _GRAIN),
                False,
            )
            for offset in range(len(run)):
                passing |= bool(run[offset] <= worst)
            for offset in range(len(run) if passing else 0):
                row = start + first + offset
                limit = best.to_group[row - scan.start] if group else np.inf
                ceiling = min(limit, distances[0]) + _GRAIN
                if run[offset] > ceiling or (len(scan.candidates) and not scan.candidates[row]):
                    continue
                if len(likeness.means):
                    floor = scan.semantic_weight * concepts.least_distance(lists, likeness, row)
                    if run[offset] + floor > ceiling:
                        continue
                distance = 0.0
                if scan.semantic_weight > 0:
                    distance = scan.semantic_weight * concepts.distance(lists, likeness, row)
                if scan.attribute_weight > 0 and distance <= ceiling:
                    distance += scan.attribute_weight * ivdm.distance(
                        attributes, profile, row, terms
                    )
                elif distance > ceiling:
                    continue
                distance = np.rint(distance / _GRAIN) * _GRAIN
                if distance >= limit or not _before(distance, row, distances[0], rows[0]):
                    continue
                if group:
                    best.to_group[row - scan.start] = distance
                    best.member[row - scan.start] = query
                # A patient who may be in a group's heap already must not take a second place.
                if limit == np.inf or _before(distances[0], rows[0], limit, row):
                    _replace_worst(distances, rows, distance, row)


@kernel
def _before(distance: float, row: int, other_distance: float, other_row: int) -> bool:
    return distance < other_distance or (distance == other_distance and row < other_row)


@kernel
def _replace_worst(distances: Floats, rows: Integers, distance: float, row: int) -> None:
    parent = 0
    while 2 * parent + 1 < len(rows):
        child = 2 * parent + 1
        if child + 1 < len(rows):
            child += _before(distances[child], rows[child], distances[child + 1], rows[child + 1])
        if not _before(distance, row, distances[child], rows[child]):
            break
        distances[parent], rows[parent] = distances[child], rows[child]
        parent = child
    distances[parent], rows[parent] = distance, row
