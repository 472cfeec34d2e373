"""Reads a feed's files once, for all of its sources."""

import gzip
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

import polars as pl

from etl.config.source import Source
from etl.messages.codes import Codes
from etl.messages.fhir.files import DAMAGED, entries, servers
from etl.messages.fhir.reader import REFERRED_TO, Export
from etl.messages.people import Authorities
from etl.messages.rows import Row, Rows
from etl.messages.v2 import reader as v2
from etl.messages.v2 import wire
from etl.reading.table import CONTROL, LONGEST_CELL
from nlp.report import MAX_CHARACTERS
from warehouse.errors import InputError
from warehouse.ontology.variables import Variable
from warehouse.wording import counted, some

ROWS_AT_A_TIME = 20_000
LINES, WHOLE_FILES = (".ndjson", ".jsonl"), (".json",)


class Reading:
    """`sources` are the feed's, by part."""

    def __init__(self, sources: Mapping[str, Source], variables: Mapping[str, Variable]) -> None:
        self.source = source = next(iter(sources.values()))
        self.sources, self.rows = sources, Rows(keeps_all=source.format == "fhir")
        self.authorities = Authorities(source.authority, source.authorities)
        self.codes = Codes(variables, source.codes)

    def chunks(self, paths: Sequence[Path]) -> Iterator[tuple[str, pl.DataFrame]]:
        """Each has a part's columns, `fault`, `line`, and `file`, which is a place in `paths`."""
        for _ in self._hl7(paths) if self.source.format == "hl7" else self._fhir(paths):
            if len(self.rows) >= ROWS_AT_A_TIME:
                yield from self._taken()
        yield from self._taken()

    def notes(self) -> list[str]:
        thing = "message" if self.source.format == "hl7" else "resource"
        told = {
            counted(self.rows.read.total(), thing): self.rows.read,
            "not mapped": self.rows.unmapped,
        }
        notes = [
            f"{self.source.feed}, {what}: "
            + ", ".join(f"{name} {count:,}" for name, count in sorted(counts.items()))
            + "."
            for what, counts in told.items()
            if counts
        ]
        if unlisted := sorted(self.authorities.unlisted):
            notes.append(
                f"{self.source.feed}, authorities that are not listed: {some(unlisted)}. "
                f"Their patients are not those of '{self.source.authority}', "
                "unless `authorities` or --same-authority says so."
            )
        return notes

    def _hl7(self, paths: Sequence[Path]) -> Iterator[None]:
        for self.rows.file, path in enumerate(paths):
            if not is_of_kind(path, "hl7"):
                self.rows.unmapped["files that are not HL7"] += 1
                continue
            for file in _opened(path):
                yield from self._guarded(
                    v2.read(
                        file,
                        self.source.encoding,
                        self.authorities,
                        self.codes,
                        self.rows,
                        self.source.training,
                    )
                )

    def _fhir(self, paths: Sequence[Path]) -> Iterator[None]:
        readable = {at: path for at, path in enumerate(paths) if is_of_kind(path, "fhir")}
        own = cache(lambda: servers(file for path in readable.values() for file in _opened(path)))
        export = Export(
            self.source.feed or "", self.authorities, self.codes, "consent" in self.sources, own
        )
        self.rows.unmapped.update(["files that are not JSON"] * (len(paths) - len(readable)))
        for path in readable.values():
            for file in _opened(path):
                with suppress(*DAMAGED):
                    export.learn(entries(file, _ending(path) in LINES, REFERRED_TO))
        for self.rows.file, path in readable.items():
            before = self.rows.read.total()
            for file in _opened(path):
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

    def _taken(self) -> Iterator[tuple[str, pl.DataFrame]]:
        return ((part, _frame(rows, self.sources[part])) for part, rows in self.rows.take())


def is_of_kind(path: Path, kind: str, if_damaged: bool = True) -> bool:
    if kind == "fhir":
        return _ending(path) in (*LINES, *WHOLE_FILES)
    try:
        return _ending(path) == ".hl7" or any(
            wire.START.search(file.read(4096)) for file in _opened(path)
        )
    except DAMAGED:
        return if_damaged


def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file  # type: ignore[misc]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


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
