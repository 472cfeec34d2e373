"""Each case is a text and some of its answers. None means that there must be no answer."""

import pytest

from nlp import breast
from nlp.reading import extract

POSITIVE, NEGATIVE, EQUIVOCAL = "positive", "negative", "equivocal"

ENGLISH = [
    ("ER: positive (85%). PR: negative.", {"er": POSITIVE, "er_percent": 85, "pr": NEGATIVE}),
    ("Cells are positive for ER and PR and negative for HER2.", {"pr": POSITIVE, "her2": NEGATIVE}),
    (
        "TUMOR IS NEGATIVE. FOR ESTROGEN AND. PROGESTERONE RECEPTORS.",
        {"er": NEGATIVE, "pr": NEGATIVE},
    ),
    ("ER+, PR-, HER2-", {"er": POSITIVE, "pr": NEGATIVE, "her2": NEGATIVE}),
    ("Estrogen receptor: less than 1% of nuclei.", {"er": NEGATIVE}),
    ("ER: 90%. PR: <10%.", {"er": POSITIVE, "pr": None}),
    ("ER: 0% positive cells", {"er": NEGATIVE, "er_percent": 0}),
    ("The cells do not express ER or PR.", {"er": NEGATIVE, "pr": NEGATIVE}),
    ("The tumour is not positive for ER.", {"er": NEGATIVE}),
    (
        "She came to the ER with positive cultures. PR interval normal, troponin negative.",
        {"er": None, "pr": None},
    ),
    ("HER2 overexpression is not seen.", {"her2_ihc": NEGATIVE}),
    ("Triple-negative breast carcinoma", {"subtype": "triple negative"}),
    (
        "Number of nodes with macrometastases: 3\nNumber of nodes with micrometastases: 1\n"
        "Number of nodes examined: 9",
        {"nodes_positive": 4, "nodes_examined": 9},
    ),
    ("ER Allred score 7", {"er": POSITIVE}),
    ("ER, PR and HER2 are pending. Margins negative.", {"er": None, "her2": None}),
    ("ER was run with positive and negative controls.", {"er": None}),
    ("Block 1, ER positive. Block 2, ER negative.", {"er": None}),
    ("HER2: 2+, FISH amplified", {"her2_ihc": EQUIVOCAL, "her2_ish": POSITIVE, "her2": POSITIVE}),
    ("HER2 (3+). HER2 FISH: not amplified.", {"her2_ihc": POSITIVE, "her2": NEGATIVE}),
    ("HER2: negative by FISH.", {"her2_ihc": None, "her2_ish": NEGATIVE}),
    ("HER2 non-amplified carcinoma.", {"her2": NEGATIVE}),
    ("HER2 2+, FISH pending", {"her2": EQUIVOCAL, "her2_ish": None}),
    ("ER 90%, PR 70%, HER2 1+, Ki-67 30%", {"ki67": 30, "subtype": "Luminal B"}),
    ("ER negative. PR negative. HER2 score 0.", {"subtype": "triple negative"}),
    ("Gastrectomy. ER negative. PR negative. HER2 3+.", {"her2": POSITIVE, "subtype": None}),
    ("Gleason score 7 (4+3), tertiary pattern 5", {"gleason": "4+3", "grade_group": 3}),
    (
        "Gleason. Primary pattern: 4/5. Secondary pattern: 5/5.",
        {"gleason": "4+5", "grade_group": 5},
    ),
    ("Biopsy showed Gleason 4+4. Prostatectomy: Gleason 3+4=7.", {"gleason": "3+4"}),
    ("Cores: Gleason 3+3; Gleason 3+3; Gleason 4+3.", {"gleason": "4+3"}),
    ("Nottingham grade 3+3+2=8", {"grade": 3, "gleason": None}),
    ("Nottingham score: 6/9", {"grade": 2}),
    ("Histologic grade: II/III. Nuclear grade 3.", {"grade": 2}),
    ("Nephrectomy. Nuclear grade 3 of 4.", {"grade": 3}),
    ("Ductal carcinoma in situ, grade 3.", {"grade": None, "histology": "8500/2"}),
    ("Poorly differentiated adenocarcinoma", {"grade": 3, "histology": "8140/3"}),
    ("Tumour in two of eleven lymph nodes (2/11).", {"nodes_positive": 2, "nodes_examined": 11}),
    (
        "A. One benign lymph node. B. Metastasis in 3 of 9 nodes.",
        {"nodes_positive": 3, "nodes_examined": 10},
    ),
    (
        "Lymph nodes examined: 14. Lymph nodes positive: 4.",
        {"nodes_positive": 4, "nodes_examined": 14},
    ),
    (
        "Nodes: 3/12 positive (level I 1/5, level II 2/7).",
        {"nodes_positive": 3, "nodes_examined": 12},
    ),
    ("7/7 lymph nodes negative for tumour", {"nodes_positive": 0, "nodes_examined": 7}),
    (
        "Twenty-one lymph nodes, of which 2 contain tumor.",
        {"nodes_positive": 2, "nodes_examined": 21},
    ),
    ("The sentinel node is negative for carcinoma.", {"nodes_positive": 0, "nodes_examined": None}),
    ("Lymph node biopsy of 3/4/2019, grade 2/3.", {"nodes_positive": None}),
    (
        "Left breast: invasive lobular carcinoma with DCIS.",
        {"histology": "8520/3", "site": "C50", "side": "left"},
    ),
    (
        "Kidney, right: renal cell carcinoma, clear cell type.",
        {"histology": "8310/3", "side": "right"},
    ),
    ("Left breast and right breast, mastectomy.", {"side": None}),
    ("Family history of breast cancer. Colon: adenocarcinoma.", {"site": "C18"}),
    ("Breast cancer in her mother. Colon: adenocarcinoma.", {"site": "C18"}),
    ("Father had prostate cancer, Gleason 4+5=9. Biopsy: Gleason 3+3=6.", {"gleason": "3+3"}),
    (
        "Her sister had stage III ductal carcinoma, ER positive, 3 of 9 lymph nodes positive.",
        dict.fromkeys(("stage", "histology", "er", "nodes_positive")),
    ),
    ("Her sister was ER negative, but the patient is ER positive.", {"er": POSITIVE}),
    ("Mother with breast cancer\nDiagnosis: ductal carcinoma, grade 2", {"grade": 2}),
    ("A mother of two with ductal carcinoma, grade 2.", {"grade": 2}),
    ("Daughter nodules of hepatocellular carcinoma, grade 2.", {"grade": 2}),
    ("Negative for adenocarcinoma.", {"histology": None}),
    ("Margins uninvolved by carcinoma", {"margins": NEGATIVE}),
    ("Carcinoma does not involve the margins.", {"margins": NEGATIVE}),
    ("Lateral margin: negative. Carcinoma is present at the deep margin.", {"margins": POSITIVE}),
    ("Carcinoma is 0.5 mm from the deep margin.", {"margins": "close"}),
    ("Margins involved by carcinoma: No.", {"margins": NEGATIVE}),
    ("Benign glands are present at the margin.", {"margins": None}),
    ("DCIS extends to the deep margin.", {"margins": None}),
    ("[ ] Margins involved\n[x] Margins uninvolved", {"margins": NEGATIVE}),
    ("pT3 pN0 L1 V0 Pn0 R0", {"lvi": "present", "pni": "absent", "margins": NEGATIVE}),
    (
        "Lymphovascular invasion: Not identified\nPerineural invasion: Present",
        {"lvi": "absent", "pni": "present"},
    ),
    ("No lymphovascular or perineural invasion.", {"lvi": "absent", "pni": "absent"}),
    ("Lymphovascular invasion: indeterminate", {"lvi": None}),
]
ITALIAN = [
    (
        "Mammella destra: carcinoma duttale infiltrante, G2.",
        {"side": "right", "histology": "8500/3", "grade": 2},
    ),
    (
        "Recettori per estrogeni: 90%; recettori per progesterone: 0%.",
        {"er": POSITIVE, "pr": NEGATIVE},
    ),
    (
        "c-erbB2: 2+; FISH: non amplificato. Ki67: 12%",
        {"her2_ihc": EQUIVOCAL, "her2": NEGATIVE, "ki67": 12},
    ),
    ("Grado istologico: III", {"grade": 3}),
    ("Metastasi in due su dodici linfonodi.", {"nodes_positive": 2, "nodes_examined": 12}),
    (
        "Margini di resezione indenni. Invasione vascolare: assente.",
        {"margins": NEGATIVE, "lvi": "absent"},
    ),
    (
        "Quadrantectomia: carcinoma di cm 2,4. Tre linfonodi esenti da metastasi.",
        {"pT": "T2", "pN": "N0", "stage": "IIA"},
    ),
]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [("en", *case) for case in ENGLISH] + [("it", *case) for case in ITALIAN],
)
def test_answers(language, text, expected):
    summary = extract(text, language).summary
    assert {kind: summary.get(kind) for kind in expected} == expected


