"""Attrition, breakdowns, reasons, exports, saved cohorts and masked counts."""

import subprocess

import numpy as np
import polars as pl
import pytest

from oncochart import InputError, OncochartError
from tests.etl.clinic import append, edit
from warehouse.cohort import export
from warehouse.cohort.masking import Mask
from warehouse.server import binaries


def test_attrition_tells_failed_from_not_recorded(ward):
    cohort = ward.warehouse.cohort('female and "Tumour size" >= 25 mm and not chemotherapy')
    assert cohort.attrition().rows == [
        ["all patients", 5, None, None, None],
        ["female", 3, 1, 1, 0],
        ['"Tumour size" >= 25 mm', 1, 1, 1, 0],
        ["not chemotherapy", 1, 0, 0, 1],
    ]
    assert ward.warehouse.cohort("chemotherapy").attrition().rows[1] == ["chemotherapy", 1, 1, 3, 0]
    assert ward.warehouse.cohort("C50").attrition().rows[1] == ["C50", 2, 2, 1, 0]
    assert ward.warehouse.cohort("surgery before 2020").attrition().rows[1][1:] == [1, 1, 3, 0]


def test_breakdowns(ward):
    found = ward.warehouse.cohort("everyone").breakdown(
        "sex", "vital status", "age", "Stage", "C50"
    )
    assert [(group, n) for _, group, n in found.rows if n] == [
        ("F", 3), ("M", 1), ("not recorded", 1),
        ("alive", 4), ("dead", 1),
        ("40 to 49", 2), ("60 to 69", 2), ("not recorded", 1),
        ("Stage II", 2), ("Stage III", 1), ("not recorded", 2),
        ("Malignant neoplasm of upper-outer quadrant of breast", 1),
        ("Malignant neoplasm of breast of unspecified site", 1),
        ("Malignant neoplasm of breast: ruled out", 1), ("not recorded", 2),
    ]  # fmt: skip


def test_why_gives_verdicts_with_facts_and_dates(ward):
    answer = ward.json(
        "cohort", "Tumour size > 3 cm and chemotherapy and PSA > 4", "--why", ward.number("B")
    )
    assert answer["count"] == 0
    assert [
        (row["verdict"], row["fact"], row["value"], row["day"], row["matches"])
        for row in answer["why"]
    ] == [
        ("failed", "Tumour size", "21 to 30 mm", 0, False),
        ("met", "Paclitaxel", None, 61, True),
        ("met", "Paclitaxel", None, 92, True),
        ("not recorded", None, None, None, None),
    ]


def test_the_printed_sql_runs_in_psql(ward):
    statement = ward.cli(
        "cohort", 'SMOKING = "never smoked" and recurrence within 2 years of surgery', "--show-sql"
    ).stdout
    psql = [binaries.find() / "psql", "-XAt", ward.warehouse.url()]
    assert subprocess.run(psql, input=statement, capture_output=True, text=True).stdout.split() == [
        str(ward.number("A"))
    ]


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_an_export_has_one_row_a_patient(ward, tmp_path, ending):
    path = tmp_path / f"out.{ending}"
    columns = [
        "Stage",
        "first ER",
        "last ER",
        "max Tumour size",
        "mean HB",
        "presence chemotherapy",
        "last chemotherapy",
    ]
    assert ward.warehouse.cohort("C50").export(path, columns) == 2
    table = {"csv": pl.read_csv, "xlsx": pl.read_excel, "parquet": pl.read_parquet}[ending](
        path
    ).sort("age_at_index")
    assert table[:, -7:].rows() == [
        ("IIA", "positive", "negative", 25, 12, False, None),
        ("II", "positive", "positive", 25.5, 9, True, 92),
    ]


def test_an_export_of_facts(ward):
    assert len(ward.warehouse.cohort("C50").table(facts=True)) == 19
    assert ward.warehouse.cohort("male").table(["Treatment"], facts=True)["concept"].to_list() == [
        "DRUG:goserelin",
        "SURGERY",
    ]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    texts = ["=1+1", "{=A1}", "@x", "007", "https://example.org", "3+4"]
    for name in ("out.xlsx", "out.csv"):
        export.write(pl.DataFrame({"text": texts}), tmp_path / name)
    assert pl.read_excel(tmp_path / "out.xlsx")["text"].to_list() == texts
    assert (tmp_path / "out.csv").read_text().split()[1:4] == ["'=1+1", "{=A1}", "'@x"]


