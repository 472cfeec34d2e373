import pytest

from oncochart import InputError
from tests.etl.clinic import open_clinic

WOMEN = "SELECT patient_num FROM patient WHERE sex = 'F'"


@pytest.fixture
def clinic(site):
    open_clinic(site).run()
    return site


def test_derivatives_know_their_sample_and_unknown_is_not_available(clinic):
    found = clinic.by_record(
        "availability, available, level, barcode = sample_barcode", "patient_specimen"
    )
    assert [row[1:] for row in found if row[0] == "00ANNA"] == [
        ("available", True, "aliquot", False),
        ("exhausted", False, "sample", True),
        ("unknown", False, "aliquot", False),
    ]
    assert clinic.value("SELECT count(DISTINCT sample_barcode) FROM patient_specimen") == 2


def test_a_pick_list_has_original_barcodes_and_is_logged(clinic):
    assert [row["original_barcode"] for row in clinic.json("biobank", "pick", WOMEN)] == [
        "TUBE-A-1"
    ]
    assert len(clinic.steward.pick_list(WOMEN, everything=True)) == 3
    entry = clinic.json("db", "audit")[-1]
    assert (entry["action"], entry["detail"], entry["rows"]) == ("pick list", WOMEN, 1)


def test_a_pick_lists_query_has_a_researchers_rights(clinic):
    with pytest.raises(InputError, match="permission denied"):
        clinic.steward.pick_list("SELECT patient_num FROM identity.patient_mapping")
    with pytest.raises(InputError, match="patient_num"):
        clinic.steward.pick_list("SELECT 1")
