"""The examples and `load`, on public data. Expected figures are counted here from the files."""

import csv
import gzip
import re

import pytest

from tests.shared_data import shared
from tests.site import REPOSITORY

TRIPLE_NEGATIVE = " INTERSECT ".join(
    f"SELECT * FROM patients_with('{receptor}:negative', 'registry')"
    for receptor in ("ER", "PR", "HER2_IHC")
)


def table(path, skip=0, **options):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, **options))[skip:]


@pytest.fixture(scope="module")
def tcga(new_site):
    site = new_site()
    site.data = shared("tcga-brca")
    site.summary = site.json(
        "etl", "run", REPOSITORY / "examples/tcga-brca.toml", "--data", site.data
    )
    return site


def test_tcga_loads_its_patients_and_reports_the_unknown(tcga):
    assert tcga.rows("SELECT count(*), count(*) FILTER (WHERE died) FROM patient") == [(1088, 136)]
    waiting = {row["source"]: row["waiting"] for row in tcga.summary}
    assert (waiting["pathology"], waiting["samples"]) == (1, 27)
    assert sum(row["rows"] for row in tcga.json("etl", "waiting")) == sum(waiting.values())
    assert tcga.value("SELECT count(*) FROM patients_with('trastuzumab')") == 69
    assert tcga.warehouse.cohort("chemotherapy").attrition().records()[1]["not_recorded"] == 355


def test_tcga_survival_is_that_of_the_merged_files(tcga):
    forms = table(tcga.data / "his/clinical_patient_brca.txt", 2, delimiter="\t")
    forms += table(tcga.data / "his/clinical_follow_up_v4.0_brca.txt", 2, delimiter="\t")
    deaths, contacts = {}, {}
    for form in forms:
        patient = form["bcr_patient_barcode"]
        if not form["death_days_to"].startswith("["):
            deaths.setdefault(patient, int(form["death_days_to"]))
        if not form["last_contact_days_to"].startswith("["):
            contacts[patient] = max(int(form["last_contact_days_to"]), contacts.get(patient, -999))
    assert (
        dict(tcga.by_record("survival_days", "patient", "survival_days IS NOT NULL"))
        == contacts | deaths
    )


def test_no_tcga_barcode_is_readable(tcga):
    # TCGA's UUIDs are in capitals. The warehouse's own random ones are not, but may have few letters.
    uuid = r"\b(?=[\d-]*[A-F])[0-9A-F]{8}-[0-9A-F]{4}-"
    assert not re.search(f"TCGA-|{uuid}", "".join(tcga.everything().values()))


def test_tcga_triple_negatives_their_tissue_neighbours_and_associations(tcga):
    registry = table(tcga.data / "his/clinical_patient_brca.txt", 2, delimiter="\t")
    samples = table(tcga.data / "biobank/biospecimen_sample_brca.txt", 1, delimiter="\t")
    negative = {
        row["bcr_patient_barcode"]
        for row in registry
        if {row[f"{receptor}_status_by_ihc"] for receptor in ("er", "pr", "her2")} == {"Negative"}
    }
    donors = {
        row["bcr_sample_barcode"][:12]
        for row in samples
        if row["sample_type"] == "Solid Tissue Normal"
    }
    found = tcga.rows(TRIPLE_NEGATIVE)
    assert len(found) == len(negative) == 116
    with_tissue = f"""{TRIPLE_NEGATIVE}
        INTERSECT SELECT patient_num FROM specimen WHERE material = 'Solid Tissue Normal'"""
    assert len(tcga.rows(with_tissue)) == len(negative & donors)

    neighbours = [
        hit for (patient,) in found[:20] for hit in tcga.warehouse.similar(patient, k=5).table["ER"]
    ]
    assert neighbours.count("negative") > len(neighbours) / 2  # 22% of all patients are
    top = [{pair["x"], pair["y"]} for pair in tcga.json("associate", "--top", "12")]
    assert {"pN", "NODES_POSITIVE"} in top
    assert {"ER", "PR"} in top


def test_no_name_or_address_of_synthea_is_readable(site):
    data = shared("feeds/synthea-csv")
    summary = site.steward.run(REPOSITORY / "examples/synthea.toml", data)
    for tally in summary.sources:
        assert tally.loaded == tally.read == len(table(data / f"{tally.source}.csv.gz"))
    seen = "".join(site.everything().values()).lower()
    assert "body height" in seen
    for patient in table(data / "patients.csv.gz"):
        for column in (
            "Id",
            "SSN",
            "DRIVERS",
            "PASSPORT",
            "FIRST",
            "LAST",
            "MAIDEN",
            "ADDRESS",
            "CITY",
        ):
            assert not patient[column] or not re.search(
                rf"\b{re.escape(patient[column].lower())}\b", seen
            )
    withheld = {row["value"] for row in site.steward.values().records()}
    assert withheld & {patient["ADDRESS"].lower() for patient in table(data / "patients.csv.gz")}


def test_picai_lists_are_lesions_and_not_decimals(site):
    path = shared("cases/picai.csv")
    site.steward.load(path, id="patient_id", consent_required=False)
    scores = [
        score for row in table(path) for score in row["lesion_PIRADS"].split(",") if score.isdigit()
    ]
    loaded = site.rows("SELECT value FROM fact WHERE variable = 'PIRADS'")
    assert sorted(score for (score,) in loaded) == sorted(scores)


def test_i2b2_etl_samples(site):
    folder = shared("i2b2-etl-samples")
    codes = {row["code"] for path in folder.glob("*concepts.csv") for row in table(path)}
    rows = [row for path in folder.glob("*facts.csv") for row in table(path)]
    _, facts = site.steward.load(folder, kind="i2b2-etl", consent_required=False).sources
    assert facts.read == len(rows)
    assert (
        facts.loaded
        == sum(row["code"] in codes for row in rows)
        == site.value("SELECT count(*) FROM fact")
    )
