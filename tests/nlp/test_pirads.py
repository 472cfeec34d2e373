import pytest

from nlp.reading import extract

LEGEND = "\n".join(
    f"PI-RADS {score}: {risk}"
    for score, risk in enumerate(["very low", "low", "intermediate", "high", "very high"], 1)
)

ENGLISH = [
    ("PI-RADS 4", 4),
    ("Left apex lesion (pirads-3", 3),
    ("PI RADS assessment category: 5.", 5),
    ("PIRADSv2.1=2", 2),
    ("PI-RADS v2 score of 4", 4),
    ("PI-RADS (version 2.1): 3", 3),
    ("PI-RADS 2.1 category 5", 5),
    ("PI-RADS® III", 3),
    ("PI-RADS V", 5),
    ("PIRADS5", 5),
    ("PI-RADS score (1-5): 4", 4),
    ("PI-RADS 4 lesion, now 2 foci", 4),
    ("In 2021 PI-RADS 4. Today PI-RADS 3.", 3),
    ("Indication: raised PSA\nLeft apex lesion, PI-RADS 4", 4),
    ("PI-RADS 4 or 5: none. Nodule, PI-RADS 2.", 2),
    ("PI-RADS 4/5", 4),
    ("PI-RADS 3+1=4", 4),
    ("Overall PI-RADS:\n4", 4),
    ("Lesion 1: PI-RADS 2. Lesion 2: PI-RADS 3. Lesion 3: PI-RADS 4.", 4),
    ("No suspicious lesion, PI-RADS 2.", 2),
    ("Suspicious for cancer, PI-RADS 4.", 4),
    ("PI-RADS 3 (equivocal)", 3),
    ("No PI-RADS 4 or 5 lesion. Nodule, PI-RADS 2.", 2),
    ("PI-RADS 3, previously PI-RADS 4.", 3),
    ("PI-RADS 3 (was PI-RADS 4).", 3),
    ("Previously PI-RADS 4, now PI-RADS 2.", 2),
    ("Previously PI-RADS 3, now 4.", 4),
    ("Downgraded from PI-RADS 4 to 3.", 3),
    ("Downgraded from PI-RADS 4 to PI-RADS 3.", 3),
    ("Larger than on the prior study, PI-RADS 5.", 5),
    ("Compared with the prior MRI the lesion has grown, PI-RADS 5.", 5),
    ("It measures 9 mm, previously 6 mm, PI-RADS 4.", 4),
    ("Indication: PI-RADS 5 lesion last year.\nImpression: PI-RADS 2.", 2),
    ("T2 PI-RADS: 4\nDWI PI-RADS: 3\nOverall PI-RADS: 3", 3),
    ("Bright on DWI, PI-RADS 4.", 4),
    ("Low ADC, PI-RADS 4, 12 mm.", 4),
    (f"Impression: PI-RADS 2.\n{LEGEND}", 2),
    (f"{LEGEND}\nImpression: PI-RADS 4.", 4),
    ("PI-RADS 3.\nPI-RADS: 1 = very low; 2 = low; 3 = intermediate; 4 = high", 3),
    ("PI-RADS 5 lesion, and another of PI-RADS 3-4.", 5),
    ("PI-RADS 2 nodule, and a lesion of PI-RADS 3-4.", None),
    ("PI-RADS: 1 = very low; 2 = low; 3 = intermediate", None),
    (LEGEND, None),
    ("Read according to PI-RADS v2.1.", None),
    ("Read according to PI-RADS version 2", None),
    ("Read according to PI-RADS 2.1.", None),
    ("Scored by PI-RADS\n1. Normal gland.", None),
    ("Biopsy is advised for PI-RADS 3 or higher.", None),
    ("No lesion meeting PI-RADS 4 criteria.", None),
    ("PI-RADS 6", None),
    ("BI-RADS 4, LI-RADS 5, Likert 4", None),
    ("Normal prostate.", None),
]

OTHER_LANGUAGES = [
    ("it", "Lesione periferica, PI-RADS v2.1 categoria 4.", 4),
    ("it", "Punteggio PI-RADS pari a 3 (in precedenza PI-RADS 4).", 3),
    ("it", "Rispetto al precedente esame la lesione è cresciuta, PI-RADS 5.", 5),
    ("it", "Non lesioni PI-RADS 4.", None),
    ("zh", "左侧外周带结节，PI-RADS 4分。", 4),
    ("zh", "外周带病灶ＰＩ－ＲＡＤＳ评分：５分", 5),
    ("zh", "移行带PI-RADS 2类，外周带PI-RADS v2.1评分为3分。", 3),
    ("zh", "前次PI-RADS 4分，本次PI-RADS 2分。", 2),
    ("zh", "未见PI-RADS 4分病灶。", None),
    ("zh", "PI-RADS 3-4分", None),
    ("zh", "PI-RADS评分（1-5分）：4", 4),
    ("zh", "编号 位置 直径 PI-RADS\n1 移行带 9mm 3\n2 外周带 12mm 4", 4),
    ("it", "Nodulo già classificato PI-RADS 5. Oggi PI-RADS 3.", 3),
    ("en", "PI-RADS 3.\nKey: PI-RADS 1-2 watch; PI-RADS 3 discuss; PI-RADS 4-5 sample.", 3),
    ("en", "We use PI-RADS 1 (harmless) to PI-RADS 5 (worrying).", None),
    ("en", "PI-RADS 2. Men with PI-RADS 4 or 5 get a biopsy.", 2),
    ("en", "No.  Side   PI-RADS\n1    left   4\n2    right  3", 4),
    ("en", "The focus is scored PI-RADS\n4. The bladder is normal.", 4),
    ("en", "The MRI of 2020 showed PI-RADS 5. This one is PI-RADS 2.", 2),
]


@pytest.mark.parametrize(("text", "score"), ENGLISH)
def test_english(text, score):
    assert extract(text).summary.get("pirads") == score


@pytest.mark.parametrize(("language", "text", "score"), OTHER_LANGUAGES)
def test_other_languages(language, text, score):
    assert extract(text, language).summary.get("pirads") == score
