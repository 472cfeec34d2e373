import csv
import re

import pytest

from tests.shared_data import shared
from warehouse.ontology.drugs import TOP_CLASSES, DrugTable


@pytest.fixture(scope="module")
def table():
    return DrugTable.load()


@pytest.mark.parametrize(
    ("cell", "codes"),
    [
        ("HERCEPTIN®", "trastuzumab"),
        ("Kanjinti (trastuzumab-anns)", "trastuzumab"),
        ("Irinotecan hydrochloride 180 mg/m² IV q2w", "irinotecan"),
        ("letrozole 2,5 mg daily", "letrozole"),
        ("5FU/LV", "fluorouracil leucovorin"),
        ("trastuzumab + emtansine", "trastuzumab_emtansine"),
        ("calcium folinate", "leucovorin"),
        ("pegylated liposomal doxorubicin", "doxorubicin"),
        ("carboplatin AUC 5 / Taxol", "carboplatin paclitaxel"),
        ("Gemzar-cisplatin, then Alimta", "gemcitabine cisplatin pemetrexed"),
        ("cetuximab irinotecan", "cetuximab irinotecan"),
        ("EC x4 followed by docetaxel", "epirubicin cyclophosphamide docetaxel"),
        ("mFOLFOX6", "leucovorin fluorouracil oxaliplatin"),
        ("AC-T", "doxorubicin cyclophosphamide TAXANE"),
        ("Phesgo", "pertuzumab trastuzumab"),
        ("chemotherapy", "CHEMOTHERAPY"),
        ("CDK4/6 inhibitor + fulvestrant", "CDK_INHIBITOR fulvestrant"),
        ("aromatase inhibitor (Femara)", "letrozole"),
        ("ado-trastuzumab emtansine", "trastuzumab_emtansine"),
        ("trastuzumab/emtansine", "trastuzumab_emtansine"),
        ("trastuzumab emtansin", "trastuzumab_emtansine"),
        ("Kadcyla (trastuzumab)", "trastuzumab_emtansine"),
        ("fam-trastuzumab deruxtecan-nxki", "trastuzumab_deruxtecan"),
        ("trastuzumab, then T-DM1", "trastuzumab trastuzumab_emtansine"),
        ("ciclofosfamide", "cyclophosphamide"),
        ("Épirubicine", "epirubicin"),
        ("carbopaltin", "carboplatin"),
        ("pembrolizumb", "pembrolizumab"),
    ],
)
def test_cells_that_are_understood(table, cell, codes):
    assert table.ingredients(cell) == (codes.split(), True)


@pytest.mark.parametrize(
    ("cell", "codes"),
    [
        ("", ""),
        ("20 mg", ""),
        ("olaparib or placebo", ""),
        ("Olaparib (Lynparza)/placebo", ""),
        ("olaparib/plaecbo", ""),
        ("placebo for olaparib", ""),
        ("letrozole + palbociclib vs placebo", "letrozole"),
        ("anastrozole, letrozole or exemestane", ""),
        ("docetaxel and/or carboplatin", ""),
        ("docetaxel +/- carboplatin", "docetaxel"),
        ("tamoxifen declined", ""),
        ("no chemotherapy", ""),
        ("Taxol?", ""),
        ("tamoxifen w/o goserelin", ""),
        ("tamoxifen + aspirin", "tamoxifen"),
        ("Zometa + calcium", "zoledronate"),
        ("prednisolone EC", "prednisolone"),
        ("trastuzumab duocarmazine", ""),
        ("TC", ""),
        ("tamoxifen " * 200, ""),
    ],
)
def test_doubtful_parts_give_no_code(table, cell, codes):
    assert table.ingredients(cell) == (codes.split(), False)


@pytest.mark.parametrize(
    "cell",
    [
        *("azathioprine", "Ciloxan", "cyclosporine", "folic acid", "isotretinoin", "Paxil"),
        *("apatinib", "icotinib", "zorubicin", "tamsulosin", "interferon beta", "sirolimus"),
        *("pacritinib", "tezacitabine", "detorubicin", "deslorelin", "Femhrt", "flumethasone"),
        *("vinbristine", "danorubicin", "prednislone"),
    ],
)
def test_other_drugs_and_ambiguous_misspellings_stay_unknown(table, cell):
    assert table.ingredients(cell) == ([], False)


