"""Breast and prostate tumours, drawn cause before effect so that the variables are related.

Both kinds have a `risk`, the log of their relative hazard of recurrence. Stage groups follow the
8th edition of AJCC: the anatomic groups for the breast, the prognostic groups for the prostate.
"""

import numpy as np
import polars as pl
from numpy.random import Generator

from etl.demo.draws import Array, as_date, chance, columns, logistic, named, pick, where, with_gaps

LUMINAL_A, LUMINAL_B, HER2_ENRICHED, TRIPLE_NEGATIVE = range(4)
_STATUS = ["negative", "positive"]


def add_tumours(rng: Generator, people: pl.DataFrame) -> pl.DataFrame:
    breast, prostate = people.filter("breast"), people.filter(~pl.col("breast"))
    tumours = [breast.hstack(_breast(rng, breast)), prostate.hstack(_prostate(rng, prostate))]
    return pl.concat(tumours, how="diagonal").sort("number")


def registry_table(rng: Generator, cases: pl.DataFrame) -> pl.DataFrame:
    """What the tumour registry recorded, which is not all that was true."""
    gaps = {"side": 0.02, "grade": 0.05, "er": 0.02, "pr": 0.03, "her2": 0.07, "ki67": 0.15}
    gaps |= {"nodes_positive": 0.04, "gleason": 0.03}
    cases = cases.with_columns(nodes_positive=pl.when("nodes_sampled").then("nodes_positive"))
    return cases.select(
        "mrn",
        as_date("diagnosed").alias("diagnosed_on"),
        "icd10",
        "morphology",
        *(with_gaps(rng, cases[name], share).alias(name) for name, share in gaps.items()),
    )


def _breast(rng: Generator, people: pl.DataFrame) -> pl.DataFrame:
    count = len(people)
    age, frailty = columns(people, "age", "frailty")
    youth = (60 - age) / 15
    subtype = np.select(
        [
            chance(rng, count, logistic(-2.0 + 0.45 * youth)),
            chance(rng, count, logistic(-2.7 + 0.25 * youth)),
            chance(rng, count, logistic(-0.5 + 0.25 * youth)),
        ],
        [TRIPLE_NEGATIVE, HER2_ENRICHED, LUMINAL_B],
        LUMINAL_A,
    )
    growth = np.array([-0.8, 0.4, 0.8, 1.3])[subtype] + rng.normal(0, 0.5, count)
    grade = 1 + np.digitize(growth + rng.normal(0, 0.35, count), [-0.85, 0.55])
    ki67 = np.rint(100 * logistic(-1.3 + growth + rng.normal(0, 0.2, count))).clip(1, 98)
    luminal = subtype <= LUMINAL_B
    her2 = (subtype == HER2_ENRICHED) | ((subtype == LUMINAL_B) & chance(rng, count, 0.3))
    # Screening finds small tumours in the middle of life, so size is U-shaped in age.
    screened = np.exp(-(((age - 60) / 14) ** 2))
    size = np.rint(np.exp(rng.normal(3.5 - 0.9 * screened + 0.15 * growth, 0.4))).clip(2, 140)
    bulk = np.log(size / 20)
    spread = chance(rng, count, logistic(-0.75 + 1.4 * bulk + 0.2 * growth))
    nodes = (spread * rng.geometric(logistic(-0.35 - 0.9 * bulk))).clip(0, 35)
    metastatic = chance(rng, count, logistic(-4.1 + 0.9 * bulk + 0.7 * np.log1p(nodes)))
    t = np.where(
        chance(rng, count, logistic(-4.6 + 1.8 * bulk)), 5, np.digitize(size, [6, 11, 21, 51])
    )
    n = np.digitize(nodes, [1, 4, 10])
    operated = chance(rng, count, np.where(metastatic, 0.5, logistic(4.6 - 1.1 * frailty)))
    lobular = luminal & chance(rng, count, 0.22 - 0.04 * grade)
    usual = pick(rng, count, {"8500/3": 91, "8522/3": 4, "8480/3": 2.5, "8507/3": 1.5, "8211/3": 1})
    special = (usual != "8500/3").to_numpy() & ~luminal
    morphology = np.select([lobular, special], ["8520/3", "8575/3"], usual.to_numpy().astype(str))
    sites = {"C50.4": 38, "C50.2": 12, "C50.5": 8, "C50.3": 6, "C50.1": 6, "C50.8": 18, "C50.9": 12}
    return pl.DataFrame(
        {
            "icd10": pick(rng, count, sites),
            "morphology": morphology,
            "side": pick(rng, count, {"left": 51, "right": 49}),
            "grade": grade,
            "er": named(_STATUS, luminal),
            "pr": named(_STATUS, chance(rng, count, np.array([0.94, 0.68, 0.03, 0])[subtype])),
            "her2": named(_STATUS, her2),
            "ki67": ki67.astype(np.int64),
            "size_mm": size.astype(np.int64),
            "nodes_positive": nodes,
            "nodes_sampled": operated & (spread | chance(rng, count, 0.97)),
            "t": named(["T1a", "T1b", "T1c", "T2", "T3", "T4b"], t),
            "n": named(["N0", "N1a", "N2a", "N3a"], n),
            "stage": _breast_stage(t, n, metastatic),
            "metastatic": metastatic,
            "operated": operated,
            "marker": np.exp(rng.normal(2.9 + 0.35 * bulk + 0.04 * nodes + 1.3 * metastatic, 0.3)),
            "risk": 0.6 * bulk + 0.5 * np.log1p(nodes) + 0.45 * growth,
        }
    )


