"""Takes in a source whose rows come from messages. `etl/messages/rows.py` has the rule."""

from collections.abc import Iterator

import polars as pl

from etl.load import ledger
from etl.load.arrivals import Arrivals
from etl.load.compare import permitted, rows_of, rows_with_keys
from etl.load.context import Run
from etl.load.feed import Feed
from etl.load.registry import NOBODY
from etl.messages.reading import Reading
from etl.messages.rows import MARK, OPEN, SERIES, SHUT, UNTIMED
from etl.reading.inputs import Input
from etl.reading.table import cell

STATED = ["member", "stamp", "anywhere"]
JUDGED = ["record_num", "key", "cells", *STATED, "arrived"]


def take_in(run: Run, feed: Feed, inputs: list[Input], file_numbers: list[int]) -> None:
    arrivals, numbers = Arrivals(run, feed), pl.Series(file_numbers, dtype=pl.Int32)
    for chunk in _chunks(run, feed, inputs):
        cells = {cell(at): name for at, name in enumerate(feed.source.columns)}
        arrivals.add(chunk.select("line", "fault", **cells), numbers.gather(chunk["file"]))
    had_rows = feed.rows_stored > 0
    if had_rows:
        _settle_merged(run, feed)
    place = pl.col("file_num").replace_strict(
        file_numbers, range(1, len(inputs) + 1), return_dtype=pl.Int64
    )
    arrived = place * (1 << 32) + pl.col("line")
    movers = _movers(feed, arrivals, arrived)
    for batch in arrivals.batches(last_time=True):
        keyed = batch.with_columns(key=ledger.joined(feed, ["group"]), cells=ledger.packed(feed))
        new, old = _judged(feed, keyed, arrived), None
        if had_rows:
            old = rows_with_keys(run, feed, new.select("key").unique())
            old = old.filter(pl.col("row_num") < run.first_row_num)
        _exchange(run, feed, new, old, movers)


def _chunks(run: Run, feed: Feed, inputs: list[Input]) -> Iterator[pl.DataFrame]:
    """The first of a feed's sources to ask has the files read for all."""
    key = feed.source.feed, *(one.name for one in inputs)
    if key not in run.messages:
        sources = {one.part or "": one for one in run.config.sources.values() if one.feed == key[0]}
        reading = Reading(sources, run.config.all_variables)
        run.messages[key] = [
            (part, run.scratch.write(chunk))
            for part, chunk in reading.chunks([one.path for one in inputs if one.path])
        ]
        run.summary.notes += [note for note in reading.notes() if note not in run.summary.notes]
        run.summary.messages[feed.source.feed or ""] = {
            "read": dict(reading.rows.read),
            "not_mapped": dict(reading.rows.unmapped),
        }
    return (
        run.scratch.read(*place) for part, place in run.messages[key] if part == feed.source.part
    )


def _unpacked(feed: Feed, stored: pl.DataFrame) -> pl.DataFrame:
    return ledger.unpacked(feed, stored).with_columns(stored["cells"])


def _judged(feed: Feed, rows: pl.DataFrame, arrived: pl.Expr | None = None) -> pl.DataFrame:
    """`arrived` orders tonight's rows. Stored ones came before them all."""
    member, stamp, anywhere = (pl.col(cell(feed.columns.index(name))) for name in STATED)
    return rows.with_columns(
        member=member.fill_null(""),
        stamp=stamp,
        anywhere=anywhere.is_not_null(),
        arrived=pl.lit(0, pl.Int64) if arrived is None else arrived,
    )


def _exchange(
    run: Run, feed: Feed, new: pl.DataFrame, old: pl.DataFrame | None, movers: pl.DataFrame | None
) -> None:
    rivals = [new[JUDGED], *([] if movers is None else [movers])]
    if old is not None:
        rivals.insert(0, _judged(feed, _unpacked(feed, old))[JUDGED])
    stands = _standing(run, pl.concat(rivals))
    if old is not None:
        ledger.remove(run, feed, old.filter(~stands[: len(old)]))
        stands = stands[len(old) :]
    # A deletion that names no patient has done its work, and cannot be kept under one.
    kept = new.filter(stands[: len(new)], pl.col("record_num") != NOBODY).drop(JUDGED[3:])
    feed.tally.unchanged += len(new) - len(kept)
    ledger.add(run, feed, permitted(run, feed, kept))


