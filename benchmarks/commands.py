"""The time and peak memory of the commands, each as a whole process, on synthetic hospitals.

    python -m benchmarks.commands [PATIENTS...]

Each command is a thin layer on one function of the API, so this times those too. The server's own
memory is not counted. The last rows give the warehouse's size.
"""

import os
import shlex
import shutil
import sys
import tempfile
from collections import defaultdict
from contextlib import chdir
from importlib.resources import files
from pathlib import Path

import oncochart
from benchmarks.harness import empty_warehouse, settle, timed_process
from etl.demo.hospital import write_hospital

COHORT = """'"Breast cancer" and ER = negative and "Tumour size" > 2 cm'"""
COMMANDS = {
    "`--help`": "--help",
    "first load": "etl run {config}",
    "a night with no change": "etl run {config}",
    "`etl status`": "etl status",
    "`etl disagreements`": "etl disagreements",
    "`ontology search`": "ontology search breast",
    "`ontology tree`": "ontology tree",
    "`cohort`": f"cohort {COHORT}",
    "with attrition and breakdowns, saved": f"cohort {COHORT} --attrition --by age --by Stage --save c",
    "a sequence": "cohort 'recurrence within 2 years of surgery'",
    "`--why`": f"cohort {COHORT} --why {{patient}}",
    "export of everyone": "cohort everyone --export all.parquet",
    "export of a cohort's facts": "cohort 'cohort c' --facts --export facts.csv",
    "`sql`": "sql 'SELECT died, count(*) FROM patient GROUP BY 1'",
    "`similar`, building its index": "similar {patient}",
    "`similar`": "similar {patient}",
    "`similar --cohort`": "similar --cohort c",
    "`validate`, on the cohort": "validate --label Grade --cohort c",
    "`associate -x`": "associate -x 'Tumour size'",
    "`associate`, all pairs in the cohort": "associate --cohort c",
    "`biobank pick`": """biobank pick "SELECT * FROM cohort_member WHERE cohort = 'c'" """,
    "`db backup`": "db backup backup.zip",
    "`db restore`": "db restore backup.zip --replace",
}
SIZES = """
SELECT (SELECT count(*) FROM observation_fact), pg_total_relation_size('observation_fact'),
       pg_database_size(current_database())
"""


def measure(patients: int) -> dict[str, str]:
    cells, patient = {}, None
    with empty_warehouse() as (home, url), tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["ONCOCHART_HOME"] = str(home)
        write_hospital(exports := Path(folder) / "exports", patients)
        config, warehouse = (
            shutil.copy(str(files("etl.demo") / "hospital.toml"), exports),
            oncochart.open(home),
        )
        for name, command in COMMANDS.items():
            words = shlex.split(command.format(config=config, patient=patient))
            timing = timed_process([sys.executable, "-m", "oncochart", *words])
            cells[name] = f"{timing.seconds:.2f} s, {timing.megabytes:,.0f} MB"
            print(patients, name, cells[name], file=sys.stderr, flush=True)
            if name == "first load":
                settle(url)
                ((patient,),) = warehouse.sql(
                    "SELECT min(patient_num) FROM patients_with('ER')"
                ).rows
                ((facts, table, whole),) = warehouse.steward.sql(SIZES).rows
    return cells | {
        "facts": f"{facts:,}",
        "bytes a fact: its table and indexes; the whole database": f"{table // facts}; {whole // facts}",
    }


def main() -> None:
    sizes, rows = [int(one) for one in sys.argv[1:]] or [7_000, 100_000], defaultdict(list)
    for patients in sizes:
        for name, cell in measure(patients).items():
            rows[name].append(cell)
    print("| patients |", *(f"{size:,} |" for size in sizes), "\n|---" + "|---" * len(sizes) + "|")
    for name, cells in rows.items():
        print(f"| {name} |", *(f"{cell} |" for cell in cells))


if __name__ == "__main__":
    main()
