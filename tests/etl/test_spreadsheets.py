"""`oncochart load` and `oncochart etl draft`."""

import tomllib

import pytest
import xlsxwriter

import oncochart

HEADER = (
    "Patient ID,Surname,Phone,Sex,Date of birth,Diagnosis date,Age now,Size (cm),"
    "ER status,Pattern,Diabetes,ICD-10,Scan year,Lesions,Comment"
)


@pytest.fixture
def study(site):
    rows = [
        f"{n:03},Quill{n},+39 0382 5500{n:02},{'FM'[n % 2]},{n + 13}/03/1950,14/03/2020,{85 + n},"
        f"{n + 1}.5,{['Pos', 'neg'][n % 2]},{'LumA' if n else 'Oddity'},{['yes', 'no'][n % 2]},C50.{n % 3},"
        f'{2010 + n},"{["5,2,3", "4"][n % 2]}",Seen by Dr {n}'
        for n in range(10)
    ]
    return site.write("study.csv", "\n".join([HEADER, *rows]))


def test_a_spreadsheet_loads_in_one_step(site, study):
    done = site.cli("load", study, "--id", "patient id", "--no-consent-required")
    for column in ("Surname", "Phone", "Scan year", "Comment"):
        assert f"Left out '{column}'" in done.stderr
    first = {
        row[1]: row[2] for row in site.by_record("concept, number", "fact", "patient_ide = '000'")
    }
    assert first == {
        "AGE_NOW": 85,
        "DIABETES": None,
        "ER:positive": None,
        "ICD10:C50.0": None,
        "LESIONS": 5,
        "SIZE_CM": 1.5,
    }
    assert site.by_record("sex, age_at_index", "patient")[:2] == [
        ("000", "F", 70),
        ("001", "M", 70),
    ]
    assert site.value("SELECT max(number) FROM fact WHERE variable = 'AGE_NOW'") == 90
    assert site.value("SELECT count(*) FROM patients_with('Diabetes')") == 5
    assert site.value("SELECT count(*) FROM patients_with('PATTERN:LumA')") == 9
    seen = "".join(site.everything().values())
    assert not any(secret in seen for secret in ("Quill", "0382 55", "Oddity", "Dr "))


def test_loading_again_replaces_and_keep_overrides(site, study):
    site.steward.load(study, consent_required=False)
    assert not site.steward.load(study, consent_required=False).changed
    site.steward.load(study, consent_required=False, keep=["Pattern"])
    assert site.value("SELECT count(*) FROM patients_with('Pattern')") == 10


def test_the_user_must_say_that_no_consent_is_needed(site, study):
    assert "--no-consent-required" in site.cli("load", study, status=2).stderr


def test_a_draft_loads_once_consent_is_settled(site, study):
    labs = site.write(
        "labs.csv",
        "mrn,date,test,result,unit\n001,2020-03-14,HB,12,g/dL\n001,2020-04-14,HB,11,g/dL\n",
    )
    draft = oncochart.draft(study, labs)
    assert '# Left out: "Surname"' in draft
    site.configure(draft)
    with pytest.raises(oncochart.InputError, match="`consent` is missing"):
        site.run()
    site.configure(draft.replace("# consent =", "consent ="))
    assert site.run().patients == 10
    assert site.by_record("day, number, unit", "fact", "source = 'labs'") == [
        ("001", 0, 12, "g/dL"),
        ("001", 31, 11, "g/dL"),
    ]


def load(site, table, name="table.csv"):
    return site.steward.load(site.write(name, table), consent_required=False, keep_dates=True)


def test_deaths_recurrences_and_the_right_index_date_reach_the_patient_view(site):
    summary = load(
        site,
        """
        id,Date of recurrence diagnosis,Date of primary diagnosis,Relapse,Relapse date,Death,Last follow-up,Age
        a,2022-03-15,2020-03-15,yes,2021-03-15,no,2023-03-15,>89
        b,,2020-03-15,no,,yes,2021-03-15,45 y
        """,
    )
    assert site.by_record(
        "age_at_index, died, survival_days, recurred, recurrence_free_days", "patient"
    ) == [
        ("a", 90, False, 1095, True, 365),
        ("b", 45, True, None, False, None),
    ]
    assert "'Date of primary diagnosis' as index date" in summary.notes[0]


def test_survival_in_months(site):
    load(
        site,
        "id,Overall Survival (Months),Overall Survival Status\na,12,1:DECEASED\nb,24,0:LIVING\n",
    )
    assert site.by_record("died, survival_days", "patient") == [("a", True, 365), ("b", False, 730)]


