"""The same patients as each kind of source, loaded into an empty warehouse.

Each has a sex, a birth date, and three laboratory values of one day. Or else a short report.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.harness import Bench, Cells

TESTS = ("718-7", "2160-0", "2345-7")
LOAD = "load --no-consent-required"
RUN = "etl run source.toml"
CONFIG = """
consent = "not required"

[sources.source]
{where}
patient = "mrn"
date = "date"
patients = {{ sex = "sex", birth_date = "born" }}
facts = [{facts}]
"""
REPORTS = """
consent = "not required"

[sources.source]
path = "reports"
format = "files"
patient = "name"
patients = {}
reports = { id = "path", text = "text" }
"""


def patients(count: int) -> pl.DataFrame:
    random = np.random.default_rng(11)
    return pl.DataFrame(
        {
            "mrn": 10_000_000 + random.permutation(count),
            "sex": pl.Series(["F", "M"])[random.integers(0, 2, count)],
            "born": pl.Series(random.integers(-10_000, 8_000, count)).cast(pl.Date),
            "date": pl.Series(random.integers(14_000, 19_000, count)).cast(pl.Date),
            **{test: random.gamma(9, 2, count).round(1) for test in TESTS},
        }
    )


def configured(where: str) -> str:
    facts = (f'{{ system = "LOINC", code = {{ constant = "{t}" }}, value = "{t}" }}' for t in TESTS)
    Path("source.toml").write_text(CONFIG.format(where=where, facts=", ".join(facts)))
    return RUN


def long(table: pl.DataFrame) -> pl.DataFrame:
    return table.unpivot(TESTS, index=["mrn", "date"], variable_name="code")


def csv(table: pl.DataFrame) -> str:
    table.write_csv("table.csv")
    return configured('path = "table.csv"')


def unconfigured(table: pl.DataFrame) -> str:
    table.write_csv("table.csv")
    return f"{LOAD} table.csv --id mrn"


def parquet(table: pl.DataFrame) -> str:
    table.write_parquet("table.parquet")
    return configured('path = "table.parquet"')


def excel(table: pl.DataFrame) -> str:
    table.write_excel("table.xlsx", column_formats={"mrn": "0"})
    return configured('path = "table.xlsx"')


def query(table: pl.DataFrame) -> str:
    with closing(sqlite3.connect("his.db")) as his, his:
        his.execute(f"CREATE TABLE results ({', '.join(map(json.dumps, table.columns))})")
        rows = table.cast({pl.Date: pl.String}).iter_rows()
        his.executemany(f"INSERT INTO results VALUES ({', '.join('?' * table.width)})", rows)
    return configured('url = "sqlite:///his.db"\nquery = "SELECT * FROM results"')


def i2b2(table: pl.DataFrame) -> str:
    Path("i2b2").mkdir()
    table.select(patient_num="mrn", sex_cd="sex", birth_date="born").write_csv(
        "i2b2/patient_dimension.csv"
    )
    long(table).select(
        encounter_num="mrn",
        patient_num="mrn",
        concept_cd="code",
        start_date="date",
        valtype_cd=pl.lit("N"),
        tval_char=pl.lit("E"),
        nval_num="value",
    ).write_csv("i2b2/observation_fact.csv")
    concepts = {"concept_path": [f"\\Tests\\{test}\\" for test in TESTS], "concept_cd": TESTS}
    pl.DataFrame(concepts).write_csv("i2b2/concept_dimension.csv")
    return f"{LOAD} i2b2 --as i2b2"


def i2b2_etl(table: pl.DataFrame) -> str:
    long(table).rename({"date": "start-date"}).write_csv("lab_facts.csv")
    concepts = {"path": [f"/Tests/{test}" for test in TESTS], "code": TESTS, "type": "float"}
    pl.DataFrame(concepts).write_csv("lab_concepts.csv")
    return f"{LOAD} . --as i2b2-etl"


def hl7(table: pl.DataFrame) -> str:
    with Path("results.hl7").open("w") as file:
        for mrn, sex, born, date, *values in table.iter_rows():
            file.write(
                f"MSH|^~\\&|LIS|GH|DW|GH|{date:%Y%m%d}||ORU^R01|{mrn}|P|2.5.1\r"
                f"PID|1||{mrn}^^^GH^MR||||{born:%Y%m%d}|{sex}\rOBR|1||F{mrn}|P^Panel|||{date:%Y%m%d}\r"
            )
            for test, value in zip(TESTS, values, strict=True):
                file.write(f"OBX||NM|{test}^^LN||{value}|g/L|||||F\r")
    return f"{LOAD} results.hl7 --as hl7"


def fhir(table: pl.DataFrame) -> str:
    Path("export").mkdir()
    own, coded = (
        pl.col("mrn").cast(pl.String),
        pl.struct(system=pl.lit("http://loinc.org"), code="code"),
    )
    table.select(
        resourceType=pl.lit("Patient"),
        id=own,
        identifier=pl.concat_list(pl.struct(value=own)),
        gender=pl.col("sex").replace({"F": "female", "M": "male"}),
        birthDate="born",
    ).write_ndjson("export/Patient.ndjson")
    long(table).select(
        resourceType=pl.lit("Observation"),
        id=pl.format("{}-{}", own, "code"),
        status=pl.lit("final"),
        subject=pl.struct(reference="Patient/" + own),
        code=pl.struct(coding=pl.concat_list(coded)),
        effectiveDateTime="date",
        valueQuantity=pl.struct("value", unit=pl.lit("g/L")),
    ).write_ndjson("export/Observation.ndjson")
    return f"{LOAD} export --as fhir"


def reports(table: pl.DataFrame) -> str:
    Path("reports").mkdir()
    for mrn, size in table.select("mrn", TESTS[0]).iter_rows():
        Path(f"reports/{mrn}.txt").write_text(f"Left breast: invasive carcinoma, {size} mm, pN0.")
    Path("source.toml").write_text(REPORTS)
    return RUN


def ontology(table: pl.DataFrame) -> str:
    """A term for every fifth patient, in a tree of eight branches."""
    Path("terms.obo").write_text(
        "".join(
            f"[Term]\nid: X:{n}\nname: disorder {n}\n" + f"is_a: X:{(n - 1) // 8}\n\n" * bool(n)
            for n in range(len(table) // 5)
        )
    )
    return "ontology load terms.obo"


KINDS = {
    "CSV": csv,
    "CSV, by `load`": unconfigured,
    "Parquet": parquet,
    "Excel": excel,
    "a query, of SQLite": query,
    "i2b2": i2b2,
    "i2b2-etl": i2b2_etl,
    "HL7 v2": hl7,
    "FHIR": fhir,
    "a folder of reports": reports,
    "`ontology load`, a term for every 5 patients": ontology,
}


def measure(bench: Bench, count: int) -> Cells:
    table = patients(count)
    for name, write in KINDS.items():
        if bench.only.search(name):
            with bench.place():
                yield from bench.commands({name: write(table)})
