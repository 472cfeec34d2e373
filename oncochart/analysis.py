"""Associations between the variables of a file, a frame or a cohort."""

import logging
import os
import re
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import fields
from pathlib import Path
from typing import Any

import polars as pl

from analytics import pairs, selection
from analytics.settings import Settings, check_threshold
from etl.draft.identifiers import words
from etl.draft.meaning import ROLES
from oncochart.study import Censored, gather, listed
from oncochart.workers import or_threads
from warehouse.errors import InputError
from warehouse.files import PAGES, check_target, write_text

log = logging.getLogger("oncochart")


def associate(
    table: Any,
    x: Sequence[str] | None = None,
    y: Sequence[str] | None = None,
    *,
    censored: Censored | None = None,
    order: Mapping[str, Sequence[str]] | None = None,
    select: int | None = None,
    threshold: float | None = None,
    report: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Rank pairs of columns of a Polars or pandas frame, or of the file at a path.

    Options: `rank`, `weights`, `distance_correlation`, `alpha`, `c`, `estimator`, `seed`, and a
    source's settings for reading a file, such as `encoding`.
    """
    chosen = {one.name: options.pop(one.name) for one in fields(Settings) if one.name in options}
    settings = Settings(**chosen)
    x, y = listed(x), listed(y)
    x, y = (x, y) if x else (y, [])
    if threshold is not None:
        check_threshold(threshold)
    if select is not None:
        selection.check_selection(select, selection.THRESHOLD)
        if len(x) != 1:
            raise InputError("To select predictors, name their one target with -x.")
    if report is not None:
        check_target(Path(report), *PAGES)

    study = gather(table, [*x, *y], not y, options, censored, order)
    x, y = study.columns(x), study.columns(y)
    for time, seen in study.events.items():
        if seen is not None and (not y or time in (*x, *y)):
            log.info("%s is a censored time, with %s events in %s.", time, seen.sum(), seen.name)
    with or_threads(executor) as workers:
        shared: dict[str, Any] = chosen | {"events": study.events, "executor": workers}
        ranked = result = pairs.associate(
            study.frame, x or None, y or None, progress=progress, **shared
        )
        if select is not None:
            found = selection.select(
                study.frame,
                ranked if y else _without_outcomes(ranked, x[0]),
                select,
                threshold or selection.THRESHOLD,
                **shared,
            )
            for name, (better, likeness) in found.redundant.items():
                log.info(
                    "Passed over %s: it is like %s (a strength of %.2f).", name, better, likeness
                )
            result = found.chosen
    if report is not None:
        from oncochart.render.analysis import association_page

        write_text(Path(report), association_page(study, ranked, settings, threshold))
    return result


def _without_outcomes(ranked: pl.DataFrame, target: str) -> pl.DataFrame:
    """One outcome is no predictor of another."""
    outcomes = [name for name in (target, *ranked["y"]) if re.search(ROLES["outcome"], words(name))]
    if target not in outcomes or len(outcomes) == 1:
        return ranked
    log.info("Passed over, as outcomes by their names: %s", ", ".join(outcomes[1:]))
    return ranked.filter(~pl.col("y").is_in(outcomes))
