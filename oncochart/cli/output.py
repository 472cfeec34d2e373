"""Prints results to standard output, and notes and progress to standard error."""

from __future__ import annotations

import csv
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from oncochart.values import CONTROL, cell, plain
from warehouse.wording import FORMULA

if TYPE_CHECKING:
    import polars as pl

    from warehouse.queries import Rows


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def note(text: str) -> None:
    sys.stdout.flush()
    print("\n".join(CONTROL.sub(" ", line) for line in text.split("\n")), file=sys.stderr)


def show(result: Rows | pl.DataFrame, form: Format) -> None:
    columns = result.columns
    rows = result.rows() if callable(result.rows) else result.rows
    if form is Format.json:
        show_json([dict(zip(columns, row, strict=True)) for row in rows])
    elif form is Format.csv:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([inert(plain(value)) for value in row] for row in (columns, *rows))
    elif columns:
        _table(columns, rows)


def show_json(value: Any) -> None:
    print(json.dumps(plain(value), indent=1))


def inert(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if isinstance(value, str) and re.search(FORMULA, value):
        return f"'{value}"
    return json.dumps(value) if isinstance(value, list | dict | bool) else value


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal, and nothing under cron. A total of 0 means that it is not known."""
    if not sys.stderr.isatty():
        yield lambda step, done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)

        def report(step: str, done: int, total: int) -> None:
            bar.tasks[0].total = total or None
            bar.update(task, description=step, completed=done)

        yield report


def _table(columns: list[str], rows: Any) -> None:
    """Plain aligned text, never cut to the terminal's width: a cut number is a wrong one."""
    cells = [[cell(value) for value in row] for row in (columns, *rows)]
    widths = [max(len(row[i]) for row in cells) for i in range(len(columns))]
    right = [
        any(isinstance(row[i], int | float | Decimal) for row in rows) for i in range(len(columns))
    ]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        padded = (
            text.rjust(w) if r else text.ljust(w)
            for text, w, r in zip(row, widths, right, strict=True)
        )
        print("  ".join(padded).rstrip())
