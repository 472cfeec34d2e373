"""Takes out what was worked out from rows that have gone, or that must be worked out again."""

import polars as pl

from etl.load import ledger
from etl.load.context import Run
from etl.load.feed import Feed
from etl.load.registry import NOBODY

# Each table that is filled from rows, and what must be reconciled when it changes.
DERIVED = {
    "observation_fact": "patient",
    "identity.withheld_fact": None,
    "identity.report": "report",
    "identity.patient_statement": "patient",
    "identity.visit_statement": "visit",
    "identity.specimen_statement": "specimen",
    "identity.row_problem": None,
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
    for table, dimension in DERIVED.items():
        concept = "d.concept_cd" if table.endswith("_fact") else "NULL"
        gone = run.session.frame(
            f"DELETE FROM {table} d {condition} RETURNING d.patient_num, {concept}",
            {"patient_num": pl.Int32, "concept": pl.String},
            parameters or None,
        )
        run.concepts.update(gone["concept"].drop_nulls().unique())
        if dimension:
            run.touch(dimension, gone["patient_num"])
        if table == "observation_fact":
            run.summary.facts_removed += len(gone)
