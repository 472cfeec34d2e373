"""The compiled loops, and the arrays that they read.

All are in one file because numba's cache does not notice a change to a function in another.

None uses fast-math. A bound is computed by the same operations, in the same order, as the distance
that it bounds, and rounding is monotonic, so no bound exceeds its distance even in the last bit.
That is what makes the pruned search exact, ties included.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cbr.arrays import Floats, Integers

CELLS = 256
UNKNOWN_CELL = CELLS - 1
NO_ROW = np.iinfo(np.int64).max

# A cosine this close to 1 is a rounded 1.
_ROUNDING = 1e-12

_kernel = njit(cache=True, nogil=True, error_model="numpy")


class AttributeIndex(NamedTuple):
    """Patients' attributes. With no label, `shares` has no columns and boxes bound positions."""

    positions: Floats  # patients x attributes; see cbr.axes
    shares: Floats  # rows x classes: for each attribute, unknown's row and then one a position
    unknown_row: Integers  # where each attribute's rows begin in `shares`
    gap_cost: Floats  # what each attribute adds for each side of a pair on which it is unknown
    cells: NDArray[np.uint8]  # attributes x patients: a run of neighbouring positions
    box_low: Floats  # attributes x cells x classes: the least share in the cell
    box_high: Floats  # and the greatest


class AttributeQuery(NamedTuple):
    profile: Floats  # attributes x classes; with no label, attributes x 1 positions
    gap_cost: Floats  # the query's own side of the charge for unknown values


class ConceptLists(NamedTuple):
    """Patients' signed concepts, as indexes into a query's `products`."""

    starts: NDArray[np.uint64]
    concepts: NDArray[Any]  # uint16 where that is enough, else uint32
    inverse_norms: Floats  # 0 for a patient with no concepts


class Scan(NamedTuple):
    """Which patients to search, and the factors of the two distances."""

    start: int
    stop: int
    candidates: NDArray[np.bool_]  # empty for all
    attribute_weight: float
    semantic_weight: float


@_kernel
def _attribute_distance(index: AttributeIndex, query: AttributeQuery, row: int) -> float:
    """IVDM (Wilson and Martinez 1997, terms squared once), or with no label their HEOM."""
    shares = index.shares
    classes = shares.shape[1]
    total = 0.0
    for attribute in range(index.positions.shape[1]):
        position = index.positions[row, attribute]
        if classes == 0:
            difference = position - query.profile[attribute, 0]
            # An unknown on either side gives NaN, which fails the comparison.
            total += difference * difference if abs(difference) < 1.0 else 1.0
            continue
        term = query.gap_cost[attribute]
        below = index.unknown_row[attribute]
        fraction = 0.0
        if np.isnan(position):
            term += index.gap_cost[attribute]
        else:
            below += 1 + int(position)
            fraction = position - int(position)
        for label in range(classes):
            share = shares[below, label]
            share += fraction * (shares[below + 1, label] - share)
            difference = share - query.profile[attribute, label]
            term += difference * difference
        total += term
    return float(np.sqrt(total))


@_kernel
def _semantic_distance(lists: ConceptLists, products: Floats, row: int) -> float:
    """1 - cosine. `products` holds the query's unit vector times each concept's vector."""
    product = 0.0
    for item in range(lists.starts[row], lists.starts[row + 1]):
        product += products[lists.concepts[item]]
    distance = 1.0 - product * lists.inverse_norms[row]
    return distance if distance > _ROUNDING else 0.0


@_kernel
def bound_cells(index: AttributeIndex, query: AttributeQuery, bounds: Floats) -> None:
    """Fill `bounds`, attributes x cells, with the least term that a cell's patients can have."""
    labelled = index.shares.shape[1] > 0
    for attribute in range(bounds.shape[0]):
        for cell in range(CELLS):
            term = query.gap_cost[attribute]
            if cell == UNKNOWN_CELL:
                term += index.gap_cost[attribute]
            for label in range(query.profile.shape[1]):
                below = index.box_low[attribute, cell, label] - query.profile[attribute, label]
                above = query.profile[attribute, label] - index.box_high[attribute, cell, label]
                if below > 0.0:
                    term += below * below
                elif above > 0.0:
                    term += above * above
            if not labelled and (
                term > 1.0 or cell == UNKNOWN_CELL or np.isnan(query.profile[attribute, 0])
            ):
                term = 1.0
            bounds[attribute, cell] = term


