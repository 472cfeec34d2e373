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
        "It did not shrink and the «drug» was changed.",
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
        "Nega febbre, vomito e «perdita» di peso.",
        "Non si sono più verificati «episodi».",
        "In nessun campione si osserva «neoplasia».",
        "Al torace non udibili «rumori».",
        "Non è stata ancora «dimessa».",
        "«Invasione»: non riconoscibile.",
        "Linfonodi esenti da «metastasi».",
        "Non si osserva necrosi né «invasione».",
        "«Invasione vascolare»: assente",
    ],
    ("it", "asserted"): [
        "Non necrosi, ma «invasione» focale.",
        "La TC ne mostra la «crescita».",
        "Non mostrava lesioni e «confermava» il versamento.",
        "In assenza di complicanze, la paziente è stata «dimessa».",
        "In assenza di febbre si sospende la «terapia».",
        "Uomo senza comorbidità ricoverato per «polmonite».",
        "Tosse non produttiva da giorni e «febbre».",
        "Non deficit focali, «riflessi» normali.",
        "Non tosse, lieve «dispnea».",
        "Scomparsa del dolore e «miglioramento» degli indici.",
        "«ECG»: non alterazioni.",
        "La «TC» ha escluso emorragie.",
        "Riflessi assenti e «ipotonia».",
        "TC senza contrasto: vasta «emorragia».",
    ],
    ("it", "uncertain"): [
        "Non si può escludere una «recidiva».",
        "Sospetta «recidiva».",
        "TC per escludere «embolia».",
    ],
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
