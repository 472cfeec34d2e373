import base64
import json
from datetime import date

import pytest

from tests.etl.hl7 import message, order, result

CONFIG = """
consent = "not required"
keep_dates = true

[sources.ehr]
format = "fhir"
path = "in"
authorities = { "urn:gh:mrn" = "hospital" }
"""
LOINC, SNOMED, ICD10 = (
    "http://loinc.org",
    "http://snomed.info/sct",
    "http://hl7.org/fhir/sid/icd-10",
)


def concept(system, code, display=None):
    return {
        "coding": [{"system": system, "code": code} | ({"display": display} if display else {})]
    }


def patient(id="p", mrn="A1", system="urn:gh:mrn", **more):
    identifiers = [
        {"system": "http://hl7.org/fhir/sid/us-ssn", "value": "1"},
        {"system": system, "value": mrn},
    ]
    return {
        "resourceType": "Patient",
        "id": id,
        "identifier": identifiers,
        "gender": "female",
    } | more


def resource(kind, id, of="Patient/p", **more):
    return {"resourceType": kind, "id": id, "subject": {"reference": of}} | more


def observation(id, code, value=None, **more):
    given = {"valueQuantity": {"value": value, "unit": "g/dL"}} if value else {}
    return resource(
        "Observation", id, code=concept(LOINC, code), **{"status": "final"} | given | more
    )


def bundle(*entries):
    return {"resourceType": "Bundle", "type": "transaction", "entry": list(entries)}


def load(site, *resources, name="a.ndjson", config=CONFIG):
    lines = (one if isinstance(one, str) else json.dumps(one) for one in resources)
    site.write(f"in/{name}", "\n".join(lines))
    site.configure(config)
    return site.run()


def facts(site, columns="concept, number"):
    return sorted(site.rows(f"SELECT {columns} FROM fact"), key=str)


def test_each_kind_of_resource(site):
    text = base64.b64encode(b"<p>Mastectomy.</p><p>Grade&nbsp;3 carcinoma</p>").decode()
    pressures = [
        {"code": concept(LOINC, code), "valueQuantity": {"value": value}}
        for code, value in (("8480-6", 120), ("8462-4", 80))
    ]
    size = {
        "code": concept(LOINC, "33728-7"),
        "valueQuantity": {
            "value": 2.5,
            "unit": "centimeters",
            "system": "http://unitsofmeasure.org",
            "code": "cm",
        },
    }
    summary = load(
        site,
        resource(
            "Encounter",
            "e",
            status="finished",
            period={"start": "2021-03-01T23:30:00-05:00"},
            **{"class": {"code": "IMP"}},
        ),
        resource(
            "Condition",
            "c1",
            code=concept(ICD10, "C50.4"),
            onsetDateTime="2021",
            encounter={"reference": "Encounter/e"},
        ),
        resource(
            "Condition", "c2", code=concept(ICD10, "I10"), verificationStatus=concept("", "refuted")
        ),
        observation("o1", "85354-9", component=pressures),
        observation("o2", "21889-1", component=[size]),
        observation(
            "o3",
            "21899-0",
            valueCodeableConcept=concept(
                SNOMED, "1", "American Joint Committee on Cancer pT2 (qualifier value)"
            ),
        ),
        observation("o4", "85337-4", valueCodeableConcept=concept(LOINC, "LA6576-8")),
        resource("Procedure", "p1", status="not-done", code=concept(SNOMED, "172043006")),
        resource(
            "MedicationRequest",
            "m",
            status="active",
            medicationReference={"reference": "Medication/t"},
        ),
        {"resourceType": "Medication", "id": "t", "code": {"text": "Tamoxifen 20 mg"}},
        resource("Specimen", "s", status="available", type=concept(SNOMED, "119361006")),
        resource(
            "DiagnosticReport",
            "d",
            status="final",
            presentedForm=[
                {"contentType": "application/pdf", "data": "AA=="},
                {"contentType": "text/html", "data": text},
            ],
        ),
        resource(
            "DocumentReference",
            "far",
            status="current",
            content=[{"attachment": {"url": "https://example.org/Binary/1"}}],
        ),
        resource("Immunization", "i"),
        patient(),
    )
    assert facts(site) == [
        ("DRUG:tamoxifen", None),
        ("ER:positive", None),
        ("GRADE:3", None),
        ("ICD10:C50.4", None),
        ("LOINC:8462-4", 80),
        ("LOINC:8480-6", 120),
        ("NOT:ICD10:I10", None),
        ("NOT:SNOMED:172043006", None),
        ("TUMOUR_SIZE", 25),
        ("pT:T2", None),
    ]
    assert site.rows("""SELECT v.start_date::text, inout_cd, f.start_date
           FROM visit_dimension v JOIN fact f USING (encounter_num)""") == [
        ("2021-03-01 23:30:00", "I", None)
    ]
    assert site.value("SELECT material FROM patient_specimen") == "plasma"
    assert summary.messages["ehr"]["not_mapped"] == {
        "DocumentReference with nothing that is loaded": 1,
        "Immunization": 1,
    }


