"""Patients' values as people read them, in a form from which a few rows are taken at once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cbr import storage
from cbr.arrays import Floats, Integers

_TYPES: dict[str, Any] = {"number": pl.Float64, "text": pl.String, "event": pl.Boolean}


class _Arrays(NamedTuple):
    ids: Any
    values: Floats  # rows x columns: a number, or a place among the column's levels


@dataclass(frozen=True)
class ShownTable:
    """The first column holds whole numbers that identify the rows."""

    key: str
    kinds: dict[str, str]
    levels: dict[str, list[Any]]
    _arrays: _Arrays

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "ShownTable":
        kinds, levels, values = {}, {}, np.empty((frame.height, frame.width - 1))
        for place, column in enumerate(frame[:, 1:]):
            name = column.name
            if isinstance(column.dtype, pl.Enum):
                kinds[name], levels[name] = "ordered", column.dtype.categories.to_list()
            elif column.dtype == pl.String:
                kinds[name], levels[name] = "text", column.drop_nulls().unique().sort().to_list()
                column = column.cast(pl.Enum(levels[name]))
            elif column.dtype == pl.Boolean:
                kinds[name], levels[name] = "event", [False, True]
            values[:, place] = column.to_physical().cast(pl.Float64).to_numpy()
            kinds.setdefault(name, "number")
        return cls(frame.columns[0], kinds, levels, _Arrays(frame.to_series().to_numpy(), values))

    @property
    def ids(self) -> Any:
        return self._arrays.ids

    @property
    def schema(self) -> dict[str, Any]:
        """Of all columns but the first."""
        return {
            name: _TYPES.get(kind) or pl.Enum(self.levels[name])
            for name, kind in self.kinds.items()
        }

    def take(self, rows: Integers) -> pl.DataFrame:
        columns = [pl.Series(self.key, self.ids[rows])]
        for (name, kind), values in zip(
            self.schema.items(), self._arrays.values[rows].T, strict=True
        ):
            column = pl.Series(name, values, nan_to_null=True)
            if name in self.levels:
                column = pl.Series(name, self.levels[name], kind).gather(column.cast(pl.UInt32))
            columns.append(column)
        return pl.DataFrame(columns)

    def save(self, folder: Path, **about: Any) -> None:
        own = {"key": self.key, "kinds": self.kinds, "levels": self.levels}
        storage.write(folder, {"table": own, **about}, {"table": self._arrays})

    @classmethod
    def load(cls, folder: Path) -> tuple["ShownTable", dict[str, Any]]:
        """The table, memory-mapped, and what was saved about it."""
        about, parts = storage.read(folder, {"table": _Arrays})
        with storage.reading(folder):
            return cls(**about.pop("table"), _arrays=parts["table"]), about