def test_saved_cohorts_remember_their_definition_and_are_refreshed(new_ward):
    ward = new_ward()
    ward.cli("cohort", "surgery", "--save", "operated")
    ward.warehouse.sql("SELECT * FROM patients_with(%s)", ["surgery"], save="by sql")
    old = ward.warehouse.cohort("surgery")
    append(ward, "facts.csv", "D,,,,,SURGERY,,,,")
    edit(ward, "facts.csv", "C,,,,,SURGERY,,,,\n", "")
    ward.run()
    with pytest.raises(OncochartError, match="has changed"):
        old.attrition()
    assert (ward.who("surgery"), ward.who("cohort operated and not male")) == ("ABD", "AB")
    before = ward.warehouse.saved().records()
    ward.cli("saved", "refresh", "operated")
    assert ward.warehouse.refresh("by sql") == 3
    assert ward.who('cohort operated and cohort "by sql"') == "ABD"
    assert [row["masterid"] for row in ward.json("saved", "list")] == [
        row["masterid"] for row in before
    ]
    assert (
        "another name"
        in ward.cli("cohort", "not cohort operated", "--save", "operated", status=2).stderr
    )
    ward.cli("saved", "delete", "by sql")
    assert ward.value("SELECT count(*) FROM qt_patient_set_collection") == 3


def test_queries_and_exports_are_logged_with_who_ran_them(new_ward):
    ward = new_ward()
    ward.warehouse.cohort("surgery").export(ward.folder / "out.csv")
    with pytest.raises(InputError):
        ward.warehouse.sql("ROLLBACK; SELECT nothing")
    ward.warehouse.masked_counts("visitor", "male")
    log = ward.steward.audit(4).records()
    assert [(entry["action"], entry["rows"]) for entry in log] == [
        ("masked count", None),
        ("sql", None),
        ("export", 3),
        ("cohort", 3),
    ]
    assert "for visitor" in log[0]["who"]
    assert all("_researcher" in entry["who"] for entry in log)


def test_every_masked_figure_is_hidden_or_near_and_asking_again_gains_nothing(demo):
    ask = demo.warehouse.masked_counts
    answer = ask("visitor", "C50 and ER = negative", by=["ER"], under="Tumour")
    true = demo.warehouse.cohort("C50 and ER = negative")
    shown = [answer["count"], *(row["patients"] for row in answer["breakdowns"] + answer["terms"])]
    exact = [
        true.count,
        *(
            row[-1]
            for row in [
                *true.breakdown("ER").rows,
                *[row for row in demo.warehouse.tree("Tumour", 1).rows if row[-1] >= 10],
            ]
        ),
    ]
    for key in ("remaining", "not_recorded"):
        shown += [row.get(key) for row in answer["attrition"][1:]]
        exact += [row[key] for row in true.attrition().records()[1:]]
    for figure, count in zip(shown, exact, strict=True):
        assert (figure is None and count < 25) or (count >= 10 and abs(figure - count) < 15)
    assert any(figure not in (None, count) for figure, count in zip(shown, exact, strict=True))
    assert (
        ask("another", "not not (ER = negative and C50 or ER = negative and C50)")["count"]
        == answer["count"]
    )


def test_noise_is_centred_and_follows_the_set():
    noise = [Mask(b"key")(np.arange(n, n + 100, dtype=np.int32)) - 100 for n in range(3000)]
    assert abs(np.mean(noise)) < 0.2
    assert 2.3 < np.std(noise) < 2.7
    assert {Mask(b"key")(np.arange(n, dtype=np.int32)) for n in range(10)} == {None}


def test_masked_counts_take_no_sql_and_no_patient(ward):
    one = "<query_definition><panel><item><item_key>PATIENT:HIVE:1</item_key></item></panel></query_definition>"
    for query in ("SELECT patient_num FROM patient", one, ward.config, "SMOKING = x", "C5"):
        with pytest.raises(InputError) as refusal:
            ward.warehouse.masked_counts("visitor", query)
        assert not any(secret in str(refusal.value) for secret in ("smoked", "C50"))


def test_a_few_patients_do_not_move_a_masked_count(demo):
    few = "male and age between 70 and 72 and PIRADS = 5"
    assert 0 < demo.warehouse.cohort(few).count < 10
    answers = [
        demo.warehouse.masked_counts("visitor", query)["count"]
        for query in ("female", f"female or {few}")
    ]
    assert answers[0] == answers[1]


def test_members_with_another_value_are_counted(ward):
    (note,) = ward.warehouse.cohort("ER = positive and Stage = II").notes
    assert note.startswith("ER = positive: for 1 patient here, another source")


def test_a_specimen_of_unknown_availability_is_not_a_no(ward):
    cohort = ward.warehouse.cohort('available specimen "tumour tissue"')
    assert cohort.attrition().records()[1]["not_recorded"] == 1
    assert "unknown availability" in cohort.notes[0]
