"""Reads a feed's files once, for all of its sources."""

import gzip
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

import polars as pl

from etl.config.source import Source
from etl.messages.codes import Codes
from etl.messages.fhir.files import entries
from etl.messages.fhir.reader import REFERRED_TO, Export
from etl.messages.people import Authorities
from etl.messages.rows import Row, Rows
from etl.messages.v2 import reader as v2
from etl.messages.v2 import wire
from etl.reading.table import CONTROL, LONGEST_CELL
from nlp.report import MAX_CHARACTERS
from warehouse.errors import InputError
from warehouse.ontology.variables import Variable

ROWS_AT_A_TIME = 20_000
DAMAGED = (EOFError, gzip.BadGzipFile, zlib.error)
LINES, WHOLE_FILES = (".ndjson", ".jsonl"), (".json",)


class Reading:
    """`sources` are the feed's, by part."""

    def __init__(self, sources: Mapping[str, Source], variables: Mapping[str, Variable]) -> None:
        self.sources, self.rows = sources, Rows()
        self.source = source = next(iter(sources.values()))
        self.authorities = Authorities(source.authority, source.authorities)
        self.codes = Codes(variables, source.codes)

    def chunks(self, paths: Sequence[Path]) -> Iterator[tuple[str, pl.DataFrame]]:
        """Each has a part's columns, `fault`, `line`, and `file`, which is a place in `paths`."""
        for _ in self._hl7(paths) if self.source.format == "hl7" else self._fhir(paths):
            if len(self.rows) >= ROWS_AT_A_TIME:
                yield from self._taken()
        yield from self._taken()

    def notes(self) -> list[str]:
        things = "messages" if self.source.format == "hl7" else "resources"
        told = {
            f"{self.rows.read.total():,} {things}": self.rows.read,
            "not mapped": self.rows.unmapped,
        }
        return [
            f"{self.source.feed}, {what}: "
            + ", ".join(f"{name} {count:,}" for name, count in sorted(counts.items()))
            + "."
            for what, counts in told.items()
            if counts
        ]

    def _hl7(self, paths: Sequence[Path]) -> Iterator[None]:
        for self.rows.file, path in enumerate(paths):
            for file in self._opened(path):
                if _ending(path) == ".hl7" or wire.START.search(file.read(4096)):
                    file.seek(0)
                    yield from self._guarded(
                        v2.read(file, self.source.encoding, self.authorities, self.codes, self.rows)
                    )
                else:
                    self.rows.unmapped["files that are not HL7"] += 1

    def _fhir(self, paths: Sequence[Path]) -> Iterator[None]:
        export = Export(
            self.source.feed or "", self.authorities, self.codes, "consent" in self.sources
        )
        readable = {
            at: path for at, path in enumerate(paths) if _ending(path) in (*LINES, *WHOLE_FILES)
        }
        self.rows.unmapped.update(["files that are not JSON"] * (len(paths) - len(readable)))
        for path in readable.values():
            for file in self._opened(path):
                with suppress(*DAMAGED):
                    export.learn(entries(file, _ending(path) in LINES, REFERRED_TO))
        for self.rows.file, path in readable.items():
            before = self.rows.read.total()
            for file in self._opened(path):
                yield from self._guarded(
                    export.read(entries(file, _ending(path) in LINES), self.rows)
                )
            if self.rows.read.total() == before:
                self.rows.unmapped["files with no resource"] += 1

    def _guarded(self, steps: Iterator[None]) -> Iterator[None]:
        self.rows.line = 0
        try:
            yield from steps
        except DAMAGED:
            self.rows.line += 1
            self.rows.reject("the gzip file is damaged or cut short from here on")

    @staticmethod
    def _opened(path: Path) -> Iterator[IO[bytes]]:
        try:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
                yield file  # type: ignore[misc]
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None

    def _taken(self) -> Iterator[tuple[str, pl.DataFrame]]:
        return ((part, _frame(rows, self.sources[part])) for part, rows in self.rows.take())


def _frame(rows: list[Row], source: Source) -> pl.DataFrame:
    names = source.columns
    schema = dict.fromkeys([*names, "fault"], pl.String) | {"file": pl.Int32, "line": pl.Int32}
    frame = pl.DataFrame(rows, schema, strict=False)
    limits = defaultdict(lambda: LONGEST_CELL, text=MAX_CHARACTERS)
    faults = (
        pl.when(pl.col(name).str.len_chars() > limits[name]).then(
            pl.lit(f"'{name}' is longer than the limit of {limits[name]:,} characters")
        )
        for name in names
    )
    return frame.with_columns(
        pl.col(names).str.replace_all(CONTROL, " ").str.strip_chars().replace("", None),
        fault=pl.coalesce("fault", *faults),
    )


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
