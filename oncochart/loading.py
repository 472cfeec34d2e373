"""The nightly job, and loading with no configuration."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oncochart import indexes
from warehouse.database import Database

if TYPE_CHECKING:
    from etl.config.file import Config
    from etl.load.context import Options
    from etl.load.summary import Summary


def nightly(database: Database, config: Config, data: Path, options: Options) -> Summary:
    """Load, then rebuild the indexes that are named or were in use."""
    from etl.load.job import run_load

    in_use = indexes.in_use(database)
    summary = run_load(database, config, data, options)
    if not options.dry_run and in_use:
        options.progress("Rebuilding indexes", 0, 0)
        indexes.refresh(database, in_use)
    return summary


def draft(*paths: str | os.PathLike[str], id: str | None = None, **dialect: Any) -> str:
    """A starting configuration for these tables, as TOML."""
    from etl.config.file import parse_dialect
    from etl.draft.configs import draft_files

    return draft_files([Path(path) for path in paths], parse_dialect(dialect), id)
