"""Delimited text, gzipped or not."""

import csv
import io
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv

from etl.reading.ahead import ahead
from etl.reading.header import HEAD_ROWS, Header, Request, best_row, find_header
from etl.reading.table import CHUNK_BYTES, Table, positions_to_read, tidy
from warehouse.errors import InputError

SEPARATORS = ",\t;|"
HEAD_CHARACTERS = 1 << 18
# A row must fit in one block.
BLOCK_BYTES = 4 << 20

csv.field_size_limit(2 * BLOCK_BYTES)


def read_delimited(path: Path, origin: str, request: Request) -> Table:
    encoding = request.dialect.encoding
    with _explained(origin, encoding), io.TextIOWrapper(_open(path), encoding, newline="") as text:
        head = text.read(HEAD_CHARACTERS).removeprefix("\ufeff")
        if head[:200].count("\x00") > 20:
            raise UnicodeError
    heads = {
        separator: _split(head, separator, HEAD_ROWS)
        for separator in request.dialect.separator or SEPARATORS
    }
    separator = max(heads, key=lambda one: best_row(heads[one], request)[0])
    header = find_header(heads[separator], request, origin)
    spaced = head.count(f"{separator} ") > 0.9 * head.count(separator)
    chunks = _Parser(origin, header, separator, spaced).chunks(path, encoding)
    return tidy(origin, header, request, ahead(chunks), separator)


class _Parser:
    """Arrow parses the rows that have the header's width, and hands over the rest."""

    def __init__(self, origin: str, header: Header, separator: str, spaced: bool) -> None:
        self.origin, self.header, self.separator, self.spaced = origin, header, separator, spaced
        self.width = len(header.cells)
        self.names = [str(position) for position in positions_to_read(header)]
        self.odd: list[Any] = []
        self.next_line = 1

    def chunks(self, path: Path, encoding: str) -> Iterator[pl.DataFrame]:
        last = str(self.width - 1)
        included = list(dict.fromkeys([*self.names, last]))
        with _explained(self.origin, encoding), _open(path) as stream:
            reader = pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    column_names=[str(position) for position in range(self.width)],
                    encoding=encoding,
                    block_size=BLOCK_BYTES,
                    use_threads=False,  # odd rows come with their numbers only so
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self.separator,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=self._set_aside,
                ),
                pyarrow.csv.ConvertOptions(
                    include_columns=included, column_types=dict.fromkeys(included, pa.string())
                ),
            )
            batches: list[Any] = []
            for batch in reader:
                if sum(one.nbytes for one in batches) >= CHUNK_BYTES:
                    yield self._numbered(pa.Table.from_batches(batches), final=False)
                    batches = []
                batches.append(batch)
            end = pa.Table.from_batches(batches, reader.schema)
            final_cell = end[last][-1].as_py() if len(end) else ""
            chunk = self._numbered(end, final=True)
            if "\n" in final_cell and not _ends_in_quote(path, encoding):
                raise self._unclosed(self.next_line - 1)
            yield chunk

    def _set_aside(self, row: Any) -> str:
        self.odd.append(row)
        return "skip"

    def _numbered(self, table: Any, final: bool) -> pl.DataFrame:
        # Arrow reads ahead, so some of the odd rows may lie beyond this chunk.
        numbers = np.array([row.number for row in self.odd], np.int32)
        lines = np.arange(
            self.next_line, self.next_line + len(table) + len(numbers), dtype=np.int32
        )
        lines = lines[~np.isin(lines, numbers)][: len(table)]
        self.next_line = int(lines[-1]) + 1 if len(lines) else self.next_line
        count = len(numbers) if final else int((numbers < self.next_line).sum())
        odd, self.odd[:count] = self.odd[:count], []
        chunk = pl.DataFrame(table.select(self.names))
        if self.spaced:  # after a space, Arrow takes a quotation mark for text
            chunk = chunk.with_columns(pl.all().str.replace(r'^ +"([^"]*)"$', "$1"))
        chunk = chunk.with_columns(line=pl.Series(lines), fault=pl.lit(None, pl.String))
        odd, even = [row for row in odd if row.number > self.header.line], len(table) - 1
        mended = [self._mend(row.number, row.text, len(odd) < even) for row in odd]
        if mended:
            chunk = pl.concat([chunk, pl.DataFrame(mended, chunk.schema, orient="row")]).sort(
                "line"
            )
        return chunk

    def _mend(self, line: int, text: str, is_rare: bool) -> list[Any]:
        """A row of another width. Empty cells at the end, of it or of the header, do not count,
        unless few rows have them: then a stray separator may have moved its cells along."""
        if "\n" in text and (text.count('"') % 2 or not _is_well_quoted(text, self.separator)):
            raise self._unclosed(line)
        cells = next(iter(_split(text, self.separator, 1)), [])
        fault = None
        too_long = len(cells) > self.width and (is_rare or "".join(cells[self.width :]).strip())
        if (too_long or any(self.header.cells[len(cells) :])) and "".join(cells).strip():
            fault = f"the row has {len(cells)} cells and the header has {self.width}"
        cells += [""] * self.width
        return [*(cells[int(name)] for name in self.names), line, fault]

    def _unclosed(self, line: int) -> InputError:
        return InputError(
            f"{self.origin}, row {line}: a quotation mark is not closed, "
            "so the rows after it cannot be told apart."
        )


def _open(path: Path) -> Any:
    return pa.input_stream(path, "gzip" if path.suffix.lower() == ".gz" else None)


def _split(text: str, separator: str, most: int) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return list(itertools.islice(rows, most))


def _is_well_quoted(text: str, separator: str) -> bool:
    try:
        list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True))
    except csv.Error:
        return False
    return True


def _ends_in_quote(path: Path, encoding: str) -> bool:
    end = ""
    with io.TextIOWrapper(_open(path), encoding, errors="replace") as text:
        while block := text.read(BLOCK_BYTES):
            end = block.rstrip() or end
    return end.endswith('"')


@contextmanager
def _explained(origin: str, encoding: str) -> Iterator[None]:
    """The libraries' own messages quote the file's contents."""
    try:
        yield
    except (UnicodeError, pa.ArrowInvalid) as error:
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            raise encoding_error(origin, encoding) from None
        raise InputError(
            f"{origin} has a row longer than the limit of {BLOCK_BYTES >> 20} MB, "
            "or a quotation mark that is not closed."
        ) from None
    except OSError as error:
        raise InputError(f"{origin} cannot be read: {error.strerror or error}.") from None


def encoding_error(origin: str, encoding: str) -> InputError:
    return InputError(
        f"{origin} is not {encoding} text. Save it as UTF-8, or set `encoding` (--encoding): "
        "cp1252 for most files from Windows, gb18030 for Chinese ones, utf-16 for Excel's Unicode text."
    )
