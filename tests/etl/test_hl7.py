import gzip
import random

import polars as pl
import pytest

from oncochart import InputError
from tests.etl.hl7 import diagnosis, message, order, result, segment, visit

CONFIG = """
consent = "not required"
keep_dates = true

[sources.his]
format = "hl7"
path = "in"
authorities = { GH = "hospital" }
"""
HB, PSA = "718-7^Haemoglobin^LN", "2857-1^PSA^LN"
REPORT = [
    "Left mastectomy & sentinel nodes.",
    "",
    "Invasive ductal carcinoma, grade 2. Tumor size: 1.8 cm.",
    "Lymph nodes: 1 of 3 positive. ER 90%. pT1c pN1a",
]


def load(site, *messages, name="a.hl7", more=""):
    site.write(f"in/{name}", "".join(messages).encode())
    site.configure(CONFIG, more)
    return site.run()


def facts(site, columns="concept, number"):
    return sorted(site.rows(f"SELECT {columns} FROM fact"), key=str)


def state(site):
    return (
        site.by_record("sex_cd, birth_date::text, death_date::text", "patient_dimension"),
        site.by_record("start_date::text, end_date::text, length_of_stay", "visit_dimension"),
        site.by_record("concept_cd, nval_num::float8, start_date::text", "observation_fact"),
    )


def test_values_have_their_units_comparators_and_flags(site):
    load(
        site,
        message(
            "ORU^R01", "202103011200", order("O1"),
            result(HB, "9.1", f6="g/dL", f8="LL"),
            result(PSA, "<^0.1", "SN", f6="ug/L"),
            result("X^Local test^L", "^10^-^20", "SN"),
            result("Y^^L", "4,5", "ST"),
            result("85337-4^^LN", "10828004^^SCT", "CWE"),
            result("T^Call back^L", "5550123", "ST"),
            result("30525-0^Age^LN", "97", f6="a"),
            segment("SPM", f2="P1^F1", f4="SER", f12="2^mL", f20="Y"),
        ),
    )  # fmt: skip
    assert facts(site, "name, comparator, number, number_high, unit") == [
        ("718-7", "=", 9.1, None, "g/dL"),
        ("ER positive", None, None, None, None),
        ("PSA", "<", 0.1, None, "ng/mL"),
        ("X", ">=", 10, 20, None),
        ("Y", "=", 4.5, None, None),
    ]
    assert site.warehouse.cohort("LOINC:718-7 is low").count == 1
    assert site.rows("SELECT material, amount::int, available FROM patient_specimen") == [
        ("serum", 2, True)
    ]


HISTORY = [
    message("ADT^A01", "202103010800", visit("V1", "202103010800"), diagnosis("J18.9")),
    message("ADT^A08", "202103020800", visit("V1"), diagnosis("C50.4"), diagnosis("I10")),
    message("ADT^A03", "202103040800", visit("V1", end="202103040800"), f29="20210304", f30="Y"),
    message("ADT^A01", "202104010800", visit("V2", "202104010800"), diagnosis("K35.8")),
    message("ADT^A11", "202104010900", visit("V2")),
    message("ADT^A08", "202104011000", visit("V2", "202104010800"), diagnosis("K35.8")),
    message("ORU^R01", "202103011000", order("O1"), result(HB, 9), result(PSA, 4, f6="ng/mL")),
    message("ORU^R01", "202103011300+0200", order("O1", "C"), result(HB, 19, status="C")),
    message("ORU^R01", "202103011200+0000", order("O1", "C"), result(HB, 11, status="C")),
    message("ORU^R01", "202103021000", order("O1", "P"), result(HB, 8, status="P")),
    message("ORU^R01", "202103011400", order("O1", "C"), result(PSA, "", status="D")),
    message("ORU^R01", "202103051000", order("O2"), result(HB, 7)),
    message("ORU^R01", "202103051100", order("O2", "X")),
    message("ORU^R01", "202103061000", order("O3"), result(HB, 5), patient="DUP^^^GH^MR"),
    message("ADT^A40", "202103070800", "MRG|DUP^^^GH^MR"),
    message("ORU^R01", "202103081000", order("O3", "C"), result(HB, 15, status="C")),
]


