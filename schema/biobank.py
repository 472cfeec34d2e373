"""Specimens: samples, and the portions, analytes and aliquots made from them."""

from typing import Any

from sqlalchemy import Column, DateTime, Integer, String, Table

from schema.base import DECIMAL, metadata
from schema.star import date_kind


def specimen_columns() -> list[Column[Any]]:
    return [
        Column("parent_num", Integer),
        Column("level", String(10), nullable=False),
        Column("material", String(100)),
        Column("preservation", String(100)),
        Column("amount", DECIMAL),
        Column("unit", String(50)),
        Column("availability", String(10), nullable=False),
        Column("collected_date", DateTime),
        date_kind(),
        Column("sourcesystem_cd", String(50)),
        Column("upload_id", Integer),
    ]


specimen = Table(
    "specimen",
    metadata,
    Column("specimen_num", Integer, primary_key=True, autoincrement=False),
    Column("patient_num", Integer, primary_key=True, index=True),
    *specimen_columns(),
)
