"""What follows the diagnosis: treatment, recurrence, death and the end of follow-up."""

import numpy as np
import polars as pl
from numpy.random import Generator

from etl.demo.draws import YEAR, Array, chance, columns, day, logistic, pick, where

EXPORT_DAY = day(2025, 12, 31)

_CYTOTOXICS = {"docetaxel": 3, "Taxotere": 1, "paclitaxel": 3, "Taxol": 1, "doxorubicin": 2}
_CYTOTOXICS |= {"Adriamycin": 1, "epirubicin": 2, "cyclophosphamide": 2, "capecitabine": 1}
_BEFORE_MENOPAUSE = {"tamoxifen": 7, "Nolvadex": 2, "goserelin": 1}
_AFTER_MENOPAUSE = {"letrozole": 4, "Femara": 1, "anastrozole": 3, "Arimidex": 1, "exemestane": 1}
_ANDROGEN_BLOCKERS = {"leuprolide": 4, "Eligard": 1, "Zoladex": 2, "bicalutamide": 2, "Firmagon": 1}
_HER2_DRUGS = {"trastuzumab": 6, "Herceptin": 3, "pertuzumab": 0.5, "Kadcyla": 0.5}


def add_course(rng: Generator, cases: pl.DataFrame) -> pl.DataFrame:
    """Adds the treatments chosen and, depending on them, the outcome."""
    cases = _add_choices(rng, cases)
    count = len(cases)
    diagnosed, risk, frailty, metastatic, operated, chemotherapy, hormones, targeted = columns(
        cases,
        *("diagnosed", "risk", "frailty", "metastatic"),
        *("operated", "chemotherapy", "hormones", "targeted"),
    )

    def wait(yearly_rate: float | Array) -> Array:
        return np.asarray(rng.exponential(1, count) / yearly_rate * YEAR).astype(np.int64)

    benefit = 0.3 * chemotherapy + 0.3 * hormones + 0.4 * targeted + 0.3 * operated
    relapse = diagnosed + 240 + wait(0.036 * np.exp(risk - benefit))
    distant = chance(rng, count, logistic(0.2 + 0.5 * risk))
    progresses = distant | chance(rng, count, 0.3)
    metastasis = np.where(distant, relapse, relapse + 90 + wait(0.4))
    cancer_death = np.select(
        [metastatic, progresses],
        [diagnosed + 90 + wait(0.3), metastasis + 30 + wait(0.4)],
        EXPORT_DAY + 1,
    )
    death = np.minimum(cancer_death, diagnosed + 90 + wait(0.013 * np.exp(0.85 * frailty)))
    followed = np.minimum(diagnosed + 120 + wait(0.03), EXPORT_DAY - rng.integers(0, 180, count))
    last_contact = np.minimum(death, followed)
    return cases.with_columns(
        # Every patient is followed for 90 days at least, so planned surgery always takes place.
        surgery=pl.Series(diagnosed + rng.integers(14, 60, count)),
        local=where(~metastatic & ~distant & (relapse <= last_contact), relapse),
        distant=where(~metastatic & progresses & (metastasis <= last_contact), metastasis),
        died=where(death <= followed, death),
        last_contact=pl.Series(last_contact),
    )


def _add_choices(rng: Generator, cases: pl.DataFrame) -> pl.DataFrame:
    count = len(cases)
    breast, risk, frailty, metastatic, operated = columns(
        cases, "breast", "risk", "frailty", "metastatic", "operated"
    )
    er, her2 = (cases[name].eq_missing("positive").to_numpy() for name in ("er", "her2"))

    def chosen(in_breast: Array, in_prostate: float | Array) -> pl.Series:
        return pl.Series(chance(rng, count, np.where(breast, in_breast, in_prostate)))

    need = -1.6 + 1.5 * risk + 1.7 * (~er | her2) - 0.9 * frailty
    return cases.with_columns(
        chemotherapy=chosen(logistic(need), 0.45 * metastatic),
        radiotherapy=chosen(
            operated * logistic(0.3 + 0.3 * risk - 0.4 * frailty),
            ~metastatic * logistic(risk + np.where(operated, -2.0, 1.0)),
        ),
        hormones=chosen(0.88 * er, logistic(-2.0 + 1.3 * risk + 1.5 * ~operated + 5 * metastatic)),
        targeted=chosen(her2 * logistic(2.0 - 0.8 * frailty), 0),
    )


def draw_treatments(rng: Generator, cases: pl.DataFrame) -> pl.DataFrame:
    """One row a treatment begun by the last contact. One that still goes on has no end."""
    count = len(cases)
    surgery, chemotherapy = columns(cases, "surgery", "chemotherapy")
    systemic = surgery + rng.integers(21, 45, count)
    later = systemic + 150 * chemotherapy + rng.integers(1, 21, count)
    breast = cases["breast"]
    young = (cases["age"] < 52) | (cases["sex"] == "M")
    hormone = (
        pick(rng, count, _BEFORE_MENOPAUSE)
        .zip_with(young, pick(rng, count, _AFTER_MENOPAUSE))
        .zip_with(breast, pick(rng, count, _ANDROGEN_BLOCKERS))
    )
    cytotoxic = pick(rng, count, _CYTOTOXICS).zip_with(
        breast, pick(rng, count, {"docetaxel": 6, "Taxotere": 3, "cabazitaxel": 1})
    )
    plans: list[tuple[str, str, Array, int | Array, pl.Series | None]] = [
        ("surgery", "operated", surgery, 0, None),
        ("chemotherapy", "chemotherapy", systemic, 21 * rng.integers(3, 8, count), cytotoxic),
        ("targeted therapy", "targeted", systemic + 7, 357, pick(rng, count, _HER2_DRUGS)),
        ("radiotherapy", "radiotherapy", later, rng.integers(19, 50, count), None),
        ("hormone therapy", "hormones", later + 30, np.where(breast, 1826, 730), hormone),
    ]
    rows = pl.concat(
        cases.select("number", "mrn", "last_contact", "died", given=flag).with_columns(
            start=pl.Series(start),
            end=pl.Series(start + days),
            kind=pl.lit(kind),
            drug=pl.lit(None, pl.String) if drug is None else drug,
        )
        for kind, flag, start, days, drug in plans
    )
    end, last_contact = pl.col("end"), pl.col("last_contact")
    return (
        rows.filter("given", pl.col("start") <= last_contact)
        .with_columns(end=pl.when(end <= last_contact).then(end).otherwise("died"))
        .sort("number", "start", maintain_order=True)
    )
