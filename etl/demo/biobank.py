"""The biobank: samples from about one patient in twelve, and the aliquots cut from them."""

import numpy as np
import polars as pl
from numpy.random import Generator

from etl.demo.draws import as_date, chance, named, pick, where

# Material, its letter in a barcode, the share of donors who gave it, and its usual amount.
_MATERIALS = [
    ("tumour tissue", "T", 1.0, 250, "mg"),
    ("normal tissue", "N", 0.55, 200, "mg"),
    ("plasma", "P", 0.7, 4, "mL"),
]


def specimen_table(rng: Generator, cases: pl.DataFrame) -> pl.DataFrame:
    # Tissue is banked at surgery, and more often when the tumour leaves some to spare.
    spare = np.where(cases["size_mm"].to_numpy() > 15, 0.11, 0.07)
    donors = cases.filter("operated", pl.Series(chance(rng, len(cases), spare)))
    samples = pl.concat(_samples(rng, donors, *material) for material in _MATERIALS)
    specimens = pl.concat([samples, _aliquots(rng, samples)]).sort("barcode")
    count = len(specimens)
    status = pick(rng, count, {"available": 72, "shipped": 11, "exhausted": 11})
    specimens = specimens.with_columns(status=where(chance(rng, count, 0.94), status))
    exhausted = pl.col("status") == "exhausted"
    return specimens.with_columns(
        amount=pl.when(exhausted).then(0.0).otherwise(pl.col("amount").round(1))
    )


def _samples(
    rng: Generator,
    donors: pl.DataFrame,
    material: str,
    letter: str,
    share: float,
    amount: float,
    unit: str,
) -> pl.DataFrame:
    count = len(donors)
    fixed = chance(rng, count, 0 if material == "plasma" else 0.4)
    samples = donors.with_columns(
        barcode="DEMO-B" + pl.col("number").cast(pl.String).str.zfill(7) + f"-{letter}",
        parent_barcode=pl.lit(None, pl.String),
        level=pl.lit("sample"),
        material=pl.lit(material),
        preservation=named(["frozen", "FFPE"], fixed),
        collected_on=as_date("surgery"),
        amount=pl.Series(amount * rng.lognormal(0, 0.35, count)),
        unit=pl.lit(unit),
    )
    return samples.filter(pl.Series(chance(rng, count, share))).select(
        *("barcode", "parent_barcode", "mrn", "level", "material"),
        *("preservation", "collected_on", "amount", "unit"),
    )


def _aliquots(rng: Generator, samples: pl.DataFrame) -> pl.DataFrame:
    rows = samples[np.repeat(np.arange(len(samples)), rng.integers(0, 4, len(samples)))]
    count = len(rows)
    dna = (pl.col("material") != "plasma") & pl.Series(chance(rng, count, 0.4))
    serial = pl.int_range(1, pl.len() + 1).over("barcode")
    return rows.with_columns(
        barcode=pl.col("barcode") + serial.cast(pl.String),
        parent_barcode="barcode",
        level=pl.lit("aliquot"),
        material=pl.when(dna).then(pl.lit("DNA")).otherwise("material"),
        preservation=pl.when(dna).then(pl.lit("frozen")).otherwise("preservation"),
        amount=pl.when(dna)
        .then(pl.Series(rng.lognormal(1.5, 0.5, count)))
        .otherwise(pl.col("amount") / 5),
        unit=pl.when(dna).then(pl.lit("ug")).otherwise("unit"),
    )
