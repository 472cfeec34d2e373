"""Laboratory results: a baseline at the work-up, and a few repeats during follow-up."""

import numpy as np
import polars as pl
from numpy.random import Generator

from etl.demo.draws import Array, chance, columns, named
from etl.demo.visits import FOLLOW_UP, WORK_UP


def draw_labs(rng: Generator, cases: pl.DataFrame, visits: pl.DataFrame) -> pl.DataFrame:
    count = len(cases)
    breast, age, frailty, metastatic = columns(cases, "breast", "age", "frailty", "metastatic")
    male = (cases["sex"] == "M").to_numpy()
    # Haemoglobin peaks in middle age: it is lower before the menopause, and again in old age.
    haemoglobin = 10.9 + 3 * np.exp(-(((age - 60) / 19) ** 2)) + 0.9 * male - 1.1 * metastatic
    patients = cases.select(
        "number",
        "breast",
        "marker",
        relapse=pl.min_horizontal("local", "distant"),
        cleared=pl.col("operated") & ~pl.col("metastatic"),
        haemoglobin=pl.Series(haemoglobin + rng.normal(0, 0.55, count)),
        creatinine=pl.Series(np.exp(rng.normal(-0.22 + 0.2 * male + 0.16 * frailty, 0.12))),
        # A test is repeated only where it has a baseline, so the first is never after diagnosis.
        has_marker=pl.Series(chance(rng, count, np.where(breast, 0.6, 0.97))),
        has_haemoglobin=pl.Series(chance(rng, count, 0.7)),
        has_creatinine=pl.Series(chance(rng, count, 0.45)),
    )
    rows = visits.filter(pl.col("purpose").is_in([WORK_UP, FOLLOW_UP])).join(
        patients, on="number", maintain_order="left"
    )
    results = [_markers(rng, rows), *_routine(rng, rows)]
    return pl.concat(results).sort("number", "admitted", maintain_order=True)


def _markers(rng: Generator, rows: pl.DataFrame) -> pl.DataFrame:
    count = len(rows)
    breast, baseline, cleared, has = columns(rows, "breast", "marker", "cleared", "has_marker")
    first = (rows["purpose"] == WORK_UP).to_numpy()
    relapsed = (rows["admitted"] >= rows["relapse"]).fill_null(False).to_numpy()
    level = np.select(
        [relapsed, cleared & breast, cleared],
        [np.where(breast, 70, 3), 16, 0.04],
        baseline * np.where(breast, 0.8, 0.15),
    )
    value = np.where(first, baseline, level * rng.lognormal(0, 0.45, count))
    text = pl.select(
        pl.when(pl.Series(value < 0.1)).then(pl.lit("<0.1")).otherwise(_text(value, 1))
    )
    taken = has & (first | chance(rng, count, np.where(breast, 0.04, 0.25)))
    test, unit = named(["PSA", "CA15-3"], breast), named(["ng/mL", "U/mL"], breast)
    return _results(rows, taken, test, text.to_series(), unit)


def _routine(rng: Generator, rows: pl.DataFrame) -> list[pl.DataFrame]:
    count = len(rows)
    haemoglobin, creatinine, has_haemoglobin, has_creatinine = columns(
        rows, "haemoglobin", "creatinine", "has_haemoglobin", "has_creatinine"
    )
    first = (rows["purpose"] == WORK_UP).to_numpy()
    taken = first | chance(rng, count, 0.03)
    haemoglobin = haemoglobin + ~first * rng.normal(-0.3, 0.6, count)
    creatinine = creatinine * np.exp(~first * rng.normal(0.05, 0.1, count))
    per_litre = chance(rng, count, 0.3)
    text = _text(haemoglobin * 10, 0).zip_with(pl.Series(per_litre), _text(haemoglobin, 1))
    return [
        _results(rows, taken & has_haemoglobin, "HB", text, named(["g/dL", "g/L"], per_litre)),
        _results(rows, taken & has_creatinine, "CREA", _text(creatinine, 2), "mg/dL"),
    ]


def _text(values: Array, decimals: int) -> pl.Series:
    rounded = values.round(decimals)
    return pl.Series(rounded if decimals else rounded.astype(np.int64)).cast(pl.String)


def _results(
    rows: pl.DataFrame, taken: Array, test: str | pl.Series, value: pl.Series, unit: str | pl.Series
) -> pl.DataFrame:
    return rows.select(
        "number", "mrn", "visit_id", "admitted", test=pl.lit(test), value=value, unit=pl.lit(unit)
    ).filter(pl.Series(taken))