@pytest.mark.parametrize("seed", [None, 1, 2, 3])
def test_any_order_any_repeats_and_any_nights_end_in_one_state(site, seed):
    nights = [HISTORY]
    if seed:
        shuffled = random.Random(seed).sample(HISTORY * 2, 2 * len(HISTORY))
        nights = [shuffled[start : start + 8] for start in range(0, len(shuffled), 8)]
    for number, night in enumerate(nights):
        assert not load(site, *night, name=f"{number}.hl7").rejected
        (site.folder / "in" / f"{number}.hl7").unlink()
    assert state(site) == (
        [("A1", "F", "1960-02-14 00:00:00", "2021-03-04 00:00:00")],
        [("A1", "2021-03-01 08:00:00", "2021-03-04 08:00:00", 3)],
        [
            ("A1", "ICD10:C50.4", None, "2021-03-02 08:00:00"),
            ("A1", "ICD10:I10", None, "2021-03-02 08:00:00"),
            ("A1", "LOINC:718-7", 11, "2021-03-01 00:00:00"),
            ("A1", "LOINC:718-7", 15, "2021-03-01 00:00:00"),
        ],
    )


def test_a_cancelled_discharge_opens_the_visit_again(site):
    load(site, *HISTORY[:3], message("ADT^A13", "202103040900", visit("V1")))
    assert state(site)[1] == [("A1", "2021-03-01 08:00:00", None, None)]
    assert not site.run().changed


def test_a_report_over_many_segments_gives_the_facts_of_the_same_text_in_a_table(site):
    row = {"mrn": "B2", "date": "2021-03-01", "text": "\n".join(REPORT)}
    site.write("reports.csv", pl.DataFrame([row]).write_csv())
    table = """
        [sources.table]
        path = "reports.csv"
        patient = "mrn"
        date = "date"
        patients = {}
        reports = { text = "text" }
    """
    escaped = [line.replace("&", "\\T\\") for line in REPORT]
    lines = [result("22637-3^Diagnosis^LN", line, "TX") for line in escaped]
    wrong = result("22637-3^^LN", "Invasive carcinoma. pT3", "FT")
    load(
        site,
        message("ORU^R01", "20210302", order("S1"), wrong),
        message("ORU^R01", "20210303", order("S1", "C"), *lines),
        more=table,
    )
    found = site.by_record(
        "concept_cd, nval_num, start_date, span_start, span_end, derived", "observation_fact"
    )
    by_message, by_table = ([row[1:] for row in found if row[0] == who] for who in ("A1", "B2"))
    assert by_message == by_table
    assert {"pT:T1c", "pN:N1a", "TUMOUR_SIZE", "ER:positive"} <= {row[0] for row in by_table}


def test_a_registrys_sections_keep_the_history_apart(site):
    history = result("22636-5^^LN", "Breast carcinoma, pT3.", "FT")
    load(
        site,
        message(
            "ORU^R01",
            "20210302",
            order("S1"),
            history,
            result("22637-3^^LN", "Mastectomy.\\.br\\pT1c pN0", "FT"),
        ),
    )
    assert site.rows("SELECT value FROM fact WHERE variable = 'pT'") == [("T1c",)]


TEXT = "Lesione più grande\nè di 8 mm | 3^4"
NOTE = result("N^^L", "Lesione pi\\XF9\\ \\H\\grande\\N\\~è di 8 mm \\F\\ 3\\S\\4", "TX")
LATIN = message("ORU^R01", "20210302", order("S1"), NOTE, charset="8859/1")


@pytest.mark.parametrize(
    "content",
    [
        LATIN.encode("latin-1"),
        LATIN.replace("\r", "\r\n").encode("latin-1"),
        LATIN.replace("\r", "\n\n").encode("latin-1"),
        f"\x0b{LATIN}\x1c\r".encode("latin-1"),
        f"FHS|^~\\&\rBHS|^~\\&\r{LATIN}{LATIN.rstrip()}{LATIN}BTS|3\rFTS|1\r".encode("latin-1"),
        LATIN.replace("8859/1", "UNICODE UTF-8").replace("XF9", "XC3B9").encode("utf-8-sig"),
        LATIN.replace("8859/1", "GB 18030-2000").replace("XF9", "XA8B4").encode("gb18030"),
    ],
    ids=["CR", "CRLF", "LF", "MLLP", "batch", "UTF-8", "GB 18030"],
)
def test_files_as_engines_write_them(site, content):
    site.write("in/night/batch.txt.gz", gzip.compress(content))
    assert not load(site).rejected
    assert site.secret("SELECT text FROM identity.report") == [(TEXT,)]


