"""Random draws and small conversions that the parts of the generator share.

Days are whole numbers counted from 1970-01-01 until a table is written.
"""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

Array = NDArray[Any]
YEAR = 365.25


def day(year: int, month: int, day_of_month: int) -> int:
    return (date(year, month, day_of_month) - date(1970, 1, 1)).days


def as_date(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.Int32).cast(pl.Date)


def columns(frame: pl.DataFrame, *names: str) -> list[Array]:
    return [frame[name].to_numpy() for name in names]


def logistic(log_odds: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-log_odds)))


def chance(rng: Generator, count: int, probability: float | Array) -> Array:
    return np.asarray(rng.random(count) < probability)


def pick(rng: Generator, count: int, options: Sequence[str] | Mapping[str, float]) -> pl.Series:
    """Draws texts: evenly from a sequence, or by weight from a mapping."""
    weights = np.array(
        list(options.values()) if isinstance(options, Mapping) else [1] * len(options)
    )
    return named(list(options), rng.choice(len(options), count, p=weights / weights.sum()))


def named(names: Sequence[str], positions: Array) -> pl.Series:
    return pl.Series(names, dtype=pl.String).gather(positions.astype(np.int64))


def where(keep: Array, values: Array | pl.Series) -> pl.Series:
    """The values, with a gap wherever `keep` is false."""
    return pl.select(pl.when(pl.Series(keep)).then(pl.Series(values))).to_series()


def with_gaps(rng: Generator, values: pl.Series, share: float) -> pl.Series:
    return where(~chance(rng, len(values), share), values)
