"""The demo, and a researcher's commands on its warehouse."""

import shlex

import polars as pl
import pytest

import oncochart
from tests.etl.clinic import append


def test_it_says_that_it_is_synthetic_and_its_commands_work(demo):
    assert "SYNTHETIC" in demo.tour
    assert "400 consenting patients" in demo.tour
    commands = [
        shlex.split(line)[1:] for line in demo.tour.splitlines() if line.startswith("oncochart ")
    ]
    assert len(commands) >= 5
    for command in commands:
        if command[0] != "serve" and command[:2] != ["db", "stop"]:
            assert demo.cli(*command).stdout


def test_facts_from_reports_are_what_the_generator_wrote(demo):
    truth = pl.read_csv(demo.exports / "truth/reports.csv", infer_schema=False)
    keys = {
        "pT": "pT",
        "pN": "pN",
        "pM": "pM",
        "STAGE": "stage",
        "TUMOUR_SIZE": "size_mm",
        "PIRADS": "pirads",
    }
    loaded = demo.secret(
        """SELECT report_id, split_part(concept_cd, ':', 1), coalesce(nval_num::float8::text, tval_char)
           FROM observation_fact JOIN identity.report USING (patient_num, row_num)
           WHERE NOT derived AND split_part(concept_cd, ':', 1) = ANY (%s)""",
        [list(keys)],
    )
    reports = {report for (report,) in demo.secret("SELECT report_id FROM identity.report")}
    assert {(report, keys[code], value) for report, code, value in loaded} == {
        (row["report_id"], key, row[key].removesuffix(".0"))
        for row in truth.to_dicts()
        for key in keys.values()
        if row[key] and row["report_id"] in reports
    }


def test_similar_lists_others_nearest_first(demo):
    hits = demo.json("similar", demo.patient, "-k", "7", "--lambda", "0.3")
    distances = [hit["distance"] for hit in hits]
    assert len(hits) == 7
    assert distances == sorted(distances)
    assert demo.patient not in [hit["patient_num"] for hit in hits]
    assert (
        demo.warehouse.similar(demo.patient, k=7, lam=0.3).table["distance"].to_list() == distances
    )


def test_outcomes_and_treatments_are_not_compared(demo):
    compared = demo.warehouse.similar(cohort="Stage").variables
    assert {"age", "STAGE", "ER"} <= set(compared)
    assert not {"RECURRENCE", "SURGERY", "died"} & set(compared)


def test_a_cohort_is_widened_from_outside_itself(demo):
    members = {
        row[0]
        for row in demo.rows(
            "SELECT patient_num FROM cohort_member WHERE cohort = 'triple negative'"
        )
    }
    demo.warehouse.sql("SELECT patient_num FROM specimen", save="donors")
    hits = demo.json(
        "similar", "--cohort", "triple negative", "--among", "donors", "--save", "wider"
    )
    found = {hit["patient_num"] for hit in hits}
    assert found <= {row[0] for row in demo.rows("SELECT patient_num FROM specimen")} - members
    assert {hit["nearest_member"] for hit in hits} <= members
    assert (
        demo.value("SELECT count(*) FROM cohort_member WHERE cohort = 'wider'") == len(found) == 10
    )


def test_associate_finds_what_depends_and_agrees_with_mine(demo):
    pairs = demo.json("associate", "-x", "Tumour size")
    assert pairs[0]["y"] in ("pT", "STAGE")
    assert pairs[0]["q"] < 1e-6
    table = demo.warehouse.variables(["Tumour size", "Ki-67"]).drop_nulls()
    (pair,) = [pair for pair in pairs if pair["y"] == "KI67"]
    assert pair["n"] == len(table)
    assert pair["mic"] == pytest.approx(oncochart.mine(table["TUMOUR_SIZE"], table["KI67"]).mic)


def test_an_index_never_answers_from_an_older_warehouse(site):
    demo = site
    demo.cli("demo", "--patients", "20")
    demo.exports = demo.home / "synthetic-hospital"
    (old,) = [
        path
        for path in demo.home.glob("indexes/*/*")
        if '"label": null' in (path / "choice.json").read_text()
    ]
    append(demo, "home/synthetic-hospital/his/consent.csv", "NEW,yes,2020-01-01")
    append(
        demo, "home/synthetic-hospital/his/patients.csv", "NEW,A,B,F,1960-01-01,alive,,2020-01-01"
    )
    demo.steward.run(demo.exports / "hospital.toml")
    assert [path.name for path in old.parent.iterdir()] == [
        str(demo.value("SELECT version FROM warehouse_state"))
    ]
    assert len(demo.warehouse.similar(demo.number("NEW"), k=1000).table) == 20


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["similar", "1"], "no patient 1"),
        (["similar"], "either a patient number or a cohort"),
        (["similar", "--cohort", "triple negativ"], "Did you mean 'triple negative'"),
        (["associate", "-x", "size"], "TUMOUR_SIZE"),
        (["sql", "SELECT nope FROM patient"], "does not exist"),
        (["sql", "SELECT 1", "--save", "x"], "patient_num"),
        (["extract", "absent.txt"], "absent.txt"),
        (["etl", "run", "absent.toml"], "absent.toml"),
    ],
)
def test_mistakes_exit_2_with_their_cause(demo, command, message):
    assert message in demo.cli(*command, status=2).stderr
