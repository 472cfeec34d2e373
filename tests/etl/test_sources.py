"""Sources other than one table: queries, folders of reports, i2b2-etl's files."""

import sqlite3
from contextlib import closing

import psycopg2
import pytest

from etl.config.source import Source
from etl.reading.header import Request
from etl.reading.query import Query
from oncochart import InputError, OncochartError
from tests.etl.clinic import contents, open_clinic
from warehouse.database import format_url, parse_url

QUERY = """
consent = "not required"
[sources.labs]
url = "{url}"
query = "SELECT * FROM lab WHERE note <> ':not a parameter'"
mode = "changes"
key = "id"
high_water = "changed"
patient = "mrn"
patients = {{}}
facts = [{{ variable = "PSA", value = "psa" }}]
"""
LAB = """CREATE TABLE lab (id int, mrn text, psa numeric, changed timestamp, note text);
INSERT INTO lab VALUES (1, '01', 4.5, '2021-01-01', ''), (2, '02', 6, '2021-01-02', '')"""
CHANGE = """UPDATE lab SET psa = 5, changed = '2021-01-03' WHERE id = 1;
INSERT INTO lab VALUES (3, '03', 7, '2021-01-02', '')"""


def follows_the_mark(site, execute):
    execute(LAB)
    assert site.counts()["labs"] == {"loaded": 2}
    assert site.counts()["labs"] == {"unchanged": 1}
    execute(CHANGE)
    assert site.counts()["labs"] == {"loaded": 2, "unchanged": 1, "removed": 1}
    assert site.by_record("number", "fact") == [("01", 5), ("02", 6), ("03", 7)]


def test_a_query_on_sqlite(site):
    site.configure(QUERY.format(url=f"sqlite:///{site.folder}/his.db"))
    with closing(sqlite3.connect(site.folder / "his.db")) as his:
        follows_the_mark(site, his.executescript)


def test_a_query_is_read_in_batches(monkeypatch):
    monkeypatch.setattr("etl.reading.query.BATCH_ROWS", 40)
    numbers = (
        "WITH n (mrn) AS (SELECT 1 UNION SELECT mrn + 1 FROM n WHERE mrn < 100) SELECT * FROM n"
    )
    source = Source(url="sqlite://", query=numbers, patient="mrn", patients={})
    table = Query(source, "The query", None).read(Request(source, ["mrn"]))
    assert [len(chunk) for chunk in table.chunks] == [40, 40, 20]


def test_a_query_on_postgresql_with_its_password_in_the_environment(site, server, monkeypatch):
    login = parse_url(server.new_database("template1"))
    password = login.pop("password")
    site.configure(QUERY.format(url=format_url(login)), 'password_env = "HIS_PASSWORD"')
    with pytest.raises(InputError, match="HIS_PASSWORD is not set"):
        site.run()
    monkeypatch.setenv("HIS_PASSWORD", password)
    with pytest.raises(OncochartError, match="failed with UndefinedTable"):
        site.run()
    with closing(psycopg2.connect(**login, password=password)) as his:
        his.autocommit = True
        follows_the_mark(site, his.cursor().execute)
    assert password not in "".join(site.everything(steward=True).values())


def test_a_folder_of_reports(site):
    site.configure(
        """
        consent = "not required"
        max_loss = 1
        [sources.pathology]
        path = "reports"
        format = "files"
        patient = { column = "name", pattern = '^(\\d+)_' }
        date = { column = "name", pattern = '_(\\d{8})$' }
        patients = {}
        reports = { text = "text" }
        """
    )
    site.write("reports/0042_20210314.txt", "pT2 pN0")
    site.write("reports/2021/0043_20210401.txt", "pT3")
    site.write("reports/0044_20210401.txt", "x" * 1_000_001)
    assert site.counts()["pathology"] == {"loaded": 2, "rejected": 1}
    assert "1,000,000 characters" in site.steward.rejects().records()[0]["reason"]
    site.write("reports/0042_20210314.txt", "pT1 pN0")
    assert site.run().reports_read == 1
    assert [(row[0], row[1], row[2].month) for row in contents(site)["facts"]] == [
        ("0042", "pN:N0", 3),
        ("0042", "pT:T1", 3),
        ("0043", "pT:T3", 4),
    ]


def test_i2b2_etl_files(site):
    site.write(
        "in/a_concepts.csv",
        """
        \ufeffType,Path,Code
        Float,/Lab/Glucose,GLU
        assertion,\\Drugs\\Insulin\\,INS
        largestring,/Notes/Letter,LETTER
        """,
    )
    site.write(
        "in/a_facts.csv",
        """
        MRN,code,Start_Date,value,modifier cd,instanceNum
        1,GLU,2021-03-14,5.5,,
        1,INS,14/03/21,,,2
        1,INS,14/03/21,,ORAL,2
        1,LETTER,2021-03-14,Dear Dr Quillfeather,,
        2,GLU,2021-03-14,high,,
        2,NEW,2021-03-14,,,
        2,INS,2021-03-14,12,,
        """,
    )
    command = ["load", "in", "--as", "i2b2-etl", "--no-consent-required"]
    assert [row["rejected"] for row in site.json(*command, status=3)] == [0, 3]
    assert site.by_record(
        "concept_cd, modifier_cd, instance_num, valtype_cd", "observation_fact"
    ) == [
        ("1", "GLU", "@", 1, "N"),
        ("1", "INS", "@", 2, None),
        ("1", "INS", "ORAL", 2, None),
        ("1", "LETTER", "@", 1, "B"),
    ]
    assert (
        site.value("SELECT concept_path FROM concept_dimension WHERE concept_cd = 'GLU'")
        == "\\Lab\\Glucose\\"
    )
    assert "Quillfeather" not in "".join(site.everything().values())
    site.write("in/b_concepts.csv", "path,code,type\n/Lab/New,NEW,assertion\n")
    assert [row["rejected"] for row in site.json(*command, status=3)] == [0, 2]


def test_batches_spills_and_bulk_loading_give_the_same_warehouse(clinic, new_site, monkeypatch):
    monkeypatch.setattr("etl.load.shelf.MEMORY_BYTES", 1)
    monkeypatch.setattr("etl.load.shelf.BATCH_CELLS", 1)
    monkeypatch.setattr("etl.load.ledger.BATCH_CELLS", 3)
    monkeypatch.setattr("warehouse.bulk.WORTH_IT", 1)
    small = open_clinic(new_site())
    built = "SELECT indexrelid FROM pg_index WHERE indrelid::regclass::text ~ 'observation_fact|source_row'"
    before = set(small.secret(built))
    small.run()
    assert not before & set(small.secret(built))  # each was built after the rows were in
    assert contents(small) == contents(clinic)
    indexes = "SELECT indexdef FROM pg_indexes ORDER BY 1"
    assert small.secret(indexes) == clinic.secret(indexes)
