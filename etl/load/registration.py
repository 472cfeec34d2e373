"""Decides which patients are known, and the index date that their offsets count from."""

from typing import Any

import polars as pl

from etl.load import ledger
from etl.load.context import Run
from etl.load.feed import Feed
from etl.mapping.people import map_registration

KNOWN: dict[Any, Any] = {"patient_num": pl.Int32, "index_date": pl.Datetime("us")}


def settle_registration(run: Run) -> None:
    feeds = [feed for feed in run.feeds if feed.source.patients]
    known = pl.concat(
        [pl.DataFrame(schema=KNOWN), *(part for feed in feeds for part in _known(run, feed))]
    )
    standing = (
        known.group_by("patient_num").agg(pl.col("index_date").min()).with_columns(registered=True)
    )
    registry = run.registry
    registry.update("patient_num", standing, registered=pl.lit(False), index_date=pl.lit(None))
    # As many rows as last night can still be other patients, say with leading zeros lost.
    lost = len(registry.moved().filter(pl.col("registered_before") & ~pl.col("registered")))
    if lost:
        run.summary.notes.append(
            f"Patients whom the sources no longer list, and who are removed: {lost:,}."
        )
    read = [feed.name for feed in run.feeds if feed.was_read and (feed in feeds or feed.is_gate)]
    if lost and not run.may_lose_patients:
        before = int(registry.before["registered"].sum())
        run.check_loss(read[-1] if read else run.config.name, before, before - lost, "patients")


def _known(run: Run, feed: Feed) -> list[pl.DataFrame]:
    part = feed.source.patients
    assert part
    allowed = run.registry.standing(feed.recipe.needs_consent).filter("allowed")
    if not any(part.fields()):
        records = run.staging.session.frame(
            f"SELECT DISTINCT record_num FROM {ledger.TABLE} WHERE source_num = %s",
            {"record_num": pl.Int32},
            [feed.number],
        )
        named = records.join(allowed, "record_num")
        return [named.select("patient_num", index_date=pl.lit(None, KNOWN["index_date"]))]
    return [
        map_registration(feed.cells(rows.join(allowed, "record_num")), part).select(list(KNOWN))
        for rows in ledger.read(run, feed)
    ]
