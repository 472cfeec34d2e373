"""Runs a user's own SQL."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import psycopg2

from warehouse.errors import InputError
from warehouse.session import Session

if TYPE_CHECKING:
    import polars as pl

# Classes of SQLSTATE that are the server's trouble and not the statement's.
SERVER_TROUBLE = ("08", "53", "57", "58", "XX")


@dataclass(frozen=True)
class Rows:
    """A small result. It needs no Polars until `frame` is called, which keeps commands quick."""

    columns: list[str]
    rows: Sequence[Sequence[Any]]

    @classmethod
    def of(cls, records: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> Rows:
        return cls(list(columns), [[record.get(name) for name in columns] for record in records])

    def __len__(self) -> int:
        return len(self.rows)

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def frame(self) -> pl.DataFrame:
        import polars as pl

        rows = [[float(v) if isinstance(v, Decimal) else v for v in row] for row in self.rows]
        return pl.DataFrame(rows, self.columns, orient="row", infer_schema_length=None)


def fetch(session: Session, statement: str, parameters: Any = None) -> Rows:
    with session.cursor() as cursor:
        cursor.execute(statement, parameters)
        if cursor.description is None:
            return Rows([], [])
        names: list[str] = []
        for column in cursor.description:  # SQL allows two columns of one name; a record does not
            taken = column.name in names
            names.append(f"{column.name}_{len(names) + 1}" if taken else column.name)
        return Rows(names, cursor.fetchall())


def run(session: Session, statement: str, parameters: Any = None) -> Rows:
    if not statement.strip():
        raise InputError("The SQL statement is empty.")
    with explained():
        try:
            return fetch(session, statement, parameters)
        except ValueError as error:
            raise InputError(f"SQL: {error}. Cast such a value to text.") from None


def patients_of(result: Rows) -> list[int]:
    if "patient_num" not in result.columns:
        raise InputError("The query must return a column called patient_num.")
    position = result.columns.index("patient_num")
    numbers = {row[position] for row in result.rows} - {None}
    if not all(isinstance(number, int) and abs(number) < 2**31 for number in numbers):
        raise InputError("The query's patient_num must hold patient numbers.")
    return sorted(numbers)


@contextmanager
def explained() -> Iterator[None]:
    """Here the server's own words are passed on: they hold only what this login may read."""
    try:
        yield
    except psycopg2.Error as error:
        if error.pgcode is not None and not error.pgcode.startswith(SERVER_TROUBLE):
            hint = f" {error.diag.message_hint}" if error.diag.message_hint else ""
            raise InputError(f"SQL: {error.diag.message_primary}{hint}") from None
        if isinstance(error, psycopg2.ProgrammingError):
            raise InputError(f"SQL: {error}") from None
        raise
