"""Each command as a whole process, and the API's functions, on a synthetic hospital.

A function that only does what a command does is timed by that command.
"""

import shutil
import subprocess
import sys
import time
from importlib.resources import files
from pathlib import Path

import polars as pl

import oncochart
from benchmarks.harness import Bench, Cells, settle, timed_process
from etl.demo.hospital import write_hospital

# Not the demo's seed.
SEED = 11
COHORT = '"Breast cancer" and ER = negative and "Tumour size" > 2 cm'
NIGHT = "etl run exports/hospital.toml"
COMMANDS = {
    "`--help`": "--help",
    "a night with no change": NIGHT,
    "`etl status`": "etl status",
    "`etl rejects`": "etl rejects",
    "`etl waiting`": "etl waiting",
    "`etl values`": "etl values",
    "`etl disagreements`": "etl disagreements",
    "`etl draft`": "etl draft exports/his/patients.csv exports/his/labs.csv",
    "`ontology search`": "ontology search breast",
    "`ontology tree`": "ontology tree",
    "`cohort`": f"cohort '{COHORT}'",
    "with attrition and breakdowns, saved": f"cohort '{COHORT}' --attrition --by age --by Stage --save c",
    "a sequence": "cohort 'recurrence within 2 years of surgery'",
    "`--why`": f"cohort '{COHORT}' --why {{patient}}",
    "export of everyone": "cohort everyone --export all.parquet",
    "export of the cohort's facts": "cohort 'cohort c' --facts --export facts.csv",
    "`saved list`": "saved list",
    "`saved refresh`": "saved refresh c",
    "`sql`": "sql 'SELECT patient_num FROM patient WHERE died' --save d --format csv",
    "`saved delete`": "saved delete d",
    "`biobank pick`": """biobank pick "SELECT * FROM cohort_member WHERE cohort = 'c'" """,
    "`casebase build`": "casebase build graded --label Grade",
    "`casebase list`": "casebase list",
    "`casebase delete`": "casebase delete graded",
    "`similar`, building its index": "similar {patient}",
    "`similar`": "similar {patient}",
    "`similar --cohort`": "similar --cohort c",
    "`validate`, on the cohort": "validate --label Grade --cohort c",
    "`associate -x`": "associate -x 'Tumour size'",
    "`associate`, all pairs in the cohort, with a report": "associate --cohort c --report pairs.html",
    "`prepare`": "prepare --output prepared.parquet",
    "`extract`, a tenth of the MRI reports": "extract mri.csv --format csv",
    "`pirads train`, on those": "pirads train mri.csv --save model.json",
    "`pirads predict`, on those": "pirads predict model.json mri.csv --format csv",
    "`user add`": "user add bench --role researcher",
    "`user list`": "user list",
    "`user reset`": "user reset bench",
    "`user remove`": "user remove bench",
    "`db url`": "db url",
    "`db audit`": "db audit",
    "`db upgrade`": "db upgrade",
}
CHANGES = {
    "`etl withdraw`": "etl withdraw {record}",
    "`etl reinstate`": "etl reinstate {record}",
    "`db backup`": "db backup backup.zip",
    "`db restore`": "db restore backup.zip --replace",
    "`db stop`": "db stop",
}
# `w` is the warehouse, `p` a patient, `some` 100 patients, and `table` has five columns of everyone.
CALLS = {
    "`cohort().count`": f"w.cohort('{COHORT}').count",
    "`cohort().members`": "w.cohort('female').members(0, 50)",
    "`masked_counts`": f"w.masked_counts('bench', '{COHORT}', by=['Stage'])",
    "`patient`": "w.patient(p)",
    "`steward.reports`": "w.steward.reports(p)",
    "`outcomes`": "w.outcomes(some)",
    "`save`": "w.save('some', some)",
    "`variables`": "w.variables(['ER', 'Tumour size'])",
    "`similar`, in Python": "w.similar(p)",
    "`CaseBase.fit` and `nearest`": "oncochart.CaseBase.fit(table, label='GRADE').nearest(table[:100])",
    "`mine`": "oncochart.mine(*table.select('KI67', 'TUMOUR_SIZE').drop_nulls())",
}
CALLER = """
import sys, time, oncochart, polars
w, p, call = oncochart.open(), int(sys.argv[1]), sys.argv[2]
some = [n for (n,) in w.sql("SELECT patient_num FROM patient_dimension LIMIT 100").rows]
table = polars.read_parquet("all.parquet", columns=["GRADE", "ER", "PR", "KI67", "TUMOUR_SIZE"])
eval(call)
start = time.perf_counter()
eval(call)
print(time.perf_counter() - start)
"""
SIZES = """
SELECT (SELECT count(*) FROM observation_fact), pg_total_relation_size('observation_fact'),
       pg_database_size(current_database())
"""
SOMEONE = """
SELECT patient_num, patient_ide FROM patients_with('ER') JOIN identity.patient_mapping USING (patient_num)
ORDER BY patient_ide LIMIT 2
"""


def measure(bench: Bench, patients: int) -> Cells:
    with bench.place(str(patients)) as url:
        steward = oncochart.open().steward
        if not Path("exports").exists():
            write_hospital(Path("exports"), patients, SEED)
            shutil.copy(str(files("etl.demo") / "hospital.toml"), "exports")
            yield from bench.commands({"first load": NIGHT})
            settle(url)
            ((facts, table, whole),) = steward.sql(SIZES).rows
            yield "facts", f"{facts:,}"
            yield "bytes a fact: its table and indexes; all", f"{table // facts}; {whole // facts}"
        else:
            settle(url)
        pl.read_csv("exports/radiology/reports.csv").gather_every(10).write_csv("mri.csv")
        (patient, _), (_, record) = steward.sql(SOMEONE).rows
        yield from bench.commands(COMMANDS, patient=patient)
        for name, call in CALLS.items():
            if bench.only.search(name):
                command = [sys.executable, "-c", CALLER, str(patient), call]
                yield name, str(timed_process(command, times_itself=True))
        if bench.only.search(name := "`serve`, until it gives its link"):
            yield name, f"{serve():.2f} s"
        if bench.only.search(name := "a night that corrects 1% of the laboratory values"):
            correct(Path("exports/his/labs.csv"))
            yield from bench.commands({name: NIGHT})
        yield from bench.commands(CHANGES, record=record)


def serve() -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "oncochart", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert b"token=" in server.stdout.readline()
        seconds = time.perf_counter() - start
        server.terminate()
    return seconds


def correct(path: Path) -> None:
    value = pl.col("value")
    corrected = (value.cast(pl.Float64, strict=False) + 1).round(2).cast(pl.String)
    chosen = pl.int_range(pl.len()) % 100 == 0
    rows = pl.read_csv(path, infer_schema=False)
    rows.with_columns(pl.coalesce(pl.when(chosen).then(corrected), value)).write_csv(path)
