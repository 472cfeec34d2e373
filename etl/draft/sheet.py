"""A whole table in memory, with the kind of value that each column holds."""

import itertools
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from etl.config.source import Dialect
from etl.mapping.cells import is_marker
from etl.mapping.numbers import parse_numbers
from etl.reading import dates
from etl.reading.header import Request
from etl.reading.inputs import read_file
from etl.reading.spelling import NUMERIC, Spelling
from etl.reading.table import cell, check_readable
from warehouse.errors import InputError

Kind = Literal["empty", "date", "number", "text"]

# A column is of a kind if this share of its cells is. The rest are mistakes, to be reported.
MOST = 0.8
BRACKETED_MARKER = r"(?i)^\[(?:not |un|discrep|missing)[a-z ]*\]$"
# Too short for a date. Looking for dates would take most of a wide table's time.
SHORT_NUMBER = r"(?-u)^-?\d{1,7}(?:[.,]\d+)?$"
MOST_COLUMNS = 2000


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    # In the standard spelling, and null where a cell is empty or says "no value".
    texts: pl.Series
    # Whether a cell may list several values, parted by commas.
    listing: bool = False

    def items(self) -> pl.Series:
        texts = self.texts.drop_nulls()
        if self.listing:
            texts = texts.str.split(",").explode().str.strip_chars()
            texts = texts.filter(~is_marker(texts) & (texts != ""))
        return texts


@dataclass(frozen=True)
class Sheet:
    origin: str
    columns: dict[str, Column]
    # The cells as they stand, with `line` and `fault`.
    raw: pl.DataFrame
    # The dialect, with what the file showed filled in.
    dialect: Dialect

    def cells(self, name: str) -> pl.Series:
        return self.raw[cell(list(self.columns).index(name))]


def read_sheet(
    path: Path,
    dialect: Dialect,
    key: str | None = None,
    lists: Collection[str] = (),
    whole: bool = True,
) -> Sheet:
    """`key` is a column that every real row has. Unless `whole`, only the first rows are read."""
    named = [*filter(None, [key]), *lists]
    table = read_file(path, str(path), Request(dialect, named, everything=True))
    if len(table.columns) > MOST_COLUMNS:
        raise InputError(f"{path} has more than the limit of {MOST_COLUMNS:,} columns.")
    raw = pl.concat(itertools.islice(table.chunks, None if whole else 1))
    rows = raw.filter(pl.col("fault").is_null())
    if key:
        rows = rows.drop_nulls(cell(table.columns.index(key)))
    if rows.is_empty():
        check_readable(raw, path)
        raise InputError(f"{path} has no rows.")
    names = {cell(i): name for i, name in enumerate(table.columns)}
    markers = sorted(
        {m for c in names for m in rows[c].filter(rows[c].str.contains(BRACKETED_MARKER)).unique()}
    )
    rows = rows.with_columns(
        pl.when(~is_marker(rows[c]) & ~rows[c].is_in([*markers, "-"])).then(c).alias(c)
        for c in names
    )
    listing = {c for c, name in names.items() if name in lists or _is_listing(rows[c].drop_nulls())}
    kinds = {
        c: _kind(Column(name, "text", rows[c], c in listing).items(), dialect)
        for c, name in names.items()
    }
    spelling = Spelling(
        table.origin,
        dialect,
        table.separator,
        {c: name for c, name in names.items() if kinds[c] == "date" and name != key},
        {
            c: name
            for c, name in names.items()
            if kinds[c] == "number" and c not in listing and name != key
        },
    )
    spelling.observe(rows)
    spelling.settle()
    rows = spelling.respell(rows)
    columns = {
        name: Column(name, _confirmed(kinds[c], rows[c], c in listing), rows[c], c in listing)
        for c, name in names.items()
    }
    shown = {
        "missing": [*dialect.missing, *markers],
        "date_order": spelling.order,
        "decimal": dialect.decimal
        or (
            ","
            if spelling.decimal == ","
            else "."
            if len(spelling.signs.keys() & {",?", ".?"})
            else None
        ),
    }
    return Sheet(table.origin, columns, raw, dialect.model_copy(update=shown))


def _kind(texts: pl.Series, dialect: Dialect) -> Kind:
    if texts.is_empty():
        return "empty"
    sample = texts.gather_every(1 + len(texts) // 500)
    if sample.str.contains(r"\d").mean() < MOST:  # type: ignore[operator]
        return "text"
    form = dialect.date_format if dialect.date_format != "excel" else None
    if not form and _mostly(sample.str.contains(SHORT_NUMBER)):
        return "number"
    for order in ("day-first", "month-first"):
        if _mostly(dates.parse_iso(dates.to_iso(sample, order, form)).is_not_null()):
            return "date"
    return "number" if _mostly(sample.str.contains(NUMERIC)) else "text"


def _confirmed(kind: Kind, texts: pl.Series, listing: bool) -> Kind:
    """Some text looks like a number until it is parsed: 3+, 4ER."""
    if kind != "number":
        return kind
    items = Column("", kind, texts, listing).items()
    parsed = parse_numbers(items)["number"].is_not_null()
    repeated = items.filter(~parsed).is_duplicated().sum() > 0.05 * len(items)
    return kind if _mostly(parsed) and not repeated else "text"


def _is_listing(texts: pl.Series) -> bool:
    """5,2,4 can only be a list. So is text whose parts all stand alone in other cells."""
    parted = texts.filter(texts.str.contains(r"^\S+,\S+$")).unique()
    if parted.is_empty():
        return False
    if parted.str.contains(NUMERIC).all():
        return any(
            text.count(",") > 1 and not re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d+)?", text)
            for text in parted
        )
    return _mostly(parted.str.split(",").explode().is_in(texts.implode()))


def _mostly(which: pl.Series) -> bool:
    return which.sum() >= MOST * len(which)