def test_no_ingredient_would_be_taken_for_another_if_it_were_not_listed(table):
    codes = [code for code, *_ in table.terms() if code.isalpha() and code.islower()]
    confused = {}
    for code in codes:
        meaning, sound = table._meanings.pop(code), table._vocabulary.pop(code, None)
        found, _ = table.ingredients(code)
        table._meanings[code] = meaning
        if sound:
            table._vocabulary[code] = sound
        if found not in ([], [code]):
            confused[code] = found
    assert confused == {}


def test_terms_form_a_tree_below_the_top_classes(table):
    seen = set(TOP_CLASSES)
    for code, _, parent, _ in table.terms():
        assert parent in seen
        assert code not in seen
        seen.add(code)
    assert sum(code.islower() for code in seen) > 200


def test_every_listed_spelling_reads_as_its_own_term(table):
    misread = [
        spelling
        for code, name, _, synonyms in table.terms()
        for spelling in ([name, *synonyms] if code.islower() else synonyms)
        if table.ingredients(spelling) != ([code], True)
    ]
    assert misread == []


def test_an_extension_adds_and_overrides():
    table = DrugTable.load(
        {
            "classes": {"STUDY_DRUG": {"parent": "TARGETED_THERAPY"}},
            "ingredients": {
                "examplinib": {"parent": "STUDY_DRUG", "synonyms": ["EX-101"]},
                "nab_paclitaxel": {"parent": "TAXANE", "synonyms": ["Abraxane"]},
                "tamoxifen": {"synonyms": ["Kessar"]},
            },
            "regimens": {"TC": ["docetaxel", "cyclophosphamide"], "EC": ["etoposide"]},
            "words": {"filler": ["Compresse"]},
        }
    )
    cell = "ex101 + Abraxane + Kessar compresse + Nolvadex + TC + EC"
    codes = "examplinib nab_paclitaxel tamoxifen docetaxel cyclophosphamide etoposide"
    assert table.ingredients(cell) == (codes.split(), True)
    terms = {code: rest for code, *rest in table.terms()}
    assert terms["examplinib"] == ["Examplinib", "STUDY_DRUG", ["EX-101"]]
    assert "Abraxane" not in terms["paclitaxel"][2]
    assert DrugTable.load().ingredients("Kessar") == ([], False)


@pytest.mark.parametrize(
    ("extension", "message"),
    [
        ({"ingredient": {}}, "ingredient: unknown key"),
        ({"ingredients": []}, "ingredients: expected a table"),
        ({"ingredients": {"new": {}}}, "ingredients.new.parent: missing"),
        ({"ingredients": {"New": {}}}, "ingredients.New: write the code in lower-case"),
        ({"ingredients": {"new": {"parent": "TAXANES"}}}, "did you mean 'TAXANE'"),
        ({"ingredients": {"new": {"parent": 3}}}, "ingredients.new.parent: expected text"),
        ({"ingredients": {"mesna": {"brands": []}}}, "ingredients.mesna.brands: unknown key"),
        ({"ingredients": {"mesna": {"synonyms": "M"}}}, "ingredients.mesna.synonyms: expected"),
        ({"ingredients": {"mesna": {"synonyms": ["-"]}}}, "ingredients.mesna: '-' needs"),
        ({"classes": {"MICROTUBULE_AGENT": {"parent": "TAXANE"}}}, "its own ancestor"),
        ({"classes": {"CHEMOTHERAPY": {"parent": "TAXANE"}}}, "a top class has no parent"),
        ({"regimens": {"XY": ["taxol"]}}, "regimens.XY: unknown code 'taxol'"),
        ({"regimens": {"XY": []}}, "regimens.XY: list at least one"),
        ({"regimens": {"XY": ["mesna"], "x-y": ["bcg"]}}, "also a name of regimens.XY"),
        ({"words": {"salt": []}}, "words.salt: unknown key"),
    ],
)
def test_a_mistake_in_an_extension_names_its_key(extension, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        DrugTable.load(extension)


def test_real_spellings(table):
    with shared("tcga-brca/his/clinical_drug_brca.txt").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))[2:]
    cells = [(row["bcr_patient_barcode"], row["pharmaceutical_therapy_drug_name"]) for row in rows]
    read = {cell: table.ingredients(cell) for cell in {cell for _, cell in cells}}
    assert len({patient for patient, cell in cells if "trastuzumab" in read[cell][0]}) == 69
    assert sum(read[cell][1] for _, cell in cells) / len(cells) > 0.98
