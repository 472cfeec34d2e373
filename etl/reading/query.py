"""A SQL query on another database."""

import datetime
import decimal
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import polars as pl
import sqlalchemy as sa

from etl.config.source import Source
from etl.reading.header import Request, find_header
from etl.reading.table import Table, tidy
from etl.reading.typed import as_text
from warehouse.errors import InputError, OncochartError

BATCH_ROWS = 20_000
# A high-water mark is stored as [type, text], and given back to the driver with that type.
MARK_TYPES: dict[str, Any] = {
    "int": int,
    "float": float,
    "Decimal": decimal.Decimal,
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "str": str,
}


class Query:
    def __init__(self, source: Source, origin: str, mark: list[str] | None) -> None:
        self.source, self.origin = source, origin
        self._highest = MARK_TYPES[mark[0]](mark[1]) if mark else None

    @property
    def mark(self) -> list[str] | None:
        """The highest value of the `high_water` column so far."""
        if self._highest is None:
            return None
        if type(self._highest).__name__ not in MARK_TYPES:
            raise InputError(f"{self.origin}: `high_water` must be a number, a date or text.")
        return [type(self._highest).__name__, str(self._highest)]

    def read(self, request: Request) -> Table:
        with ExitStack() as stack, self._explained():
            connection = stack.enter_context(self._engine().connect())
            result = connection.execution_options(yield_per=BATCH_ROWS).execute(self._statement())
            header = find_header([list(result.keys())], request, self.origin)
            frames = self._frames(result, stack.pop_all())
        return tidy(self.origin, header, request, as_text(header, frames, first_line=2))

    def _frames(self, result: sa.Result[Any], opened: ExitStack) -> Iterator[pl.DataFrame]:
        names = [name.lower() for name in result.keys()]  # noqa: SIM118
        water = self.source.high_water
        if water and water.lower() not in names:
            raise InputError(f"{self.origin} does not return the `high_water` column '{water}'.")
        with opened, self._explained():
            for rows in result.partitions(BATCH_ROWS):
                columns = list(zip(*rows, strict=True))
                if water:
                    seen = [*columns[names.index(water.lower())], self._highest]
                    self._highest = max((one for one in seen if one is not None), default=None)
                texts = {
                    str(i): [None if value is None else str(value) for value in column]
                    for i, column in enumerate(columns)
                }
                yield pl.DataFrame(texts, dict.fromkeys(texts, pl.String))

    def _statement(self) -> Any:
        query = (self.source.query or "").strip().removesuffix(";")
        text = sa.text(query.replace(":", r"\:") + "\n")
        if self._highest is None or not self.source.high_water:
            return text
        # Rows at the mark itself come again, in case more arrived within the same tick.
        water: Any = sa.literal_column(self.source.high_water)
        rows = text.columns().subquery("changes")
        return (
            sa.select(sa.text("*"))
            .select_from(rows)
            .where((water >= self._highest) | water.is_(None))
        )

    def _engine(self) -> sa.Engine:
        url = sa.make_url(self.source.url or "")
        if url.password:
            raise InputError(
                f"{self.origin}: keep the password out of `url`. "
                "Put it in an environment variable, and name that with `password_env`."
            )
        if url.drivername in ("postgresql", "postgres"):
            url = url.set(drivername="postgresql+psycopg2")
        if variable := self.source.password_env:
            if variable not in os.environ:
                raise InputError(f"{self.origin}: the environment variable {variable} is not set.")
            url = url.set(password=os.environ[variable])
        return sa.create_engine(url, poolclass=sa.NullPool)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except ModuleNotFoundError as error:
            raise InputError(f"{self.origin} needs the Python package {error.name}.") from None
        except sa.exc.ArgumentError:
            raise InputError(f"{self.origin}: `url` is not a URL that SQLAlchemy knows.") from None
        except sa.exc.SQLAlchemyError as error:
            # The other database's message may quote its rows, so only its kind is passed on.
            kind = type(getattr(error, "orig", error)).__name__
            raise OncochartError(
                f"{self.origin} failed with {kind}. Check `url`, the password and `query`."
            ) from None
