"""Prepares the predictors of a file, a frame or a cohort for a model."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from analytics.estimators import Preparer
from analytics.profile import profile
from analytics.recipe import DEFAULT_TRANSFORM, Recipe, is_numeric
from etl.draft import censoring
from oncochart.study import Study, gather, listed
from warehouse import units
from warehouse.cohort import export
from warehouse.errors import InputError
from warehouse.files import PAGES, check_target, write_text

File = str | os.PathLike[str]

log = logging.getLogger("oncochart")


@dataclass(frozen=True)
class Prepared:
    table: pl.DataFrame
    """Every row, with the predictors that are kept and the other columns."""
    profile: pl.DataFrame
    """Of the training rows or, if a saved preparation was applied, of the new ones."""
    preparer: Preparer


def prepare(
    table: Any,
    x: Sequence[str] | None = None,
    *,
    keep: Sequence[str] = (),
    train: tuple[str, object] | None = None,
    transform: str | Mapping[str, str] | None = None,
    scale: bool | None = None,
    threshold: float | None = None,
    apply: File | None = None,
    save: File | None = None,
    output: File | None = None,
    report: File | None = None,
    **dialect: Any,
) -> Prepared:
    """Fit on the rows whose column `train[0]` is `train[1]`, or on all; or `apply` what was saved.

    The predictors are `x`, or else the columns of numbers other than ids, censored times, their
    events and those to `keep` as they are. In a mapping of transformations, "*" is the rest.
    """
    inputs = [Path(one) for one in (table, apply) if isinstance(one, str | os.PathLike)]
    for target, suffixes in ((save, [".json"]), (output, export.KINDS), (report, PAGES)):
        if target is not None:
            check_target(Path(target), *suffixes, inputs=inputs)
    x, keep = listed(x), listed(keep)
    given = {"scale": scale, "threshold": threshold}
    given = {name: value for name, value in given.items() if value is not None}
    if apply is not None:
        if (
            x
            or train
            or transform
            or given
            or save
            or (keep and isinstance(table, str | os.PathLike))
        ):
            raise InputError(
                "A saved preparation is applied as it is: leave out the options for fitting."
            )
        preparer = Preparer.load(apply)
        study = gather(table, [*(one.name for one in preparer.recipe_.kept), *keep], False, dialect)
        rows = training = _as_fitted(study, preparer.recipe_)
    else:
        methods = {"*": transform} if isinstance(transform, str) else dict(transform or {})
        usual = methods.pop("*", DEFAULT_TRANSFORM)
        splitting = [train[0]] if train else []
        study = gather(table, [*x, *keep, *splitting, *methods], not x, dialect)
        names = study.columns(x) or _predictors(study, study.columns([*keep, *splitting]))
        if not names:
            raise InputError("There is no predictor to prepare: no column holds numbers.")
        for name in {*study.columns(list(methods))} - {*names}:
            raise InputError(f"'{name}' is given a transformation, but is not a predictor.")
        own = dict.fromkeys(names, usual) | {
            study.names[name]: how for name, how in methods.items()
        }
        rows = study.whole.with_columns(study.frame[names])
        training = rows.filter(_training_rows(study, *train)) if train else rows
        preparer = Preparer(own, columns=names, **given).fit(training)  # type: ignore[arg-type]
        for predictor in preparer.recipe_.predictors:
            predictor.unit = study.units.get(predictor.name)
        log.info("Fitted on %s of %s rows.", f"{len(training):,}", f"{len(rows):,}")

    for name in {*study.columns(keep)} & {one.name for one in preparer.recipe_.predictors}:
        raise InputError(f"'{name}' is a predictor, so it cannot be kept as it is.")
    described = profile(training, preparer.recipe_) if apply else preparer.profile_
    prepared = Prepared(preparer.transform(rows), described, preparer)
    if save is not None:
        write_text(Path(save), preparer.to_json())
    if output is not None:
        export.write(prepared.table, Path(output))
    if report is not None:
        from oncochart.render.analysis import preparation_page

        write_text(Path(report), preparation_page(study.title, training, preparer.recipe_))
    return prepared


def _predictors(study: Study, kept: list[str]) -> list[str]:
    outcomes = [*study.events, *(seen.name for seen in study.events.values() if seen is not None)]
    return [
        one.name for one in study.frame if is_numeric(one) and one.name not in (*kept, *outcomes)
    ]


def _training_rows(study: Study, name: str, value: object) -> pl.Series:
    found = censoring.events(study.whole[study.names[name]], value)
    if found is None:
        raise InputError(f"No row has that value in the column '{study.names[name]}' to train on.")
    return found


def _as_fitted(study: Study, recipe: Recipe) -> pl.DataFrame:
    """The new rows, with each predictor under the name and in the unit that it was fitted with."""
    rows = study.whole
    for predictor in recipe.kept:
        column = study.frame[study.names[predictor.name]]
        if (
            predictor.unit
            and (unit := study.units.get(column.name, predictor.unit)) != predictor.unit
        ):
            if not (factor := units.factor(unit, predictor.unit)):
                raise InputError(
                    f"'{column.name}' is in {unit}, and was fitted in {predictor.unit}."
                )
            column = column * factor
        rows = rows.with_columns(column).rename({column.name: predictor.name})
    dropped = {one.name.casefold() for one in recipe.predictors if one.dropped}
    kept = {one.name for one in recipe.kept}
    return rows[[name for name in rows.columns if name in kept or name.casefold() not in dropped]]
