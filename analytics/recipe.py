"""The preparation of predictors of Kuhn and Johnson (2019, section 2.2), as plain data."""

from collections.abc import Mapping
from typing import Literal, get_args

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict, PositiveFloat
from scipy import special, stats
from sklearn.preprocessing import StandardScaler

from analytics.columns import Floats
from analytics.errors import AnalysisError

Transform = Literal["yeo-johnson", "box-cox", "log", "none"]
TRANSFORMS = get_args(Transform)
DEFAULT_TRANSFORM: Transform = "yeo-johnson"
# A centre and a scale.
Scaling = tuple[float, PositiveFloat]
UNSCALED = (0.0, 1.0)
# Squares must not overflow.
LARGEST = 1e100


class Predictor(BaseModel):
    """What is done to one column, in the order of the fields."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    name: str
    unit: str | None = None
    median: float = 0.0
    before: Scaling = UNSCALED
    transform: Transform = "none"
    power: float = 1.0
    after: Scaling = UNSCALED
    dropped: str | None = None
    """The reason, if it is."""

    def apply(self, column: pl.Series) -> Floats:
        values = np.nan_to_num(numbers(column), nan=self.median)
        _check_domain(self.name, self.transform, values)
        values = (values - self.before[0]) / self.before[1]
        if self.transform == "yeo-johnson":
            values = stats.yeojohnson(values, self.power)
        elif self.transform != "none":
            values = special.boxcox(values, self.power)
        return (values - self.after[0]) / self.after[1]


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format: Literal[1]
    scale: bool
    threshold: float
    columns: list[str]
    """All of the training table's, in order."""
    predictors: list[Predictor]

    @property
    def kept(self) -> list[Predictor]:
        return [one for one in self.predictors if not one.dropped]


def fit(
    frame: pl.DataFrame, transforms: Mapping[str, Transform], scale: bool, threshold: float
) -> Recipe:
    """Each column that `transforms` names is a predictor."""
    predictors = [_fit_one(frame[name], how, scale) for name, how in transforms.items()]
    recipe = Recipe(
        format=1, scale=scale, threshold=threshold, columns=frame.columns, predictors=predictors
    )
    usable = recipe.kept
    alike = np.abs(correlations(frame, usable))
    np.fill_diagonal(alike, 0)
    # Those least like the others have the first claim to stay.
    staying: list[int] = []
    for at in alike.sum(axis=1).round(12).argsort(kind="stable"):
        if staying and alike[at, staying].max() > threshold:
            partner = staying[alike[at, staying].argmax()]
            usable[at].dropped = f"|r| is {alike[at, partner]:.4f} with {usable[partner].name}"
        else:
            staying.append(at)
    return recipe


def correlations(frame: pl.DataFrame, predictors: list[Predictor]) -> Floats:
    """Pearson's r between the prepared columns."""
    if len(predictors) < 2:
        return np.eye(len(predictors))
    return np.asarray(np.corrcoef([one.apply(frame[one.name]) for one in predictors]))


def is_numeric(column: pl.Series) -> bool:
    return column.dtype.is_numeric() or column.dtype == pl.Boolean


def numbers(column: pl.Series) -> Floats:
    """NaN where missing."""
    if column.count() and not is_numeric(column):
        raise AnalysisError(f"column {column.name!r} is a predictor, and does not hold numbers")
    values = column.cast(pl.Float64).to_numpy()
    if (np.abs(values) > LARGEST).any():
        raise AnalysisError(
            f"column {column.name!r} has an infinite value, or one beyond {LARGEST:g}"
        )
    return values


def _fit_one(column: pl.Series, transform: Transform, scale: bool) -> Predictor:
    values = numbers(column)
    distinct = len(np.unique(values[~np.isnan(values)]))
    if distinct < 2:
        return Predictor(name=column.name, dropped="constant" if distinct else "no values")
    predictor = Predictor(name=column.name, median=float(np.nanmedian(values)))
    if distinct == 2:  # No transformation changes the shape of two values.
        return predictor
    values = predictor.apply(column)
    _check_domain(column.name, transform, values)
    if scale and transform == "yeo-johnson":
        predictor.before = _scaling(values)
    elif scale and transform == "box-cox":
        # This changes nothing once the result is scaled, and keeps a high power from overflowing.
        predictor.before = (0.0, predictor.median)
    values = predictor.apply(column)
    predictor.transform = transform
    if transform == "yeo-johnson":
        predictor.power = float(stats.yeojohnson_normmax(values))
    elif transform != "none":
        predictor.power = 0.0 if transform == "log" else float(stats.boxcox(values)[1])
    if np.ptp(values := predictor.apply(column)) == 0:
        raise AnalysisError(f"{transform} makes column {column.name!r} constant: let it be scaled")
    if scale:
        predictor.after = _scaling(values)
    return predictor


def _scaling(values: Floats) -> Scaling:
    scaler = StandardScaler().fit(values[:, None])
    return float(scaler.mean_[0]), float(scaler.scale_[0])


def _check_domain(name: str, transform: Transform, values: Floats) -> None:
    if transform in ("log", "box-cox") and (count := np.count_nonzero(values <= 0)):
        raise AnalysisError(
            f"{transform} needs values above 0, and column {name!r} has {count:,} that are not: "
            "yeo-johnson takes any"
        )
