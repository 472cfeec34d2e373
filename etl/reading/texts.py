"""Reports in files: one to a text file, or one to a row of a table or a line of JSON."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path

from etl.config.source import Dialect
from etl.reading.delimited import encoding_error
from etl.reading.folder import read_text
from etl.reading.header import Request, plain
from etl.reading.inputs import WORKBOOKS, read_file
from warehouse.errors import InputError

TABLES = (".csv", ".tsv", ".parquet", *WORKBOOKS)
LINES = (".jsonl", ".ndjson")

# The row, its id if it has one, and its text.
Text = tuple[int | None, str | None, str]


def read_texts(path: Path, dialect: Dialect, column: str, id_column: str | None) -> Iterator[Text]:
    endings = [suffix.lower() for suffix in path.suffixes if suffix.lower() != ".gz"]
    if endings and endings[-1] in TABLES:
        yield from _rows(path, dialect, column, id_column)
    elif endings and endings[-1] in LINES:
        yield from _lines(path, dialect.encoding, column, id_column)
    else:
        yield None, None, read_text(path, dialect.encoding)


def _rows(path: Path, dialect: Dialect, column: str, id_column: str | None) -> Iterator[Text]:
    request = Request(
        dialect, [column, id_column or "id"], [] if id_column else ["id"], long_text=[column]
    )
    for chunk in read_file(path, str(path), request).chunks:
        for line, fault, text, name in chunk.rows():
            if fault:
                raise InputError(f"{path}, row {line}: {fault}.")
            yield line, name, text or ""


def _lines(path: Path, encoding: str, column: str, id_column: str | None) -> Iterator[Text]:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(
            path, "rt", encoding=encoding
        ) as file:
            for number, line in enumerate(file, 1):
                if not (line := line.lstrip("\ufeff").strip()):
                    continue
                try:
                    record = {plain(key): value for key, value in json.loads(line).items()}
                except (ValueError, AttributeError):
                    raise InputError(f"{path}, line {number}: not one JSON object.") from None
                text, name = record.get(plain(column), ...), record.get(plain(id_column or "id"))
                if not isinstance(text, str | None):
                    raise InputError(
                        f"{path}, line {number}: no text under '{column}'. Name its key with --column."
                    )
                yield number, None if name is None else str(name), text or ""
    except UnicodeError:
        raise encoding_error(str(path), encoding) from None
    except (OSError, EOFError) as error:
        raise InputError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from None
