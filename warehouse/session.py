"""One transaction, with Polars frames going in and out by COPY."""

from __future__ import annotations

import io
import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import psycopg2
from psycopg2 import errorcodes

from warehouse.errors import InputError, OncochartError, OvertimeError
from warehouse.service import Service

if TYPE_CHECKING:
    import polars as pl

Parameters = Sequence[Any] | Mapping[str, Any] | None
Part = TypeVar("Part")
Result = TypeVar("Result")

ONE_SNAPSHOT = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
MOST_READERS = 4
# Raised by the SQL functions in `schema`, with a message that is meant for the user.
OWN_ERROR = "OC001"
COPY_BLOCK = 1 << 20
# How far Python may run ahead of the server.
BYTES_IN_FLIGHT = 200 << 20


@contextmanager
def guarded() -> Iterator[None]:
    """Replace a database error, whose text may quote patients' values, by one that names its kind."""
    try:
        yield
    except psycopg2.Error as error:
        raise describe(error) from None


def describe(error: psycopg2.Error) -> OncochartError:
    code = error.pgcode
    if code == OWN_ERROR:
        return InputError(error.diag.message_primary)
    if code == errorcodes.DISK_FULL:
        return OncochartError("The database's disk is full. Nothing was changed.")
    if code == errorcodes.QUERY_CANCELED:
        return OvertimeError()
    if code is None or code.startswith(("08", "57P")):
        return OncochartError(
            "The connection to the database was lost: the server stopped, or its disk is full. "
            "Nothing uncommitted was kept."
        )
    kind = type(error).__name__
    table = f" on {error.diag.table_name}" if error.diag.table_name else ""
    return OncochartError(f"The database refused: {kind} ({code}){table}. See the server's log.")


def _shortest(column: pl.Series) -> pl.Series:
    """Most moments are midnights, and a date is quicker to write and to parse."""
    import polars as pl

    if column.dtype == pl.Datetime and (column.dt.epoch("s") % 86_400 == 0).all():
        return column.dt.date()
    return column


