"""Finds each i2b2 table's files, and reads them with their columns' types."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from etl.config.source import Dialect
from etl.reading.dates import parse_iso
from etl.reading.header import Request
from etl.reading.inputs import read_file
from etl.reading.spelling import Spelling, by_distinct
from etl.reading.table import cell, check_readable
from schema.tables import metadata
from warehouse.errors import InputError

# In the order of their foreign keys. A table's files have names that begin with its own.
TABLES = [
    "patient_dimension", "visit_dimension", "observation_fact", "concept_dimension",
    "modifier_dimension", "provider_dimension", "code_lookup", "table_access", "i2b2",
    "identity.patient_mapping", "identity.encounter_mapping", "qt_query_master", "qt_query_instance",
    "qt_query_result_instance", "qt_patient_set_collection", "qt_patient_enc_collection",
]  # fmt: skip
ENDINGS = (".csv", ".tsv", ".txt", ".gz", ".parquet")
# The last of i2b2's own columns, in tables to which we have added others.
LAST_OF_I2B2 = {"observation_fact": "text_search_index", "qt_query_master": "pm_xml"}
# i2b2 wants these, and nothing here reads them.
FILLERS = {
    "update_date": "1900-01-01",
    "c_hlevel": "0",
    "c_synonym_cd": "N",
    "c_visualattributes": "LA",
    "m_applied_path": "@",
}


def find_files(folder: Path, dialect: Dialect) -> dict[str, list[Path]]:
    if not folder.is_dir():
        raise InputError(
            f"{folder} must be the folder that holds a file for each of i2b2's tables."
        )
    paths = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in ENDINGS and path.is_file()
    ]
    found = {
        table: [path for path in paths if path.name.lower().startswith(table.rpartition(".")[2])]
        for table in TABLES
    }
    # The ontology's tables have whatever names `table_access` gives them.
    named = {
        name.lower()
        for path in found["table_access"]
        for chunk in read(path, "table_access", dialect)
        for name in chunk["c_table_name"]
    }
    found["i2b2"] = [
        path
        for path in paths
        if path.name.lower().startswith(("ontology", "i2b2"))
        or path.name.lower().split(".")[0] in named
    ]
    for table in ("patient_dimension", "observation_fact", "concept_dimension"):
        if not found[table]:
            raise InputError(f"{folder} has no file for the table {table}.")
    return found


def read(path: Path, name: str, dialect: Dialect) -> Iterator[pl.DataFrame]:
    columns = list(metadata.tables[name].columns)
    names = [column.name for column in columns]
    last = LAST_OF_I2B2.get(name, "upload_id" if "upload_id" in names else names[-1])
    columns = columns[: names.index(last) + 1]
    optional = [c.name for c in columns if c.nullable or c.server_default or c.name in FILLERS]
    long_text = [c.name for c in columns if isinstance(c.type, sa.Text)]
    table = read_file(
        path, path.name, Request(dialect, [c.name for c in columns], optional, long_text=long_text)
    )

    def typed(kind: Any) -> dict[str, str]:
        return {
            cell(i): column.name
            for i, column in enumerate(columns)
            if isinstance(column.type, kind)
        }

    spelling = Spelling(path.name, dialect, table.separator, typed(sa.DateTime), typed(sa.Numeric))
    for chunk in table.chunks:
        check_readable(chunk, path.name)
        spelling.observe(chunk)
        spelling.settle()
        chunk = spelling.respell(chunk)
        yield pl.DataFrame(
            [
                _checked(path, chunk["line"], chunk[cell(i)], column)
                for i, column in enumerate(columns)
            ]
        )


def _checked(path: Path, lines: pl.Series, texts: pl.Series, column: sa.Column[Any]) -> pl.Series:
    kind = column.type
    if not column.nullable:
        default: Any = getattr(
            column.server_default, "arg", "" if isinstance(kind, sa.String) else None
        )
        if (filler := FILLERS.get(column.name, default)) is not None:
            texts = texts.fill_null(filler)
    if isinstance(kind, sa.DateTime):
        values, what = by_distinct(texts, parse_iso), "a date"
    elif isinstance(kind, sa.Integer):
        whole = pl.Int64 if isinstance(kind, sa.BigInteger) else pl.Int32
        values, what = (
            texts.str.strip_suffix(".0").cast(whole, strict=False),
            "a whole number of up to 10 digits",
        )
    elif isinstance(kind, sa.Numeric):  # kept as text, since a float would round it
        values = pl.select(
            pl.when(texts.cast(pl.Float64, strict=False).abs() < 1e13).then(texts)
        ).to_series()
        what = "a number"
    else:
        longest = getattr(kind, "length", None) or 2**30
        values, what = (
            pl.select(pl.when(texts.str.len_chars() <= longest).then(texts)).to_series(),
            f"text of up to {longest} characters",
        )
    wrong = lines.filter(values.is_null() & (texts.is_not_null() | (not column.nullable)))
    if len(wrong):
        raise InputError(f"{path.name}, row {wrong[0]}, column {column.name}: not {what}.")
    return values.alias(column.name)
