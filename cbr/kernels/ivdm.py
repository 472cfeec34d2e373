"""The attribute distance, and its least value within each cell."""

import numpy as np

from cbr.arrays import Floats
from cbr.kernels import kernel
from cbr.layout import CELLS, UNKNOWN_CELL, Attributes


@kernel
def share(shares: Floats, unknown_row: int, position: float, label: int) -> float:
    if np.isnan(position):
        return float(shares[unknown_row, label])
    row = unknown_row + 1 + int(position)
    below = shares[row, label]
    return float(below + (position - int(position)) * (shares[row + 1, label] - below))


@kernel
def profile_of(index: Attributes, positions: Floats) -> Floats:
    """Attributes x the query's class shares (with no label, its position), then its gap cost."""
    classes = index.shares.shape[1]
    profile = np.empty((len(positions), max(classes, 1) + 1))
    for attribute in range(len(positions)):
        position = profile[attribute, 0] = positions[attribute]
        for label in range(classes):
            profile[attribute, label] = share(
                index.shares, index.unknown_row[attribute], position, label
            )
        profile[attribute, -1] = index.gap_cost[attribute] if np.isnan(position) else 0.0
    return profile


@kernel
def distance(index: Attributes, profile: Floats, row: int, terms: Floats) -> float:
    """IVDM (Wilson and Martinez 1997, terms squared once), or with no label their HEOM."""
    classes = index.shares.shape[1]
    total = 0.0
    for attribute in range(len(terms)):
        position = index.positions[row, attribute]
        if classes:
            term = profile[attribute, classes]
            term += index.gap_cost[attribute] if np.isnan(position) else 0.0
            for label in range(classes):
                difference = (
                    share(index.shares, index.unknown_row[attribute], position, label)
                    - profile[attribute, label]
                )
                term += difference * difference
        else:
            difference = position - profile[attribute, 0]
            # An unknown on either side gives NaN, which fails the comparison.
            term = difference * difference if abs(difference) < 1.0 else 1.0
        terms[attribute] = term * index.weights[attribute]
        total += terms[attribute]
    return float(np.sqrt(total))


@kernel
def bound_cells(index: Attributes, profile: Floats) -> tuple[float, Floats]:
    """The least sum of terms that anyone has, and how much more each cell's patients must have."""
    bounds = np.empty((len(profile), CELLS))
    base = 0.0
    for attribute in range(len(profile)):
        least = np.inf
        for cell in range(CELLS):
            term = profile[attribute, -1]
            term += index.gap_cost[attribute] if cell == UNKNOWN_CELL else 0.0
            for label in range(profile.shape[1] - 1):
                outside = max(
                    index.box_low[attribute, cell, label] - profile[attribute, label],
                    profile[attribute, label] - index.box_high[attribute, cell, label],
                    0.0,
                )
                term += outside * outside
            if not index.shares.shape[1] and (
                term > 1.0 or cell == UNKNOWN_CELL or np.isnan(profile[attribute, 0])
            ):
                term = 1.0
            bounds[attribute, cell] = term * index.weights[attribute]
            least = min(least, bounds[attribute, cell])
        for cell in range(CELLS):
            bounds[attribute, cell] -= least
        base += least
    return base, bounds
