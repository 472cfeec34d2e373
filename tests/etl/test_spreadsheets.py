"""`oncochart load` and `oncochart etl draft`."""

import pytest

import oncochart

HEADER = (
    "Patient ID,Surname,Phone,Sex,Date of birth,Diagnosis date,Age now,Size (cm),"
    "ER status,Subtype,Diabetes,ICD-10,Scan year,Lesions,Comment"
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
    assert site.value("SELECT count(*) FROM patients_with('SUBTYPE:LumA')") == 9
    seen = "".join(site.everything().values())
    assert not any(secret in seen for secret in ("Quill", "0382", "Oddity", "Dr "))


def test_loading_again_replaces_and_keep_overrides(site, study):
    site.steward.load(study, consent_required=False)
    assert not site.steward.load(study, consent_required=False).changed
    site.steward.load(study, consent_required=False, keep=["Subtype"])
    assert site.value("SELECT count(*) FROM patients_with('Subtype')") == 10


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