def test_later_exports_correct_remove_and_complete_earlier_ones(site):
    parts = [{"code": concept(LOINC, code), "valueInteger": 1} for code in "ab"]
    first = [
        observation("o1", "1", 9),
        observation("o2", "2", component=parts),
        observation("o3", "3", 3),
        observation("o4", "4", 4),
    ]
    assert load(site, *first, name="1.ndjson").patients == 0
    load(site, patient(), name="2.ndjson")
    assert len(facts(site)) == 5
    for file in (site.folder / "in").iterdir():
        file.unlink()
    load(
        site,
        observation("o1", "1", 11),
        observation("o2", "2", component=parts[1:]),
        observation("o3", "3", 3, status="entered-in-error"),
        bundle({"request": {"method": "DELETE", "url": "Observation/o4"}}),
        name="3.ndjson",
    )
    assert facts(site) == [("LOINC:1", 11), ("LOINC:b", 1)]


@pytest.mark.parametrize("together", [True, False])
def test_the_latest_version_stands_even_under_another_patient(site, together):
    def version(day, of, value):
        return observation(
            "o", "1", value, of=of, meta={"lastUpdated": f"2021-03-0{day}T00:00:00Z"}
        )

    exports = [
        [patient(), patient("q", "B2"), version(1, "Patient/p", 1)],
        [version(3, "Patient/q", 3)],
        [version(2, "Patient/p", 2)],
    ]
    for number, export in enumerate(
        [[one for own in exports for one in own]] if together else exports
    ):
        load(site, *export, name=f"{number}.ndjson")
    assert site.by_record("nval_num::int", "observation_fact") == [("B2", 3)]


def test_bundles_resolve_their_own_references(site):
    for name, system in (("a", "urn:gh:mrn"), ("b", "urn:other:mrn")):
        entries = (
            {"fullUrl": "urn:uuid:1", "resource": patient(system=system)},
            {"fullUrl": "urn:uuid:2", "resource": observation("o", name, 1, of="urn:uuid:1")},
        )
        summary = load(site, json.dumps(bundle(*entries), indent=1), name=f"{name}.json")
    assert summary.patients == site.value("SELECT count(DISTINCT patient_num) FROM fact") == 2


def test_a_table_a_message_and_a_resource_are_of_one_patient(site):
    site.write("people.csv", "mrn,psa\nA1,4\n")
    site.write("a.hl7", message("ORU^R01", "20210301", order("O1"), result("1^^LN", 1)).encode())
    others = """
        [sources.his]
        format = "hl7"
        path = "a.hl7"
        authorities = { GH = "hospital" }
        [sources.table]
        path = "people.csv"
        patient = "mrn"
        facts = [{ variable = "PSA", value = "psa" }]
    """
    assert load(site, patient(), observation("o", "2", 2), config=CONFIG + others).patients == 1
    assert site.by_record("concept_cd", "observation_fact") == [
        ("A1", code) for code in ("LOINC:1", "LOINC:2", "PSA")
    ]


def test_consent_admits_and_its_end_removes(site):
    def consent(of, status, **more):
        own = {
            "resourceType": "Consent",
            "id": of,
            "patient": {"reference": f"Patient/{of}"},
            "status": status,
        }
        return own | {"scope": concept("", "research"), "dateTime": "2021-01-01"} | more

    config = CONFIG.replace("not required", "ehr")
    people = [patient(name, name.upper()) for name in "pqr"]
    treatment = consent("q", "active", scope=concept("", "treatment"))
    denial = consent("r", "active", provision={"type": "deny"})
    load(
        site,
        *people,
        observation("o", "1", 1),
        consent("p", "active"),
        treatment,
        denial,
        config=config,
    )
    assert site.by_record("nval_num::int", "observation_fact") == [("P", 1)]
    assert site.value("SELECT count(*) FROM patient") == 1
    summary = load(site, consent("p", "inactive"), name="b.ndjson", config=config)
    assert (summary.withdrawn, summary.patients) == (1, 0)
    assert not site.secret("SELECT FROM identity.source_row WHERE cells LIKE '%%Observation%%'")


def test_a_bad_line_is_rejected_and_the_rest_load(site):
    bad = [
        '{"resourceType": "Obs',
        "[1]",
        observation("x", "1", 1, effectiveDateTime="3/4/21"),
        observation("y", "1", 1, component=7),
    ]
    assert load(site, patient(), *bad, "", observation("o", "1", 1)).rejected == 4
    assert [row[2] for row in site.steward.rejects().rows] == [2, 3, 4, 5]
    assert facts(site) == [("LOINC:1", 1)]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("step", [1, -1])
def test_where_one_version_has_no_time_the_one_read_later_stands(site, step, together):
    metas = [{}, {"lastUpdated": "2021-03-01T00:00:00Z"}][::step]
    first, second = (observation("o", "1", n, meta=meta) for n, meta in enumerate(metas, 1))
    load(site, patient(), first, *[second] * together)
    if not together:
        load(site, second, name="b.ndjson")
    assert facts(site) == [("LOINC:1", 2)]


