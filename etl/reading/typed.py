"""Formats whose cells have types: Excel and Parquet. Their values are spelled out as text."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl

from etl.reading.header import HEAD_ROWS, Header, Request, best_row, find_header
from etl.reading.table import Table, positions_to_read, tidy
from warehouse.errors import InputError, suggestion

BATCH_ROWS = 100_000
FORMAT_ROWS = 1000


def read_excel(path: Path, origin: str, request: Request) -> Table:
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        named = request.dialect.sheet
        if named is not None and named not in book.sheet_names:
            raise InputError(
                f"{origin} has no sheet '{named}'.{suggestion(named, book.sheet_names)}"
            )
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in ([named] if named else book.sheet_names)
        }
    except fastexcel.FastExcelError:
        raise InputError(f"{origin} is not a workbook, or is damaged or has a password.") from None
    heads = {name: sheet.head(HEAD_ROWS).fill_null("").rows() for name, sheet in sheets.items()}
    fits = {name: best_row(rows, request)[0] for name, rows in heads.items()}
    ranks = {name: (matches, size > 1) for name, (matches, size) in fits.items()}
    best = [name for name in ranks if ranks[name] == max(ranks.values())]
    if len(best) > 1 and any(ranks[best[0]]):
        raise InputError(
            f"{origin} has several sheets that could be meant: {', '.join(best)}. "
            "Name one with `sheet` (--sheet)."
        )
    header = find_header(heads[best[0]], request, origin)
    sheet = _as_shown(sheets[best[0]], path, best[0], header.line)
    return tidy(origin, header, request, as_text(header, iter([sheet]), first_line=1))


def _as_shown(sheet: pl.DataFrame, path: Path, name: str, header_line: int) -> pl.DataFrame:
    """Two formats change what a number means: 0.2 shown as 20%, and 7 shown as 007. They are taken
    from each column's first number."""
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        return sheet
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
        book[name].reset_dimensions()
        cells = [
            cell
            for row in book[name].iter_rows(max_row=header_line + FORMAT_ROWS)
            for cell in row
            if cell.value is not None
        ]
        first = min((cell.column for cell in cells), default=1)
        formats = {
            cell.column - first: re.sub(r'"[^"]*"|\\.', "", cell.number_format)
            for cell in reversed(cells)
            if cell.row > header_line and isinstance(cell.value, int | float)
        }
    for position, form in formats.items():
        texts = pl.nth(position)
        if "%" in form:
            percent = (texts.cast(pl.Float64, strict=False) * 100).round(9).cast(pl.String) + "%"
            sheet = sheet.with_columns(percent.fill_null(texts))
        elif re.fullmatch("00+", form):
            padded = pl.when(texts.str.contains("^[0-9]+$")).then(texts.str.zfill(len(form)))
            sheet = sheet.with_columns(padded.otherwise(texts))
    return sheet


def read_parquet(path: Path, origin: str, request: Request) -> Table:
    import pyarrow as pa
    import pyarrow.parquet

    damaged = InputError(f"{origin} is not a Parquet file, or is damaged.")
    try:
        file = pyarrow.parquet.ParquetFile(path)
    except (pa.ArrowException, OSError):
        raise damaged from None
    names = file.schema_arrow.names
    header = find_header([names], request, origin)

    def frames() -> Iterator[pl.DataFrame]:
        wanted = [names[position] for position in positions_to_read(header)]
        try:
            for batch in file.iter_batches(BATCH_ROWS, columns=wanted):
                yield pl.DataFrame(batch)
        except (pa.ArrowException, OSError):
            raise damaged from None

    return tidy(origin, header, request, as_text(header, frames(), first_line=2))


def as_text(
    header: Header, frames: Iterator[pl.DataFrame], first_line: int
) -> Iterator[pl.DataFrame]:
    """Raw chunks, from frames that hold either every column or only those to read."""
    positions = positions_to_read(header)
    for frame in frames:
        columns = frame.get_columns()
        if len(columns) > len(positions):
            columns = [columns[position] for position in positions]
        yield pl.DataFrame(
            [_spelled(column).alias(str(p)) for p, column in zip(positions, columns, strict=True)]
        ).with_columns(
            line=pl.int_range(first_line, first_line + len(frame), dtype=pl.Int32),
            fault=pl.lit(None, pl.String),
        )
        first_line += len(frame)


def _spelled(column: pl.Series) -> pl.Series:
    kind: Any = column.dtype
    if kind == pl.Datetime:
        return column.dt.to_string("%F %T%.f")
    if kind.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if kind == pl.Duration:
        return column.dt.total_days().cast(pl.String)
    try:
        return column.cast(pl.String)
    except pl.exceptions.PolarsError:
        raise InputError(
            f"The column '{column.name}' holds {kind}, not text, numbers or dates."
        ) from None