def test_dates_that_look_like_numbers_are_left_out(site):
    path = site.write(
        "table.csv", "id,Exitus,Op,Platelets\na,44269,140321,150000\nb,44500,10421,150000\n"
    )
    site.steward.load(path, consent_required=False)
    assert site.rows("SELECT DISTINCT concept FROM fact") == [("PLATELETS",)]


def test_odd_cells_do_not_detach_a_column_from_its_variable(site):
    summary = load(
        site, "id,Stage,Tumour size (cm)\na,I,１．５\nb,II,-1\nc,III,2\nd,metastatic,3\ne,IV,4\n"
    )
    assert (site.warehouse.cohort("Stage is known").count, summary.rejected) == (4, 1)
    assert site.value("SELECT min(number) FROM fact") == 15


def test_a_workbooks_percentages_and_padded_ids_are_read_as_shown(site):
    with xlsxwriter.Workbook(site.folder / "shown.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 2, ["id", "Ki67"])
        sheet.write(2, 2, 7, book.add_format({"num_format": "000"}))
        sheet.write(2, 3, 0.29, book.add_format({"num_format": "0%"}))
    site.steward.load(site.folder / "shown.xlsx", consent_required=False)
    assert site.by_record("concept, number", "fact") == [("007", "KI67", 29)]


def test_a_draft_of_the_demo_hospital_gives_the_demos_answers(site, demo):
    files = [
        "his/patients",
        "his/consent",
        "his/visits",
        "his/diagnoses",
        "his/treatments",
        "registry/tumours",
        "biobank/specimens",
    ]
    site.configure(oncochart.draft(*(demo.exports / f"{name}.csv" for name in files)))
    assert not site.run().rejected
    for expression in (
        "everyone",
        "I10",
        "I10 is ruled out",
        "tamoxifen",
        "dead",
        "available specimen",
        "ER = positive",
    ):
        assert site.warehouse.cohort(expression).count == demo.warehouse.cohort(expression).count
    assert site.rows("SELECT count(*) FROM visit_dimension") == demo.rows(
        "SELECT count(*) FROM visit_dimension"
    )


def test_headers_as_studies_write_them_mean_the_built_in_variables(site):
    header = "id,Neoplasm Histologic Grade,lesion_GS,HER2,Size,Relapse Free Status,Relapse Free Status (Months)"
    scores, relapses = ['"0+0,4+3"', "4+3", "0+0"], ["1:Recurred", "0:Not Recurred"]
    rows = [f"P{n},3,{scores[n % 3]},{n % 3 + 1}+,2{n},{relapses[n > 1]},12" for n in range(6)]
    path = site.write("study.csv", "\n".join([header, *rows]))
    site.cli("load", path, "--no-consent-required", "--rename", "size=Tumour size (mm)")
    for expression, count in {
        'Grade = 3 and "Neoplasm Histologic Grade" = 3': 6,
        "HER2_IHC = equivocal": 2,
        '"Tumour size" > 2.25 cm': 3,
        "recurrence within 1 year of index": 2,
    }.items():
        assert site.warehouse.cohort(expression).count == count
    assert site.warehouse.variables(["Gleason"])["GLEASON"].drop_nulls().to_list() == ["7"] * 4
    assert site.value("SELECT count(*) FROM patient WHERE recurrence_free_event") == 2


def test_nobody_is_free_of_recurrence_where_none_is_recorded(site):
    path = site.write("study.csv", "id,Vital status,Survival days\nA,dead,30\nB,alive,60\n")
    site.steward.load(path, consent_required=False)
    assert site.by_record(
        "survival_days, recurrence_free_days, recurrence_free_event", "patient"
    ) == [
        ("A", 30, None, None),
        ("B", 60, None, None),
    ]
    assert "None has any record of Grade" in site.warehouse.cohort("Grade = 3").notes[0]


def test_a_draft_joins_daily_files_and_knows_a_hospitals_visits(site):
    results = (
        "PatNr,Collected,Test code,Test name,Result\n1,2020-01-20,HB,Hb,9\n1,2020-01-21,HB,Hb,8\n"
    )
    visits = (
        "CaseNo,PatNr,Admission,Discharge\nF1,1,2020-01-20,2020-01-22\nF2,1,2020-02-20,2020-02-22\n"
    )
    paths = [site.write(f"lab_2020012{day}.csv", results) for day in (1, 2)]
    sources = tomllib.loads(oncochart.draft(*paths, site.write("visits.csv", visits)))["sources"]
    assert sources["lab"]["path"] == f"{site.folder}/lab_*.csv"
    assert sources["lab"]["facts"] == [{"system": "LAB", "code": "Test code", "value": "Result"}]
    assert [sources["visits"][key] for key in ("patient", "visit", "date", "visits")] == [
        *("PatNr", "CaseNo", "Admission"),
        {"end": "Discharge"},
    ]
