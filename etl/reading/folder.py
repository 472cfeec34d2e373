"""A folder of report files, as a table with the columns `path`, `name` and `text`."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from etl.reading.delimited import encoding_error
from etl.reading.header import Request, find_header
from etl.reading.table import Table, shown, tidy
from etl.reading.typed import as_text
from nlp.report import MAX_CHARACTERS
from warehouse.errors import InputError

COLUMNS = ["path", "name", "text"]
BATCH_FILES = 1000


def read_text(path: Path, encoding: str = "utf-8") -> str:
    """A file's text. One character past the limit on a report is enough to refuse it."""
    try:
        with path.open(encoding=encoding) as file:
            text = file.read(MAX_CHARACTERS + 1).removeprefix("\ufeff")
    except UnicodeError:
        raise encoding_error(str(path), encoding) from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if text[:200].count("\x00") > 20:
        raise encoding_error(str(path), encoding)
    return text


def read_folder(files: list[Path], base: Path, origin: str, request: Request) -> Table:
    def frames() -> Iterator[pl.DataFrame]:
        remaining = iter(files)
        while batch := list(itertools.islice(remaining, BATCH_FILES)):
            rows = [
                (shown(file, base), file.stem, read_text(file, request.dialect.encoding))
                for file in batch
            ]
            yield pl.DataFrame(rows, COLUMNS, orient="row")

    header = find_header([COLUMNS], request, origin)
    return tidy(origin, header, request, as_text(header, frames(), first_line=2))
