"""Other wordings of results, and OCR's damage to them. The sentences are model-labelled."""

import pytest

from nlp.reading import assertion, extract

WORDINGS = {
    ("er", "positive"): [
        "Estrogen receptor: Immunoreactive tumor cells present (>=1%)",
        "The tumor cells express estrogen and progesterone receptors.",
        "Estrogen receptor (clone SP1, positive if >1%): 80%",
        "ER (%): 95",
        "ER: 3+",
        "ER: 8/8",
        "ER H-score 240",
        "ER, PR - 7 points",
        "ER +ve, PR -ve",
        "Hormone receptors: positive",
        "ESTR0GEN RECEPT0R: P0SITIVE",
        "Oestrogen receptor status - strongly positive",
        "Positive estrogen receptor, negative progesterone receptor.",
        "Strong nuclear staining for estrogen receptor.",
        "ER was performed on the previous biopsy and was positive.",
        "Estrogen receptor: previously performed, positive (90%)",
        "ER: Positive. ER is considered negative when fewer than 1% of cells stain.",
    ],
    ("er", "negative"): [
        "Estrogen receptor: Less than 1% immunoreactive cells present",
        "Estrogen receptor: No immunoreactive tumor cells present",
        "The tumor cells do not express estrogen receptors.",
        "No expression of estrogen receptors.",
        "Estrogen receptor: no nuclear staining, internal control positive",
        "ER: internal controls are positive; tumor is negative",
        "Estrogen receptor (positive >= 1%): Negative",
        "There is no staining for ER or PR.",
        "Estrogen receptors: not detected",
        "Estrogen receptor: non-reactive",
        "ER: Negative. A positive ER result is defined as 1% or more.",
        "Invasive carcinoma: ER negative. The DCIS is ER positive.",
    ],
    ("pr", "negative"): [
        "PR (%): 0",
        "PR: 0/8",
        "PR H-score: 0",
        "ER +ve, PR -ve",
        "ER pos, PR neg",
        "ER+ PR- HER2-",
        "ER+/PR-/HER2-",
        "Progesteron receptor: negatlve",
        "Positive for ER, negative for PR",
        "ER is positive and PR is negative",
        "The tumor is positive for ER but not PR",
        "ER and PR are positive and negative, respectively.",
        "ER and PR: 90% and 0%, respectively.",
        "Positive estrogen receptor, negative progesterone receptor.",
    ],
    ("er", None): [
        "ER/PR will be performed. Margins negative.",
        "Tissue is sent for ER and PR. The lymph nodes are negative.",
        "ER and PR were done on the core. Sentinel node: positive.",
    ],
    ("pr", "positive"): ["PR: low positive (5%)"],
    ("her2_ihc", "equivocal"): [
        "Negative for HER2 (IHC 2+, FISH not amplified). Negative for HER2.",
        "HER2: borderline",
    ],
    ("her2_ihc", "negative"): [
        "HER2 (0-3+): 1",
        "HER2/neu: zero",
        "HER2: no overexpression",
        "No overexpression of HER2 protein.",
        "HER-2/neu: 0-1+",
        "Her2: l+",
        "c-erbB-2: not over-expressed",
        "HER-Z/NEU: NEGATIVE",
        "HercepTest: Score = 1+",
        "HER2 negative by FISH and IHC",
        "Human epidermal growth factor receptor 2: Negative (Score 0)",
    ],
    ("her2_ihc", "positive"): ["HER2 protein is overexpressed", "HER2 score: 3 (positive)"],
    ("her2_ish", "negative"): [
        "HER-2 NOT AMPLIFIED",
        "HER2 gene amplification not found",
        "No amplification of the HER2 gene",
    ],
    ("gleason", "3+4"): [
        "Prostate. Gleason score 7 (3 + 4)",
        "Prostate. Gleason 3 and 4, score 7",
        "Prostate. Gleason grade 3/4 (score 7)",
        "Prostate. Gleason's score 7 (3,4)",
        "Prostate. Gleason 7a",
        "Prostate. Primary Gleason grade: 3 (70%). Secondary Gleason grade: 4 (30%)",
        "Prostate. Gleason major pattern 3, minor pattern 4",
        "Prostate. Gleason grade 3 (primary) + 4 (secondary)",
        "Prostate. Gleason 3 (60%) + 4 (40%) = 7",
        "Prostate. Gleason 3+4+5",
        "Prostate. Gleason III + IV",
        "Prostate. Gleason score 3+4=7. Prostatectomy. Preop biopsy showed Gleason 4+4=8.",
        "Prostatectomy: Gleason 3+4=7. Gleason score at margin: 4+4.",
    ],
    ("gleason", "4+3"): [
        "Prostate. Gleason score 4 t 3 = 7",
        "Prostate. Gleason score 4 4- 3 = 7",
        "Prostate. Gleason score 4 . 3 = 7",
        "Prostate. G1eason 4+3",
        "Prostate. Glea son score 4+3",
        "Prostate. Primary pattern: 4. Secondary pattern: J. Total Gleason score: 7",
    ],
    ("gleason", "4+5"): ["Prostate. Gleason score 4+S=9"],
    ("gleason", "3+3"): ["Prostate. Gleason score: 6"],
    ("gleason", "5+5"): ["Prostate. Gleason score 10/10"],
    ("nodes_positive", 0): [
        "Lymph nodes: negative",
        "Sentinel node: no tumor seen",
        "Lymph nodes are free of tumor",
        "Axillary lymph nodes: reactive hyperplasia",
        "Lymph nodes with sinus histiocytosis",
        "Twelve tumor-free lymph nodes",
        "None of the 12 lymph nodes contains tumor",
        "SLN #1: negative",
        "Sentinel lymph node #1, excision: Negative for carcinoma.",
        "SENTINEL LYMPH NODE #1, EXCISION. - NO TUMOR IDENTIFIED.",
        "Left axillary sentinel lymph node biopsy. - No evidence of malignancy.",
        "Lymph nodes. Negative.",
        "Lymph nodes: 0 of 12",
        "Lymph nodes: 12 examined, 0 positive",
        "Lymph nodes show no significant pathologic change",
        "Lymph nodes: 12/12 negative",
        "Three unremarkable lymph nodes",
        "0 of 3 lymph nodes",
        "Three lymph nodes, negative (0/3). Lymph node metastasis: Not identified.",
        "Three lymph nodes, negative (0/3). LYMPH NODES POSITIVE: o. EXAMINED: 3",
        "Three lymph nodes, negative (0/3). Positive lymph nodes: none.",
        "Three lymph nodes, negative (0/3). Size of largest lymph node metastasis: N/A.",
    ],
    ("nodes_positive", 2): [
        "Lymph nodes: 12 examined, 2 positive",
        "Lymph nodes (2 of 12)",
        "2 positive lymph nodes out of 12",
        "Of 12 lymph nodes, 2 contain metastatic carcinoma",
        "Of the twelve lymph nodes examined, two are positive",
        "Metastases in 2 out of a total of 12 axillary lymph nodes",
        "Two of 12 lymph nodes show tumor",
        "Two (of 12) axillary lymph nodes are positive for carcinoma",
        "Lymph nodes: 2+/12",
        "Axillary dissection: metastatic carcinoma (2/12)",
        "Total nodes examined: 12. Nodes with metastases: 2",
        "Number of positive nodes/total: 2/12",
    ],
    ("nodes_positive", 1): [
        "Lymph node with carcinoma (l/12)",
        "A single sentinel lymph node is positive for metastatic carcinoma",
    ],
    ("size_mm", 25.0): [
        "Invasive ductal carcinoma, grade 2, 2.5 cm.",
        "Invasive ductal carcinoma. Size: 2.5 cm.",
        "Invasive ductal carcinoma. Greatest dimension: 2.5 cm.",
        "Size of invasive carcinoma (greatest dimension of largest focus >1 mm): 25 mm",
        "Invasive carcinoma with associated DCIS, measuring 2.5 cm",
        "The invasive component measures 2.5 cm",
        "Tumor size: 2. 5 cm",
        "Tumor size: 2.5 em",
        "Tumor size: 2.5 cms",
        "Tumor size: at least 2.5 cm",
        "Tumor size (invasive component only): 2.5 cm",
        "Extent of invasive carcinoma: 2.5 cm",
        "Size (invasive): 2.5 cm",
        "Tumor: 2.5 x 2 cm",
        "a tumour of 25 mm",
    ],
    ("size_mm", 15.0): ["Tumor size: l.5 cm"],
}


