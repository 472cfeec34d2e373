import pytest

from nlp.reading import extract
from nlp.report import Answer, Report


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("pT2 in the summary, pT2b in the table", "T2b"),
        ("pTX on biopsy; pT1a on excision", "T1a"),
        ("pTis and pT1b", "T1b"),
        ("Clinical history: pT3 of the colon.\nDiagnosis: pT1a", "T1a"),
        ("Clinical history: lump.\nRight breast: pT2", "T2"),
        ("History of a pT1a melanoma. This tumour is pT3.", "T3"),
        ("The stage is pT2, and would be pT3 if the fat were involved.", "T2"),
        ("Diagnosis: pT2.\nCorrected diagnosis: pT3a.", "T3a"),
        ("[ ] pT1: small\n[x] pT2: larger\n[ ] pT3: largest", "T2"),
        ("pT0: none. pTis: in situ. X. pT1: small. pT2: larger. pT3: largest.", "T1"),
        ("pT1: small\npT2: larger\npT3: largest\n\nFinal: pT2", "T2"),
        ("pT1: small\npT2: larger\npT3: largest", None),
        ("___ pT4: through the wall", None),
    ],
)
def test_one_answer(text, answer):
    assert extract(text).summary.get("pT") == answer


@pytest.mark.parametrize(
    ("text", "kind", "values"),
    [
        ("Left: pT1c. Right: pT2.", "pT", ("T1c", "T2")),
        ("pN1a and pN1b", "pN", ("N1a", "N1b")),
        ("Stage I. Stage II.", "stage", ("I", "II")),
    ],
)
def test_a_conflict_is_reported_and_not_answered(text, kind, values):
    report = extract(text)
    assert (report.summary, report.conflicts) == ({}, {kind: values})


@pytest.mark.parametrize(
    ("text", "assertion"),
    [
        ("No evidence of pT4 disease", "negated"),
        ("pM1: not identified", "negated"),
        ("Possibly pT3 N1", "uncertain"),
        ("pT3a cannot be excluded", "uncertain"),
    ],
)
def test_what_is_denied_or_doubted_is_found_but_not_answered(text, assertion):
    report = extract(text)
    assert {finding.assertion for finding in report.findings} == {assertion}
    assert report.summary == {}


def test_an_answer_points_at_its_evidence():
    text = "Esame istologico è «definitivo».\r\nDiagnosi: carcinoma di 12 mm, pT1c."
    report = extract(text, "it")
    assert {kind: text[a.start : a.end] for kind, a in report.answers.items()} == {
        "pT": "pT1c",
        "size_mm": "12 mm",
    }
    assert {finding.section for finding in report.findings} == {"diagnosis"}


def test_the_summary_names_derived_answers():
    report = Report(answers={"pT": Answer("T2", 0, 4, derived=True), "pN": Answer("N0", 5, 8)})
    assert report.summary == {"pT": "T2", "pN": "N0", "derived": ["pT"]}
