import re

import pytest

from oncochart import InputError
from tests.site import REPOSITORY

CASES = """
"Breast cancer"                                              AB
breast cancer or C61                                         ABC
"Breast cancer" is ruled out                                 D
not "Breast cancer"                                          CDE
everyone                                                     ABCDE
female and not dead or male                                  ACD
female and not (dead or male)                                AD
sex != female                                                C
sex is unknown                                               E
age between 49 and 61                                        AC
ER = positive                                                AB
er is NEG                                                    A
ER is known                                                  AB
ER is unknown                                                CDE
Stage = II                                                   AB
"Stage IIA"                                                  A
Stage >= IIA                                                 AC
Stage > II                                                   C
Stage <= IIA                                                 A
Stage != IIB                                                 AC
Stage in (1, 3)                                              C
Stage between I and II                                       AB
"Tumour size" > 2 cm                                         AB
Tumor size >= 25mm                                           A
"Tumour size" between 2 and 3 cm                             AB
"Tumour size" < 30                                           A
PSA < 0.1                                                    C
PSA < 0.05                                                   -
HB < 10 g/dL                                                 B
HB is abnormal                                               B
SMOKING = "NEVER SMOKED"                                     AB
SMOKING contains smok                                        AB
"Breast cancer" until 2020-06-14                             AB
"Breast cancer" on 2020-06-14                                A
"Breast cancer" after 2020-06-14                             -
"Breast cancer" before 2020-06-14                            B
"Breast cancer" in 2019                                      B
surgery between 2019-05 and 2020-07                          A
surgery between 2019 and 2020                                AB
PSA != 0.05                                                  -
PSA != 0.1                                                   C
sex is not male                                              ABD
surgery before 2030                                          AB
ER = positive since 2020 from visits                         A
"Breast cancer" at age < 50                                  A
surgery at age 50                                            A
chemotherapy at least 2 times                                B
"Drug therapy" exactly 1 time                                C
"Drug therapy" at most 1 time                                ACDE
INFUSION with DOSE >= 0.5 g                                  CD
INFUSION with DOSE = 500 with SLOW                           C
INFUSION at least 2 times                                    D
same visit (ER = positive and "Tumour size" > 2 cm)          B
same visit (surgery and not chemotherapy)                    A
same visit (female and surgery)                              AB
same tumour (ER = negative and Stage = II)                   A
same tumour (ER = positive and Stage = II)                   B
recurrence within 2 years of surgery                         A
recurrence at least 25 months after surgery                  -
surgery within 3 years before recurrence                     AB
surgery within 1 month around chemotherapy                   B
last chemotherapy within 1 month of surgery                  -
"Breast cancer" then surgery within 3 weeks then recurrence  A
same visit (surgery and chemotherapy) before paclitaxel      B
(paclitaxel or goserelin) after index                        BC
death within 1 year of recurrence                            B
specimen                                                     AB
specimen "tumour tissue"                                     B
available specimen                                           A
"Breast cancer" and ER = positive and "Tumour size" > 2 cm and not chemotherapy  A
"""


@pytest.mark.parametrize(
    ("expression", "expected"), [line.rsplit(None, 1) for line in CASES.strip().split("\n")]
)
def test_who(ward, expression, expected):
    assert ward.who(expression) == expected.strip("-")


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("brest cancer", "No term.*Did you mean(?s:.*)ICD10:C50"),
        ("recurrent", "No term(?s:.*)RECURRENCE"),
        ("ER = postive", "no value 'postive'. Did you mean 'positive'"),
        ("SMOKING = daily", "never 'daily'"),
        ("HB < 10", "recorded in g/L and g/dL. Give the number a unit"),
        ("PSA > 4 cm", "cannot be compared with cm"),
        ("PSA > 4,5", "decimal point"),
        ("PSA = high", "Expected a number"),
        ("surgery before 01/02/2020", "Write a date as"),
        ("surgery before 2020-02-30", "Write a date as"),
        ("age between 60 and 40", "lower bound first"),
        ("Stage between III and I", "lower bound first"),
        ("surgery between 2021 and 2019", "lower bound first"),
        ("age > 92", "all recorded as 90"),
        ("cohort nothing", "No cohort is saved"),
        ("specimen plasm", "Did you mean 'plasma'"),
        ("surgery from registry", "No source"),
        ("female before surgery", "something that has a date"),
        ("recurrence within 2 fortnights of surgery", "whole number of days"),
        ('"Breast cancer', "not closed"),
        ("(surgery", r"Expected '\)'"),
        ("surgery and", "Expected a term"),
        ("", "Expected a term"),
        ("(" * 100 + "surgery" + ")" * 100, "limit"),
        ('"x\'); DROP TABLE term; --"', "No term"),
    ],
)
def test_a_mistake_is_an_error_and_never_an_empty_cohort(ward, expression, message):
    with pytest.raises(InputError, match=message):
        ward.warehouse.cohort(expression)


def test_an_ambiguous_name_lists_its_candidates(site):
    site.write("one.csv", "id,Weight\n1,70\n")
    site.configure(
        'consent = "not required"\nvariables = { A = { name = "Weight" }, B = { synonyms = ["weight"] } }',
        '[sources.one]\npath = "one.csv"\npatient = "id"\npatients = {}',
        'facts = [{ variable = "A" }, { variable = "B" }]',
    )
    site.run()
    with pytest.raises(InputError, match=r"Several terms(?s:.*)A  Weight\n  B"):
        site.warehouse.cohort("weight")


def test_notes_tell_of_skipped_facts_and_assumed_units(ward):
    assert ward.warehouse.cohort("surgery before 2030").notes == [
        "Facts that were skipped for want of a date: 1."
    ]
    assert ward.warehouse.cohort("recurrence after surgery").notes[0].endswith(": 1.")
    assert ward.warehouse.cohort("Tumour size > 2").notes == ["Tumour size is compared in mm."]


def test_the_manuals_examples_run_on_the_demo(demo):
    manual = (REPOSITORY / "docs/cohorts.md").read_text()
    examples = re.findall(
        r"^\| `([^`]+)` \|",
        manual[manual.index("## Expressions") : manual.index("## What a cohort")],
        re.M,
    )
    assert len(examples) > 20
    for example in examples:
        if " with " not in example:  # the demo has no modifiers
            assert demo.warehouse.cohort(example).count <= 400
    assert "Dates are shifted" in demo.cli("cohort", "surgery before 2020").stderr


def test_a_criterion_that_no_one_meets_is_named(ward):
    assert ward.warehouse.cohort("female and not radiotherapy").notes == [
        "No patient at all meets: radiotherapy. None has any record of Radiotherapy."
    ]
