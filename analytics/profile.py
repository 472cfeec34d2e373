"""What each column looks like, before and after its preparation."""

from typing import Any

import numpy as np
import polars as pl

from analytics.recipe import Predictor, Recipe, is_numeric

# Tukey's rule: so many interquartile ranges beyond a quartile.
FENCE = 1.5
SCHEMA: dict[str, Any] = {
    "variable": pl.String, "n": pl.Int64, "missing": pl.Int64, "missing_share": pl.Float64,
    "distinct": pl.Int64, "min": pl.Float64, "median": pl.Float64, "max": pl.Float64,
    "skew": pl.Float64, "outliers": pl.Int64, "transform": pl.String, "lambda": pl.Float64,
    "skew_after": pl.Float64, "outliers_after": pl.Int64, "kept": pl.Boolean, "reason": pl.String,
}  # fmt: skip


def profile(frame: pl.DataFrame, recipe: Recipe) -> pl.DataFrame:
    predictors = {one.name: one for one in recipe.predictors}
    return pl.DataFrame([_row(column, predictors.get(column.name)) for column in frame], SCHEMA)


def _row(column: pl.Series, predictor: Predictor | None) -> dict[str, Any]:
    present = column.drop_nulls()
    present = present.cast(pl.Float64).drop_nans() if is_numeric(column) else present
    missing = len(column) - len(present)
    row: dict[str, Any] = {"variable": column.name, "n": len(present), "missing": missing}
    row |= {"missing_share": missing / max(len(column), 1), "distinct": present.n_unique()}
    if is_numeric(column):
        row |= {"min": present.min(), "median": present.median(), "max": present.max()}
        row["skew"], row["outliers"] = _shape(present)
    if predictor is None:
        return row | {"kept": True, "reason": "not a predictor: left as it is"}
    row |= {"transform": predictor.transform, "kept": not predictor.dropped}
    if predictor.transform in ("yeo-johnson", "box-cox"):
        row["lambda"] = predictor.power
    if is_numeric(column):
        row["skew_after"], row["outliers_after"] = _shape(pl.Series(predictor.apply(present)))
    return row | {"reason": predictor.dropped}


def _shape(values: pl.Series) -> tuple[float | None, int | None]:
    """Skewness, and the number of outliers. Neither means much for two values."""
    if values.n_unique() < 3 or not values.is_finite().all():
        return None, None
    low, high = np.quantile(values.to_numpy(), [0.25, 0.75])
    inside = values.is_between(low - FENCE * (high - low), high + FENCE * (high - low))
    return values.skew(), int((~inside).sum())