def test_one_bad_message_is_rejected_with_its_position_and_the_rest_is_counted(site):
    site.write("in/README", "Not a message")
    summary = load(
        site,
        message("ADT^A01", "20210301", visit("V1"), "AL1|1||Latex"),
        message("ADT^A01", "20210301", visit("V2", "20211341"), patient="B2"),
        message("ADT^A01", "20210301", patient=""),
        message("SIU^S12", "20210301"),
        "MSH|^~\\&\r",
        message("ADT^A04", "20210301", patient="C3"),
    )
    assert [row[1:3] + row[4:] for row in site.steward.rejects().rows] == [
        ("in/a.hl7", 2, "PV1-44 is not a date"),
        ("in/a.hl7", 3, "PID-3 has no record number"),
        ("in/a.hl7", 5, "MSH-9 is not a type of message"),
    ]
    assert [row[0] for row in state(site)[0]] == ["A1", "C3"]
    assert summary.messages["his"] == {
        "read": {"ADT": 2, "SIU": 1, "rejected": 3},
        "not_mapped": {"AL1 segments": 1, "SIU messages": 1, "files that are not HL7": 1},
    }


def test_a_number_is_a_patient_only_with_its_authority(site):
    site.write("people.csv", "mrn\n007\n")
    table = '[sources.people]\npath = "people.csv"\npatient = "mrn"\npatients = {}'
    ids = [
        "007^^^GH^MR",
        "007^^^OTHER^MR~999999999^^^USSSA^SS",
        "L5^^^LAB^PI~007^^^GH&1.2.3&ISO^MR~999999999^^^USSSA^SS",
        "L5^^^LAB^PI",
    ]
    sent = (
        message("ORU^R01", "20210301", order(f"O{n}"), result(HB, n), patient=who)
        for n, who in enumerate(ids)
    )
    assert load(site, *sent, more=table).patients == 2
    grouped = (
        "SELECT array_agg(number::int ORDER BY number) FROM fact GROUP BY patient_num ORDER BY 1"
    )
    assert site.rows(grouped) == [([0, 2, 3],), ([1],)]


def test_dates_cannot_be_kept_for_a_patient_whose_other_dates_are_shifted(site):
    site.write("a.hl7", message("ADT^A04", "20210301").encode())
    site.steward.load(site.folder / "a.hl7", kind="hl7", consent_required=False, authority="one")
    with pytest.raises(InputError, match="keep_dates"):
        site.steward.load(
            site.folder / "a.hl7",
            kind="hl7",
            consent_required=False,
            name="b",
            authority="two",
            keep_dates=True,
        )


def oru(sent, *segments, **more):
    return message("ORU^R01", sent, *segments, **more)


def numbers(site):
    return sorted(number for (number,) in facts(site, "number"))


def test_display_text_names_a_code_only_while_enough_patients_share_it(site):
    def sent(who, text):
        return oru("20210301", order(who), result(f"X^{text}^L", 1), patient=who)

    load(site, sent("P0", "Called Mrs Marblewick"), *(sent(f"P{n}", "Zinc") for n in range(1, 5)))
    assert set(facts(site, "name")) == {("X",)}
    assert "marblewick" not in "".join(site.everything().values()).lower()
    load(site, sent("P5", "Zinc"), name="b.hl7")
    assert site.warehouse.cohort("Zinc > 0").count == 6
    site.steward.withdraw("P5", "GH")
    assert (
        "zinc" not in site.value("SELECT string_agg(name_char, '') FROM concept_dimension").lower()
    )


def test_great_ages_are_capped_under_any_code(site):
    ages = result("A^^L", 97, f6="a"), result("AGE_DX^^L", 96), result("B^Age^L", 1140, f6="mo")
    others = result("AGE^^L", 45, f6="a"), result("C^Stage score^L", 98), result("D^^L", 99, f6="d")
    load(site, oru("20210301", order("O1"), *ages, *others))
    assert numbers(site) == [45, 90, 90, 90, 98, 99]


def test_a_moment_past_the_calendar_rejects_its_message(site):
    assert load(site, message("ADT^A01", "20210301", visit("V1", end="999912312400"))).rejected == 1


def test_an_ambiguous_number_is_rejected_alone(site):
    values = result("W^^L", "12,500"), result("X^^L", "0,125")
    assert load(site, oru("20210301", order("O1"), *values)).rejected == 1
    assert numbers(site) == [0.125]


@pytest.mark.parametrize("step", [1, -1])
def test_a_correction_finds_its_result_in_a_series_by_time(site, step):
    early, late = {"f14": "202103010800"}, {"f14": "202103011000"}
    nights = [
        oru("20210302", order("O1"), result(HB, 5, **early), result(HB, 9, **late)),
        oru("20210303", order("O1", "C"), result(HB, 19, status="C", **late)),
        oru("20210302", order("O2"), result(HB, 1, **early)),
        oru("20210303", order("O2", "C"), result(HB, 2, status="C", **late)),
    ]
    for number, night in enumerate(nights[::step]):
        load(site, night, name=f"{number}.hl7")
    assert numbers(site) == [2, 5, 19]


