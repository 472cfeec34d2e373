"""A table being read, and the tidying that every format gets."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from etl.reading.header import Header, Request
from nlp.report import MAX_CHARACTERS
from warehouse.errors import InputError

LONGEST_CELL = 10_000
SUMMARY_ROW = r"(?i)^\s*(?:(?:grand )?total[es]?|sum|mean|average|median):?\s*$"
CHUNK_BYTES = 32 << 20
# U+001F parts the cells of a stored row, and PostgreSQL cannot hold U+0000.
CONTROL = "[\x00\x1f]"


@dataclass
class Table:
    """Chunks have a text column `c0`, `c1`, ... for each of `columns`, null where empty; `line`,
    the row's number as a spreadsheet shows it; and `fault`, the reason if it cannot be read."""

    origin: str
    columns: list[str]
    chunks: Iterator[pl.DataFrame]
    separator: str | None = None


def cell(position: int) -> str:
    return f"c{position}"


def shown(path: Path, base: Path) -> str:
    return str(path.relative_to(base) if path.is_relative_to(base) else path)


def check_readable(rows: pl.DataFrame, origin: str | Path) -> None:
    """Stop at the first row that has a `fault`."""
    for line, fault in rows.select("line", "fault").drop_nulls().head(1).rows():
        raise InputError(f"{origin}, row {line}: {fault}.")


def positions_to_read(header: Header) -> list[int]:
    """The first column is always read: it is where a spreadsheet says "Total"."""
    return sorted({0, *(p for p in header.positions.values() if p is not None)})


def tidy(
    origin: str,
    header: Header,
    request: Request,
    raw: Iterator[pl.DataFrame],
    separator: str | None = None,
) -> Table:
    """`raw` has `line`, `fault` and a text column for each position to read, named by it."""
    chunks = (_tidy(chunk, header, request) for chunk in _without_total(raw))
    return Table(origin, list(header.positions), chunks, separator)


def _tidy(chunk: pl.DataFrame, header: Header, request: Request) -> pl.DataFrame:
    present = {str(p): name for name, p in header.positions.items() if p is not None}
    chunk = chunk.filter(pl.col("line") > header.line + request.dialect.skip_rows)
    texts = pl.col(list(present))
    if any(chunk.select(texts.str.contains(CONTROL).any()).row(0)):
        chunk = chunk.with_columns(texts.str.replace_all(CONTROL, " "))
    chunk = chunk.with_columns(texts.str.strip_chars())
    chunk = chunk.filter(pl.col("fault").is_not_null() | ~_is_decoration(header, list(present)))

    markers = ["", *(marker.strip().lower() for marker in request.dialect.missing)]
    blank = texts.str.to_lowercase().is_in(markers) if len(markers) > 1 else texts == ""
    limits = {
        p: MAX_CHARACTERS if name in request.long_text else LONGEST_CELL
        for p, name in present.items()
    }
    longest = chunk.select(texts.str.len_bytes().max().fill_null(0)).row(0, named=True)
    faults = [
        pl.when(pl.col(p).str.len_chars() > limit).then(
            pl.lit(f"column '{present[p]}' is longer than the limit of {limit:,} characters")
        )
        for p, limit in limits.items()
        if longest[p] > limit
    ]
    chunk = chunk.with_columns(
        pl.when(~blank).then(texts).name.keep(), fault=pl.coalesce("fault", *faults)
    )
    return chunk.select(
        "line",
        "fault",
        *(
            (pl.lit(None, pl.String) if p is None else pl.col(str(p))).alias(cell(i))
            for i, p in enumerate(header.positions.values())
        ),
    )


def _is_decoration(header: Header, present: list[str]) -> pl.Expr:
    """An empty row, a ruled line, or the header over again."""
    empty = pl.all_horizontal(pl.col(present).fill_null("") == "")
    ruled = pl.all_horizontal(pl.col(present).fill_null("").str.starts_with("---"))
    again = pl.all_horizontal(pl.col(p).eq_missing(header.cells[int(p)]) for p in present)
    return empty | ruled | again


def _without_total(raw: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    last = next(raw, None)
    if last is None:
        return
    for chunk in raw:
        yield last
        last = chunk
    end = last.tail(20).filter(pl.col("0").str.strip_chars() != "")
    summing = end["0"].str.contains(SUMMARY_ROW).reverse().cum_min().reverse()
    yield last.filter(~pl.col("line").is_in(end["line"].filter(summing).implode()))
