"""Reads and writes the stored rows of a source."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from etl.load.context import Run
from etl.load.feed import Feed
from etl.load.shelf import BATCH_CELLS, EDGES
from etl.reading.table import cell

TABLE = "identity.source_row"
MARK = "\x1f"
STORED = {
    "record_num": pl.Int32,
    "row_num": pl.Int64,
    "file_num": pl.Int32,
    "line": pl.Int32,
    "cells": pl.String,
}


def array(values: pl.Series) -> str:
    """An array literal. The server parses a long one far faster than ARRAY[...]."""
    return f"{{{values.cast(pl.String).str.join(',').item()}}}"


def joined(feed: Feed, columns: Sequence[str]) -> pl.Expr:
    cells = (pl.col(cell(feed.columns.index(name))).fill_null("") for name in columns)
    return pl.concat_str(cells, separator=MARK)


def packed(feed: Feed) -> pl.Expr:
    """Empty cells at the end are left off, so a row stays the same when a column is added."""
    return joined(feed, feed.columns).str.strip_chars_end(MARK)


def unpacked(feed: Feed, stored: pl.DataFrame) -> pl.DataFrame:
    names = [cell(position) for position in range(len(feed.columns))]
    cells = pl.col("cells").str.split_exact(MARK, len(names) - 1).struct.rename_fields(names)
    return stored.with_columns(cells).unnest("cells").with_columns(pl.col(names).replace("", None))


def read(run: Run, feed: Feed, condition: str = "true") -> Iterator[pl.DataFrame]:
    """The source's stored rows that meet a condition in SQL, a range of records at a time."""
    steps = (
        1 + feed.rows_stored * max(len(feed.columns), 50 * bool(feed.source.reports)) // BATCH_CELLS
    )
    edges = np.linspace(EDGES[0], EDGES[-1], steps + 1).astype(int).tolist()
    for low, high in itertools.pairwise(edges):
        stored = run.staging.session.frame(
            f"""SELECT {", ".join(STORED)} FROM {TABLE}
                WHERE source_num = %s AND record_num >= %s AND record_num < %s AND ({condition})""",
            STORED,
            [feed.number, low, high],
        )
        if len(stored):
            yield unpacked(feed, stored)


def add(run: Run, feed: Feed, rows: pl.DataFrame) -> None:
    if rows.is_empty():
        return
    numbers = pl.int_range(run.next_row_num, run.next_row_num + len(rows), dtype=pl.Int64)
    rows = rows.with_columns(row_num=numbers)
    run.next_row_num += len(rows)
    feed.rows_stored += len(rows)
    key = pl.lit(None) if feed.is_snapshot else pl.col("key")
    run.staging.copy(TABLE, rows.select(*STORED, key=key, source_num=pl.lit(feed.number)))
    # Who a gate's rows belong to is not settled yet. They are fetched back when it is.
    if not feed.is_gate:
        feed.pending.add(rows.drop("cells", "key", "deleted", strict=False))


def remove(run: Run, feed: Feed, rows: pl.DataFrame) -> None:
    """`rows` have `record_num`, `row_num`, and the `place` where this transaction found them."""
    if rows.is_empty():
        return
    places = array('"' + rows["place"] + '"')
    run.session.later(f"DELETE FROM {TABLE} WHERE ctid = ANY (%s::tid[])", [places])
    feed.rows_stored -= len(rows)
    feed.tally.removed += len(rows)
    feed.removed.append(rows.select("record_num", "row_num"))


def clear(run: Run, feed: Feed) -> None:
    for table in (TABLE, "identity.source_digest"):
        run.session.execute(f"DELETE FROM {table} WHERE source_num = %s", [feed.number])
    feed.tally.removed += feed.rows_stored
    feed.rows_stored = 0


def rekey(run: Run, feed: Feed) -> None:
    """Give stored rows the key of a stream of changes, which they may have been loaded without."""
    positions = [feed.columns.index(name) + 1 for name in feed.source.key]
    key = " || chr(31) || ".join(
        f"split_part(cells, chr(31), {position})" for position in positions
    )
    run.session.execute(
        f"""UPDATE {TABLE} SET key = {key} WHERE source_num = %(n)s AND key IS DISTINCT FROM {key};
            DELETE FROM identity.source_digest WHERE source_num = %(n)s""",
        {"n": feed.number},
    )