class Session:
    """Statements run in the order given. `copy` and `later` return before theirs has finished,
    so that Python prepares the next batch while the server takes the last."""

    def __init__(
        self,
        connection: Any,
        connect: Callable[[], Any] | None = None,
        service: Service | None = None,
    ) -> None:
        """`connect` makes another connection with the same login, for `map`."""
        self.connection, self._connect = connection, connect
        self.service = service or Service()
        self._writer = ThreadPoolExecutor(1, "oncochart-copy")
        self._writes: deque[tuple[Future[None], int]] = deque()

    def cursor(self) -> Any:
        self.wait()
        return self.connection.cursor()

    def execute(self, statement: str, parameters: Parameters = None) -> int:
        """Run a statement, and return the number of rows that it touched."""
        with self.cursor() as cursor:
            cursor.execute(statement, parameters)
            return int(cursor.rowcount)

    def rows(self, statement: str, parameters: Parameters = None) -> list[tuple[Any, ...]]:
        with self.cursor() as cursor:
            cursor.execute(statement, parameters)
            return list(cursor.fetchall())

    def records(self, statement: str, parameters: Parameters = None) -> list[dict[str, Any]]:
        with self.cursor() as cursor:
            cursor.execute(statement, parameters)
            names = [column.name for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def column(self, statement: str, parameters: Parameters = None) -> list[Any]:
        return [row[0] for row in self.rows(statement, parameters)]

    def value(self, statement: str, parameters: Parameters = None) -> Any:
        """The first cell of the result, or None if there is no row."""
        return next(iter(self.column(statement, parameters)), None)

    def frame(
        self, statement: str, columns: Mapping[str, Any], parameters: Parameters = None
    ) -> pl.DataFrame:
        """The result as a frame with these column names and Polars types."""
        import polars as pl

        buffer = io.BytesIO()
        with self.cursor() as cursor:
            query = cursor.mogrify(statement, parameters)
            cursor.copy_expert(b"COPY (%s\n) TO STDOUT (FORMAT csv)" % query, buffer)
        if not buffer.tell():
            return pl.DataFrame(schema=columns)
        as_text = {
            name: pl.String if kind in (pl.Boolean, pl.Datetime) else kind
            for name, kind in columns.items()
        }
        return pl.read_csv(buffer.getvalue(), has_header=False, schema=as_text).with_columns(
            *(pl.col(name) == "t" for name, kind in columns.items() if kind == pl.Boolean),
            *(
                pl.col(name).str.to_datetime("%F %T%.f", time_unit="us")
                for name, kind in columns.items()
                if kind == pl.Datetime
            ),
        )

    def map(
        self, read: Callable[[Session, Part], Result], parts: Sequence[Part]
    ) -> Iterator[Result]:
        """`read` for each part in turn, with several connections at work on this one's snapshot."""
        if len(parts) < 3 or not self._connect:
            yield from (read(self, part) for part in parts)
            return
        snapshot = self.value("SELECT pg_export_snapshot()")

        def run(connect: Callable[[], Any], part: Part) -> Result:
            with closing(Session(connect())) as twin:
                twin.execute(f"{ONE_SNAPSHOT}; SET TRANSACTION SNAPSHOT %s", [snapshot])
                twin.execute("SET max_parallel_workers_per_gather = 0")
                return read(twin, part)

        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_READERS))
        try:
            yield from pool.map(partial(run, self._connect), parts)
        finally:
            pool.shutdown(cancel_futures=True)

    def copy(self, table: str, frame: pl.DataFrame) -> None:
        """Append a frame to a table. Columns that are all null are left to their defaults."""
        if frame.is_empty():
            return
        frame = frame.select(_shortest(column) for column in frame if column.count())
        buffer = io.BytesIO()
        frame.write_csv(buffer, include_header=False, datetime_format="%F %T")
        names = ", ".join(f'"{name}"' for name in frame.columns)
        self.copy_bytes(f"COPY {table} ({names}) FROM STDIN (FORMAT csv)", buffer)

    def copy_bytes(self, statement: str, buffer: io.BytesIO) -> None:
        size = buffer.tell()
        buffer.seek(0)
        self._submit(size, "copy_expert", statement, buffer, COPY_BLOCK)

    def later(self, statement: str, parameters: Parameters = None) -> None:
        self._submit(0, "execute", statement, parameters)

    def stage(self, name: str, frame: pl.DataFrame) -> None:
        """Put a frame in a temporary table for SQL to join, in place of any table of that name."""
        import polars as pl

        types: dict[Any, str] = {
            pl.Int16: "smallint",
            pl.Int32: "integer",
            pl.Int64: "bigint",
            pl.Boolean: "boolean",
            pl.Date: "date",
            pl.Datetime: "timestamp",
            pl.String: "text",
        }
        columns = ", ".join(f'"{c.name}" {types[c.dtype.base_type()]}' for c in frame)
        self.later(
            f"CREATE TEMPORARY TABLE IF NOT EXISTS {name} (); DROP TABLE pg_temp.{name};"
            f"CREATE TEMPORARY TABLE {name} ({columns}) ON COMMIT DROP"
        )
        self.copy(name, frame)
        self.later(f'ANALYZE {name} ("{frame.columns[0]}")')

    def wait(self) -> None:
        while self._writes:
            self._writes.popleft()[0].result()

    def commit(self) -> None:
        self.wait()
        self.connection.commit()

    def rollback(self) -> None:
        self.wait()
        self.connection.rollback()

    def close(self) -> None:
        if self._writes:
            with suppress(psycopg2.Error):
                self.connection.cancel()
        self._writer.shutdown(cancel_futures=True)
        self.connection.close()

    def _submit(self, size: int, method: str, *arguments: Any) -> None:
        def run() -> None:
            with self.connection.cursor() as cursor:
                getattr(cursor, method)(*arguments)

        self._writes.append((self._writer.submit(run), size))
        while self._writes and (
            self._writes[0][0].done() or sum(size for _, size in self._writes) > BYTES_IN_FLIGHT
        ):
            self._writes.popleft()[0].result()
