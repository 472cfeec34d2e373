"""Chooses between rows that have the same key."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from etl.load import ledger
from etl.load.arrivals import Arrivals
from etl.load.feed import Feed
from etl.reading.dates import parse_iso
from etl.reading.table import cell

ROW = ["file_num", "line"]


def version(feed: Feed, rows: pl.DataFrame) -> pl.Series:
    """A number that is greater for a later version; minus infinity where the row tells none."""
    if not feed.source.version:
        return pl.repeat(-np.inf, len(rows), eager=True)
    texts = rows[cell(feed.columns.index(feed.source.version))]
    moments = parse_iso(texts).dt.epoch("us").cast(pl.Float64)
    return texts.cast(pl.Float64, strict=False).fill_null(moments).fill_null(-np.inf)


def latest(arrivals: Arrivals) -> Iterator[pl.DataFrame]:
    """Batches of the rows that stand, with their `cells` packed and, if they have one, `key`."""
    feed, batches = arrivals.feed, arrivals.batches(last_time=True)
    if not feed.source.row_key:
        yield from (batch.with_columns(cells=ledger.packed(feed)) for batch in batches)
        return
    # A change may move a row to another patient, and so to another batch.
    beaten = None if feed.is_snapshot else _beaten_anywhere(arrivals)
    for batch in batches:
        rows = _keyed(feed, batch).with_columns(cells=ledger.packed(feed))
        if feed.source.version:
            texts = rows[cell(feed.columns.index(feed.source.version))]
            unreadable = texts.is_not_null() & version(feed, rows).is_infinite()
            arrivals.reject(
                rows.filter(unreadable).with_columns(
                    fault=pl.lit("the version is not a number or a date")
                )
            )
            rows = rows.filter(~unreadable)
        if beaten is None:
            yield _settled(arrivals, rows)
        else:
            standing = (
                rows.join(beaten, ROW, how="anti", maintain_order="left") if len(beaten) else rows
            )
            feed.tally.unchanged += len(rows) - len(standing)
            yield standing


def _keyed(feed: Feed, batch: pl.DataFrame) -> pl.DataFrame:
    return batch.with_columns(key=ledger.joined(feed, feed.source.row_key))


def _beaten_anywhere(arrivals: Arrivals) -> pl.DataFrame:
    """In a stream of changes the latest version wins, then the last file, then the last row."""
    feed = arrivals.feed
    key_hash = pl.struct(cell(feed.columns.index(name)) for name in feed.source.key).hash()
    hashes = np.empty(arrivals.shelf.rows, np.uint64)
    filled = 0
    for batch in arrivals.batches():
        hashes[filled : filled + len(batch)] = batch.select(key_hash).to_series().to_numpy()
        filled += len(batch)
    hashes.sort()
    repeated = pl.Series(np.unique(hashes[1:][hashes[1:] == hashes[:-1]]))
    if repeated.is_empty():
        return pl.DataFrame()
    rivals = []
    for batch in arrivals.batches():
        rows = _keyed(feed, batch.filter(key_hash.is_in(repeated.implode())))
        rivals.append(rows.select("key", *ROW, version=version(feed, rows)))
    turn = pl.col("file_num").replace_strict(
        {number: i for i, number in enumerate(arrivals.spellings)}
    )
    ordered = pl.concat(rivals).sort("version", turn, "line")
    return ordered.filter(~pl.col("key").is_last_distinct()).select(ROW)


def _settled(arrivals: Arrivals, rows: pl.DataFrame) -> pl.DataFrame:
    """A snapshot has no order to go by. Rows that differ and that no version tells apart are all
    rejected, since keeping either might be wrong."""
    feed, same = arrivals.feed, ["record_num", "key"]
    contested = rows.select(pl.struct(same).is_duplicated() & (pl.col("key") != "")).to_series()
    if not contested.any():
        return rows
    rivals = rows.filter(contested)
    rivals = rivals.with_columns(version=version(feed, rivals))
    newest = rivals.filter(pl.col("version") == pl.col("version").max().over(same)).drop("version")
    clash = pl.col("cells").n_unique().over(same) > 1
    clashing = newest.filter(clash)
    arrivals.reject(
        clashing.with_columns(
            fault=pl.lit("another row has the same key and other values; set `version` to choose"),
            column_name=pl.lit(feed.source.row_key[0]),
        )
    )
    winners = newest.filter(~clash).unique(same)
    feed.tally.unchanged += len(rivals) - len(winners) - len(clashing)
    return pl.concat([rows.filter(~contested), winners])
