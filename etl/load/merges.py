"""Decides which record numbers are one patient."""

from collections import defaultdict

import polars as pl

from etl.load import ledger
from etl.load.context import Run
from etl.mapping.people import map_merges
from warehouse.ontology.derived import reach


def settle_merges(run: Run) -> None:
    """Records that merges link, directly or not, take the number of the one that survives."""
    links: dict[int, list[int]] = defaultdict(list)
    retired = set()
    for feed in run.feeds:
        if not feed.source.merges:
            continue
        for rows in ledger.read(run, feed):
            merges = map_merges(
                feed.cells(rows.with_columns(patient_num="record_num")), feed.source.merges
            )
            into = run.registry.identify(
                merges["issuer"].fill_null(feed.source.authority),
                merges["into"],
                feed.recipe.keep_dates,
            )
            for old, new in zip(merges["record_num"], into["record_num"], strict=True):
                if old != new:
                    retired.add(old)
                    links[old].append(new)
                    links[new].append(old)
    patients: dict[int, int] = {}
    for record in links:
        if record not in patients:
            group = reach([record], links)
            patients |= dict.fromkeys(group, min(group, key=lambda one: (one in retired, one)))
    columns = {"record_num": pl.Int32, "patient_num": pl.Int32}
    merged = pl.DataFrame(list(patients.items()), columns, orient="row")
    run.registry.update("record_num", merged, patient_num=pl.col("record_num"))
