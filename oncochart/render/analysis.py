"""An analysis as one page that needs nothing else."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from markupsafe import Markup

from analytics import recipe as recipes
from analytics.pairs import Events, associate
from analytics.profile import profile
from analytics.recipe import DEFAULT_TRANSFORM, Recipe
from analytics.settings import Settings
from oncochart.render.heat import heat_map
from oncochart.render.pages import render
from oncochart.render.plots import SIGNIFICANT, histogram, mic_against_r, pair_plot
from oncochart.study import Study

THRESHOLD = 0.9
MOST_VARIABLES, MOST_ROWS, MOST_PLOTS = 50, 25, 12


def association_page(
    study: Study, pairs: pl.DataFrame, settings: Settings, threshold: float | None
) -> str:
    threshold = threshold or THRESHOLD
    frame = study.frame[_leading(pairs)]
    numeric = [
        one.name
        for one in frame
        if recipes.is_numeric(one)
        and one.name not in study.events
        and not (np.abs(one.cast(pl.Float64).to_numpy()) > recipes.LARGEST).any()
    ]
    recipe = recipes.fit(frame, dict.fromkeys(numeric, DEFAULT_TRANSFORM), True, 1)
    maps = {
        "Strength of association": pair_map(pairs, "strength", threshold),
        "Pearson r": pair_map(pairs, "pearson", threshold),
    }
    return render(
        "analysis.html",
        title=f"Associations: {study.title}",
        rows=len(frame),
        variables=pl.concat([pairs["x"], pairs["y"]]).n_unique(),
        maps=maps,
        threshold=threshold,
        dropped=[],
        distributions=_distributions(frame, recipe),
        **_pair_sections(study.frame, study.events, pairs, settings),
    )


def preparation_page(title: str, frame: pl.DataFrame, recipe: Recipe) -> str:
    varying = [
        one
        for one in recipe.predictors
        if one.name in frame and frame[one.name].drop_nulls().drop_nans().n_unique() > 1
    ]
    r = recipes.correlations(frame, varying)
    np.fill_diagonal(r, np.nan)
    closest = np.sort(np.argsort(-np.abs(np.nan_to_num(r)).max(axis=1, initial=0))[:MOST_VARIABLES])
    names, r = [varying[at].name for at in closest], r[np.ix_(closest, closest)]
    maps, sections = {}, {}
    if len(names) > 1:
        label = "Pearson r after preparation"
        maps = {label: heat_map(names, names, r, np.abs(r) > recipe.threshold, label)}
        sections = _pair_sections(frame, {}, associate(frame[names]), Settings())
    return render(
        "analysis.html",
        title=f"Predictors: {title}",
        rows=len(frame),
        variables=len(recipe.predictors),
        maps=maps,
        threshold=recipe.threshold,
        dropped=[one for one in recipe.predictors if one.dropped],
        distributions=_distributions(frame[names or [one.name for one in varying]], recipe),
        **sections,
    )


def pair_map(
    pairs: pl.DataFrame,
    statistic: str,
    threshold: float,
    link: Callable[[str, str], str] | None = None,
) -> Markup | None:
    """Square if all pairs were asked for, and otherwise one set by the other."""
    everything = pl.concat([pairs["x"], pairs["y"]]).n_unique()
    square = len(pairs) == everything * (everything - 1) // 2
    names = _leading(pairs := pairs.drop_nulls(statistic))
    pairs = pairs.filter(pl.col("x").is_in(names), pl.col("y").is_in(names))
    if pairs.is_empty():
        return None
    rows, columns = (names if square else [n for n in names if n in pairs[side]] for side in "xy")
    found = {(x, y): value for x, y, value in pairs["x", "y", statistic].rows()}
    values = np.array(
        [[found.get((x, y), found.get((y, x), np.nan)) for y in columns] for x in rows]
    )
    return heat_map(
        rows, columns, values, np.abs(values) > threshold, f"Heat map of {statistic}", link
    )


def _leading(pairs: pl.DataFrame) -> list[str]:
    """The variables of the first pairs."""
    both = pairs.select(pl.concat_list("x", "y").explode().unique(maintain_order=True)).to_series()
    return both.head(MOST_VARIABLES).to_list()


def _pair_sections(
    frame: pl.DataFrame, events: Events, pairs: pl.DataFrame, settings: Settings
) -> dict[str, Any]:
    tested = pairs.drop_nulls("p")
    plots = [
        (pair, pair_plot(frame[pair["x"]], frame[pair["y"]], events, settings))
        for pair in tested.head(MOST_PLOTS).to_dicts()
    ]
    return {
        "pairs": pairs.head(MOST_ROWS).to_dicts(),
        "tested": len(tested),
        "untested": len(pairs) - len(tested),
        "significant": (tested["q"] < SIGNIFICANT).sum(),
        "rank": settings.rank,
        "plots": plots,
        "mic_against_r": mic_against_r(pairs),
    }


def _distributions(frame: pl.DataFrame, recipe: Recipe) -> list[dict[str, Any]]:
    predictors = {one.name: one for one in recipe.predictors if one.name in frame}
    shown = []
    for row in profile(frame[list(predictors)], recipe).drop_nulls("skew").to_dicts():
        name = row["variable"]
        values = frame[name].cast(pl.Float64).drop_nulls().drop_nans()
        row["before"] = histogram(values.to_numpy(), f"{name} as given", "before")
        row["after"] = histogram(predictors[name].apply(values), f"{name} prepared", "after")
        shown.append(row)
    return sorted(shown, key=lambda row: -abs(row["skew"]))
