"""Turns an attribute's values into positions on a line, so that kernels see only floats.

With a label, a position is a row of the attribute's table of class shares; a fraction lies between
two rows. With no label, positions are scaled so that a difference of 1 is as different as two
values can be. Unknown is NaN in both.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from cbr import frames
from cbr.arrays import Floats, Integers

# Tukey's "far out": this many interquartile ranges beyond a quartile.
_FENCE = 3.0
# Outliers that stretch a range more than this would squeeze everyone else into the width of one
# of five intervals. A milder tail carries information, and is left as the paper has it.
_STRETCH = 5.0


@dataclass(frozen=True)
class NominalAxis:
    """Each value is at its place in `levels`; values never seen share the place after those."""

    name: str
    levels: list[str]

    @classmethod
    def fit(cls, column: pl.Series) -> "NominalAxis":
        return cls(column.name, frames.texts(column).drop_nulls().unique().sort().to_list())

    @property
    def size(self) -> int:
        """How many rows of class shares the positions can reach."""
        return len(self.levels) + 1

    def positions(self, column: pl.Series) -> Floats:
        values, which = frames.factorised(column)
        places = [self._places.get(value, len(self.levels)) for value in values]
        return np.array(places, np.float64).take(which)

    @cached_property
    def _places(self) -> dict[str | None, float]:
        return {None: np.nan, **{level: place for place, level in enumerate(self.levels)}}

    def bins(self, column: pl.Series) -> Integers:
        """The row of class shares that each value counts towards; -1 if unknown."""
        return np.nan_to_num(self.positions(column), nan=-1).astype(np.int64)


@dataclass(frozen=True)
class ContinuousAxis:
    """The range `low` to `low + span`, cut into equal intervals (none if there is no label).

    Interval u, counted from 1, has its midpoint at position u. `fenced_low` and `fenced_high` say
    that the range stops short of outliers, which then count as its end.
    """

    name: str
    low: float
    span: float
    intervals: int
    fenced_low: bool
    fenced_high: bool

    @classmethod
    def fit(cls, column: pl.Series, intervals: int, robust: bool) -> "ContinuousAxis":
        values = frames.numbers(column)
        known = values[~np.isnan(values)]
        if not len(known):
            return cls(column.name, 0.0, 1.0, intervals, False, False)
        least, most = float(known.min()), float(known.max())
        lower, upper = _fences(known)
        low, high = max(least, lower), min(most, upper)
        if not robust or most - least <= _STRETCH * (high - low):
            low, high = least, most
        return cls(column.name, low, (high - low) or 1.0, intervals, low > least, high < most)

    @property
    def size(self) -> int:
        """How many rows of class shares the positions can reach."""
        return self.intervals + 2

    def positions(self, column: pl.Series) -> Floats:
        if not self.intervals:
            return (frames.numbers(column) - self.low) / self.span
        return np.clip(self._widths_above_low(column) + 0.5, 0, self.intervals + 1)

    def bins(self, column: pl.Series) -> Integers:
        """The interval that each fitted value falls in; -1 if unknown."""
        interval = np.minimum(np.floor(self._widths_above_low(column)) + 1, self.intervals)
        bins: Integers = np.nan_to_num(interval, nan=-1).astype(np.int64)
        return bins

    def _widths_above_low(self, column: pl.Series) -> Floats:
        return np.clip(
            (frames.numbers(column) - self.low) / (self.span / self.intervals),
            0 if self.fenced_low else -np.inf,
            self.intervals if self.fenced_high else np.inf,
        )


Axis = NominalAxis | ContinuousAxis


def _fences(known: Floats) -> tuple[float, float]:
    first, third = np.quantile(known, [0.25, 0.75])
    if first == third:
        # Most patients share one value (no positive nodes, say). The rest are not all outliers.
        first, third = np.quantile(np.unique(known), [0.25, 0.75])
    reach = _FENCE * (third - first)
    return float(first - reach), float(third + reach)
