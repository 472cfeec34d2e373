"""Gives facts that collide on i2b2's key instance numbers of their own."""

from typing import Any

import polars as pl

from etl.load.context import Run

OBSERVATION: dict[Any, Any] = {
    "patient_num": pl.Int32,
    "concept_cd": pl.String,
    "modifier_cd": pl.String,
    "start_date": pl.Datetime("us"),
    "encounter_num": pl.Int32,
}
KEY = {**OBSERVATION, "instance_num": pl.Int32}
FACT_TABLES = ("observation_fact", "identity.withheld_fact")


def number_instances(run: Run, facts: pl.DataFrame) -> pl.DataFrame:
    """The facts in the order of the key. Each keeps the `instance_num` that it asks for if that is
    free, and otherwise takes the next after the highest. Stored facts are never renumbered."""
    stored = _stored(run, facts)
    both = pl.concat([stored, facts], how="diagonal") if len(stored) else facts
    varying = [name for name in KEY if not (both[name] == both[name][0]).all()] or ["patient_num"]
    ties = [name for name in ("row_num", "tumour_number") if name in both.columns]
    both = both.sort([*varying, *ties], nulls_last=False)
    repeats = pl.all_horizontal(pl.col(name) == pl.col(name).shift() for name in varying)
    taken = both.select(repeats.fill_null(False)).to_series()
    if taken.any():
        group = [name for name in varying if name != "instance_num"] or ["patient_num"]
        starts = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in group)
        numbered = both.select("instance_num", taken=taken, group=starts.cum_sum()).with_row_index()
        crowded = numbered.filter(pl.col("group").is_in(pl.col("group").filter("taken").implode()))
        moved = crowded.with_columns(
            new=(pl.col("instance_num").max() + pl.col("taken").cum_sum())
            .over("group")
            .cast(pl.Int32)
        ).filter("taken")
        both = both.with_columns(both["instance_num"].scatter(moved["index"], moved["new"]))
    return both.drop_nulls("row_num") if len(stored) else both


def _stored(run: Run, facts: pl.DataFrame) -> pl.DataFrame:
    tables = [table for table in FACT_TABLES if not run.bulk.was_empty(table)]
    if not tables:
        return pl.DataFrame(schema=KEY)
    run.session.stage("wanted", facts.select(list(OBSERVATION)).unique().sort("patient_num"))
    # Left to itself, the planner would scan every fact.
    selects = (
        f"""SELECT w.*, f.instance_num FROM wanted w, LATERAL (
                SELECT instance_num FROM {table} f
                WHERE f.patient_num = w.patient_num AND f.concept_cd = w.concept_cd
                  AND f.modifier_cd = w.modifier_cd AND f.start_date = w.start_date
                  AND f.encounter_num = w.encounter_num OFFSET 0) f"""
        for table in tables
    )
    return run.session.frame(" UNION ALL ".join(selects), KEY)
