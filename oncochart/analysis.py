"""Associations in a table that the user brings."""

import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from analytics import pairs
from oncochart.workers import threads

log = logging.getLogger("oncochart")


def associate(
    table: Any,
    x: Sequence[str] | None = None,
    y: Sequence[str] | None = None,
    *,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
    **dialect: Any,
) -> pl.DataFrame:
    """Rank pairs of columns of a Polars or pandas frame, or of the file at a path.

    `dialect` takes a source's settings for reading a file, such as `encoding`.
    """
    if not x:
        x, y = y, None
    x, y = ([names] if isinstance(names, str) else list(names or ()) for names in (x, y))
    if isinstance(table, str | os.PathLike):
        table, names = read_table(Path(table), dialect, [*x, *y])
        x, y = ([names[name] for name in side] for side in (x, y))
    elif not isinstance(table, pl.DataFrame):
        table = pl.from_pandas(table)
    with threads() as executor:
        return pairs.associate(
            table, x or None, y or None, seed=seed, executor=executor, progress=progress
        )


def read_table(
    path: Path, dialect: dict[str, Any], wanted: Sequence[str], lists: Sequence[str] = ()
) -> tuple[pl.DataFrame, dict[str, str]]:
    """The file's usable columns, and the one that each of the `wanted` names means."""
    from etl.config.file import parse_dialect
    from etl.draft.frame import read_frame

    table, names, skipped = read_frame(path, parse_dialect(dialect), wanted, lists)
    if skipped:
        log.info(
            "Left out, as ids, dates, lists or text that seldom repeats: %s", ", ".join(skipped)
        )
    return table, names
