"""Consent, and its withdrawal."""

import pytest

from oncochart import InputError
from schema.tables import metadata
from tests.etl.clinic import CONFIG, append, contents, edit, open_clinic

BRUNO = ["00BRUNO", "Marblewick", "arkspur", "VISIT-B1", "TUBE-B", "R-B1", "LAB:RARE", "LAB:NOTE"]
PATIENT_TABLES = {
    table.fullname
    for table in metadata.sorted_tables
    if {"patient_num", "record_num"} & set(table.c.keys())
}


def records(site):
    return [record for record, _ in site.by_record("1", "patient")]


def holding(site, trace):
    return {name for name, text in site.everything(steward=True).items() if trace in text}


def withdraw_bruno(site):
    append(site, "consent.csv", "00BRUNO,withdrawn,2023-01-01")
    return site.run()


def test_withdrawal_removes_the_patient_from_every_table_and_every_index(clinic):
    append(clinic, "labs.csv", "00BRUNO,,never,HB,1")
    clinic.run()
    number = str(clinic.number("00BRUNO"))
    clinic.warehouse.sql("SELECT patient_num FROM patient", save="all")
    with clinic.warehouse._database.steward() as session:
        session.execute("INSERT INTO qt_patient_enc_collection (patient_num) VALUES (%s)", [number])
    clinic.warehouse.similar(clinic.number("00ANNA"))
    indexes = set(clinic.home.glob("indexes/*/*"))
    assert indexes
    assert holding(clinic, number) >= PATIENT_TABLES

    summary = withdraw_bruno(clinic)
    assert summary.withdrawn == 1
    assert [tally.without_consent for tally in summary.sources] == [2, 0, 1, 1, 3, 1, 1]
    for trace in (number, *BRUNO):
        assert holding(clinic, trace) == set()
    assert not any(index.exists() for index in indexes)
    assert clinic.value("SELECT set_size FROM qt_query_result_instance") == 2
    assert len(clinic.warehouse.similar(clinic.number("00ANNA")).table) == 1


def test_withdrawal_removes_waiting_rows(clinic):
    append(clinic, "labs.csv", "00DARIO,,2021-05-19,HB,15")
    clinic.run()
    assert holding(clinic, "00DARIO")
    append(clinic, "consent.csv", "00DARIO,no,2021-06-01")
    assert clinic.counts()["labs"] == {"unchanged": 5, "without_consent": 1}
    assert not holding(clinic, "00DARIO")


def test_nothing_is_kept_of_someone_who_refused_from_the_start(site):
    edit(open_clinic(site), "consent.csv", "00BRUNO,yes", "00BRUNO,no")
    assert site.counts()["labs"] == {"loaded": 3, "without_consent": 2}
    assert not any(holding(site, trace) for trace in BRUNO)
    edit(site, "consent.csv", "00BRUNO,no", "00BRUNO,yes")
    assert site.counts()["labs"] == {"loaded": 2, "unchanged": 3}


@pytest.mark.parametrize("fault", ["labs.csv", "merges.csv"])
def test_withdrawal_commits_although_the_rest_of_the_run_fails(clinic, fault):
    (clinic.folder / fault).unlink()
    edit(clinic, "patients.csv", "Quillfeather,F", "Quillfeather,M")
    with pytest.raises(InputError, match="missing"):
        withdraw_bruno(clinic)
    assert clinic.by_record("sex", "patient") == [("00ANNA", "F"), ("00CARLA", "F")]


def test_an_old_file_cannot_bring_the_patient_back_but_new_consent_can(clinic):
    before = contents(clinic)
    withdraw_bruno(clinic)
    edit(clinic, "consent.csv", "00BRUNO,withdrawn,2023-01-01\n", "")
    assert "reinstate" in " ".join(clinic.run().notes)
    assert records(clinic) == ["00ANNA", "00CARLA"]
    append(clinic, "consent.csv", "00BRUNO,yes,2023-01-02")
    clinic.run()
    assert contents(clinic) == before


def test_a_load_that_needs_no_consent_honours_withdrawals_and_frees_no_waiting_rows(clinic):
    append(clinic, "labs.csv", "00DARIO,,2021-05-19,HB,15")
    withdraw_bruno(clinic)
    study = clinic.write("study.csv", "mrn,weight\n00BRUNO,80\n00DARIO,70\n")
    (tally,) = clinic.steward.load(study, consent_required=False).sources
    assert (tally.loaded, tally.without_consent) == (1, 1)
    clinic.run()
    assert clinic.by_record("concept", "fact", "patient_ide > '00CARLA'") == [("00DARIO", "WEIGHT")]


def test_the_steward_can_withdraw_and_reinstate(clinic):
    before = contents(clinic)
    clinic.cli("etl", "withdraw", "00BRUNO")
    append(clinic, "consent.csv", "")
    clinic.run()
    assert not holding(clinic, "00BRUNO")
    clinic.cli("etl", "reinstate", "00BRUNO")
    clinic.run()
    assert contents(clinic) == before


def test_leaving_the_consent_source_is_withdrawal_until_listed_again(clinic):
    edit(clinic, "consent.csv", "00BRUNO,yes,2020-01-01\n", "")
    assert clinic.run().withdrawn == 1
    assert not holding(clinic, "00BRUNO")
    append(clinic, "consent.csv", "00BRUNO,yes,2020-01-01")
    assert clinic.run().patients == 3


def test_a_shrunken_consent_file_stops_the_run_but_its_withdrawals_hold(site):
    open_clinic(site, CONFIG.replace("max_loss = 1", ""))
    append(site, "consent.csv", *(f"{n},yes,2020-01-01" for n in range(5)))
    site.run()
    site.write("consent.csv", "mrn,answer,date\n00BRUNO,no,2023-01-01\n")
    with pytest.raises(InputError, match="--allow-loss consent"):
        site.run()
    assert records(site) == ["00ANNA", "00CARLA"]


@pytest.mark.parametrize("row", ["00BRUNO,perhaps,2020-01-01", "00BRUNO,yes"])
def test_an_unreadable_answer_keeps_the_patient_out_and_loses_nothing(clinic, row):
    before, number = contents(clinic), clinic.number("00BRUNO")
    edit(clinic, "consent.csv", "00BRUNO,yes,2020-01-01\n", f"{row}\n")
    assert clinic.counts()["labs"] == {"unchanged": 3, "waiting": 2}
    assert records(clinic) == ["00ANNA", "00CARLA"]
    edit(clinic, "consent.csv", f"{row}\n", "00BRUNO,yes,2020-01-01\n")
    clinic.run()
    assert (contents(clinic), clinic.number("00BRUNO")) == (before, number)


def test_withdrawal_under_either_number_removes_a_merged_patient(clinic):
    append(clinic, "merges.csv", "00BRUNO,00CARLA")
    clinic.run()
    withdraw_bruno(clinic)
    assert records(clinic) == ["00ANNA"]
    assert not holding(clinic, "00CARLA")


def test_consent_that_is_turned_on_later_applies_to_everyone(site):
    section = CONFIG[CONFIG.index("[sources.consent]") : CONFIG.index("[sources.merges]")]
    open_clinic(site, CONFIG.replace(section, "").replace('"consent"', '"not required"'))
    assert site.run().patients == 3
    site.configure(CONFIG)
    edit(site, "consent.csv", "00BRUNO,yes,2020-01-01\n", "")
    site.run()
    assert records(site) == ["00ANNA", "00CARLA"]
