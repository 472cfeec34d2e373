"""The columns of a table as ranked variables, and the rows that two of them share."""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analytics.columns import Counts, Floats
from analytics.errors import AnalysisError
from analytics.mine import dense_ranks

MISSING = -1


class Kind(Enum):
    NUMBER = auto()
    ORDERED = auto()
    UNORDERED = auto()


@dataclass(frozen=True)
class Variable:
    """A column, sorted once for all the pairs that it is in."""

    name: str
    kind: Kind
    levels: NDArray[np.int64]
    """Each row's dense rank, or MISSING. Unordered categories are ranked by name."""
    values: Floats
    """The number that each level stands for; for categories, only its position."""


@dataclass(frozen=True)
class Sample:
    """One variable on the complete rows of a pair, ranked afresh among those rows."""

    name: str
    kind: Kind
    levels: Counts
    sizes: NDArray[np.int64]
    """The number of rows at each level."""
    values: Floats

    @property
    def midranks(self) -> Floats:
        """Each row's rank, with ties given their mean."""
        ranks: Floats = self.sizes.cumsum() - (self.sizes - 1) / 2
        return ranks[self.levels]


def variable(column: pl.Series) -> Variable:
    """Read a column by its type. Null and NaN are missing."""
    dtype = column.dtype
    if isinstance(dtype, pl.Enum):
        kind, numbers = Kind.ORDERED, column.to_physical()
    elif dtype in (pl.String, pl.Categorical):
        kind, numbers = Kind.UNORDERED, column.cast(pl.String).rank("dense")
    elif dtype.is_integer() or dtype.is_temporal():
        kind, numbers = Kind.NUMBER, column.to_physical()
    elif dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        kind, numbers = Kind.NUMBER, column.cast(pl.Float64).fill_nan(None)
    else:
        raise AnalysisError(
            f"column {column.name!r} holds {dtype.base_type()}, which is neither numbers nor "
            "categories: convert it or leave it out"
        )
    if numbers.dtype in (pl.Int128, pl.UInt128):  # numpy has no integers this wide
        numbers = numbers.cast(pl.Float64)

    present = numbers.drop_nulls().to_numpy()
    ranks = dense_ranks(present)
    levels = np.full(len(column), MISSING)
    levels[numbers.is_not_null().to_numpy()] = ranks
    values = np.empty(int(ranks.max(initial=0)) + 1)
    values[ranks] = present
    return Variable(column.name, kind, levels, values)


def complete_rows(x: Variable, y: Variable) -> tuple[Sample, Sample]:
    """The rows that have both values, sorted, so that nothing later depends on their order."""
    both = (x.levels != MISSING) & (y.levels != MISSING)
    width = len(y.values)
    xs, ys = np.divmod(np.sort(x.levels[both] * width + y.levels[both]), width)
    return _sample(x, xs), _sample(y, ys)


def _sample(source: Variable, levels: NDArray[np.int64]) -> Sample:
    sizes = np.bincount(levels, minlength=len(source.values))
    used = sizes > 0
    renumbered = (used.cumsum() - 1).astype(np.uint32)
    return Sample(source.name, source.kind, renumbered[levels], sizes[used], source.values[used])