def _standing(run: Run, rows: pl.DataFrame) -> pl.Series:
    """Of equal rows, the first stands."""
    records = run.registry.records
    owners = records.select("record_num", "patient_num").join(
        records.select(patient_num="record_num", issuer="patient_ide_source"), "patient_num"
    )
    rows = rows.with_row_index().join(owners, "record_num", "left", maintain_order="left")
    own = ["patient_num", "key"]
    rows = _with_series(_ranked(rows), own)
    stamp, member = pl.col("stamp"), pl.col("member")
    whole = member == ""
    shut, opened = (pl.when(member == one).then(stamp).max().over(own) for one in (SHUT, OPEN))
    is_open = shut.fill_null(0) <= opened.fill_null(0)
    ended_at = pl.max_horizontal(
        pl.when(whole).then(stamp).max().over(own),
        pl.when(whole & pl.col("anywhere")).then(stamp).max().over("issuer", "key"),
        pl.when(pl.col("record_num") == NOBODY).then(stamp).max().over("key"),
        0,
    )
    best = rows.filter(member.is_in([SHUT, OPEN]) | (is_open & (stamp >= ended_at))).sort(
        "stamp", "cells", "index", descending=[True, True, False]
    )
    return rows["index"].is_in(best.unique([*own, "member"], keep="first")["index"].implode())


def _ranked(rows: pl.DataFrame) -> pl.DataFrame:
    """With stamps as numbers from 1 up, the later the greater."""
    rank, untimed = pl.col("stamp").rank("dense"), pl.col("stamp").str.starts_with(UNTIMED)
    if not rows.select(untimed.any()).item():
        return rows.with_columns(rank)
    ranked = rows.with_columns(rank, era=pl.col("arrived") * untimed).sort("arrived", "stamp")
    eras = ranked.with_columns(pl.col("era").cum_max().over("key"))
    era = pl.col("era").rank("dense").cast(pl.Int64)
    return eras.with_columns(stamp=era * len(rows) + pl.col("stamp")).sort("index")


def _with_series(rows: pl.DataFrame, own: list[str]) -> pl.DataFrame:
    """Takes the time out of the members that are of no series."""
    pieces = pl.col("member").str.split_exact(MARK, 2).struct.rename_fields(["of", "time", "place"])
    by_time = (pl.col("time") == SERIES).any().over(*own, "of") | pl.col("place").is_null()
    return rows.with_columns(pieces.struct.unnest()).with_columns(
        member=pl.when(by_time).then("member").otherwise(pl.col("of") + MARK + pl.col("place"))
    )


def _movers(feed: Feed, arrivals: Arrivals, arrived: pl.Expr) -> pl.DataFrame | None:
    """Tonight's rows whose group has come under several patients, and so in several batches."""
    if feed.source.format != "fhir":
        return None

    def heads() -> Iterator[pl.DataFrame]:
        for batch in arrivals.batches():
            rows = _judged(feed, batch, arrived).filter(member="")
            yield rows.with_columns(key=ledger.joined(feed, ["group"]), cells=pl.lit(""))

    seen = [rows.select(pl.col("key").hash(), "record_num") for rows in heads()]
    if not seen:
        return None
    contested = pl.concat(seen).unique().filter(pl.col("key").is_duplicated())["key"].implode()
    if not contested.list.len().item():
        return None
    return pl.concat(rows.filter(pl.col("key").hash().is_in(contested))[JUDGED] for rows in heads())


def _settle_merged(run: Run, feed: Feed) -> None:
    """Two records that have just become one patient may each hold a version of one result."""
    moved = run.registry.moved().filter(pl.col("patient_num") != pl.col("patient_num_before"))
    old = rows_of(run, feed, run.registry.records.join(moved, "patient_num", how="semi"))
    if len(old):
        rows = _judged(feed, _unpacked(feed, old)).with_columns(key=ledger.joined(feed, ["group"]))
        ledger.remove(run, feed, old.filter(~_standing(run, rows[JUDGED])))
