"""Users' Polars frames, pandas frames and arrays, as Polars."""

from typing import Any

import numpy as np
import polars as pl

from analytics.errors import AnalysisError


def as_frame(table: Any) -> pl.DataFrame:
    """An array's columns are named x0, x1 and so on, as in scikit-learn."""
    if isinstance(table, pl.DataFrame):
        return table
    if is_pandas(table):
        names = [str(name) for name in table.columns]
        if len(set(names)) < len(names):
            raise AnalysisError("the table has two columns of the same name")
        return pl.DataFrame([as_series(table.iloc[:, at], name) for at, name in enumerate(names)])
    array = np.asarray(table)
    if array.ndim != 2:
        raise AnalysisError(
            "the table must be a Polars or pandas DataFrame or an array of two dimensions, "
            f"not {type(table).__name__}"
        )
    return pl.DataFrame([as_series(column, f"x{at}") for at, column in enumerate(array.T)])


def as_series(column: Any, name: str) -> pl.Series:
    """pandas' ordered categories become an Enum."""
    try:
        if hasattr(column, "iloc") and column.dtype.name == "category":
            labels = [str(value) for value in column.cat.categories]
            codes = pl.Series(column.cat.codes.to_numpy()).replace(-1, None)
            return pl.Series(name, labels, pl.Enum(labels) if column.cat.ordered else pl.String)[
                codes
            ]
        if hasattr(column, "iloc"):
            return pl.Series(name, pl.from_pandas(column))
        if isinstance(column, np.ndarray) and column.dtype == object:
            # NaN alone differs from itself.
            return pl.Series(
                name, [value if value == value else None for value in column], strict=False
            )
        return pl.Series(name, column)
    except (TypeError, ValueError, NotImplementedError, pl.exceptions.PolarsError):
        raise AnalysisError(f"column {name!r} mixes values of different types") from None


def is_pandas(table: Any) -> bool:
    return hasattr(table, "iloc") and hasattr(table, "columns")


def like(original: Any, frame: pl.DataFrame, changed: list[str]) -> Any:
    """The frame as the kind of table that it came from. Only `changed` columns are converted."""
    if isinstance(original, pl.DataFrame):
        return frame
    if not is_pandas(original):
        return frame.to_numpy()
    result = original.rename(columns=str)[frame.columns].copy()
    result[changed] = frame[changed].to_numpy().reshape(len(result), len(changed))
    labels = {str(label): label for label in original.columns}
    return result.rename(columns=labels)
