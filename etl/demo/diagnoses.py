"""Comorbidities and symptoms, coded in ICD-10-CM.

Codes come in families with a common cause, so a patient who has one member is likely to have
another. That gives a search by meaning something to find.
"""

import numpy as np
import polars as pl
from numpy.random import Generator

from etl.demo.draws import chance, columns, pick
from etl.demo.visits import FOLLOW_UP, WORK_UP

# In each family, the commonest code comes first.
FAMILIES = {
    "circulatory": "I10 I25.10 I48.91 I50.9 I73.9 I35.0 I25.2 I11.9 I48.0 I65.29",
    "metabolic": "E11.9 E78.5 E66.9 E78.00 E03.9 E11.65 E11.22 K76.0 E55.9",
    "respiratory": "J44.9 J45.909 F17.210 G47.33 J18.9 J43.9 R06.02",
    "renal": "N18.30 N18.2 N17.9 N39.0 N20.0 N18.4",
    "skeletal": "M81.0 M17.9 M54.50 M16.9 M85.80 M06.9 M10.9",
    "digestive": "K21.9 K57.30 K59.00 K80.20 K29.70 K44.9",
    "mental": "F41.1 F32.9 G47.00 F43.23 G43.909 F41.9",
    "breast": "N63.0 N64.4 I97.2 N64.52 N60.19 R92.8",
    "prostate": "N40.1 R97.20 R35.1 R33.9 N52.9 R31.9 N39.3",
    "toxicity": "D70.1 R11.2 G62.0 D64.81 R53.83 K12.31 I42.7",
    "advanced": "G89.3 R63.4 I26.99 E83.52 D63.0 J91.0",
}


def draw_diagnoses(rng: Generator, cases: pl.DataFrame, visits: pl.DataFrame) -> pl.DataFrame:
    """Chronic conditions are coded at the work-up, and complications at a later visit."""
    count = len(cases)
    number, breast, frailty, chemotherapy, metastatic = columns(
        cases, "number", "breast", "frailty", "chemotherapy", "metastatic"
    )
    lifestyle = rng.normal(0, 0.5, count)
    # The mean number of codes a patient has from each family.
    rates = {
        "circulatory": 0.24 * np.exp(0.7 * frailty + lifestyle),
        "metabolic": 0.22 * np.exp(0.35 * frailty + lifestyle),
        "respiratory": 0.09 * np.exp(0.3 * frailty + lifestyle),
        "renal": 0.05 * np.exp(0.9 * frailty),
        "skeletal": 0.1 * np.exp(0.5 * frailty + 0.4 * breast),
        "digestive": 0.1 * np.exp(0.2 * frailty),
        "mental": 0.11 * np.exp(-0.3 * frailty),
        "breast": 0.15 * breast,
        "prostate": 0.45 * ~breast,
        "toxicity": 0.5 * chemotherapy,
        "advanced": 0.8 * metastatic,
    }
    families = []
    for family, codes in FAMILIES.items():
        patients = np.repeat(number, rng.poisson(rates[family] * rng.gamma(2, 0.5, count)))
        weights = {code: 1 / rank for rank, code in enumerate(codes.split(), 1)}
        families.append(
            pl.DataFrame(
                {"number": patients, "icd10": pick(rng, len(patients), weights)}
            ).with_columns(late=family in ("toxicity", "advanced"))
        )
    rows = pl.concat(families).unique(["number", "icd10"], keep="first", maintain_order=True)
    late = pl.col("late") | pl.Series(chance(rng, len(rows), 0.15))
    rows = rows.with_columns(
        purpose=pl.when(late).then(pl.lit(FOLLOW_UP)).otherwise(pl.lit(WORK_UP)),
        certainty=pick(rng, len(rows), {"confirmed": 89, "suspected": 6, "excluded": 5}),
    )
    earliest = visits.unique(["number", "purpose"], keep="first", maintain_order=True)
    rows = rows.join(earliest, on=["number", "purpose"], maintain_order="left")
    return rows.sort("number", "admitted", maintain_order=True)
