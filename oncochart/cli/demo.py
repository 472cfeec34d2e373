"""A tour on a synthetic hospital."""

import os
import shlex
import shutil
from importlib.resources import files
from pathlib import Path
from typing import Annotated

from typer import Option

import oncochart
from oncochart.cli import options
from oncochart.cli.output import Format, note, progress, show

COHORT = "triple negative"
TRIPLE_NEGATIVE = """SELECT * FROM patients_with('ER:negative')
INTERSECT SELECT * FROM patients_with('PR:negative')
INTERSECT SELECT * FROM patients_with('HER2:negative')"""
BY_STAGE = """
SELECT split_part(concept, ':', 2) AS stage, count(*) AS patients,
       round(avg(age_at_index)) AS mean_age, count(*) FILTER (WHERE died) AS deaths
FROM cohort_member JOIN patient USING (patient_num) JOIN patient_concept USING (patient_num)
WHERE cohort = %s AND concept IN ('STAGE:I', 'STAGE:II', 'STAGE:III', 'STAGE:IV')
GROUP BY 1 ORDER BY 1"""
COMPARED = ["age", "STAGE", "TUMOUR_SIZE", "GRADE", "ER", "HER2", "KI67"]


def demo(
    patients: Annotated[
        int, Option(min=1, max=1_000_000, help="How many patients to invent.")
    ] = 7000,
    seed: Annotated[int, Option(min=0, help="Another seed makes another hospital.")] = 0,
    home: options.Home = None,
    db: options.Db = None,
) -> None:
    """Make a synthetic hospital, load it, and show a cohort, similar patients and associations."""
    from warehouse.home import default_home, find_home

    db = db or options.place["db"]
    home = home or options.place["home"]
    named = home or os.environ.get("ONCOCHART_HOME")
    home = find_home(home) if named else default_home("oncochart-demo")
    warehouse = oncochart.open(home, db)
    print("Everything here is SYNTHETIC. No patient is real.")
    exports = _load(warehouse, home, patients, seed)
    patient = _show_cohort(warehouse)
    if patients > 1:
        _show_similar(warehouse, patient)
        _heading("The strongest associations")
        pairs = warehouse.associate().drop_nulls("mic").head(8)
        show(pairs.select("x", "y", "n", "mic", "mas", "mev", "mcn", "q"), Format.table)

    _heading("Try next")
    place = f"--home {shlex.quote(str(home))}" + (" --db URL" if db else "")
    for command in (
        "serve",
        'sql "SELECT * FROM patient LIMIT 5"',
        "sql \"SELECT count(*) FROM patients_with('PIRADS:5')\"",
        f"similar {patient} --label STAGE",
        f"similar --cohort '{COHORT}'",
        "associate -x 'Tumour size'",
        "etl status",
        "db stop",
    ):
        print(f"oncochart {command} {place}")
    print(f"\nThe hospital's files and their configuration are in {exports}")


def _load(warehouse: "oncochart.Warehouse", home: Path, patients: int, seed: int) -> Path:
    from etl.config.file import read_config
    from etl.demo.hospital import write_hospital
    from oncochart.workers import processes
    from warehouse.errors import InputError
    from warehouse.home import private_folder

    if warehouse.sql("SELECT FROM warehouse_state WHERE NOT synthetic").rows:
        raise InputError(
            "This warehouse holds real data. Give the demo another --home, and no --db."
        )
    exports = private_folder(home, "synthetic-hospital")
    config = exports / "hospital.toml"
    with progress() as report, processes() as executor, processes() as aside:
        aside.submit(_compile)
        report("Inventing a hospital", 0, 0)
        write_hospital(exports, patients, seed)
        shutil.copyfile(str(files("etl.demo") / config.name), config)
        # An earlier demo's hospital, of another size or seed, is replaced.
        sources = list(read_config(config).sources)
        summary = warehouse.steward.run(
            config, allow_loss=sources, executor=executor, progress=report
        )
    read = {tally.source: tally.loaded + tally.unchanged for tally in summary.sources}
    facts, donors = warehouse.sql(
        "SELECT (SELECT count(*) FROM observation_fact), count(DISTINCT patient_num) FROM specimen"
    ).rows[0]
    _heading("The nightly load")
    print(
        f"{summary.patients:,} consenting patients, {read['visits']:,} visits, {facts:,} facts, "
        f"{read['pathology'] + read['radiology']:,} reports, {donors:,} biobank donors"
    )
    for line in summary.notes:
        note(line)
    return exports


def _show_cohort(warehouse: "oncochart.Warehouse") -> int:
    """Returns a patient to go on with."""
    members = warehouse.sql(TRIPLE_NEGATIVE, save=COHORT)
    _heading(f"A cohort: {len(members):,} patients with triple-negative breast cancer")
    print(TRIPLE_NEGATIVE, end="\n\n")
    show(warehouse.sql(BY_STAGE, [COHORT]), Format.table)
    best_recorded = """SELECT patient_num FROM observation_fact WHERE patient_num = ANY (%s) OR %s
                       GROUP BY 1 ORDER BY count(*) FILTER (WHERE valtype_cd = 'T') DESC, 1 LIMIT 1"""
    return int(
        warehouse.sql(best_recorded, [[row[0] for row in members.rows[:500]], not members]).rows[0][
            0
        ]
    )


def _show_similar(warehouse: "oncochart.Warehouse", patient: int) -> None:
    import polars as pl

    found = warehouse.similar(patient, k=5, lam=0.1)
    _heading(f"Patient {patient}, and the five most similar (λ = 0.1)")
    both = pl.concat([found.asked, found.table], how="diagonal")
    show(
        both.select("patient_num", "distance", *(name for name in COMPARED if name in both)),
        Format.table,
    )


def _compile() -> None:
    """On a new installation, this fills numba's cache while the load keeps one core idle."""
    import polars as pl

    table = pl.DataFrame(
        {"x": [float(n) for n in range(40)], "y": [n * n % 17 / 2 for n in range(40)]}
    )
    oncochart.associate(table)


def _heading(text: str) -> None:
    print(f"\n{text}\n{'=' * len(text)}", flush=True)
