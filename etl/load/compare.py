"""Compares what a source says tonight with its stored rows, and stores the difference."""

from collections.abc import Iterable

import polars as pl

from etl.load import keys, ledger
from etl.load.context import Run
from etl.load.feed import Feed

FOUND = {"record_num": pl.Int32, "row_num": pl.Int64, "place": pl.String, "cells": pl.String}
DIGESTS = {"record_num": pl.Int32, "digest": pl.Int64}


def apply_snapshot(run: Run, feed: Feed, batches: Iterable[pl.DataFrame]) -> None:
    session, number = run.session, feed.number
    had_rows = feed.rows_stored > 0
    stored = session.frame(
        "SELECT record_num, digest FROM identity.source_digest WHERE source_num = %s",
        DIGESTS,
        [number],
    )
    if had_rows and stored.is_empty():  # it was a stream of changes until now
        stored = session.frame(
            f"SELECT DISTINCT record_num, 0 FROM {ledger.TABLE} WHERE source_num = %s",
            DIGESTS,
            [number],
        )
    # Their rows are compared even if unchanged, to keep the line numbers of rejects true.
    troubled = session.frame(
        """SELECT DISTINCT record_num FROM identity.row_problem
           WHERE sourcesystem_cd = %s AND reason IS NOT NULL""",
        {"record_num": pl.Int32},
        [feed.name],
    )["record_num"].drop_nulls()
    present, renewed = [stored.clear()], [stored.clear()]
    for rows in batches:
        feed.tally.unchanged += int(rows["deleted"].sum())
        rows = permitted(run, feed, rows.filter(~pl.col("deleted")))
        # Another version of Polars may hash otherwise. That costs one night a full comparison.
        digests = rows.group_by("record_num").agg(
            digest=pl.col("cells").hash().reinterpret(signed=True).sum()
        )
        present.append(digests)
        if had_rows:
            same = digests.join(stored, list(DIGESTS)).filter(
                ~pl.col("record_num").is_in(troubled.implode())
            )
            digests = digests.join(same, "record_num", how="anti")
            rows = rows.join(digests, "record_num", how="semi", maintain_order="left")
            old = rows_of(run, feed, digests.join(stored, "record_num", how="semi"))
            rows = _exchange(run, feed, rows, old, troubled)
        renewed.append(digests)
        ledger.add(run, feed, rows)
    vanished = stored.join(pl.concat(present), "record_num", how="anti")
    ledger.remove(run, feed, rows_of(run, feed, vanished))
    fresh = pl.concat(renewed).sort("record_num")
    if had_rows:
        session.later(
            "DELETE FROM identity.source_digest WHERE source_num = %s AND record_num = ANY (%s::int[])",
            [number, ledger.array(pl.concat([fresh, vanished])["record_num"])],
        )
    run.bulk.copy("identity.source_digest", fresh.with_columns(source_num=number))


def apply_changes(run: Run, feed: Feed, batches: Iterable[pl.DataFrame]) -> None:
    had_rows = feed.rows_stored > 0
    for rows in batches:
        count, effective = len(rows), 0
        if had_rows:
            old = rows_with_keys(run, feed, rows)
            both = rows.with_columns(version=keys.version(feed, rows)).join(
                old.select(
                    "key",
                    "record_num",
                    "cells",
                    version=keys.version(feed, ledger.unpacked(feed, old)),
                ),
                "key",
                suffix="_old",
            )
            same = (pl.col("cells") == pl.col("cells_old")) & (
                pl.col("record_num") == pl.col("record_num_old")
            )
            stale = pl.col("version").is_finite() & (pl.col("version") < pl.col("version_old"))
            idle = both.filter((same & ~pl.col("deleted")) | stale)
            if feed.remapped:  # Every stored row is worked out again, and counted then.
                count -= len(idle.filter(same))
            rows = rows.join(idle, "key", how="anti", maintain_order="left")
            ledger.remove(run, feed, old.join(idle, "key", how="anti"))
            effective = len(rows.filter("deleted").join(old, "key", how="semi"))
        standing = rows.filter(~pl.col("deleted"))
        feed.tally.loaded += effective
        feed.tally.unchanged += count - len(standing) - effective
        ledger.add(run, feed, permitted(run, feed, standing))


def permitted(run: Run, feed: Feed, rows: pl.DataFrame) -> pl.DataFrame:
    """The rows of refused patients are not stored. A gate's are needed to decide who those are."""
    if feed.is_gate or not run.registry.refused:
        return rows
    kept = rows.filter(~pl.col("record_num").is_in(list(run.registry.refused)))
    feed.tally.without_consent += len(rows) - len(kept)
    return kept


def _exchange(
    run: Run, feed: Feed, new: pl.DataFrame, old: pl.DataFrame, troubled: pl.Series
) -> pl.DataFrame:
    """Remove the old rows that have no twin among the new, and return the new that have none."""
    same = ["record_num", "print"]
    new, old = _printed(new), _printed(old)
    twins = new.select(*same, "file_num", "line").join(old.select(*same, "row_num"), same)
    ledger.remove(run, feed, old.join(twins, same, how="anti"))
    shifted = twins.filter(pl.col("record_num").is_in(troubled.implode()))
    if len(shifted):
        run.session.stage("shifted", shifted.select("row_num", "file_num", "line"))
        run.session.later(
            """UPDATE identity.row_problem p SET file_num = s.file_num, line = s.line FROM shifted s
               WHERE p.row_num = s.row_num AND (p.file_num, p.line) <> (s.file_num, s.line)"""
        )
    return new.join(twins, same, how="anti", maintain_order="left").drop("print")


def _printed(rows: pl.DataFrame) -> pl.DataFrame:
    """Each row with a fingerprint. Identical rows get consecutive ones."""
    prints = rows["cells"].hash()
    if prints.n_unique() < len(prints):
        again = (~prints.is_first_distinct()).arg_true()
        repeats = prints.gather(again).to_frame()
        counted = pl.col("cells") + pl.int_range(1, pl.len() + 1, dtype=pl.UInt64).over("cells")
        prints.scatter(again, repeats.select(counted).to_series())
    return rows.with_columns(print=prints)


def rows_of(run: Run, feed: Feed, records: pl.DataFrame) -> pl.DataFrame:
    if records.is_empty():
        return pl.DataFrame(schema=FOUND)
    return run.session.frame(
        f"""SELECT record_num, row_num, ctid, cells FROM {ledger.TABLE}
            WHERE source_num = %s AND record_num = ANY (%s::int[])""",
        FOUND,
        [feed.number, ledger.array(records["record_num"].sort())],
    )


def rows_with_keys(run: Run, feed: Feed, rows: pl.DataFrame) -> pl.DataFrame:
    run.session.stage("arriving", rows.select("key"))
    return run.session.frame(
        f"""SELECT record_num, row_num, r.ctid, cells, r.key
            FROM (SELECT key, hashtextextended(key, %(n)s) AS hash FROM arriving ORDER BY 2) a,
            LATERAL (SELECT *, ctid FROM {ledger.TABLE}
                     WHERE hashtextextended(key, source_num::bigint) = a.hash AND key IS NOT NULL
                     OFFSET 0) r
            WHERE r.source_num = %(n)s AND r.key = a.key""",
        {**FOUND, "key": pl.String},
        {"n": feed.number},
    )
