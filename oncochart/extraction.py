"""Reads the reports in files, with no database."""

import itertools
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from etl.config.file import parse_dialect
from etl.ontologies import read_ontology
from etl.reading.texts import read_texts
from nlp.reading import extract_each
from nlp.report import MAX_CHARACTERS, Report
from warehouse.errors import InputError
from warehouse.ontology.terms import names_in_text


@dataclass(frozen=True)
class Extracted:
    file: str
    row: int | None
    id: str | None
    text: str
    report: Report

    @property
    def name(self) -> str:
        return f"{self.file}, {self.id or f'row {self.row}'}" if self.row else self.file


def extract_files(
    paths: Sequence[str | os.PathLike[str]],
    language: str = "en",
    *,
    column: str = "text",
    id: str | None = None,
    context: dict[str, Any] | None = None,
    ontology: str | os.PathLike[str] | None = None,
    rules: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    **dialect: Any,
) -> Iterator[Extracted]:
    """Each report of text files, tables and JSON Lines, in order and in flat memory.

    `context` gives all of them an `age`, `site`, `edition` or `date`. The terms of `ontology`, a
    file that `oncochart ontology load` would take, are looked for.
    """
    reading = parse_dialect(dialect)
    terms = None
    if ontology is not None:
        loaded = read_ontology(Path(ontology), parse_dialect({}), "", (), {}).terms
        terms = {
            one.code: names_in_text(one.code, one.name, one.synonyms)
            for one in loaded
            if one.declared
        }

    def texts() -> Iterator[tuple[str, int | None, str | None, str]]:
        for path in paths:
            for row, name, text in read_texts(Path(path), reading, column, id):
                if len(text) > MAX_CHARACTERS:
                    where = f"{path}, row {row}" if row else path
                    raise InputError(
                        f"{where} is longer than the limit of {MAX_CHARACTERS:,} characters."
                    )
                yield str(path), row, name, text

    places, contents, counter = itertools.tee(texts(), 3)
    reports = extract_each(
        (place[-1] for place in contents),
        language,
        executor,
        contexts=(context or {} for _ in counter),
        terms=terms,
        rules=rules,
    )
    for report, place in zip(reports, places, strict=True):
        yield Extracted(*place, report)
