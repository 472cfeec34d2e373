"""Reconciles what rows say into one row for each patient, visit and specimen.

The rules are in the SQL files under `reconcile/`. Each acts on the patients in `touched`.
"""

from importlib.resources import files

import polars as pl

from etl.load.context import CANCER, Run
from warehouse.ontology.variables import OLDEST_AGE

DIMENSIONS = {"visit": "visit_dimension", "specimen": "specimen", "patient": "patient_dimension"}

# A fact from before the last contact cannot be the latest that is known of a patient.
OUTDATED = """
SELECT d.patient_num FROM dated d JOIN patient_dimension p USING (patient_num)
WHERE d.date_kind <> 'U' AND (d.date_kind = p.date_kind AND date < last_contact_date) IS NOT TRUE
"""
STORED_DATES = """
SELECT patient_num, date_kind, greatest(start_date, end_date) AS date
FROM touched JOIN observation_fact USING (patient_num)
UNION ALL
SELECT patient_num, date_kind, greatest(start_date, end_date)
FROM touched JOIN identity.withheld_fact USING (patient_num)
"""
UNUSED_READINGS = """
DELETE FROM identity.reading r USING touched t
WHERE r.patient_num = t.patient_num AND NOT EXISTS (
    SELECT FROM identity.report WHERE patient_num = r.patient_num AND digest = r.digest)
"""


def reconcile(run: Run, first_facts: bool) -> None:
    """`first_facts` says that the warehouse has no facts but this run's."""
    session, fact_dates = run.session, STORED_DATES
    if run.dated:
        session.stage("dated", pl.concat(run.dated))
        run.touch("patient", session.frame(OUTDATED, {"patient_num": pl.Int32})["patient_num"])
        if first_facts:  # then there is no need to read them all back
            fact_dates = "TABLE dated"
    # A visit or a specimen can be a patient's latest date.
    for patients in (*run.touched.get("visit", []), *run.touched.get("specimen", [])):
        run.touch("patient", patients)
    if _stage_touched(run, "report"):
        session.execute(UNUSED_READINGS)
    for dimension, table in DIMENSIONS.items():
        if count := _stage_touched(run, dimension):
            session.execute(
                f"DELETE FROM {table} d USING touched t WHERE d.patient_num = t.patient_num"
            )
            run.bulk.prepare(table, count)
            rule = files("etl.load").joinpath("reconcile", f"{dimension}.sql").read_text("utf-8")
            arguments = {"run": run.number, "oldest": OLDEST_AGE, "cancer": CANCER}
            session.execute(rule.format(fact_dates=fact_dates), arguments)
            run.bulk.finish(table)


def _stage_touched(run: Run, dimension: str) -> int:
    if dimension not in run.touched:
        return 0
    patients = pl.concat(run.touched[dimension]).unique().sort()
    run.session.stage("touched", patients.alias("patient_num").to_frame())
    return len(patients)
