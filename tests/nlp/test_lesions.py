import pytest

from nlp.reading import extract


def lesions(text, language="en"):
    """Each as "score size side zones levels"."""
    return [
        " ".join(
            "+".join(value)
            if isinstance(value, list)
            else f"{value:g}"
            if key == "size_mm"
            else str(value)
            for key, value in lesion.summary.items()
        )
        for lesion in extract(text, language).lesions
    ]


STRUCTURED = """MRI PROSTATE
HISTORY: PSA 7.2 ng/mL. Prior MRI showed a PI-RADS 3 lesion in the right apex.
TECHNIQUE: 3T, T2, DWI and DCE. PI-RADS v2.1.
FINDINGS:
Prostate size: 5.1 x 4.0 x 4.6 cm, volume 48.8 mL. PSA density 0.15 ng/mL/cc.
Lesion #1:
  Location: left posterolateral peripheral zone, mid gland to apex
  Size: 1.6 x 0.9 cm (previously 1.1 cm)
  T2 score: 5
  Capsular contact: 18 mm
  Extraprostatic extension: suspected
  PI-RADS: 5
Lesion #2:
  Location: right anterior TZ, base
  Size: 7 mm
  PI-RADS: 3
Seminal vesicles: unremarkable.
Lymph nodes: a 6 mm left obturator node.
IMPRESSION:
1. PI-RADS 5 lesion of the left peripheral zone.
2. PI-RADS 3 lesion in the right transition zone.
3. Gland volume 49 mL. Overall PI-RADS 5.
"""
CHINESE = (
    "临床资料：PSA 12.5ng/ml。\n影像所见：前列腺增大，大小约4.8×4.2×4.5cm，体积约47ml，PSAD 0.27。"
    "左侧外周带中部见结节状T2WI低信号，大小约1.6cm×1.1cm，DWI呈高信号。右侧移行带底部另见一结节，直径约8毫米，边界欠清。"
    "前列腺包膜完整，双侧精囊腺未见受侵。\n"
    "诊断意见：1.左侧外周带结节，PI-RADS 5分；2.右侧移行带结节，PI-RADS 3分。"
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (STRUCTURED, ["5 16 left peripheral apex+mid", "3 7 right transition base"]),
        ("A 12 mm lesion in the left apical PZ, PI-RADS 4.", ["4 12 left peripheral apex"]),
        (
            "PI-RADS 4 lesion in the left PZ and PI-RADS 3 in the right TZ.",
            ["4 left peripheral", "3 right transition"],
        ),
        (
            "Transition zone PI-RADS 2 and peripheral zone PI-RADS 5.",
            ["2 transition", "5 peripheral"],
        ),
        (
            "Right base focus, 7x5 mm, was 5x3 mm. Marked restriction. PI-RADS 4.",
            ["4 7 right base"],
        ),
        ("Left PZ lesion, up from 6 mm to 9 mm, PI-RADS 4.", ["4 9 left peripheral"]),
        ("PI-RADS 4 lesion in the left apex. It measures 9 mm.", ["4 9 left apex"]),
        (
            "Peripheral zone: A 9 mm focus at the left base. PI-RADS 4.\n"
            "Transition zone:\nNodule on the right, 11 mm. PI-RADS 3.",
            ["4 9 left peripheral base", "3 11 right transition"],
        ),
        (
            "FINDINGS: A mass of 2.1 cm in the right peripheral zone from base to apex. No lesion in "
            "the left transition zone.\nIMPRESSION: PI-RADS 5.",
            ["5 21 right peripheral apex+base+mid"],
        ),
        (
            "FINDINGS: Left PZ focus, 8 mm, PI-RADS 4. A second focus in the left PZ, PI-RADS 4.",
            ["4 8 left peripheral", "4 left peripheral"],
        ),
        ("A 9 mm left PZ focus. A 7 mm right TZ focus.\nIMPRESSION: PI-RADS 4.", []),
        ("No suspicious lesion in the peripheral zone, PI-RADS 2.", []),
        ("The gland measures 4 x 5 cm. PI-RADS 2.", []),
        ("Peripheral zone: homogeneous. PI-RADS 1.", []),
        ("A 9 mm lesion in the left peripheral zone of the prostate on MRI.", []),
    ],
)
def test_lesions(text, expected):
    assert lesions(text) == expected


def test_other_languages():
    assert lesions(CHINESE, "zh") == ["5 16 left peripheral mid", "3 8 right transition base"]
    italian = "Nella zona periferica sinistra, all'apice, area di 11 mm, PI-RADS 4."
    assert lesions(italian, "it") == ["4 11 left peripheral apex"]


def test_each_part_of_a_lesion_has_its_span():
    lesion = extract(STRUCTURED).lesions[0]
    parts = (lesion.size_mm, lesion.side, *lesion.zones)
    assert [STRUCTURED[one.start : one.end] for one in parts] == [
        "1.6 x 0.9 cm",
        "left",
        "peripheral zone",
    ]


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        (STRUCTURED, "en", (5, 48.8, 7.2, 0.15, "uncertain", "absent")),
        (CHINESE, "zh", (5, 47, 12.5, 0.27, "absent", "absent")),
    ],
)
def test_the_examination(text, language, expected):
    summary = extract(text, language).summary
    keys = ("pirads", "prostate_volume_ml", "psa", "psa_density", "epe", "svi")
    assert tuple(map(summary.get, keys)) == expected
    assert not summary.keys() & {"pT", "cT", "stage", "size_mm", "grade"}


@pytest.mark.parametrize(
    ("text", "key", "value"),
    [
        ("PSA (03/2021): 6,5", "psa", 6.5),
        ("PSA has risen from 4.1 to 6.3 ng/mL.", "psa", 6.3),
        ("PSA 8.1, previous PSA 5.0, free PSA 1.1.", "psa", 8.1),
        ("PSA 3 months ago was high.", "psa", None),
        ("PSA densiteit: 0,14", "psa_density", 0.14),
        ("PSA densiteit: 0,14", "psa", None),
        ("A 62 cc gland. Lesion volume 6 cc.", "prostate_volume_ml", 62),
        ("Volume (mL): 35", "prostate_volume_ml", 35),
        ("Gadobutrol 10 mL. Bladder volume 200 mL.", "prostate_volume_ml", None),
        ("No extraprostatic extension or seminal vesicle invasion.", "svi", "absent"),
        ("The seminal vesicles are not involved.", "svi", "absent"),
        ("The mass invades the left seminal vesicle.", "svi", "present"),
        ("EPE: No", "epe", "absent"),
        ("Early extracapsular extension cannot be excluded.", "epe", "uncertain"),
        (
            "Tumour extends beyond the capsule. On the right the capsule is intact.",
            "epe",
            "present",
        ),
        ("Indication: assess for extraprostatic extension.", "epe", None),
    ],
)
def test_the_gland(text, key, value):
    assert extract(f"Prostate MRI.\n{text}").summary.get(key) == value


def test_a_pathology_report_that_mentions_the_scan_is_not_one():
    report = extract(
        "History: MRI PI-RADS 4, PSA 6.\nSpecimen: prostatectomy. Extraprostatic extension is present."
    )
    assert not report.is_prostate_mri
    assert not report.summary.keys() & {"epe", "psa", "pirads"}


def test_a_table_may_have_a_dot_for_no_size():
    table = "Lesion | Side | Size (mm) | PI-RADS\n1 | left | . | 4\n2 | right | 9 | 3"
    assert lesions(f"Prostate MRI.\n{table}") == ["4 left", "3 9 right"]