def _breast_stage(t: Array, n: Array, metastatic: Array) -> Array:
    t1 = ["IA", "IIA", "IIIA", "IIIC"]
    t2 = ["IIA", "IIB", "IIIA", "IIIC"]
    t3 = ["IIB", "IIIA", "IIIA", "IIIC"]
    t4 = ["IIIB", "IIIB", "IIIB", "IIIC"]
    return np.where(metastatic, "IV", np.array([t1, t1, t1, t2, t3, t4])[t, n])


def _prostate(rng: Generator, people: pl.DataFrame) -> pl.DataFrame:
    count = len(people)
    age, frailty = columns(people, "age", "frailty")
    growth = (age - 68) / 30 + rng.normal(0, 1, count)
    group = 1 + np.digitize(growth + rng.normal(0, 0.35, count), [-0.75, 0.2, 0.8, 1.3])
    metastatic = chance(rng, count, logistic(-4.0 + 1.4 * growth))
    psa = np.exp(rng.normal(2.1 + 0.5 * growth + 1.5 * metastatic, 0.38)).round(1)
    t = np.digitize(growth + rng.normal(0, 0.6, count), [0.45, 1.3, 2.9])
    nodes = chance(rng, count, logistic(-3.3 + 1.3 * growth)) * rng.geometric(0.5, count)
    operated = ~metastatic & chance(rng, count, logistic(1.6 - 1.1 * frailty))
    stage = np.select(
        [metastatic, nodes > 0, group == 5, t > 0, psa >= 20, group >= 3, group == 2, psa >= 10],
        ["IVB", "IVA", "IIIC", "IIIB", "IIIA", "IIC", "IIB", "IIA"],
        "I",
    )
    pirads = 2 + np.digitize(growth + rng.normal(0, 0.55, count), [-1.6, -0.8, 0.5])
    scores = ["3+3", "3+4", "4+3", "4+4", "4+5", "5+4"]
    return pl.DataFrame(
        {
            "icd10": named(["C61"], np.zeros(count)),
            "morphology": pick(rng, count, {"8140/3": 98, "8500/3": 1.5, "8480/3": 0.5}),
            "gleason": named(scores, group - 1 + ((group == 5) & chance(rng, count, 0.3))),
            "grade_group": group,
            "pirads": where(chance(rng, count, 0.85), pirads),
            "size_mm": np.rint(np.exp(rng.normal(2.8 + 0.3 * growth, 0.25)))
            .clip(3, 45)
            .astype(int),
            "nodes_positive": nodes,
            "nodes_sampled": operated & ((nodes > 0) | (group > 1) | chance(rng, count, 0.6)),
            "t": named(["T2", "T3a", "T3b", "T4"], t),
            "n": named(["N0", "N1"], nodes > 0),
            "stage": stage,
            "metastatic": metastatic,
            "operated": operated,
            "marker": psa,
            "risk": -0.4 + 0.7 * growth + 0.6 * (nodes > 0),
        }
    )
