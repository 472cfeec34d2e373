"""The best predictors of a target, leaving out each that says what a better one already does."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import polars as pl

from analytics.errors import AnalysisError
from analytics.pairs import associate
from analytics.settings import check_threshold

THRESHOLD = 0.8
# A likeness counts only if it is this significant: a few shared rows can look alike by chance.
SURE = 0.01


@dataclass(frozen=True)
class Selection:
    chosen: pl.DataFrame
    """Rows of the ranking."""
    redundant: dict[str, tuple[str, float]]
    """Each predictor passed over, with the chosen one that it is like, and how much."""


def select(
    frame: pl.DataFrame, ranking: pl.DataFrame, k: int, threshold: float = THRESHOLD, **options: Any
) -> Selection:
    """Go down one target's ranking until k are chosen. Two predictors are alike when their strength
    or their absolute rank correlation is above the threshold. Options are those of `associate`."""
    check_selection(k, threshold)
    waiting = ranking.drop_nulls("p")["y"].to_list()
    chosen: list[str] = []
    alike: dict[str, tuple[str, float]] = {}
    redundant = {}
    likeness = pl.max_horizontal("strength", pl.col("spearman").abs())
    while waiting and len(chosen) < k:
        name = waiting.pop(0)
        if name in alike:
            redundant[name] = alike[name]
            continue
        chosen.append(name)
        if len(chosen) < k and (rest := [other for other in waiting if other not in alike]):
            close = associate(frame, [name], rest, **options).filter(
                likeness > threshold, pl.col("p") < SURE
            )
            alike |= {other: (name, how) for other, how in close.select("y", likeness).rows()}
    return Selection(ranking.filter(pl.col("y").is_in(chosen)), redundant)


def check_selection(k: int, threshold: float) -> None:
    if not isinstance(k, Integral) or k < 1:
        raise AnalysisError(f"the number to select must be a whole number, 1 or more, not {k!r}")
    check_threshold(threshold)
