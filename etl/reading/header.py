"""Finds the header among a table's first rows, and the wanted columns in the header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from etl.config.source import Dialect
from warehouse.errors import InputError, suggestion
from warehouse.ontology.terms import fold

# How far down the header may be.
HEAD_ROWS = 50

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Request:
    """The columns to read. With `everything`, all are read, and `columns` help find the header."""

    dialect: Dialect
    columns: Sequence[str] = ()
    optional: Sequence[str] = ()
    everything: bool = False
    long_text: Sequence[str | None] = ()


@dataclass(frozen=True)
class Header:
    line: int
    cells: list[str]
    # The name of each column to read, and its position in the table; None if optional and absent.
    positions: dict[str, int | None]


def plain(name: str) -> str:
    return re.sub(r"[\s_\-]", "", fold(name))


def best_row(rows: Rows, request: Request) -> tuple[tuple[int, int], int]:
    """The likeliest header: how well it fits, and its index."""
    if request.columns:
        wanted = {plain(name) for name in request.columns}
        fits = [
            (len(wanted.intersection(map(plain, _renamed(row, request)))), _width(row))
            for row in rows
        ]
        if any(matches for matches, _ in fits):
            index = max(range(len(rows)), key=lambda i: fits[i][0])
            return fits[index], index
    # Titles are narrower than the table, and a header names nearly every column.
    widths = Counter(len(row) for row in rows if _width(row))
    if not widths:
        return (0, 0), 0
    usual = max(widths, key=lambda width: (widths[width], width))
    widest = max(_width(row) for row in rows if len(row) == usual)
    index = next(i for i, row in enumerate(rows) if _width(row) >= max(widest - 1, min(widest, 2)))
    return (0, widths[usual] if usual > 1 else 0), index


def find_header(rows: Rows, request: Request, origin: str) -> Header:
    if not any(_width(row) for row in rows):
        raise EmptyTableError(f"{origin} is empty.")
    _, index = best_row(rows, request)
    cells = [cell.strip() for cell in rows[index]]
    names = _renamed(cells, request)
    positions: dict[str, int | None] = {}
    for wanted in request.columns:
        matches = [i for i, name in enumerate(names) if name == wanted]
        matches = matches or [i for i, name in enumerate(names) if plain(name) == plain(wanted)]
        if len(matches) > 1:
            raise InputError(f"{origin} has {len(matches)} columns called '{wanted}'.")
        if not matches and wanted not in request.optional:
            raise InputError(f"{origin} has no column '{wanted}'.{_hint(wanted, names, request)}")
        positions[wanted] = matches[0] if matches else None
    if request.everything:
        named = {position: name for name, position in positions.items()}
        every = [(named.get(i, name), i) for i, name in enumerate(names) if name]
        for name, count in Counter(name for name, _ in every).items():
            if count > 1:
                raise InputError(f"{origin} has {count} columns with the same name{_which(name)}.")
        positions = dict(every)
    return Header(index + 1, cells, positions)


class EmptyTableError(InputError):
    """There is not even a header."""


def _hint(wanted: str, names: list[str], request: Request) -> str:
    present = {plain(name) for name in names}
    if any(plain(column) in present for column in request.columns):
        return suggestion(wanted, names)
    # In a file with no header these "names" are a patient's values, and Brown is much like "born".
    return suggestion(wanted, names, 0.85) or " Check the header row, `separator` and `encoding`."


def _which(name: str) -> str:
    return "" if re.search(r"\d", name) else f", '{name}'"


def _renamed(row: Sequence[str], request: Request) -> list[str]:
    aliases = {plain(found): name for found, name in request.dialect.aliases.items()}
    return [aliases.get(plain(cell), cell) for cell in row] if aliases else list(row)


def _width(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)
