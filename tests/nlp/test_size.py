import pytest

from nlp.reading import extract

ENGLISH = [
    ("Tumor size: 1.8 cm", 18),
    ("Tumour size: 14 x 22 x 9 mm", 22),
    ("Tumor size: 1,9 x 3,1 x 0.7 cm", 31),
    ("Tumor size: 8 mm x 1.2 cm", 12),
    ("Tumor size: 1.1 x. 2.7. cm", 27),
    ("Tumor size: .7 cm", 7),
    ("Tumour size (mm): 17", 17),
    ("Tumor Size:\n  Greatest dimension: 4.2 cm\n  Additional dimensions: 3 x 2 cm", 42),
    ("Tumor size: length is 3 cm, width is 4.5 cm", 45),
    ("Tumor size: 0.9 cm and 2.3 cm", 23),
    ("Tumor size: 2.1 cm, 3 mm from the deep margin", 21),
    ("Tumor size: 4 cm. Size of invasive component: 6 mm.", 6),
    ("Invasive ductal carcinoma, grade 2, 1.6 cm.", 16),
    ("Invasive lobular carcinoma of no special type, measuring 23 mm.", 23),
    ("Invasive carcinoma 12 mm in greatest dimension.", 12),
    ("Sections show a 2.4 cm invasive ductal carcinoma.", 24),
    ("Gross: The tumor measures 3 cm.\nDiagnosis: Adenocarcinoma, 2.6 cm.", 26),
    ("The specimen is 9 x 6 x 3 cm. The tumour measures 15 mm. The margin is 4 mm.", 15),
    ("The specimen measures 9 x 6 x 3 cm.", None),
    ("Carcinoma is 2 mm from the margin.", None),
    ("Distance of carcinoma to the closest margin: 5 mm", None),
    ("Metastatic carcinoma, 7 mm, in one node.", None),
    ("Ductal carcinoma in situ, 3 cm.", None),
    ("Tumor is 1 mm to nearest margin", None),
    ("Tumor bed size: 3 cm", None),
    ("DCIS tumor size: 3 cm", None),
    ("Carcinoma invades to a depth of 6 mm.", None),
    ("pT2: Tumor more than 2 cm but not more than 5 cm", None),
    ("Tumor size 2 cm or less", None),
    ("Tumor size: 1-2 cm", None),
    ("Tumor size: 12. 5 cm", None),
    ("Tumor size: 4", None),
    ("Tumor size: 180 cm", None),
    ("Tumor size: 2 cm. Tumor size: 3 cm.", None),
]

ITALIAN = [
    ("Dimensioni del tumore: 2,3 x 1,1 cm", 23),
    ("Diametro massimo della componente invasiva: mm 14", 14),
    ("Carcinoma duttale infiltrante di cm 1,7.", 17),
    ("Carcinoma lobulare infiltrante, del diametro massimo di 21 mm.", 21),
    ("Il carcinoma dista 3 mm dal margine.", None),
    ("Metastasi linfonodale di carcinoma di 4 mm.", None),
    ("Quadrante mammario di cm 7 x 5 x 3.", None),
]


@pytest.mark.parametrize(("text", "size"), ENGLISH)
def test_english(text, size):
    assert extract(text).summary.get("size_mm") == size


@pytest.mark.parametrize(("text", "size"), ITALIAN)
def test_italian(text, size):
    assert extract(text, "it").summary.get("size_mm") == size
