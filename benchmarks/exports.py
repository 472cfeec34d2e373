"""A long table of facts, as a hospital would export it, and one night's changes to it."""

from pathlib import Path

import numpy as np
import polars as pl

FACTS_A_PATIENT = 30
VISITS_A_PATIENT = 6
CONCEPTS = 2000
CHUNK = 1_000_000

CONFIG = """
consent = "consent"
synthetic = true

[sources.consent]
path = "patients.csv"
patient = "mrn"
consent = {{ status = "consent" }}
patients = {{ sex = "sex", birth_date = "born" }}

[sources.facts]
{reading}
patient = "mrn"
visit = "visit"
date = "date"
facts = [{{ system = "LAB", code = "code", value = "value", unit = "unit" }}]
"""
SNAPSHOT = 'path = "snapshot.csv"'
CHANGES = 'path = "changes/*.csv"\nmode = "changes"\nkey = "id"\ndeleted = "deleted"'


def facts(first: int, count: int, patients: int, seed: int) -> pl.DataFrame:
    """Rows in no order of patient or date. Half of the concepts have a number."""
    random = np.random.default_rng([seed, first])
    patient = random.integers(0, patients, count)
    visit = patient * VISITS_A_PATIENT + random.integers(0, VISITS_A_PATIENT, count)
    concept = (CONCEPTS * random.random(count) ** 2).astype(int)
    numbers = pl.DataFrame(
        {
            "id": np.arange(first, first + count),
            "patient": patient,
            "visit": visit,
            "day": 14_000 + visit * 7919 % 5000,
            "concept": concept,
            "value": random.gamma(2, 20, count).round(2),
        }
    )
    measured = pl.col("concept") % 2 == 0
    return numbers.select(
        "id",
        mrn=pl.col("patient").cast(pl.String).str.zfill(8),
        visit=pl.format("V{}", "visit"),
        date=pl.col("day").cast(pl.Date),
        code=pl.format("{}-{}", pl.col("concept") + 10_000, pl.col("concept") % 10),
        value=pl.when(measured).then("value"),
        unit=pl.when(measured).then(pl.lit("mg/dL")),
        deleted=pl.lit(None, pl.String),
    )


def write(folder: Path, count: int, seed: int = 0, facts_a_patient: int = FACTS_A_PATIENT) -> None:
    """patients.csv, first.csv, and the next night both as second.csv and as night.csv.

    The night corrects, deletes and adds a third of 1% of the rows each, scattered at random.
    """
    patients = count // facts_a_patient
    number = pl.int_range(patients)
    pl.select(
        mrn=number.cast(pl.String).str.zfill(8),
        sex=pl.when(number % 2 == 0).then(pl.lit("F")).otherwise(pl.lit("M")),
        born=(number * 31 % 20_000 - 14_000).cast(pl.Date),
        consent=pl.lit("yes"),
    ).write_csv(folder / "patients.csv")
    random = np.random.default_rng(seed)
    night = []
    with (folder / "first.csv").open("wb") as first, (folder / "second.csv").open("wb") as second:
        for start in range(0, count, CHUNK):
            rows = facts(start, min(CHUNK, count - start), patients, seed)
            rows.write_csv(first, include_header=not start)
            fate = pl.Series(random.integers(0, 300, len(rows)))
            corrected = rows.filter(fate == 0).with_columns(pl.col("date") + pl.duration(days=1))
            night += [corrected, rows.filter(fate == 1).with_columns(deleted=pl.lit("yes"))]
            pl.concat([rows.filter(fate > 1), corrected]).write_csv(
                second, include_header=not start
            )
        added = facts(count, count // 300, patients, seed)
        added.write_csv(second, include_header=False)
    pl.concat([*night, added]).write_csv(folder / "night.csv")
    (folder / "snapshot.toml").write_text(CONFIG.format(reading=SNAPSHOT))
    (folder / "changes.toml").write_text(CONFIG.format(reading=CHANGES))


def write_ready(folder: Path) -> Path:
    """first.csv as the peers get it: already in i2b2's columns, with nothing left to work out."""
    pl.scan_csv(folder / "first.csv", schema_overrides={"mrn": pl.Int32}).select(
        encounter_num=pl.col("visit").str.slice(1),
        patient_num="mrn",
        concept_cd="LAB:" + pl.col("code"),
        start_date="date",
        instance_num="id",
        valtype_cd=pl.when(pl.col("value").is_not_null()).then(pl.lit("N")),
        tval_char=pl.when(pl.col("value").is_not_null()).then(pl.lit("E")),
        nval_num="value",
        units_cd="unit",
    ).sink_csv(folder / "ready.csv")
    return folder / "ready.csv"