@_kernel
def _sum_bounds(cells: NDArray[np.uint8], bounds: Floats, start: int, sums: Floats) -> None:
    """Add up the bounds of a block of patients, four attributes to each pass over `sums`."""
    for offset in range(len(sums)):
        sums[offset] = 0.0
    grouped = len(cells) - len(cells) % 4
    for attribute in range(0, grouped, 4):
        first, second = cells[attribute, start:], cells[attribute + 1, start:]
        third, fourth = cells[attribute + 2, start:], cells[attribute + 3, start:]
        for offset in range(len(sums)):
            sums[offset] = (
                sums[offset]
                + bounds[attribute, first[offset]]
                + bounds[attribute + 1, second[offset]]
                + bounds[attribute + 2, third[offset]]
                + bounds[attribute + 3, fourth[offset]]
            )
    for attribute in range(grouped, len(cells)):
        first = cells[attribute, start:]
        for offset in range(len(sums)):
            sums[offset] += bounds[attribute, first[offset]]
    for offset in range(len(sums)):
        sums[offset] = np.sqrt(sums[offset])


@_kernel
def _replace_worst(distances: Floats, rows: Integers, distance: float, row: int) -> None:
    """Replace the root of a max-heap ordered by distance and then row."""
    parent = 0
    while 2 * parent + 1 < len(rows):
        child = 2 * parent + 1
        other = child + 1
        if other < len(rows) and (
            distances[other] > distances[child]
            or (distances[other] == distances[child] and rows[other] > rows[child])
        ):
            child = other
        # Rows arrive in order, so the new one is the worse of any tie.
        if distances[child] <= distance:
            break
        distances[parent], rows[parent] = distances[child], rows[child]
        parent = child
    distances[parent], rows[parent] = distance, row


@_kernel
def scan_nearest(
    index: AttributeIndex,
    query: AttributeQuery,
    bounds: Floats,
    lists: ConceptLists,
    products: Floats,
    scan: Scan,
    block: Floats,
    distances: Floats,
    rows: Integers,
) -> None:
    """Leave the nearest patients in the heap `distances`, `rows`. `block` is zeroed scratch space.

    Most patients are ruled out from one byte an attribute; only the rest have their positions read.
    """
    masked = len(scan.candidates) > 0
    worst = distances[0]
    for start in range(scan.start, scan.stop, len(block)):
        floors = block[: min(len(block), scan.stop - start)]
        if scan.attribute_weight > 0.0:
            _sum_bounds(index.cells, bounds, start, floors)
        for offset in range(len(floors)):
            row = start + offset
            floor = scan.attribute_weight * floors[offset]
            if floor >= worst or (masked and not scan.candidates[row]):
                continue
            distance = 0.0
            if scan.semantic_weight > 0.0:
                distance = scan.semantic_weight * _semantic_distance(lists, products, row)
                if distance + floor >= worst:
                    continue
            if scan.attribute_weight > 0.0:
                distance += scan.attribute_weight * _attribute_distance(index, query, row)
            if distance < worst:
                _replace_worst(distances, rows, distance, row)
                worst = distances[0]


@_kernel
def attribute_distances(
    index: AttributeIndex, query: AttributeQuery, rows: Integers, distances: Floats
) -> None:
    for place in range(len(rows)):
        distances[place] = _attribute_distance(index, query, rows[place])


@_kernel
def semantic_distances(
    lists: ConceptLists, products: Floats, rows: Integers, distances: Floats
) -> None:
    for place in range(len(rows)):
        distances[place] = _semantic_distance(lists, products, rows[place])
