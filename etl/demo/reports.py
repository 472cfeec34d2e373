"""Pathology and MRI reports, and a table of what each of them states."""

from string import Formatter

import numpy as np
import polars as pl
from numpy.random import Generator

from etl.demo import wording
from etl.demo.draws import as_date, chance, named, pick


def report_tables(rng: Generator, cases: pl.DataFrame) -> dict[str, pl.DataFrame]:
    cases = _add_details(rng, cases)
    pathology, radiology = _pathology(rng, cases), _radiology(rng, cases)
    exported = ("report_id", "mrn", as_date("date"), "text")
    operated = pl.col("operated")
    # An X says that the category is unknown, and a biopsy report states none of these.
    stated = pathology.select(
        "report_id",
        pT=pl.when(operated).then("t"),
        pN=pl.when(operated, pl.col("n") != "NX").then("n"),
        pM=pl.when(operated, pl.col("m") != "MX").then("m"),
        stage=pl.when(operated).then("stage"),
        size_mm=pl.when(operated).then("size_mm"),
    )
    return {
        "pathology/reports.csv": pathology.select(exported),
        "radiology/reports.csv": radiology.select(exported),
        "truth/reports.csv": pl.concat(
            [stated, radiology.select("report_id", "pirads", "zone", "lesion_mm")], how="diagonal"
        ),
    }


def _add_details(rng: Generator, cases: pl.DataFrame) -> pl.DataFrame:
    """Adds the numbers that a report gives besides its findings, which a reader must pass over."""
    count = len(cases)
    size_cm = cases["size_mm"].to_numpy() / 10
    length = np.where(
        cases["breast"], size_cm + rng.uniform(2, 9, count), rng.uniform(4.6, 6, count)
    )
    return cases.with_columns(
        size_cm=pl.Series(size_cm),
        lesser_cm=pl.Series((size_cm * rng.uniform(0.5, 0.9, count)).round(1)),
        length=pl.Series(length.round(1)),
        width=pl.Series((length * rng.uniform(0.7, 0.9, count)).round(1)),
        depth=pl.Series((length * rng.uniform(0.55, 0.7, count)).round(1)),
        weight=pl.Series((0.33 * length**3).astype(np.int64)),
        margin=pl.Series(rng.integers(1, 10, count)),
        cores=pl.Series(rng.integers(2, 8, count)),
        core=pl.Series(rng.integers(12, 21, count)),
    )


def _pathology(rng: Generator, cases: pl.DataFrame) -> pl.DataFrame:
    count = len(cases)
    breast, operated, positive = pl.col("breast"), pl.col("operated"), pl.col("nodes_positive")
    sentinel_only = breast & (positive == 0)
    negative = (
        pl.when(sentinel_only)
        .then(pl.Series(rng.integers(1, 5, count)))
        .otherwise(pl.Series(rng.integers(5, 18, count)))
    )
    cases = cases.with_columns(
        report_id=_report_id("P"),
        date=pl.when(operated).then(pl.col("surgery") + 6).otherwise("diagnosed"),
        histology=pl.col("morphology").replace_strict(wording.HISTOLOGY),
        gleason_sum=pl.col("grade_group").replace_strict(
            {1: 6, 2: 7, 3: 7, 4: 8, 5: 9}, default=None
        ),
        extension=pl.col("t").replace_strict(wording.PROSTATE_EXTENSION, default=None),
        skin=pl.when(pl.col("t") == "T4b").then(pl.lit("ulcerated by carcinoma")),
        nodes_examined=pl.when("nodes_sampled").then(positive + negative),
        n=pl.when("nodes_sampled").then("n").otherwise(pl.lit("NX")),
        m=pl.when("metastatic").then(pl.lit("M1")).otherwise(pick(rng, count, {"M0": 95, "MX": 5})),
    ).with_columns(stage=pl.when("nodes_sampled", pl.col("m") != "MX").then("stage"))
    kinds = [
        (breast & operated, wording.BREAST_RESECTION),
        (breast & ~operated, wording.BREAST_BIOPSY),
        (~breast & operated, wording.PROSTATECTOMY),
        (~breast & ~operated, wording.PROSTATE_BIOPSY),
    ]
    # Some patients bring their diagnosis from another hospital, which keeps the report.
    cases = cases.filter(pl.Series(chance(rng, count, 0.95)))
    return pl.concat(_add_text(rng, cases.filter(kind), lines) for kind, lines in kinds).sort(
        "number"
    )


def _radiology(rng: Generator, cases: pl.DataFrame) -> pl.DataFrame:
    cases = cases.drop_nulls("pirads")
    count = len(cases)
    appearance = 2 * (cases["pirads"].to_numpy() - 2) + rng.integers(0, 2, count)
    # Radiologists disagree, so the description sometimes suits a neighbouring category.
    appearance = (appearance + rng.choice([-1, 0, 1], count, p=[0.1, 0.8, 0.1])).clip(0, 7)
    cases = cases.with_columns(
        report_id=_report_id("R"),
        date=pl.col("first_seen") + 2,
        zone=pick(rng, count, wording.ZONES),
        level=pick(rng, count, wording.LEVELS),
        side=pick(rng, count, ["left", "right"]),
        # It is the size that tells 5 from 4.
        lesion_mm=pl.when(pl.col("pirads") == 5)
        .then(pl.col("size_mm").clip(15, 45))
        .otherwise(pl.Series(rng.integers(4, 15, count)))
        .cast(pl.Int64),
        volume=(0.52 * pl.col("length") * pl.col("width") * pl.col("depth")).round().cast(pl.Int64),
        spread=pl.when(pl.col("pirads") == 5)
        .then(pl.col("t").replace_strict(wording.PROSTATE_EXTENSION, default=None))
        .otherwise(pl.lit(wording.PROSTATE_EXTENSION["T2"])),
        appearance=named(wording.APPEARANCES, appearance),
    )
    return _add_text(rng, cases, wording.PROSTATE_MRI)


def _report_id(department: str) -> pl.Expr:
    return f"DEMO-{department}" + pl.col("number").cast(pl.String).str.zfill(7)


def _add_text(rng: Generator, cases: pl.DataFrame, lines: wording.Wording) -> pl.DataFrame:
    drawn = []
    for ways in lines:
        choice = pl.lit(pl.Series(rng.integers(0, len(ways), len(cases))))
        drawn.append(
            pl.coalesce(pl.when(choice == i).then(_filled(way)) for i, way in enumerate(ways))
        )
    return cases.with_columns(text=pl.concat_str(drawn, separator="\n", ignore_nulls=True))


def _filled(template: str) -> pl.Expr:
    pieces = []
    for words, name, _, _ in Formatter().parse(template):
        pieces.append(pl.lit(words))
        if name:
            pieces.append(pl.col(name).cast(pl.String))
    return pl.concat_str(pieces)
