"""Cheap lower bounds on the distance, for a run of patients at a time.

The attribute half is read from half a byte an attribute. For the cosine, only the holders of the
concepts that matter to the query are visited; every other concept is credited with the most that
it could add. All rounding is in the patient's favour, so nobody is ruled out wrongly.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbr.arrays import Floats, Integers
from cbr.kernels import kernel
from cbr.kernels.lanes import sum_lookups
from cbr.layout import CELLS, COSINE, LANES, Attributes, Index, Lists, Narrow, Scan

# What the concepts that are not visited may add to a typical patient's cosine.
_SLACK = 0.02
_GAIN_STEPS = 1024
# Far more than single precision can lose in the few operations that make a floor.
_MARGIN = 1e-5


class Gains(NamedTuple):
    """A concept's product with the query is at most `allowance`, plus its `steps` of `step`."""

    allowance: float
    step: float
    steps: Integers  # of each concept that matters
    cursors: Integers  # its next holder
    ends: Integers


@kernel
def gains_of(index: Index, products: Floats, scan: Scan) -> Gains:
    lists, breadth, sampled = index.lists, 0.0, 0
    for row in range(scan.start, min(scan.stop, scan.start + 256)):
        breadth += lists.reach[1, row]
        sampled += lists.reach[1, row] > 0
    allowance, most, count = _SLACK * sampled / breadth if breadth else 0.0, 0.0, 0
    table = np.empty((4, len(products)), np.int64)
    for concept in range(len(products) if index.measure == COSINE else 0):
        if products[concept] > allowance:
            table[3, count] = concept
            most, count = max(most, products[concept]), count + 1
    step = most / _GAIN_STEPS
    for place in range(count):
        concept = table[3, place]
        low, high = lists.holder_starts[concept], lists.holder_starts[concept + 1]
        table[0, place], table[2, place] = (products[concept] - allowance) / step + 1, high
        while scan.start and low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if lists.holders[middle] < scan.start else (low, middle)
        table[1, place] = low
    return Gains(allowance, step, table[0, :count], table[1, :count], table[2, :count])


@kernel
def add_gains(lists: Lists, gains: Gains, start: int, totals: Narrow) -> None:
    """Total the steps of the patients from `start` on, and move the cursors past them."""
    for offset in range(len(totals)):
        totals[offset] = 0
    for place in range(len(gains.steps)):
        steps, holders = gains.steps[place], lists.holders[gains.cursors[place] : gains.ends[place]]
        passed = 0
        for holder in holders:
            if holder - start >= len(totals):
                break
            totals[np.uint64(holder - start)] += steps
            passed += 1
        gains.cursors[place] += passed


@kernel
def quantise(bounds: Floats, decisive: float, tables: NDArray[np.uint8]) -> float:
    """Round the bounds down to bytes, and return a byte's worth. A term of `decisive` rules a
    patient out by itself, so the bytes need reach no further."""
    most = 0.0
    for attribute in range(len(bounds)):
        for cell in range(CELLS):
            most = max(most, bounds[attribute, cell])
    top = min(255, 65535 // max(len(bounds), 1))
    step = min(most, 1.01 * decisive if decisive > 0 else most) / max(top, 1)
    for attribute in range(len(bounds)):
        for cell in range(CELLS):
            tables[attribute, cell] = min(top, bounds[attribute, cell] / step) if step else 0
    return step


@kernel
def attribute_floors(
    index: Attributes,
    tables: NDArray[np.uint8],
    start: int,
    line: tuple[float, float],
    sums: NDArray[np.uint16],
    floors: NDArray[np.float32],
) -> None:
    """`line` turns a sum of bytes into the square of the weighted distance."""
    for offset in range(0, len(floors), LANES):
        sum_lookups(index.cells, (start + offset) // LANES, tables, sums, offset)
    base, step = np.float32(line[0] * (1 - _MARGIN)), np.float32(line[1] * (1 - _MARGIN))
    for offset in range(len(floors)):
        floors[offset] = np.sqrt(base + step * np.float32(sums[offset]))


@kernel
def add_semantic_floors(
    lists: Lists,
    gains: Gains,
    start: int,
    weight: float,
    totals: Narrow,
    floors: NDArray[np.float32],
) -> None:
    inverse_norms, breadths = lists.reach[0, start:], lists.reach[1, start:]
    step, allowance = np.float32(gains.step), np.float32(gains.allowance)
    one, factor = np.float32(1 - _MARGIN), np.float32(weight * (1 - _MARGIN))
    for offset in range(len(floors)):
        cosine = step * np.float32(totals[offset]) * inverse_norms[offset]
        cosine += allowance * breadths[offset]
        floors[offset] += factor * (one - min(cosine, one))
