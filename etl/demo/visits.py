"""Visits: the first work-up, one at the start of each treatment, and follow-up."""

import numpy as np
import polars as pl
from numpy.random import Generator

from etl.demo.draws import YEAR, chance, columns, logistic, named

WORK_UP = "work-up"
FOLLOW_UP = "follow-up"
_CLASSES = ["outpatient", "inpatient", "emergency"]


def draw_visits(rng: Generator, cases: pl.DataFrame, treatments: pl.DataFrame) -> pl.DataFrame:
    """One row a visit, with its `purpose`: work-up, follow-up, or the kind of treatment."""
    work_up = cases.select(
        "number",
        purpose=pl.lit(WORK_UP),
        admitted="first_seen",
        discharged="first_seen",
        setting=pl.lit("outpatient"),
    )
    surgery = (treatments["kind"] == "surgery").to_numpy()
    treatment = treatments.select(
        "number",
        purpose="kind",
        admitted="start",
        discharged=pl.col("start") + pl.Series(surgery * rng.integers(1, 7, len(treatments))),
        setting=named(_CLASSES, surgery),
    )
    visits = pl.concat([work_up, treatment, _follow_up(rng, cases)])
    visits = visits.join(cases.select("number", "mrn"), on="number", maintain_order="left")
    serial = pl.col("number") * 100 + pl.int_range(pl.len()).over("number")
    return visits.sort("number", "admitted", maintain_order=True).with_columns(
        visit_id="DEMO-V" + serial.cast(pl.String).str.zfill(9)
    )


def _follow_up(rng: Generator, cases: pl.DataFrame) -> pl.DataFrame:
    diagnosed, last_contact, risk = columns(cases, "diagnosed", "last_contact", "risk")
    years = (last_contact - diagnosed) / YEAR
    counts = 1 + rng.poisson(1.2 * np.sqrt(years) * np.exp(0.15 * risk)).clip(0, 60)
    rows = np.repeat(np.arange(len(cases)), counts)
    number, start, end, frailty = (
        values[rows] for values in columns(cases, "number", "surgery", "last_contact", "frailty")
    )
    count = len(rows)
    admitted = rng.integers(start + 7, end + 1)
    admitted[np.cumsum(counts) - 1] = last_contact
    unplanned = chance(rng, count, logistic(-2.3 + 0.5 * frailty))
    setting = unplanned * rng.integers(1, 3, count)
    return pl.DataFrame(
        {
            "number": number,
            "purpose": named([FOLLOW_UP], np.zeros(count)),
            "admitted": admitted,
            "discharged": np.minimum(admitted + (setting == 1) * rng.geometric(0.2, count), end),
            "setting": named(_CLASSES, setting),
        }
    ).unique(["number", "admitted"], keep="last", maintain_order=True)
