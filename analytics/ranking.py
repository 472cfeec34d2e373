"""The table of results: a row a pair, with its notes, its q and its place."""

import sys

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analytics.columns import Floats
from analytics.examine import FEWEST_ROWS, MEASURED, Outcome
from analytics.mine import theta
from analytics.settings import RANKINGS, Settings
from analytics.tails import false_discovery_rates
from analytics.variables import Kind, Variables

COLUMNS = (
    "x", "y", "n", "measure", "strength", "mic", "mas", "mev", "mcn", "tic", "theta", "relevance",
    "pearson", "r2", "spearman", "mic_r2", "dcor", "p", "q", "note",
)  # fmt: skip
SCATTERED = " has too many categories: more than one for every two rows"
NO_EVENT = " looks like a censored time: name its event, as in --censored TIME=EVENT"
NOTES: dict[Outcome, list[str | pl.Expr]] = {
    Outcome.TOO_FEW_ROWS: [f"too few complete rows: at least {FEWEST_ROWS} are needed"],
    Outcome.X_CONSTANT: [pl.col("x"), " is constant on the complete rows"],
    Outcome.Y_CONSTANT: [pl.col("y"), " is constant on the complete rows"],
    Outcome.BOTH_CONSTANT: [
        pl.col("x"),
        " and ",
        pl.col("y"),
        " are constant on the complete rows",
    ],
    Outcome.X_SCATTERED: [pl.col("x"), SCATTERED],
    Outcome.Y_SCATTERED: [pl.col("y"), SCATTERED],
    Outcome.X_NO_EVENT: [pl.col("x"), NO_EVENT],
    Outcome.Y_NO_EVENT: [pl.col("y"), NO_EVENT],
    Outcome.BOTH_CENSORED: ["both are censored times"],
    Outcome.OWN_EVENT: ["one is a censored time and the other its event"],
    Outcome.TOO_FEW_EVENTS: ["too few events to compare groups"],
}


def ranking(
    variables: Variables,
    pairs: NDArray[np.int64],
    found: NDArray[np.void],
    log_p: Floats,
    settings: Settings,
    by_x: bool,
) -> pl.DataFrame:
    """`by_x` shares relevance among the pairs of each x, and not among all."""
    names, kinds = pl.Series(variables.names), variables.kinds[pairs]
    measure = np.where(
        (kinds == Kind.CENSORED).any(axis=1), 3, (kinds == Kind.UNORDERED).sum(axis=1)
    )
    mic, mas, mev, mcn = (found[name] for name in ("mic", "mas", "mev", "mcn"))
    table = pl.DataFrame(
        {name: found[name] for name in ("n", "outcome", *MEASURED)}
        | {"x": names.gather(pairs[:, 0]), "y": names.gather(pairs[:, 1])}
        | {"measure": pl.Series(["mic", "correlation_ratio", "cramers_v", "log_rank"])[measure]}
        | {"theta": np.where(np.isnan(mic), np.nan, theta(mic, mas, mev, mcn, settings.exponents))}
        # Log p still differs between pairs whose p is too small for a float.
        | {"significance": -log_p.clip(max=0)}
    ).fill_nan(None)

    table = _largest_first(table, "significance", "strength")
    p = np.exp(-table["significance"].drop_nulls().to_numpy()).clip(sys.float_info.min)
    tests = pl.DataFrame({"p": p, "q": false_discovery_rates(p)})
    untested = tests.clear(len(table) - len(tests))
    table = table.hstack(pl.concat([tests, untested])).with_columns(
        pl.col("n").cast(pl.Int64),
        measure=pl.when(pl.col("p").is_not_null()).then("measure"),
        relevance=_relevance().over("x") if by_x else _relevance(),
        r2=pl.col("pearson") ** 2,
        mic_r2=pl.col("mic") - pl.col("pearson") ** 2,
        note=_note(),
    )
    if settings.rank != "significance":
        table = _largest_first(table, RANKINGS[settings.rank], "significance")
    return table.select(name for name in COLUMNS if name != "dcor" or settings.distance_correlation)


def _largest_first(table: pl.DataFrame, *by: str) -> pl.DataFrame:
    return table.sort(*by, "x", "y", descending=[True, True, False, False], nulls_last=True)


def _relevance() -> pl.Expr:
    """θ's share of the sum. Infinite ones share everything equally."""
    own = pl.col("theta")
    weight = (
        pl.when(own.is_infinite().any()).then(own.is_infinite().cast(pl.Float64)).otherwise(own)
    )
    return (weight / weight.sum()).fill_nan(0.0)


def _note() -> pl.Expr:
    return pl.coalesce(
        pl.when(pl.col("outcome") == int(outcome)).then(
            pl.concat_str(pl.lit(part) if isinstance(part, str) else part for part in parts)
        )
        for outcome, parts in NOTES.items()
    )
