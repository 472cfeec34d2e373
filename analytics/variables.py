"""The columns of a table as ranked variables."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analytics.columns import Floats
from analytics.errors import AnalysisError
from analytics.mine import dense_ranks
from analytics.rows import MISSING, Levels


class Kind(IntEnum):
    NUMBER = 0
    ORDERED = 1
    UNORDERED = 2
    CENSORED = 3


@dataclass(frozen=True)
class Variables:
    """Columns, each sorted once for all the pairs that it is in. Arrays have a row a variable."""

    names: list[str]
    kinds: NDArray[np.int64]
    levels: Levels
    """Each row's dense rank, or MISSING. Unordered categories are ranked by name."""
    numbers: Floats
    """Each row's value. For a censored time, it is 1 where the event was seen and 0 where not."""
    keys: NDArray[np.int64]
    """Made from the names, to seed each pair's random draws."""

    @classmethod
    def of(cls, frame: pl.DataFrame, events: Mapping[str, pl.Series | None]) -> "Variables":
        """`events` says, for each censored time, in which rows it ended in the event."""
        kinds = np.empty(frame.width, np.int64)
        levels = np.full((frame.width, frame.height), MISSING, np.int32)
        numbers = np.empty(levels.shape)
        for at, column in enumerate(frame):
            kinds[at], values = as_numbers(column)
            numbers[at] = exact = values.to_numpy()
            present = ~np.isnan(numbers[at])
            if column.name in events:
                kinds[at] = Kind.CENSORED
                if (seen := events[column.name]) is not None:
                    numbers[at] = seen.cast(pl.Float64).to_numpy()
                    present &= ~np.isnan(numbers[at])
            if values.dtype.is_integer():  # With a null among them, numpy was given floats.
                exact = values.fill_null(0).to_numpy()
            levels[at, present] = dense_ranks(exact[present])
        keys = np.array([zlib.crc32(name.encode()) for name in frame.columns], np.int64)
        return cls(frame.columns, kinds, levels, numbers, keys)


def as_numbers(column: pl.Series) -> tuple[Kind, pl.Series]:
    """Read a column by its type."""
    dtype = column.dtype
    if isinstance(dtype, pl.Enum):
        return Kind.ORDERED, column.to_physical()
    if dtype in (pl.String, pl.Categorical):
        return Kind.UNORDERED, column.cast(pl.String).rank("dense")
    # numpy has no integers of 128 bits.
    if (dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128)) or dtype.is_temporal():
        return Kind.NUMBER, column.to_physical()
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        return Kind.NUMBER, column.cast(pl.Float64)
    raise AnalysisError(
        f"column {column.name!r} holds {dtype.base_type()}, which is neither numbers nor "
        "categories: convert it or leave it out"
    )