def research_consent(of, **more):
    own = {"resourceType": "Consent", "id": of, "patient": {"reference": f"Patient/{of}"}}
    return own | {"status": "active", "scope": concept("", "research")} | more


def test_only_a_consent_that_permits_research_today_admits(site):
    def excepting(purpose):
        return {"type": "permit", "provision": [{"type": "deny", "purpose": [{"code": purpose}]}]}

    consents = [
        research_consent("p", provision=excepting("HMARKT")),
        research_consent("q", provision=excepting("HRESCH")),
        research_consent("r", provision={"type": "permit", "period": {"start": "2999-01-01"}}),
        research_consent("s", policyRule=concept("", "OPTOUT")),
    ]
    people = [patient(name, name) for name in "pqrs"]
    load(site, *people, *consents, config=CONFIG.replace("not required", "ehr"))
    assert site.by_record("sex_cd", "patient_dimension") == [("p", "F")]


def test_a_consents_period_begins_and_ends_with_no_new_file(site, monkeypatch):
    class Later(date):
        @classmethod
        def today(cls):
            return date(2999, 6, 30)

    periods = {"p": {"start": "2999-06-30"}, "q": {"end": "2999-06-29"}, "r": {"end": "2999-06"}}
    consents = [research_consent(who, provision={"period": one}) for who, one in periods.items()]
    people = [patient(name, name) for name in periods]
    load(site, *people, *consents, config=CONFIG.replace("not required", "ehr"))
    assert site.by_record("sex_cd", "patient_dimension") == [("q", "F"), ("r", "F")]
    assert not site.run().changed
    monkeypatch.setattr("etl.load.consent.date", Later)
    assert site.run().withdrawn == 1
    assert site.by_record("sex_cd", "patient_dimension") == [("p", "F"), ("r", "F")]


def test_an_unreadable_consent_takes_its_patient_out_of_the_star(site):
    config = CONFIG.replace("not required", "ehr")
    load(site, *(patient(n, n) for n in "pqr"), *map(research_consent, "pqr"), config=config)
    summary = load(
        site,
        research_consent("q", id="no", provision={"type": "deny"}, dateTime="01/02/2024"),
        research_consent("r", provision=7),
        name="b.ndjson",
        config=config,
    )
    assert (summary.patients, summary.withdrawn, summary.rejected) == (1, 1, 1)


def test_half_a_surrogate_pair_is_read(site):
    odd = observation("o", "1", 1) | {"code": concept(LOINC, "1", "x\ud800y")}
    load(site, patient(), odd)
    assert facts(site) == [("LOINC:1", 1)]


def test_a_document_removes_the_one_that_it_replaces(site):
    def document(id, text, **more):
        content = [{"attachment": {"data": base64.b64encode(text).decode()}}]
        return resource("DocumentReference", id, status="current", content=content, **more)

    old = document("a", b"ER positive.")
    link = {"code": "replaces", "target": {"reference": "DocumentReference/a"}}
    load(site, patient(), old)
    load(site, document("b", b"ER negative.", relatesTo=[link]), old, name="b.ndjson")
    assert facts(site) == [("ER:negative", None)]


def test_a_patient_on_another_server_is_not_ours(site):
    def at(server, value):
        return observation(f"o{value}", "1", value, of=f"https://{server}/fhir/Patient/p")

    assert not load(site, patient(), at("ours", 1)).rejected
    entry = {"fullUrl": "https://ours/fhir/Patient/p", "resource": patient()}
    assert load(site, bundle(entry), at("ours", 2), at("other", 3), name="b.ndjson").rejected == 1
    assert load(site, at("other", 4), name="c.ndjson").rejected == 1
    assert facts(site) == [("LOINC:1", 1), ("LOINC:1", 2)]


def test_stages_and_scores_need_no_display_and_lines_may_be_named_json(site):
    values = {
        "21908-9": concept(SNOMED, "1222766008"),
        "21907-1": concept(SNOMED, "1229901006"),
        "85319-2": {"text": "3+"},
    }
    said = (observation(code, code, valueCodeableConcept=one) for code, one in values.items())
    load(site, patient(), *said, name="a.json")
    assert {("HER2_IHC:positive",), ("STAGE:IIA",), ("cM:M0",)} <= set(facts(site, "concept"))


def test_a_shared_display_also_names_the_codes_denial(site):
    def condition(who, status):
        code, verified = concept(SNOMED, "1", "Gout"), concept("", status)
        return resource("Condition", who, f"Patient/{who}", code=code, verificationStatus=verified)

    people = [patient(name, name) for name in "pqrst"]
    load(site, *people, *(condition(one, "confirmed") for one in "pqrs"), condition("t", "refuted"))
    assert all(name.endswith("Gout") for (name,) in facts(site, "name"))
