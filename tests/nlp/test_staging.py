import datetime

import pytest

from nlp import rules
from nlp.errors import ReportError
from nlp.reading import extract, extract_many
from nlp.staging import load_tables


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mastectomy. Tumor size: 20 mm. Lymph nodes: 0/3.", "T1c N0 IA"),
        ("Mastectomy. Tumor size: 21 mm. Lymph nodes: 4/12.", "T2 N2a IIIA"),
        ("Mastectomy. Tumor size: 8 mm. Micrometastasis in 1 of 2 nodes.", "T1b N1mi IB"),
        ("Mastectomy. Tumor size: 8 mm. Isolated tumor cells in 1 of 2 nodes.", "T1b N0 IA"),
        ("Mastectomy. Tumor size: 3 cm. Metastatic carcinoma in lymph nodes.", "T2 - -"),
        ("Mastectomy. Tumor size: 3 cm.", "T2 - -"),
        ("Mastectomy. Tumor size: 3 cm. pT1c pN0", "T1c N0 IA"),
        ("Mastectomy. Tumor size: 3 cm. pT1c or so. Summary: pT3. pN0", "- N0 -"),
        ("Mastectomy. Tumor size: 3 cm (pT2). A second focus is pT1b.", "T2 - -"),
        ("Mastectomy. Left breast: Tumor size: 3 cm, pT2. Right breast: pT1b.", "- - -"),
        ("Mastectomy. pT2. Lymph node, sentinel: metastatic carcinoma.", "T2 N1a IIB"),
        ("Mastectomy. Tumor size: 3 cm. pTX", "- - -"),
        ("Breast, core biopsy. Tumor size: 8 mm.", "- - -"),
        ("Prostatectomy. Gleason 3+4. Tumor invades the seminal vesicles.", "T3b - III"),
        ("Prostatectomy. Gleason 4+4. Extraprostatic extension: absent.", "T2 - IIB"),
        ("Nephrectomy. Tumor size: 5 cm. No invasion of the renal vein.", "T1b - I"),
        ("Nephrectomy. Tumor size: 5 cm. Tumor invades the renal vein.", "T3a - III"),
        ("Nephrectomy. Leiomyosarcoma. Tumor size: 5 cm.", "- - -"),
        ("Lung, lobectomy. Tumor size: 2 cm. Subcarinal nodes: 1/3.", "T1a N2 IIIA"),
        ("Lung, lobectomy. Tumor size: 6 cm. pT2 pN0", "T2 N0 IIA"),
        ("Lung, lobectomy. pT2 pN0", "T2 N0 -"),
        ("Gastrectomy. Carcinoma invades the subserosa. Nodes: 7/20.", "T3 N3a IIIB"),
        ("Colectomy. Carcinoma invades the muscularis propria. Nodes: 0/15.", "T2 N0 I"),
        (
            "Colectomy. Carcinoma extends through the muscularis propria. Nodes: 2/15.",
            "T3 N1b IIIB",
        ),
        ("Colectomy. pT3 pN1 pM1", "T3 N1 IV"),
        ("Laryngectomy. pT2 pN2b", "T2 N2b IVA"),
        ("Hepatectomy. pT2", "T2 - II"),
        ("Cystectomy. pT3a pN0", "T3a N0 III"),
        ("Whipple resection. pT3 pN1", "T3 N1 IIB"),
        ("Esophagectomy. pT3 pN1", "T3 N1 IIIA"),
    ],
)
def test_what_is_not_stated_is_derived(text, expected):
    summary = extract(text).summary
    assert " ".join(summary.get(kind, "-") for kind in ("pT", "pN", "stage")) == expected


def test_a_derived_value_says_how_it_came_about():
    text = "Nephrectomy. Tumor size: 8 cm."
    answers = extract(text).answers
    assert text[answers["pT"].start : answers["pT"].end] == "8 cm"
    assert (answers["stage"].derived, answers["stage"].edition) == (True, 7)
    assert answers["stage"].assumed == ("no spread beyond what is stated", "N0", "M0")


@pytest.mark.parametrize(
    ("note", "context", "edition", "stage"),
    [
        ("", {}, 7, "III"),
        ("", {"date": datetime.date(2018, 1, 1)}, 8, "IIIC"),
        ("", {"date": "2005-06-30"}, 6, "III"),
        ("AJCC 8th edition", {"date": "2005-06-30"}, 8, "IIIC"),
        ("AJCC 8th edition", {"edition": "7th"}, 7, "III"),
    ],
)
def test_the_edition(note, context, edition, stage):
    answer = extract(f"Gleason 4+5. pT3a pN0. {note}", site="prostate", **context).answers["stage"]
    assert (answer.edition, answer.value) == (edition, stage)


def test_each_text_has_its_own_context():
    contexts = [{"site": "C73.9", "age": age} for age in (30, 60, None)]
    reports = extract_many(["pT3 pN0"] * 3, contexts=contexts)
    assert [report.summary.get("stage") for report in reports] == ["I", "III", None]


def test_every_feature_of_a_table_can_be_found():
    book = rules.load("en")
    findable = {key for table in ("extent", "invaded", "station") for key in book.keys(table)}
    assert {f for table in load_tables().all for f in table.features} <= findable | {"lvi"}


@pytest.mark.parametrize(
    ("contexts", "message"),
    [
        ([{"site": "elbow"}], "or one of bladder, breast"),
        ([{"age": -1}], "report 1: age must be"),
        ([{"edition": "latest"}], "such as 7 or 8"),
        ([{"date": "31/03/2019"}], "such as 2019-03-31"),
        ([{"sex": "f"}], "keys among age"),
        ([], "fewer contexts"),
        ([{}, {}], "more contexts"),
    ],
)
def test_a_wrong_context_is_named(contexts, message):
    with pytest.raises(ReportError, match=message):
        extract_many(["pT1"], contexts=contexts)
