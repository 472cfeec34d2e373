"""Fits the attribute half of the distance: class shares, and the cells that bound them."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cbr import frames
from cbr.arrays import Floats, Integers, frozen
from cbr.axes import Axis, ContinuousAxis, NominalAxis
from cbr.errors import CaseBaseError
from cbr.kernels import CELLS, UNKNOWN_CELL, AttributeIndex, AttributeQuery

_FEWEST_INTERVALS = 5
# A continuous attribute's table grows with the square of the number of classes.
_MOST_CLASSES = 2000


def fit_attributes(
    columns: Sequence[pl.Series], label: pl.Series | None, count: int, robust: bool, charge: bool
) -> tuple[list[Axis], AttributeIndex]:
    """Index `count` patients. `robust` fences outliers; `charge` makes unknown values cost."""
    labels, classes = (np.empty(0, np.int64), 0) if label is None else _number_classes(label)
    intervals = max(_FEWEST_INTERVALS, classes) if classes else 0
    axes: list[Axis] = [
        ContinuousAxis.fit(column, intervals, robust)
        if frames.is_continuous(column)
        else NominalAxis.fit(column)
        for column in columns
    ]
    positions = np.empty((count, len(axes)))
    cells = np.empty((len(axes), count), np.uint8)
    box_low, box_high = np.zeros((2, len(axes), CELLS, max(classes, 1)))
    gap_cost = np.zeros(len(axes))
    unknown_row = np.zeros(len(axes), np.int64)
    tables = [np.empty((0, classes))]

    for attribute, (axis, column) in enumerate(zip(axes, columns, strict=True)):
        positions[:, attribute] = line = axis.positions(column)
        distinct, repeats = np.unique(line[~np.isnan(line)], return_counts=True)
        firsts = _cell_starts(len(distinct))
        cells[attribute] = _cells(line, distinct[firsts])
        low, high = box_low[attribute], box_high[attribute]
        if not classes:
            low[: len(firsts), 0], high[: len(firsts), 0] = _extremes(distinct, firsts)
            continue

        table = _class_shares(axis.bins(column), axis.size, labels, classes)
        unknown_seen = table[0].any()
        for place in range(classes):
            shares = _interpolate(table[:, place], distinct)
            low[: len(firsts), place], high[: len(firsts), place] = _extremes(shares, firsts)
            if charge and len(distinct):
                mean = np.average(shares, weights=repeats)
                gap_cost[attribute] += np.average((shares - mean) ** 2, weights=repeats)
                if not unknown_seen:
                    table[0, place] = mean
        low[UNKNOWN_CELL] = high[UNKNOWN_CELL] = table[0]
        unknown_row[attribute] = sum(map(len, tables))
        tables.append(table)

    index = AttributeIndex(
        positions, np.concatenate(tables), unknown_row, gap_cost, cells, box_low, box_high
    )
    return axes, AttributeIndex._make(frozen(array) for array in index)


def locate(axes: Sequence[Axis], frame: pl.DataFrame) -> Floats:
    """The positions of new patients: patients x attributes."""
    positions = np.empty((frame.height, len(axes)))
    for attribute, axis in enumerate(axes):
        positions[:, attribute] = axis.positions(frame[axis.name])
    return positions


def attribute_query(index: AttributeIndex, positions: Floats) -> AttributeQuery:
    """What the kernels need to know of one patient."""
    unknown = np.isnan(positions)
    if index.shares.shape[1]:
        fraction, whole = np.modf(np.where(unknown, -1.0, positions))
        below = index.unknown_row + 1 + whole.astype(np.int64)
        profile = index.shares[below]
        profile += fraction[:, None] * (index.shares[below + 1] - profile)
    else:
        profile = positions[:, None]
    return AttributeQuery(frozen(profile), frozen(index.gap_cost * unknown))


def _number_classes(label: pl.Series) -> tuple[Integers, int]:
    """Each patient's class (-1 for none), and the number of classes."""
    axis = NominalAxis.fit(label)
    classes = len(axis.levels)
    if classes < 2:
        raise CaseBaseError(
            f"the label {label.name!r} has {'one class' if classes else 'no values'}, and IVDM "
            "needs two classes or more; choose another label, or none"
        )
    if classes > _MOST_CLASSES:
        raise CaseBaseError(
            f"the label {label.name!r} has {classes} classes, and the limit is {_MOST_CLASSES}; "
            "group its values, or choose another label"
        )
    return axis.bins(label), classes


def _class_shares(bins: Integers, size: int, labels: Integers, classes: int) -> Floats:
    """Unknown's row, `size` rows, and a row of zeros so that the last too has one above it."""
    pairs = ((bins + 1) * classes + labels)[labels >= 0]
    counts = np.bincount(pairs, minlength=(size + 2) * classes).reshape(-1, classes)
    shares: Floats = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    return shares


def _interpolate(shares: Floats, positions: Floats) -> Floats:
    # Not np.interp: boxes must be rounded exactly as the kernel rounds.
    whole = positions.astype(np.int64)
    below = shares[whole + 1]
    return below + (positions - whole) * (shares[whole + 2] - below)


def _cell_starts(distinct: int) -> Integers:
    """Share distinct positions evenly among cells. While there are enough, each has its own."""
    used = min(distinct, UNKNOWN_CELL)
    return np.arange(used) * distinct // max(used, 1)


def _cells(positions: Floats, edges: Floats) -> NDArray[np.uint8]:
    cells = np.searchsorted(edges, positions, side="right") - 1
    return np.where(np.isnan(positions), UNKNOWN_CELL, cells).astype(np.uint8)


def _extremes(values: Floats, firsts: Integers) -> tuple[Floats, Floats]:
    return np.minimum.reduceat(values, firsts), np.maximum.reduceat(values, firsts)
