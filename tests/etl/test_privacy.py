"""What a researcher can and cannot see."""

import re
from datetime import date, datetime

import pytest

from oncochart import InputError
from tests.etl.clinic import append, contents

PEOPLE = """
consent = "not required"
[sources.people]
path = "people.csv"
patient = "id"
date = "seen"
patients = { birth_date = "born", index_date = "seen" }
facts = [{ system = "LAB", code = { constant = "X" }, value = "value", end = "until" }]
"""


def load_people(site, rows, config=PEOPLE):
    site.configure(config)
    site.write("people.csv", "\n".join(["id,born,seen,until,value", *rows]))
    return site.run()


def test_no_id_name_barcode_or_text_is_readable(clinic):
    seen = "".join(clinic.everything().values()).lower()
    for secret in (
        "anna",
        "quillfeather",
        "visit-",
        "tube-",
        "r-a1",
        "larkspur",
        "marblewick",
        "in the periph",
    ):
        assert secret not in seen


def test_no_true_date_and_no_load_time_is_readable(clinic):
    seen = "".join(clinic.everything().values())
    assert str(date.today()) not in seen
    shown = clinic.by_record("birth_date", "patient_dimension")
    for (_, shifted), true in zip(shown, contents(clinic)["patients"], strict=True):
        assert 1 <= (true[3] - shifted).days <= 365
    assert clinic.rows(
        "SELECT max(start_date)::date - min(start_date)::date FROM fact WHERE concept = 'LAB:HB'"
        " GROUP BY patient_num HAVING count(*) = 2"
    ) == [(130,)]


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT * FROM identity.patient_mapping",
        "LOCK TABLE identity.run_lock",
        "LOCK TABLE observation_fact",
        "SET ROLE oncochart_steward",
        "RESET ROLE; SELECT * FROM identity.report",
        "DELETE FROM observation_fact",
        "CREATE TABLE public.mine (a int)",
        "SELECT pg_read_file('postgresql.conf')",
    ],
)
def test_the_researcher_is_refused(site, statement):
    with pytest.raises(InputError, match="permission denied"):
        site.rows(statement)


def test_numbers_and_stored_order_do_not_follow_the_source(site):
    load_people(site, [f"{n:04},1960-01-20,2020-01-20,,{n}" for n in range(300)])
    values = [
        value for (value,) in site.rows("SELECT nval_num::int FROM observation_fact ORDER BY ctid")
    ]
    rises = sum(a < b for a, b in zip(values, values[1:], strict=False))  # noqa: RUF007
    assert 110 < rises < 190
    for column in ("patient_num", "row_num"):
        assert abs(site.value(f"SELECT corr({column}, nval_num) FROM observation_fact")) < 0.3
    assert site.value("SELECT count(DISTINCT birth_date) FROM patient_dimension") > 150


def test_ages_over_89_are_capped_and_birth_dates_with_them(site):
    load_people(
        site,
        ["old,1915-03-20,2020-01-20,,1", "young,1940-03-20,2020-01-20,,1", "lost,1910-03-20,,,"],
    )
    years = "extract(year FROM age(t.index_date, birth_date))::int"
    found = site.secret(
        f"""SELECT patient_ide, age_at_index, age_in_years_num, {years}, birth_date IS NULL
            FROM patient_dimension t JOIN identity.patient_mapping USING (patient_num) ORDER BY 1"""
    )
    assert found == [
        ("lost", None, None, None, True),
        ("old", 90, 90, 90, False),
        ("young", 79, 79, 79, False),
    ]


def test_a_later_fact_moves_the_cap(site):
    load_people(site, ["a,1932-03-20,2020-01-20,,1"])
    load_people(site, ["a,1932-03-20,2020-01-20,2026-01-20,1"])
    oldest = "SELECT extract(year FROM age(end_date, birth_date)) FROM fact, patient_dimension"
    assert site.value(oldest) == 90


def test_placeholder_dates_are_not_shifted_but_dropped(site):
    load_people(site, ["a,1900-01-01,2020-01-20,9999-12-31,1", "b,0000-00-00,,,1"])
    assert site.rows("SELECT DISTINCT birth_date FROM patient_dimension") == [(None,)]
    assert site.rows("SELECT end_date, date_kind FROM observation_fact ORDER BY 2") == [
        (None, "C"),
        (None, "U"),
    ]
    assert site.value("SELECT min(start_date) FROM observation_fact") == datetime(1800, 1, 1)


def test_a_source_that_is_de_identified_keeps_its_dates(site):
    load_people(site, ["a,1960-01-20,2020-01-20,,1"], "keep_dates = true" + PEOPLE)
    assert site.value("SELECT start_date FROM fact") == datetime(2020, 1, 20)
    with pytest.raises(InputError, match="`keep_dates` must agree"):
        load_people(site, ["a,1960-01-20,2020-01-20,,1"])


def test_text_is_released_only_while_enough_patients_share_it(site):
    def night(sharing):
        rows = [f"{n},,,,{'Smoker' if n % 2 else 'SMOKER'}" for n in range(sharing)] + [
            "x,,,,Elm Row"
        ] * 9
        load_people(site, rows, "max_loss = 1" + PEOPLE)
        return site.rows("SELECT value, count(*) FROM fact GROUP BY 1")

    assert night(4) == []
    assert [row[2:4] for row in site.steward.values().rows] == [("elm row", 9), ("smoker", 4)]
    assert night(5) == [("smoker", 5)]
    assert night(6) == [("smoker", 6)]
    assert night(4) == []
    assert "smoker" not in "".join(site.everything().values())


def test_what_the_job_prints_holds_no_patient_values(clinic):
    append(clinic, "labs.csv", "00ANNA,,Quillfeather,HB,1", "00NOBODY,,2021-01-20,HB,1")
    done = clinic.cli("etl", "run", clinic.config, status=3)
    listed = clinic.cli("etl", "rejects").stdout + clinic.cli("etl", "status").stdout
    assert not re.search("ANNA|NOBODY|Quill", done.stdout + done.stderr + listed)


def test_a_database_error_is_not_passed_on_with_its_values(clinic):
    with clinic.warehouse._database.steward() as session:
        session.execute("ALTER TABLE identity.source_row ADD CHECK (cells NOT LIKE '%SECRET%')")
    append(clinic, "labs.csv", "00ANNA,,2021-01-20,HB,SECRET")
    done = clinic.cli("etl", "run", clinic.config, status=1)
    assert "CheckViolation" in done.stderr
    assert "SECRET" not in done.stderr + str(clinic.steward.status().rows)


def test_synthetic_and_real_data_never_share_a_warehouse(clinic):
    assert "real data" in clinic.cli("demo", "--patients", "5", status=2).stderr
    clinic.configure("synthetic = true", clinic.config.read_text())
    with pytest.raises(InputError, match="holds real data"):
        clinic.run()
