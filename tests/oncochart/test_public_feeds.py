"""The public HL7 and FHIR samples, counted here with no help from the loader."""

import gzip
import json
import re
from collections import Counter

import pytest

from tests.shared_data import shared


@pytest.fixture(scope="module")
def loaded(new_site):
    site = new_site()
    kinds = {"hl7v2": "hl7", "fhir-bulk": "fhir", "fhir-mcode": "fhir"}
    folders = {name: shared(f"feeds/{name}") for name in kinds}
    site.summaries = {
        name: site.steward.load(folders[name], kind=kind, name=name, consent_required=False)
        for name, kind in kinds.items()
    }
    return site


def segments(name=""):
    files = sorted(shared("feeds/hl7v2").glob("*.hl7"))
    lines = (line for file in files for line in file.read_text("utf-8-sig").splitlines())
    return [line.split("|") for line in lines if line.startswith(name)]


def resources(folder):
    def within(value):
        if isinstance(value, dict) and value.get("resourceType", "Bundle") != "Bundle":
            yield value
        elif isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                yield from within(item)

    texts = {
        file.name: gzip.decompress(file.read_bytes())
        for file in shared(f"feeds/{folder}").glob("*.gz")
    }
    documents = (
        line
        for name, text in texts.items()
        for line in (text.splitlines() if "ndjson" in name else [text])
    )
    return list(within(list(map(json.loads, documents))))


def test_every_message_is_read_and_every_other_segment_counted(loaded):
    counts = loaded.summaries["hl7v2"].messages["hl7v2"]
    assert counts["read"] == Counter(fields[8][:3] for fields in segments("MSH|")) + Counter(
        ADT=len(segments("MSH^"))
    )
    for name in ("AL1", "NK1", "IN1", "ROL", "NTE"):
        assert counts["not_mapped"][f"{name} segments"] == len(segments(name))
    final = (shared("feeds/hl7v2") / "LAB-ORU-2.hl7").read_text("utf-8-sig")
    expected = {
        (f"LOINC:{f[3].split('^')[0]}", float(f[5]))
        for line in final.splitlines()
        if (f := line.split("|"))[0] == "OBX"
    }
    found = loaded.rows(
        "SELECT concept, number FROM fact WHERE source = 'hl7v2' AND concept = ANY (%s)",
        [[code for code, _ in expected]],
    )
    assert sorted(found) == sorted(expected)


@pytest.mark.parametrize("folder", ["fhir-bulk", "fhir-mcode"])
def test_every_resource_is_read(loaded, folder):
    read = dict(loaded.summaries[folder].messages[folder]["read"])
    assert read.pop("rejected", 0) == loaded.summaries[folder].rejected
    assert read == Counter(one["resourceType"] for one in resources(folder))


def test_the_bulk_export_is_in_the_star(loaded):
    export = resources("fhir-bulk")
    kinds = Counter(one["resourceType"] for one in export)
    coded = {
        "Condition": "code",
        "Procedure": "code",
        "MedicationRequest": "medicationCodeableConcept",
    }
    expected = Counter(
        one[coded[one["resourceType"]]]["coding"][0]["code"]
        for one in export
        if one["resourceType"] in coded
    )
    found = """SELECT split_part(concept, ':', 2), count(*) FROM fact
               WHERE source = 'fhir-bulk' AND concept ~ '^(SNOMED|RXNORM)' GROUP BY 1"""
    assert dict(loaded.rows(found)) == expected
    for table, kind in (("patient", "Patient"), ("visit", "Encounter")):
        assert (
            loaded.value(
                f"SELECT count(*) FROM {table}_dimension WHERE sourcesystem_cd ^@ 'fhir-bulk'"
            )
            == kinds[kind]
        )
    current = sum(
        one["resourceType"] == "DocumentReference" and one["status"] == "current" for one in export
    )
    assert loaded.secret(
        "SELECT count(*) FROM identity.report WHERE sourcesystem_cd ^@ 'fhir-bulk'"
    ) == [(current,)]


def test_mcode_lands_on_the_concepts_of_reports(loaded):
    query = """cT = T3 and Stage = IIB and ER = positive and HER2 = negative
               and "Tumour size" = 25 and chemotherapy and surgery"""
    assert loaded.warehouse.cohort(query).count == 1


def test_a_researcher_can_read_no_name_address_telephone_or_record_number(loaded):
    secrets = set()
    for kind, places in {
        "PID": (2, 3, 4, 5, 6, 9, 11, 13, 14, 18, 19),
        "NK1": (2, 4, 5),
        "MRG": (1,),
        "GT1": (3, 5, 6),
    }.items():
        for fields in segments(f"{kind}|"):
            repeats = (one for at in places if at < len(fields) for one in fields[at].split("~"))
            secrets |= {re.split("[&^]", one)[0] for one in repeats}
    for one in (*resources("fhir-bulk"), *resources("fhir-mcode")):
        if one["resourceType"] in ("Patient", "Practitioner"):
            secrets |= {
                one["id"],
                *(item["value"] for key in ("identifier", "telecom") for item in one.get(key, ())),
            }
            secrets |= {
                word
                for name in one.get("name", ())
                for word in (name.get("family", ""), *name.get("given", ()))
            }
            secrets |= {
                line
                for address in one.get("address", ())
                for line in (*address.get("line", ()), address.get("city", ""))
            }
    # The shortest are words and numbers that any warehouse has.
    secrets = {
        text.strip().lower()
        for text in secrets
        if len(text.strip()) > (6 if text.strip().isdigit() else 4)
    }
    readable = "\n".join(loaded.everything().values()).lower()
    private = "\n".join(loaded.everything(steward=True).values()).lower()
    assert len(secrets) > 200
    assert "patid1234" in secrets
    assert "patid1234" in private
    assert {
        text
        for text in secrets
        if text in readable and re.search(rf"\b{re.escape(text)}\b", readable)
    } == set()
