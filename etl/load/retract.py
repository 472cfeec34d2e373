"""Takes out what was worked out from rows that have gone, or that must be worked out again."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from etl.load import ledger
from etl.load.context import Run
from etl.load.feed import Feed
from etl.load.registry import NOBODY

FACT = {
    "patient_num": pl.Int32,
    "concept_cd": pl.String,
    "date_kind": pl.String,
    "start_date": pl.Datetime("us"),
    "end_date": pl.Datetime("us"),
}
# The other tables that are filled from rows, and what must be reconciled when they change.
DERIVED = {
    "identity.report": "report",
    "identity.patient_statement": "patient",
    "identity.visit_statement": "visit",
    "identity.specimen_statement": "specimen",
}


def retract_source(run: Run, name: str) -> None:
    _delete(run, "WHERE d.sourcesystem_cd = %s AND d.row_num IS NOT NULL", [name])


def retract_patients(run: Run, patients: pl.Series) -> None:
    if len(patients):
        condition = "WHERE d.patient_num = ANY (%s::int[]) AND d.row_num IS NOT NULL"
        _delete(run, condition, [ledger.array(patients)])


def retract_rows(run: Run, feeds: list[Feed]) -> None:
    removed = [rows for feed in feeds if not feed.remapped for rows in feed.removed]
    if not removed:
        return
    before = run.registry.before.select("record_num", "patient_num")
    rows = pl.concat(removed).join(before, "record_num", "left")
    run.session.stage(
        "gone", rows.select(pl.col("patient_num").fill_null(NOBODY), "row_num").sort("patient_num")
    )
    _delete(run, "USING gone g WHERE d.patient_num = g.patient_num AND d.row_num = g.row_num", [])


def _delete(run: Run, condition: str, parameters: list[str]) -> None:
    def delete(table: str, columns: Mapping[str, Any]) -> pl.DataFrame:
        returned = ", ".join(f"d.{name}" for name in columns)
        statement = f"DELETE FROM {table} d {condition} RETURNING {returned}"
        return run.session.frame(statement, columns, parameters)

    gone = delete("observation_fact", FACT)
    run.summary.facts_removed += len(gone)
    run.facts_changed(gone)
    run.postings.went(gone)
    run.facts_changed(delete("identity.withheld_fact", FACT))
    for table, dimension in DERIVED.items():
        run.touch(dimension, delete(table, {"patient_num": pl.Int32})["patient_num"])
    run.session.execute(f"DELETE FROM identity.row_problem d {condition}", parameters)
