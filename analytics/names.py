"""Checks the names of columns that a user gives."""

import difflib
from collections.abc import Sequence

from analytics.errors import AnalysisError


def known(names: Sequence[str] | None, columns: list[str]) -> list[str]:
    """The names, each once, if all are columns. None is all of them."""
    if names is None:
        return columns
    chosen = [names] if isinstance(names, str) else list(dict.fromkeys(names))
    present = set(columns)
    for name in chosen:
        if name not in present:
            folded = {column.casefold(): column for column in columns}
            nearest = difflib.get_close_matches(str(name).casefold(), folded, n=1, cutoff=0)
            hint = f"; the nearest name is {folded[nearest[0]]!r}" if nearest else ""
            raise AnalysisError(f"there is no column {name!r}{hint}")
    return chosen