@pytest.mark.parametrize(
    ("key", "value", "text"),
    [(*answer, text) for answer, texts in WORDINGS.items() for text in texts],
)
def test_wording(key: str, value: object, text: str) -> None:
    assert extract(text).summary.get(key) == value


def test_nodes_counted_in_roman_numerals() -> None:
    summary = extract("Metastases in lymph nodes (No IV/XIX).").summary
    assert (summary["nodes_positive"], summary["nodes_examined"]) == (4, 19)


def test_patterns_worked_out_from_a_sum_are_marked_derived() -> None:
    assert extract("Prostate. Gleason score 6.").answers["gleason"].derived
    assert "gleason" not in extract("Prostate. Gleason score 7.").answers


@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("Non assume la terapia.", "assume", "negated"),
        ("Non assume la terapia.", "terapia", "asserted"),
        ("Non si osservano nel fegato metastasi.", "metastasi", "negated"),
        ("Quadro non compatibile con carcinoma.", "carcinoma", "negated"),
        ("Non si conferma la stenosi.", "stenosi", "negated"),
        ("Nessuna complicanza dopo intervento.", "intervento", "asserted"),
        ("Addome non dolente, peristalsi valida.", "peristalsi", "asserted"),
        ("Scomparsa della tosse e del dolore.", "dolore", "negated"),
    ],
)
def test_reach_of_italian_negation(text: str, word: str, expected: str) -> None:
    start = text.index(word)
    assert assertion(text, start, start + len(word), "it") == expected
