"""Fits the attribute half of the distance: class shares, and the cells that bound them."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cbr import frames
from cbr.arrays import Floats, Integers, frozen_fields
from cbr.axes import Axis, ContinuousAxis, NominalAxis
from cbr.errors import CaseBaseError
from cbr.layout import CELLS, LANES, UNKNOWN_CELL, Attributes

_FEWEST_INTERVALS = 5
# A continuous attribute's table grows with the square of the number of classes.
_MOST_CLASSES = 2000


def fit_attributes(
    columns: Sequence[pl.Series], label: pl.Series | None, count: int, robust: bool, charge: bool
) -> tuple[list[Axis], Attributes]:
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
    cells = np.zeros((-(-len(axes) // 2), -(-count // LANES) * LANES), np.uint8)
    box_low, box_high = np.zeros((2, len(axes), CELLS, max(classes, 1)))
    gap_cost = np.zeros(len(axes))
    unknown_row = np.zeros(len(axes), np.int64)
    tables = [np.empty((0, classes))]

    for attribute, (axis, column) in enumerate(zip(axes, columns, strict=True)):
        positions[:, attribute] = line = axis.positions(column)
        distinct, repeats = np.unique(line[~np.isnan(line)], return_counts=True)
        firsts = _cell_starts(repeats)
        cells[attribute // 2, :count] |= _cells(line, distinct[firsts]) << 4 * (attribute % 2)
        low, high = box_low[attribute], box_high[attribute]
        if not classes:
            low[:, 0], high[:, 0] = _extremes(distinct, firsts)
            continue

        table = _class_shares(axis.bins(column), axis.size, labels, classes)
        unknown_seen = table[0].any()
        for place in range(classes):
            shares = _interpolate(table[:, place], distinct)
            low[:, place], high[:, place] = _extremes(shares, firsts)
            if charge and len(distinct):
                mean = np.average(shares, weights=repeats)
                gap_cost[attribute] += np.average((shares - mean) ** 2, weights=repeats)
                if not unknown_seen:
                    table[0, place] = mean
        low[UNKNOWN_CELL] = high[UNKNOWN_CELL] = table[0]
        unknown_row[attribute] = sum(map(len, tables))
        tables.append(table)

    runs = cells.reshape(len(cells), -(-count // LANES), LANES).swapaxes(0, 1)
    index = Attributes(
        positions,
        np.ones(len(axes)),
        np.concatenate(tables),
        unknown_row,
        gap_cost,
        runs,
        box_low,
        box_high,
    )
    return axes, frozen_fields(index)


def locate(axes: Sequence[Axis], frame: pl.DataFrame) -> Floats:
    """The positions of new patients: patients x attributes."""
    positions = np.empty((frame.height, len(axes)))
    for attribute, axis in enumerate(axes):
        positions[:, attribute] = axis.positions(frame[axis.name])
    return positions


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
    # Not np.interp: a box must hold the very number that the kernel works out.
    whole = positions.astype(np.int64)
    below = shares[whole + 1]
    return below + (positions - whole) * (shares[whole + 2] - below)


def _cell_starts(repeats: Integers) -> Integers:
    """The first distinct position of each cell. While there are enough cells, each position has its
    own. Otherwise they share the patients evenly, after any position that has many."""
    if len(repeats) <= UNKNOWN_CELL:
        return np.arange(len(repeats))
    passed = np.cumsum(np.minimum(repeats, repeats.sum() / UNKNOWN_CELL))
    marks = passed[-1] * np.arange(UNKNOWN_CELL) / UNKNOWN_CELL
    return np.unique(np.searchsorted(passed, marks, side="right"))


def _cells(positions: Floats, edges: Floats) -> NDArray[np.uint8]:
    cells = np.searchsorted(edges, positions, side="right") - 1
    return np.where(np.isnan(positions), UNKNOWN_CELL, cells).astype(np.uint8)


def _extremes(values: Floats, firsts: Integers) -> tuple[Floats, Floats]:
    """Of each cell. Those that are not in use repeat the others."""
    return (
        np.resize(np.minimum.reduceat(values, firsts), CELLS),
        np.resize(np.maximum.reduceat(values, firsts), CELLS),
    )
