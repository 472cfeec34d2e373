"""Reports in files: one to a text file, or one to a row of a table or a line of JSON."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from etl.config.source import Dialect
from etl.reading.delimited import encoding_error
from etl.reading.folder import read_text
from etl.reading.header import Request, plain
from etl.reading.inputs import WORKBOOKS, read_file
from etl.reading.table import cell, check_readable
from warehouse.errors import InputError
from warehouse.files import read_lines

TABLES = (".csv", ".tsv", ".parquet", *WORKBOOKS)
LINES = (".jsonl", ".ndjson")

Headers = Mapping[str, Sequence[str]]
# The row, its id if it has one, and its text.
Text = tuple[int | None, str | None, str]


def is_table(path: Path) -> bool:
    return _ending(path) in (*TABLES, *LINES)


def read_texts(path: Path, dialect: Dialect, column: str, id_column: str | None) -> Iterator[Text]:
    if not is_table(path):
        yield None, None, read_text(path, dialect.encoding)
        return
    headers = {"text": [column], "id": [id_column or "id"]}
    for row, cells in read_records(
        path, dialect, headers, headers if id_column else ["text"], "text"
    ):
        yield row, cells.get("id"), cells["text"] or ""


def read_records(
    path: Path,
    dialect: Dialect,
    headers: Headers,
    required: Collection[str],
    long_text: str | None = None,
) -> Iterator[tuple[int, dict[str, str | None]]]:
    """Each row's number and cells, by the keys of `headers`. A key has the first of its spellings
    that the table has. JSON Lines are known by their ending."""
    if _ending(path) in LINES:
        for number, record in _lines(path, dialect.encoding):
            found = _columns(record, headers, required, f"{path}, line {number},")
            if not isinstance(found.get(long_text or ""), str | None):
                raise InputError(
                    f"{path}, line {number}: '{headers[long_text or ''][0]}' is not text."
                )
            yield (
                number,
                {key: None if value is None else str(value) for key, value in found.items()},
            )
        return
    names = list(dict.fromkeys(name for spellings in headers.values() for name in spellings))
    # With one spelling, the reader's own message can suggest the nearest.
    sure = {headers[key][0] for key in required if len(headers[key]) == 1}
    request = Request(dialect, names, [*set(names) - sure], True, headers.get(long_text or "", ()))
    table = read_file(path, str(path), request)
    cells = {name: cell(position) for position, name in enumerate(table.columns)}
    columns = _columns(cells, headers, required, str(path))
    for chunk in table.chunks:
        check_readable(chunk, path)
        yield from zip(chunk["line"], chunk.select(**columns).to_dicts(), strict=True)


def _columns(
    present: Mapping[str, Any], headers: Headers, required: Collection[str], origin: str
) -> dict[str, Any]:
    spelled = {plain(name): value for name, value in present.items()}
    found = {
        key: spelled[plain(name)]
        for key, spellings in headers.items()
        for name in reversed(spellings)
        if plain(name) in spelled
    }
    for key in required:
        if key not in found:
            raise InputError(f"{origin} needs a column called {' or '.join(headers[key][:4])}.")
    return found


def _ending(path: Path) -> str:
    return next((one.lower() for one in reversed(path.suffixes) if one.lower() != ".gz"), "")


def _lines(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    try:
        for number, line in enumerate(read_lines(path, encoding), 1):
            if not (line := line.lstrip("\ufeff").strip()):
                continue
            try:
                record = dict(json.loads(line).items())
            except (ValueError, AttributeError):
                raise InputError(f"{path}, line {number}: not one JSON object.") from None
            yield number, record
    except UnicodeError:
        raise encoding_error(str(path), encoding) from None
