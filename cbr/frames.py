"""Checks users' Polars and pandas frames, and reads their columns as numbers, text or codes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cbr.errors import CaseBaseError

# Differences between larger numbers could overflow.
_LARGEST_NUMBER = 1e150
# For so few values, calling Polars costs more than their repeats do.
_FEW = 500


def as_polars(frame: Any, role: str, columns: Sequence[str] | None = None) -> pl.DataFrame:
    """The named columns of `frame`, or all of them. `role` is what messages call the frame."""
    if isinstance(frame, pl.DataFrame):
        names = frame.columns
    elif hasattr(frame, "iloc") and hasattr(frame, "columns"):
        names = [str(name) for name in frame.columns]
        if len(set(names)) < len(names):
            raise CaseBaseError(f"the {role} has two columns of the same name")
    else:
        raise CaseBaseError(
            f"the {role} must be a Polars or pandas DataFrame, not {type(frame).__name__}"
        )
    wanted = names if columns is None else columns
    require_columns(names, wanted, role)
    if isinstance(frame, pl.DataFrame):
        return pl.DataFrame([frame[name] for name in wanted])
    return pl.DataFrame([_from_pandas(frame.iloc[:, names.index(name)], name) for name in wanted])


def fitted_columns(frame: Any, *roles: str | None) -> tuple[pl.DataFrame, list[pl.Series]]:
    """The frame, and its attributes: the columns that have none of these roles."""
    table = as_polars(frame, "frame")
    special = [name for name in roles if name is not None]
    if not all(isinstance(name, str) for name in special):
        raise CaseBaseError("label, concepts and negated must each be the name of one column")
    if len(set(special)) < len(special):
        raise CaseBaseError("label, concepts and negated must name different columns")
    require_columns(table.columns, special, "frame")
    if not table.height:
        raise CaseBaseError("the frame has no patients")
    return table, [column for column in table if column.name not in special]


def require_columns(present: Sequence[str], wanted: Sequence[str], role: str) -> None:
    if absent := [name for name in wanted if name not in present]:
        raise CaseBaseError(f"the {role} has no column {', '.join(map(repr, absent))}")


def _from_pandas(column: Any, name: str) -> pl.Series:
    try:
        if column.dtype.name == "category":
            # Categories may be numbers or intervals, and are nominal all the same.
            categories = column.cat.categories
            if categories.dtype.kind in "fb":
                labels = texts(pl.Series(name, categories.to_numpy()))
            else:
                labels = pl.Series(name, [str(value) for value in categories], pl.String)
            return labels.gather(pl.Series(column.cat.codes.to_numpy()).replace(-1, None))
        return pl.Series(name, pl.from_pandas(column))
    except (TypeError, ValueError, NotImplementedError, pl.exceptions.PolarsError):
        raise CaseBaseError(f"column {name!r} mixes values of different types") from None


def _is_nominal(column: pl.Series) -> bool:
    return column.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Null)


def _is_blank(column: pl.Series) -> bool:
    """A column with no values has whatever type its library guessed, which means nothing."""
    if column.dtype.is_float():
        return bool(np.isnan(column.to_numpy()).all())
    return column.null_count() == len(column)


def is_continuous(column: pl.Series) -> bool:
    """Whether an attribute is continuous rather than nominal. Anything else is refused."""
    if column.dtype.is_numeric() or _is_nominal(column):
        return column.dtype.is_numeric()
    if column.dtype in (pl.List, pl.Array):
        advice = "name it as concepts= or negated=, or drop it"
    else:
        advice = "turn it into a number (such as an age) or into text, or drop it"
    raise CaseBaseError(f"column {column.name!r} has type {column.dtype.base_type()}: {advice}")


def numbers(column: pl.Series) -> NDArray[np.float64]:
    """The column as floats, NaN where unknown."""
    if _is_blank(column):
        return np.full(len(column), np.nan)
    if column.dtype == pl.String:
        parsed = column.cast(pl.Float64, strict=False)
        column = parsed if parsed.null_count() == column.null_count() else column
    if not column.dtype.is_numeric():
        raise CaseBaseError(f"column {column.name!r} must hold numbers, as it did when fitted")
    values = (column if column.dtype == pl.Float64 else column.cast(pl.Float64)).to_numpy()
    if (overflowing := np.abs(values) > _LARGEST_NUMBER).any():
        raise CaseBaseError(
            f"column {column.name!r} is infinite or too large at position "
            f"{overflowing.argmax()}; use null for an unknown value"
        )
    return values


def texts(column: pl.Series) -> pl.Series:
    """The column as text, null where unknown."""
    if column.dtype == pl.String:
        return column
    if _is_blank(column):
        return pl.Series(column.name, dtype=pl.String).extend_constant(None, len(column))
    if column.dtype.is_float():
        # pandas turns whole numbers into floats as soon as one is missing; 2.0 is still "2".
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_numeric() or _is_nominal(column):
        return column.cast(pl.String)
    raise CaseBaseError(
        f"column {column.name!r} must hold text or numbers, not {column.dtype.base_type()}"
    )


class Mentions(NamedTuple):
    """Columns of code lists, flattened. The first `asserted` are, and the rest are negated."""

    rows: NDArray[np.int32]
    places: NDArray[np.int32]
    codes: list[str]
    asserted: int


def mentions(frame: pl.DataFrame, concepts: str | None, negated: str | None) -> Mentions:
    known: dict[str, int] = {}
    rows, places = [np.empty(0, np.int32)] * 2, [np.empty(0, np.int32)] * 2
    for sign, name in enumerate((concepts, negated)):
        if name is None or _is_blank(column := frame[name]):
            continue
        if isinstance(column.dtype, pl.Array):
            column = column.arr.to_list()
        if not isinstance(column.dtype, pl.List):
            raise CaseBaseError(
                f"column {name!r} must hold lists of codes, not {column.dtype.base_type()}"
            )
        lengths = column.list.len().fill_null(0).to_numpy()
        codes, which = factorised(column.explode(empty_as_null=False, keep_nulls=False))
        # Splitting an empty cell gives [""], which must not become a code that patients share.
        numbers = [known.setdefault(code, len(known)) if code else -1 for code in codes]
        which = np.array(numbers, np.int32)[which]
        rows[sign] = np.repeat(np.arange(len(column), dtype=np.int32), lengths)[which >= 0]
        places[sign] = which[which >= 0]
    return Mentions(np.concatenate(rows), np.concatenate(places), list(known), len(rows[0]))


def factorised(column: pl.Series) -> tuple[list[str | None], NDArray[Any]]:
    """The distinct values as text, with None for unknown, and each value's place among them."""
    if len(column) <= _FEW:
        values = texts(column).to_list()
        return values, np.arange(len(values))
    found = column.unique()
    places = column.replace_strict(found, pl.int_range(len(found), dtype=pl.Int32, eager=True))
    return texts(found).to_list(), places.to_numpy()
