"""i2b2's own test queries, on its demo warehouse."""

import csv
import io

import pytest

from oncochart import InputError
from tests.shared_data import shared

# The suite assumes these saved queries, and a term that the demo's ontology lacks.
MASTERS = {421: "1Q", 424: "2Q", 427: "3Q", 431: "4Q"}
HIGH_INCOME = (
    "c_fullname,c_name,c_facttablecolumn,c_tablename,c_columnname,c_columndatatype,c_operator,c_dimcode\n"
    "\\i2b2\\Demographics\\Income\\High income\\,High,patient_num,patient_dimension,income_cd,T,=,High\n"
)


@pytest.fixture(scope="module")
def demo(new_site):
    tables, queries = shared("i2b2-demo"), shared("i2b2-queries")
    site = new_site()
    masters = io.StringIO()
    writer = csv.writer(masters)
    writer.writerow(
        ["query_master_id", "name", "user_id", "group_id", "create_date", "request_xml"]
    )
    for number, name in MASTERS.items():
        writer.writerow(
            [
                number,
                name,
                "demo",
                "Demo",
                "2019-05-01",
                next(queries.glob(f"{name}_*")).read_text(),
            ]
        )
    site.write("i2b2/qt_query_master.csv", masters.getvalue().encode())
    site.write("i2b2/ontology_income.csv", HIGH_INCOME)
    for path in tables.iterdir():
        (site.folder / "i2b2" / path.name).symlink_to(path)
    site.steward.load(site.folder / "i2b2", kind="i2b2", consent_required=False)
    return site


def test_every_query_gives_i2b2s_count_both_ways(demo):
    folder = shared("i2b2-queries")
    with (folder / "expected.csv").open() as file:
        cases = list(csv.DictReader(file))
    wrong = {}
    for case in cases:
        try:
            cohort = demo.warehouse.cohort(folder / case["file"])
            counts = {str(cohort.count), str(len(demo.rows(cohort.sql)))}
        except InputError:
            counts = {"ERROR"}
        if not counts <= set(case["expected"].split(" or ")):
            wrong[case["file"]] = counts
    assert len(cases) == 199
    assert wrong == {}


def test_numbers_and_dates_are_kept_and_blobs_are_not_readable(demo):
    assert demo.rows("SELECT count(*), count(observation_blob) FROM observation_fact") == [
        (90853, 0)
    ]
    assert (
        demo.value("SELECT birth_date::text FROM patient_dimension WHERE patient_num = 1000000001")[
            :10
        ]
        == "1985-11-17"
    )
    assert demo.secret("SELECT count(*) > 0 FROM identity.report") == [(True,)]


def test_expressions_work_on_an_imported_warehouse(demo):
    by_path = """SELECT count(DISTINCT patient_num) FROM observation_fact
                 JOIN concept_dimension USING (concept_cd)
                 WHERE starts_with(concept_path, '\\i2b2\\Diagnoses\\Circulatory system (390-459)\\')"""
    assert demo.warehouse.cohort('"Circulatory system (390-459)"').count == demo.value(by_path)
    assert demo.warehouse.refresh("1Q") == 13
    assert demo.warehouse.cohort("ICD9:493").count == 133
    assert demo.warehouse.cohort("amoxicillin with Dose >= 500 mg").count
    assert not demo.rows("SELECT FROM observation_fact WHERE tval_char LIKE 'FAKEMRN%'")
