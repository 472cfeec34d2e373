"""The warehouse works the same once its tables are partitioned as the manual says."""

import re
from contextlib import closing

import psycopg2

from schema.tables import metadata
from tests.etl.clinic import append, contents, edit, open_clinic
from tests.site import REPOSITORY


def test_patients_tables_are_keyed_by_patient():
    tables = [one for one in metadata.sorted_tables if not one.schema and "patient_num" in one.c]
    assert {one.name for one in tables if one.c.patient_num.primary_key} == {t.name for t in tables}


def test_nights_withdrawals_and_backups_on_partitions(clinic, new_site):
    parted = open_clinic(new_site())
    parted.run()
    recipe = re.search(r"(?s)```sql\n(.*?)```", (REPOSITORY / "docs/cluster.md").read_text())[1]
    with closing(psycopg2.connect(parted.steward.url())) as connection:
        connection.autocommit = True
        for table in ("observation_fact", "visit_dimension", "patient_dimension", "specimen"):
            connection.cursor().execute(recipe.replace("observation_fact", table))
    parted.steward.upgrade()
    for site in (clinic, parted):
        edit(site, "labs.csv", "12.5", "12.9")
        edit(site, "reports.csv", "pT1c", "pT2")
        append(site, "consent.csv", "00BRUNO,no,2022-01-01")
        site.run()
    assert parted.value("SELECT count(*) FROM pg_partitioned_table") == 4
    assert contents(parted) == contents(clinic)
    assert parted.warehouse.cohort("pT = T2 and specimen").count == 1
    parted.steward.backup(parted.folder / "backup.zip")
    parted.steward.restore(parted.folder / "backup.zip", replace=True)
    assert contents(parted) == contents(clinic)
