"""Writes the synthetic hospital's export, a chunk of patients at a time."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator

from etl.demo.biobank import specimen_table
from etl.demo.course import add_course, draw_treatments
from etl.demo.diagnoses import draw_diagnoses
from etl.demo.draws import as_date, named
from etl.demo.labs import draw_labs
from etl.demo.people import draw_people
from etl.demo.reports import report_tables
from etl.demo.tumours import add_tumours, registry_table
from etl.demo.visits import draw_visits

CHUNK_PATIENTS = 25_000
REFUSAL_RATE = 0.02

_README = """\
Everything in this folder is synthetic. oncochart made it up from random numbers (seed {seed}).
No name, record number, report or specimen belongs to a real person, and the relations between
the variables were put there by design: they are no evidence about cancer.

{patients} patients consent to research. The others refuse, and must not reach the warehouse.

his/        patients, consent, visits, diagnoses, laboratory results, treatments and recurrences
registry/   one tumour a patient
pathology/  reports, the only source of TNM, stage group and tumour size
radiology/  prostate MRI reports, the only source of PI-RADS
biobank/    samples and their aliquots
truth/      what each report states, to check a reader against; no hospital exports this
"""


def write_hospital(folder: Path, patients: int = 7000, seed: int = 0) -> None:
    """Writes the CSV files of a hospital where `patients` consent and about 2% more refuse.

    The same arguments give the same bytes. Files from an earlier call are replaced.
    """
    if patients < 1:
        raise ValueError(f"the hospital needs at least 1 patient, not {patients}")
    if seed < 0:
        raise ValueError(f"the seed must be 0 or more, not {seed}")
    folder.mkdir(parents=True, exist_ok=True)
    readme = _README.format(patients=patients, seed=seed)
    (folder / "README.txt").write_text(readme, encoding="utf-8", newline="\n")
    written = 0
    for chunk, start in enumerate(range(0, patients, CHUNK_PATIENTS)):
        rng = np.random.default_rng([seed, chunk])
        consenting = min(CHUNK_PATIENTS, patients - start)
        people = draw_people(rng, written + 1, consenting, round(consenting * REFUSAL_RATE))
        for name, table in _tables(rng, people).items():
            path = folder / name
            path.parent.mkdir(exist_ok=True)
            with path.open("ab" if chunk else "wb") as file:
                table.write_csv(file, include_header=not chunk)
        written += len(people)


def _tables(rng: Generator, people: pl.DataFrame) -> dict[str, pl.DataFrame]:
    cases = add_course(rng, add_tumours(rng, people))
    treatments = draw_treatments(rng, cases)
    visits = draw_visits(rng, cases, treatments)
    treatments = treatments.join(
        visits.select("number", "visit_id", kind="purpose"),
        on=["number", "kind"],
        maintain_order="left",
    )
    at_visit = ("mrn", "visit_id", as_date("admitted").alias("date"))
    return {
        "his/patients.csv": cases.select(
            *("mrn", "family_name", "given_name", "sex"),
            birth_date=as_date("born"),
            vital_status=named(["dead", "alive"], cases["died"].is_null().to_numpy()),
            death_date=as_date("died"),
            last_contact=as_date("last_contact"),
        ),
        "his/consent.csv": cases.select(
            "mrn",
            decision=named(["no", "yes"], cases["consents"].to_numpy()),
            signed_on=as_date("first_seen"),
        ),
        "his/visits.csv": visits.select(
            "visit_id",
            "mrn",
            as_date("admitted"),
            as_date("discharged"),
            pl.col("setting").alias("class"),
        ),
        "his/diagnoses.csv": draw_diagnoses(rng, cases, visits).select(
            *at_visit, "icd10", "certainty"
        ),
        "his/labs.csv": draw_labs(rng, cases, visits).select(*at_visit, "test", "value", "unit"),
        "his/treatments.csv": treatments.select(
            "mrn", "visit_id", as_date("start"), as_date("end"), "kind", "drug"
        ),
        "his/events.csv": _events(cases),
        "registry/tumours.csv": registry_table(rng, cases),
        "biobank/specimens.csv": specimen_table(rng, cases),
        **report_tables(rng, cases),
    }


def _events(cases: pl.DataFrame) -> pl.DataFrame:
    events = pl.concat(
        cases.select("number", "mrn", date=as_date(column), event=pl.lit(event))
        for column, event in (("local", "local recurrence"), ("distant", "distant metastasis"))
    )
    return events.drop_nulls("date").sort("number", "date").drop("number")