@pytest.mark.parametrize(
    ("ihc", "ish", "final"),
    [
        (POSITIVE, NEGATIVE, NEGATIVE),
        (EQUIVOCAL, POSITIVE, POSITIVE),
        (POSITIVE, EQUIVOCAL, POSITIVE),
        (None, EQUIVOCAL, EQUIVOCAL),
        ("Negative", None, NEGATIVE),
        ("Indeterminate", None, None),
    ],
)
def test_final_her2(ihc, ish, final):
    assert breast.final_her2(ihc, ish) == final


@pytest.mark.parametrize(
    ("values", "subtype"),
    [
        ((POSITIVE, None, NEGATIVE), "Luminal A"),
        ((POSITIVE, POSITIVE, NEGATIVE, 3), "Luminal B"),
        ((POSITIVE, POSITIVE, NEGATIVE, 3, 5), "Luminal A"),
        ((POSITIVE, POSITIVE, NEGATIVE, 1, 14), "Luminal B"),
        ((NEGATIVE, POSITIVE, POSITIVE), "Luminal B"),
        ((NEGATIVE, NEGATIVE, POSITIVE), "HER2-enriched"),
        ((NEGATIVE, NEGATIVE, NEGATIVE), "triple negative"),
        ((NEGATIVE, None, NEGATIVE), None),
        ((POSITIVE, POSITIVE, EQUIVOCAL), None),
    ],
)
def test_subtype(values, subtype):
    assert breast.subtype(*values) == subtype