@pytest.mark.parametrize(
    "later",
    [
        oru("20210305", order("S1", "C"), result("ADD^Addendum^L", "PR negative.", "TX")),
        oru("20210305", order("S1", "A"), result("P^^L", "PR negative.", "TX", "A")),
        oru("20210305", order("S1"), result("P^^L", "ADDENDUM~PR negative.", "TX")),
        oru("20210302", order("S1"), result("P^^L", "PR negative.", "TX")).replace(
            "|2.5.1||", "|2.5.1||C1"
        ),
    ],
    ids=["code", "status", "heading", "continued"],
)
def test_an_addendum_or_a_continuation_adds_to_its_report(site, later):
    load(site, later, oru("20210302", order("S1"), result("P^^L", "ER positive.", "TX")))
    assert {("ER:positive",), ("PR:negative",)} <= set(facts(site, "concept"))


@pytest.mark.parametrize("status", ["A", "C", "F"])
def test_an_amendment_that_repeats_the_sections_replaces_its_report(site, status):
    def report(sent, of_order, own, text):
        sections = {"22634-0^^LN": "Left breast.", "22637-3^^LN": text}
        lines = (result(code, line, "TX", own) for code, line in sections.items())
        return oru(sent, order("S1", of_order), *lines)

    amended = report("20210305", status, "A", "ER negative.")
    load(site, amended, report("20210302", "F", "F", "ER positive."))
    assert site.rows("SELECT value FROM fact WHERE variable = 'ER'") == [("negative",)]


def test_a_correction_dated_by_its_day_follows_that_days_result(site):
    load(
        site,
        oru("202103011000", order("O1", f22="202103011000"), result(HB, 1)),
        oru("202103011800", order("O1", "C", f22="20210301"), result(HB, 2, status="C")),
    )
    assert numbers(site) == [2]


def test_a_new_admission_brings_a_cancelled_visit_back(site):
    events = ("A01", "A11", "A01", "A08")
    sent = [message(f"ADT^{one}", f"2021030{n}", visit("V1")) for n, one in enumerate(events, 1)]
    load(site, *sent[:2], sent[3])
    assert not state(site)[1]
    load(site, sent[2], name="b.hl7")
    assert len(state(site)[1]) == 1


def test_a_standing_order_keeps_each_draw(site):
    days = ("20210301", "20210601")
    load(site, *(oru(day, order("", f2="S", f7=day), result(HB, day[5])) for day in days))
    assert numbers(site) == [3, 6]


def test_a_training_message_is_counted_and_not_loaded(site):
    summary = load(site, message("ADT^A04", "20210301").replace("|P|2.5", "|T|2.5"))
    assert summary.patients == 0
    assert summary.notes == [
        "his, 1 message: ADT 1.",
        "his, not mapped: training and debugging messages 1.",
    ]


def test_a_batch_that_lacks_messages_is_listed(site):
    one = message("ADT^A04", "20210301")
    load(site, "BHS|^~\\&\r", one, "BTS|1\rBHS|^~\\&\r", one, one, "BTS|5\r")
    assert [row[4] for row in site.steward.rejects().rows] == [
        "BTS-1 counts 5 in a batch of 2 messages"
    ]


@pytest.mark.parametrize("step", [1, -1])
def test_a_change_of_authorities_stops_the_run_or_starts_the_feed_again(site, step):
    site.write("in/a.hl7", oru("20210301", order("O1"), result(HB, 1)).encode())
    first, second = [CONFIG, CONFIG.replace('GH = "hospital"', "")][::step]
    site.configure(first)
    assert any("not listed: GH" in note for note in site.run().notes) == (first != CONFIG)
    site.configure(second)
    with pytest.raises(InputError, match=r"authority GH.*--allow-loss his$"):
        site.run()
    assert site.run(allow_loss=["his"]).patients == 1
    assert numbers(site) == [1]


def test_mistakes_in_naming_a_feed_are_explained(site):
    file = site.write("in/a.hl7", message("ADT^A04", "20210301").encode())
    with pytest.raises(InputError, match="add --as hl7"):
        site.steward.load(file, consent_required=False)
    with pytest.raises(InputError, match="holds no FHIR"):
        site.steward.load(file.parent, kind="fhir", consent_required=False)
    for config, told in (
        (CONFIG + 'mode = "snapshot"', "mode` cannot be set"),
        (CONFIG.replace('"in"', '"inn"'), "`path` of the source 'his' does not exist"),
    ):
        site.configure(config)
        with pytest.raises(InputError, match=told):
            site.run()
    file.unlink()
    site.configure(CONFIG)
    assert site.run().patients == 0
