"""The metadata that every table joins, and the column shapes that i2b2 repeats."""

from typing import Any

from sqlalchemy import Column, DateTime, Integer, MetaData, Numeric, String

IDENTITY = "identity"

metadata = MetaData(
    naming_convention={
        "pk": "%(table_name)s_pk",
        "ix": "%(table_name)s_%(column_0_N_name)s_ix",
        "uq": "%(table_name)s_%(column_0_N_name)s_uq",
        "fk": "%(table_name)s_%(column_0_name)s_fk",
    }
)

DECIMAL = Numeric(18, 5)


def code(length: int = 50) -> String:
    """Codes compare byte by byte: faster to sort, and the same order on every server."""
    return String(length, collation="C")


def admin_columns() -> list[Column[Any]]:
    """i2b2's five bookkeeping columns.

    The loader leaves the three dates empty: a real time beside a shifted one gives the shift away.
    """
    return [
        Column("update_date", DateTime),
        Column("download_date", DateTime),
        Column("import_date", DateTime),
        Column("sourcesystem_cd", String(50)),
        Column("upload_id", Integer),
    ]
