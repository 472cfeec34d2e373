"""The pairs of a table's variables: choosing them, and having them measured and tested."""

import logging
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analytics import contingency, permutation, survival, workload
from analytics.columns import Integers
from analytics.distance import distance_correlation
from analytics.errors import AnalysisError
from analytics.examine import FOUND, Outcome, examine
from analytics.names import known
from analytics.ranking import ranking
from analytics.rows import complete_rows
from analytics.settings import Settings
from analytics.tails import log_gamma_tail
from analytics.variables import Kind, Variables

# Each censored time's events: true where it ended in one. None if they are not known.
Events = Mapping[str, pl.Series | None]

MOST_PAIRS = 10_000_000
LONG_SECONDS = 300

log = logging.getLogger("oncochart")


def associate(
    frame: pl.DataFrame,
    x: Sequence[str] | None = None,
    y: Sequence[str] | None = None,
    *,
    events: Events | None = None,
    executor: Executor | None = None,
    progress: Callable[[int, int], object] | None = None,
    **options: Any,
) -> pl.DataFrame:
    """One row for each pair of columns, the most significant first. Options are `Settings`.

    With neither `x` nor `y`, all pairs; with one of them, those columns against all the others;
    with both, one set against the other. Each pair uses the rows where both values are present.
    Numbers, Booleans and dates are numbers, `pl.Enum` is ordered, and text is unordered. A pair
    that cannot be tested comes last, with the reason in `note`.

    The work runs on `executor`, or else in the calling thread, with the same result.
    `progress(done, total)` counts pairs, and is called in the calling thread.
    """
    settings, events = Settings(**options), events or {}
    names, pairs = _choose_pairs(frame.columns, x, y)
    variables = Variables.of(frame[names], events)
    costs = workload.seconds(variables, pairs, settings)
    if costs.sum() > LONG_SECONDS:
        log.warning(
            "%s pairs of %s rows will take roughly %s of one core's time. Fewer variables, fewer "
            "rows or a lower alpha shorten it.",
            f"{len(pairs):,}", f"{frame.height:,}", workload.in_words(costs.sum()),
        )  # fmt: skip

    run = executor.map if executor else map
    progress = progress or (lambda done, total: None)
    progress(done := 0, len(pairs))
    event_names = {time: None if seen is None else seen.name for time, seen in events.items()}
    found = np.empty(len(pairs), FOUND)
    for part in run(
        partial(_examine, variables, event_names, settings), workload.tasks(pairs, costs)
    ):
        found[done : done + len(part)] = part
        progress(done := done + len(part), len(pairs))

    log_p = np.full(len(pairs), np.nan)
    own = found["outcome"] == Outcome.PERMUTATION
    log_p[own] = permutation.log_p(found["statistic"][own], found["n"][own], settings.seed, run)
    own = found["outcome"] == Outcome.CONTINGENCY
    log_p[own] = contingency.log_p(found[own])
    own = found["outcome"] == Outcome.LOG_RANK
    log_p[own] = log_gamma_tail(found["freedom"][own] / 2, found["statistic"][own] / 2)
    return ranking(variables, pairs, found, log_p, settings, by_x=x is not None)


def _examine(
    variables: Variables, event_names: dict[str, str | None], settings: Settings, pairs: Integers
) -> NDArray[np.void]:
    levels, numbers = variables.levels, variables.numbers
    found = np.full(len(pairs), np.nan, FOUND)
    grids = float(settings.alpha), float(settings.c), settings.mic_e
    examine(
        (variables.kinds, levels, numbers, variables.keys), pairs, grids, int(settings.seed), found
    )
    for at in np.flatnonzero(found["outcome"] == Outcome.LOG_RANK):
        found["outcome"][at] = _compare_survival(variables, event_names, pairs[at], found[at])
    if settings.distance_correlation:
        for at in np.flatnonzero(np.isfinite(found["pearson"])):
            x, y = pairs[at]
            found["dcor"][at] = distance_correlation(levels[x], levels[y], numbers[x], numbers[y])
    return found


def _compare_survival(
    variables: Variables, event_names: dict[str, str | None], pair: Integers, found: Any
) -> Outcome:
    time, other = pair if variables.kinds[pair[0]] == Kind.CENSORED else pair[::-1]
    event = event_names[variables.names[time]]
    if variables.kinds[other] == Kind.CENSORED:
        return Outcome.BOTH_CENSORED
    if event is None:
        return Outcome.X_NO_EVENT if time == pair[0] else Outcome.Y_NO_EVENT
    if event == variables.names[other]:
        return Outcome.OWN_EVENT
    rows, times, levels = complete_rows(variables.levels[time], variables.levels[other])
    seen, unordered = variables.numbers[time, rows] == 1, variables.kinds[other] == Kind.UNORDERED
    groups = survival.groups_of(levels, bool(unordered), int(seen.sum()))
    if not (test := survival.log_rank(times, seen, groups)):
        return Outcome.TOO_FEW_EVENTS
    found["statistic"], found["freedom"] = test.statistic, test.freedom
    found["strength"] = test.strength
    return Outcome.LOG_RANK


def _choose_pairs(
    columns: list[str], x: Sequence[str] | None, y: Sequence[str] | None
) -> tuple[list[str], Integers]:
    """The columns needed, and pairs of positions among them: each pair once, whichever way round
    it is first met, and no column with itself."""
    xs, ys = known(x, columns), known(y, columns)
    shared = len(set(xs) & set(ys))
    count = len(xs) * len(ys) - shared * (shared + 1) // 2
    if not count:
        raise AnalysisError(
            "there is no pair to compare: at least two different columns are needed"
        )
    if count > MOST_PAIRS:
        raise AnalysisError(
            f"{count:,} pairs are more than the limit of {MOST_PAIRS:,}: name fewer with x and y"
        )
    place = {name: at for at, name in enumerate(dict.fromkeys([*xs, *ys]))}
    firsts, seconds = np.arange(len(xs)), np.array([place[name] for name in ys])
    met_before = np.isin(firsts, seconds)[:, None] & (seconds <= firsts[:, None])
    first, second = np.nonzero(~met_before)
    return list(place), np.column_stack([first, seconds[second]])
