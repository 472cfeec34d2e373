import pytest

from nlp.reading import extract
from nlp.report import CATEGORIES


def stated_categories(text):
    answers = extract(text).answers.items()
    return {k: a.value for k, a in answers if k in (*CATEGORIES, "stage") and not a.derived}


STATED = [
    ("pT1c pN0 cM0", {"pT": "T1c", "pN": "N0", "cM": "M0"}),
    ("pT2 N1a M0", {"pT": "T2", "pN": "N1a", "pM": "M0"}),
    ("pT3aN0M1b", {"pT": "T3a", "pN": "N0", "pM": "M1b"}),
    ("pT2cN0", {"pT": "T2c", "pN": "N0"}),
    ("pT1bpN1mi", {"pT": "T1b", "pN": "N1mi"}),
    ("pT1cN0cM0", {"pT": "T1c", "pN": "N0", "cM": "M0"}),
    ("pT2N0cM0", {"pT": "T2", "pN": "N0", "cM": "M0"}),
    ("cT3cN1cM0", {"cT": "T3", "cN": "N1", "cM": "M0"}),
    ("cT3 cN1, then ypT1a ypN0", {"cT": "T3", "cN": "N1", "pT": "T1a", "pN": "N0"}),
    ("Clinical stage: T2a N0", {"cT": "T2a", "cN": "N0"}),
    ("pTis (DCIS) pNX pMX", {"pT": "Tis"}),
    ("pT1mic pN1(mi)", {"pT": "T1mi", "pN": "N1mi"}),
    ("pT1b2 of the cervix", {"pT": "T1b2"}),
    ("pT3 pN1 (2/19) M0", {"pT": "T3", "pN": "N1", "pM": "M0"}),
    ("Primary tumour (pT): T4a\nRegional nodes (pN): 2b\n", {"pT": "T4a", "pN": "N2b"}),
    ("T stage: 3, N stage: 0.", {"pT": "T3", "pN": "N0"}),
    ("pt2 n0", {"pT": "T2", "pN": "N0"}),
    ("Margins are negative for tumour, pT2 pN0.", {"pT": "T2", "pN": "N0"}),
    ("Distant spread, pM0: not identified", {"pM": "M0"}),
    ("pN1 - 2/14 nodes", {"pN": "N1"}),
    ("Prostate MRI. Radiological stage T3a N0.", {"cT": "T3a", "cN": "N0"}),
    ("MRI of the pelvis.\nImpression: T3b N1", {"cT": "T3b", "cN": "N1"}),
    # As OCR leaves them.
    ("pTlb pNO", {"pT": "T1b", "pN": "N0"}),
    ("UICCpT3aNOMO", {"pT": "T3a", "pN": "N0", "pM": "M0"}),
    ("T 2b. N 1. M X.", {"pT": "T2b", "pN": "N1"}),
    ("PT3,NO, Mx", {"pT": "T3", "pN": "N0"}),
    ("pT4, pNIb", {"pT": "T4", "pN": "N1b"}),
    ("Gleason 4+3, pTIb, pNO", {"pN": "N0"}),
    # Words that start like a category.
    ("pT2. MICROSCOPY", {"pT": "T2"}),
    ("pT2, MINOR ATYPIA", {"pT": "T2"}),
    ("pT2 N0 MIB 1", {"pT": "T2", "pN": "N0"}),
    ("pT2, no vascular invasion", {"pT": "T2"}),
    ("pT2 NO VASCULAR INVASION", {"pT": "T2"}),
    ("pT3. No. 4 is fat.", {"pT": "T3"}),
]

NOT_A_STAGE = [
    "The PT is 13 and the PTT is 30.",
    "PT 1.2",
    "Cassettes T1-3 hold tumour, M1 the margin and N1 a node.",
    "Hypointense on T2, at 3T.",
    "MRI for staging: T2-weighted and diffusion images.",
    "Fracture of T4.",
    "Staging: no to both.",
    "Regional nodes (pN): 0/12",
    "Regional nodes (pN): No nodes submitted",
    "Depth (pT1 and pT2 tumours)",
    "pT2/3",
    "pTX pNX pMX",
    "The mutation is T1799A.",
]


@pytest.mark.parametrize(("text", "summary"), STATED)
def test_stated_categories(text, summary):
    assert stated_categories(text) == summary


@pytest.mark.parametrize("text", NOT_A_STAGE)
def test_look_alikes_give_no_answer(text):
    assert stated_categories(text) == {}


def test_prefixes_and_suffixes_are_attributes():
    findings = extract("ypT2(m) N0 (i+) (sn); later rpT1a").findings
    assert [(f.value, f.prefix, f.suffixes, f.text) for f in findings] == [
        ("T2", "y", ("m",), "ypT2(m)"),
        ("N0", "y", ("i+", "sn"), "N0 (i+) (sn)"),
        ("T1a", "r", (), "rpT1a"),
    ]


@pytest.mark.parametrize(
    ("text", "language", "stage"),
    [
        ("AJCC stage IIB.", "en", "IIB"),
        ("Pathologic stage group (AJCC 8th edition): IA", "en", "IA"),
        ("stage 3c", "en", "IIIC"),
        ("Stage lllA", "en", "IIIA"),
        ("Stage IV adenocarcinoma", "en", "IV"),
        ("Stage 0", "en", "0"),
        ("FIGO grade 2, AJCC stage I", "en", "I"),
        ("Stadio patologico: IIA", "it", "IIA"),
        ("FIGO stage IIIC", "en", None),
        ("Stage IB (FIGO)", "en", None),
        ("Portal fibrosis, stage 3", "en", None),
        ("Stage 4 chronic kidney disease", "en", None),
        ("AJCC stage II (FIGO IIB)", "en", "II"),
        ("Stage 2 of 4", "en", None),
        ("Stage II-III", "en", None),
        ("Clinical stage IIIA", "en", None),
        ("Stage X", "en", None),
        ("The stage is pending.", "en", None),
        ("Needed for staging. I reviewed the slides.", "en", None),
        ("The assay predicts survival in stage II cancer.", "en", None),
    ],
)
def test_stage_group(text, language, stage):
    assert extract(text, language).summary.get("stage") == stage
