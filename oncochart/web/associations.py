"""The associations within a cohort."""

import time

import polars as pl
from starlette.responses import Response

from analytics.settings import Settings
from oncochart.render.analysis import THRESHOLD, pair_map
from oncochart.render.plots import SIGNIFICANT, pair_plot
from oncochart.study import Patients, gather
from oncochart.web.visit import Visit
from warehouse.errors import InputError, OvertimeError

MOST_ROWS = 25


def ranked(visit: Visit) -> Response:
    seconds, started = visit.visitor.database.service.seconds, list[float]()

    def watch(done: int, total: int) -> None:
        """The clock starts with the first results, as compiling comes before those."""
        started.append(time.monotonic())
        if seconds and done < total and started[-1] - started[0] > seconds:
            raise OvertimeError

    pairs = visit.warehouse.associate(cohort=visit.criteria.unnamed, progress=watch)
    titles = visit.warehouse.titles({*pairs["x"], *pairs["y"]})
    codes = {title: code for code, title in titles.items()}

    def link(x: str, y: str) -> str:
        return visit.link("/pair", x=codes[x], y=codes[y])

    pairs = pairs.with_columns(pl.col("x", "y").replace(titles))
    tested, chosen = pairs.drop_nulls("p"), visit.text("with")
    names = sorted({*tested["x"], *tested["y"]}, key=str.casefold)
    if chosen in names:
        tested = tested.filter((pl.col("x") == chosen) | (pl.col("y") == chosen))
    return visit.page(
        "associations.html",
        map=pair_map(pairs, "strength", THRESHOLD, link),
        threshold=THRESHOLD,
        pairs=tested.head(MOST_ROWS).to_dicts(),
        tested=len(tested),
        significant=(tested["q"] < SIGNIFICANT).sum(),
        link=link,
        names=names,
    )


def pair(visit: Visit) -> Response:
    x, y, cohort = visit.text("x"), visit.text("y"), visit.criteria.unnamed
    if not x or not y:
        raise InputError("Choose a pair on the page of associations.")
    with visit.warehouse.snapshot():
        (found,) = visit.warehouse.associate(cohort=cohort, x=[x], y=[y]).to_dicts()
        study = gather(Patients(visit.visitor.database, cohort), [x, y], False, {})
    titles = visit.warehouse.titles([found["x"], found["y"]])
    columns = [study.frame[found[side]].alias(titles[found[side]]) for side in "xy"]
    events = {titles[time]: seen for time, seen in study.events.items()}
    plot = None if found["p"] is None else pair_plot(columns[0], columns[1], events, Settings())
    return visit.page(
        "pair.html", pair=found | {side: titles[found[side]] for side in "xy"}, plot=plot
    )
