"""Preparation and selection as steps of a scikit-learn pipeline.

Each takes a Polars frame, a pandas frame or an array, and gives back the same kind.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import ValidationError
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from analytics import recipe, selection
from analytics.errors import AnalysisError
from analytics.frames import as_frame, as_series, is_pandas, like
from analytics.names import known
from analytics.pairs import associate
from analytics.profile import profile
from analytics.recipe import DEFAULT_TRANSFORM, TRANSFORMS, Recipe, Transform
from analytics.settings import check_threshold


class _Step(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _learn_columns(self, names: list[str]) -> None:
        self.feature_names_in_, self.n_features_in_ = np.array(names, object), len(names)

    def _names(self, input_features: Sequence[str] | None) -> NDArray[Any]:
        check_is_fitted(self)
        return (
            self.feature_names_in_ if input_features is None else np.array(input_features, object)
        )

    def _frame(self, table: Any) -> pl.DataFrame:
        """An array's columns are taken to be those that were fitted."""
        check_is_fitted(self)
        frame = as_frame(table)
        if not (is_pandas(table) or isinstance(table, pl.DataFrame)):
            if frame.width != self.n_features_in_:
                raise AnalysisError(
                    f"the array has {frame.width} columns, and {self.n_features_in_} were fitted"
                )
            frame.columns = list(self.feature_names_in_)
        return frame


class Preparer(_Step):
    """Median imputation, centring and scaling, a transformation, and the correlation filter.

    `method` is "yeo-johnson", "box-cox", "log" or "none", or a mapping that gives some columns
    another than the first. `columns` are the predictors: by default, all that hold numbers.
    The rest pass through. A `threshold` of 1 turns the filter off.
    """

    def __init__(
        self,
        method: str | Mapping[str, str] = DEFAULT_TRANSFORM,
        scale: bool = True,
        threshold: float = 0.9,
        columns: Sequence[str] | None = None,
    ) -> None:
        self.method, self.scale, self.threshold, self.columns = method, scale, threshold, columns

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = as_frame(X)
        check_threshold(self.threshold)
        names = known(self.columns, frame.columns)
        if self.columns is None:
            names = [name for name in names if recipe.is_numeric(frame[name])]
        if not names:
            raise AnalysisError("there is no predictor to prepare: no column holds numbers")
        if frame.height < 2:
            raise AnalysisError(f"at least 2 training rows are needed, not {frame.height}")
        own = dict.fromkeys(names, self.method) if isinstance(self.method, str) else self.method
        for name in known(list(own), names):
            if own[name] not in TRANSFORMS:
                raise AnalysisError(
                    f"the transformations are {', '.join(TRANSFORMS)}, not {own[name]!r}"
                )
        transforms = {name: cast(Transform, own.get(name, DEFAULT_TRANSFORM)) for name in names}
        self.recipe_ = recipe.fit(frame, transforms, self.scale, self.threshold)
        self.profile_ = profile(frame, self.recipe_)
        self._learn_columns(frame.columns)
        return self

    @property
    def dropped_(self) -> dict[str, str]:
        """Each predictor that is dropped, and why."""
        return {one.name: one.dropped for one in self.recipe_.predictors if one.dropped}

    def transform(self, X: Any) -> Any:
        frame, kept = self._frame(X), self.recipe_.kept
        names = known([one.name for one in kept], frame.columns)
        frame = frame.with_columns(pl.Series(one.name, one.apply(frame[one.name])) for one in kept)
        # Columns stay in the order in which they were fitted, since a model goes by position.
        order = dict.fromkeys([*self.feature_names_in_, *frame.columns])
        left = set(frame.columns) - set(self.dropped_)
        return like(X, frame[[name for name in order if name in left]], names)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> NDArray[Any]:
        names = self._names(input_features)
        return names[~np.isin(self.feature_names_in_, list(self.dropped_))]

    def to_json(self) -> str:
        check_is_fitted(self)
        return self.recipe_.model_dump_json(indent=1)

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            saved = Recipe.model_validate_json(Path(path).read_bytes())
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"])) or "the file"
            raise AnalysisError(
                f"{path} is not a saved preparation ({where}: {first['msg']})"
            ) from None
        methods = {one.name: one.transform for one in saved.predictors}
        preparer = cls(methods, saved.scale, saved.threshold, list(methods))
        preparer.recipe_ = saved
        preparer._learn_columns(saved.columns)
        return preparer


class Selector(_Step):
    """The `k` columns most surely associated with the target, none of them too like another."""

    def __init__(self, k: int = 10, threshold: float = selection.THRESHOLD, seed: int = 0) -> None:
        self.k, self.threshold, self.seed = k, threshold, seed

    def fit(self, X: Any, y: Any) -> Self:
        frame = as_frame(X)
        selection.check_selection(self.k, self.threshold)
        name = "target"
        while name in frame.columns:
            name += "_"
        if np.shape(y)[1:] == (1,):
            y = as_frame(y).to_series()
        if y is None or np.ndim(y) != 1 or len(y) != frame.height:
            raise AnalysisError(f"y must have one value for each of the {frame.height:,} rows")
        whole = frame.with_columns(as_series(y, name))
        self.ranking_ = associate(whole, [name], seed=self.seed)
        found = selection.select(whole, self.ranking_, self.k, self.threshold, seed=self.seed)
        self.selected_, self.redundant_ = found.chosen["y"].to_list(), found.redundant
        if not self.selected_:
            raise AnalysisError(f"no column could be tested: {self.ranking_['note'][0]}")
        self._learn_columns(frame.columns)
        return self

    def get_support(self) -> NDArray[np.bool_]:
        return np.isin(self._names(None), self.selected_)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> NDArray[Any]:
        return self._names(input_features)[self.get_support()]

    def transform(self, X: Any) -> Any:
        frame = self._frame(X)
        return like(X, frame[known(list(self.get_feature_names_out()), frame.columns)], [])
