"""Reports of two organs, or of both breasts. The reports are model-labelled."""

import pytest

from nlp.reading import extract

BLADDER = "Cystoprostatectomy. Invasive urothelial carcinoma. "
PROSTATE = "Prostatic adenocarcinoma, Gleason 3+3. Prostate cancer is in both lobes. "
LABELLED = BLADDER + PROSTATE + "TNM (bladder): pT3b N2. TNM (prostate): pT2a N0."


def breasts(left: str, right: str) -> str:
    return f"Left breast, mastectomy: {left}\nRight breast, mastectomy: {right}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (LABELLED, {"site": "C67", "pT": "T3b", "pN": "N2"}),
        (BLADDER + "Stage (prostate): pT2a.", {"pT": None}),
        (
            BLADDER + "pT3a. Prostate primary: tumor size 4 mm, pT2a.",
            {"pT": "T3a", "size_mm": None},
        ),
        (BLADDER + "pT3a N1. " + PROSTATE + "pT2c N0.", {"pT": "T3a", "pN": "N1"}),
        (BLADDER + PROSTATE + "Stage: pT3a.", {"pT": "T3a"}),
        (BLADDER + "pT3a. No prostatic adenocarcinoma. pT2b.", {"pT": None}),
        ("Cystoprostatectomy. " + PROSTATE + "No urothelial carcinoma.", {"site": "C61"}),
        ("Colectomy. Colon carcinoma, pT2. Rectal carcinoma, pT3.", {"pT": None}),
        (
            breasts("Tumor size: 3 cm. Nodes (0/2).", "Tumor size: 8 mm. Nodes (2/9)."),
            {"side": None, "size_mm": None, "pT": None, "nodes_positive": None, "pN": None},
        ),
        (
            breasts("Tumor size: 3 cm. Nodes (0/2). ER+.", "Tumor size: 4 cm. Nodes (0/9). ER+."),
            {"pT": "T2", "pN": "N0", "nodes_examined": None, "er": "positive"},
        ),
        (breasts("pT2. ER negative.", "pT1b. HER2 3+."), {"er": None, "her2": None}),
        (breasts("pT2. ER negative. HER2 3+.", "pT1b."), {"er": "negative", "her2": "positive"}),
        (breasts("Tumor size: 3 cm.", "Benign. Summary: tumor size: 3 cm."), {"pT": "T2"}),
        (breasts("pT2 N1a.", "DCIS, pTis."), {"pT": "T2", "pN": "N1a"}),
    ],
)
def test_answers(text, expected):
    summary = extract(text).summary
    assert {key: summary.get(key) for key in expected} == expected


@pytest.mark.parametrize("site", ["C61", "prostate"])
def test_the_caller_chooses_the_organ(site):
    report = extract(LABELLED, site=site)
    assert report.summary["pT"] == "T2a"
    assert [f.ignored for f in report.findings if f.value == "T3b"] == ["other organ"]
