"""The span in question is marked «so»."""

import pytest

from nlp.reading import assertion

CASES = {
    ("en", "negated"): [
        "Both nodes are negative for «metastasis».",
        "CONCLUSION: No «capsular breach».",
        "«Perineural invasion»: Not identified",
        "«Necrosis» (any amount): absent",
        "The edges are uninvolved by «tumour».",
        "No fever, weight loss, cough or «bone pain».",
        "NEGATIVE FOR. «MALIGNANCY».",
        "There is no evidence of\n«recurrence».",
        "«Calcification» is not seen.",
        "No suspicious «mass».",
    ],
    ("en", "asserted"): [
        "No atypia\n\n«Adenoma» at the base",
        "No atypia\n«Adenoma» at the base",
        "-No ulcer\n-«vascular invasion» present",
        "No ulcer, «vascular invasion» present.",
        "No ulcer but «vascular invasion».",
        "HER2 non-amplified «tumour».",
        "Triple-negative «carcinoma».",
        "«Carcinoma», ER negative.",
        "«Carcinoma» with necrosis not seen before.",
        "«Carcinoma» is present, margins: negative",
        "«Invasion»: present\nNecrosis: absent",
        "No change in the «nodule».",
        "A cyst (no atypia) and a «papilloma».",
    ],
    ("en", "uncertain"): [
        "The sample does not let us rule out «lymphoma».",
        "«Microinvasion» cannot be excluded.",
        "«Microinvasion» is not ruled out.",
        "Cells suspicious for «carcinoma».",
        "«Vascular invasion»: indeterminate",
    ],
    ("it", "negated"): [
        "Linfonodi esenti da «metastasi».",
        "Non si osserva necrosi né «invasione».",
        "«Invasione vascolare»: assente",
    ],
    ("it", "asserted"): ["Non necrosi, ma «invasione» focale.", "La TC ne mostra la «crescita»."],
    ("it", "uncertain"): ["Non si può escludere una «recidiva».", "Sospetta «recidiva»."],
    ("zh", "negated"): ["精囊未见«侵犯»。"],
    ("zh", "asserted"): ["未见积液，外周带«结节»。"],
    ("zh", "uncertain"): ["不除外«前列腺癌»。"],
}


@pytest.mark.parametrize(
    ("language", "expected", "marked"),
    [(*key, marked) for key, sentences in CASES.items() for marked in sentences],
)
def test_assertion(language, expected, marked):
    start, end = marked.index("«"), marked.index("»") - 1
    text = marked.replace("«", "").replace("»", "")
    assert assertion(text, start, end, language) == expected
