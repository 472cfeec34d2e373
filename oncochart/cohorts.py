"""A cohort, and what can be asked of it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from warehouse import audit, charts, saved, state
from warehouse.cohort import definitions, reasons, tallies
from warehouse.cohort.engine import Engine
from warehouse.cohort.model import Saved, walk
from warehouse.cohort.sets import Patients
from warehouse.database import Database
from warehouse.errors import InputError, OncochartError
from warehouse.queries import Rows
from warehouse.saved import Definition

if TYPE_CHECKING:
    import polars as pl

ATTRITION = ["criterion", "remaining", "failed", "not_recorded", "kept_unrecorded"]
BREAKDOWN = ["by", "group", "patients"]


def definition_of(query: str | os.PathLike[str]) -> Definition:
    """An expression, i2b2's XML as text, or the path of a file of it."""
    if isinstance(query, str):
        return (
            definitions.of_xml(query)
            if query.lstrip().startswith("<")
            else Definition("expression", query)
        )
    from warehouse.cohort.i2b2.definition import LONGEST

    try:
        with Path(query).open("rb") as file:
            return definitions.of_xml(file.read(LONGEST + 1))
    except OSError as error:
        raise InputError(f"Cannot read {query}: {error.strerror}.") from None


def counted(
    figures: tallies.Figures, columns: list[str], count: Callable[[Patients], int | None] = len
) -> Rows:
    return Rows.of(
        [{k: v if isinstance(v, str) else count(v) for k, v in row.items()} for row in figures],
        columns,
    )


class Cohort:
    """The patients who met a definition when it was run. `notes` says what to bear in mind."""

    def __init__(self, database: Database, definition: Definition) -> None:
        self._database, self._definition = database, definition
        with database.snapshot() as session:
            self._version = state.version(session)
            self._query = definitions.read(session, definition, database)
            engine = Engine(session)
            self.patients: Patients = engine.patients(self._query.criterion)
            self.notes: list[str] = [
                *self._query.notes,
                *reasons.emptiness_notes(engine, self._query),
                *reasons.conflict_notes(engine, self._query),
                *reasons.date_notes(engine, self._query.criterion),
            ]
            audit.record(session, "cohort", definition.text, self.count)

    def __repr__(self) -> str:
        return f"<Cohort of {self.count:,}>"

    @property
    def count(self) -> int:
        return len(self.patients)

    @property
    def sql(self) -> str:
        """A statement that gives the same patients, in psql or anywhere else."""
        with self._engine() as engine:
            return engine.compiler.statement(self._query.criterion)

    @property
    def steps(self) -> list[str]:
        """The criteria that `and` joins, as they were written."""
        return [name for name, _ in self._query.steps]

    def members(self, start: int = 0, most: int = 50) -> Rows:
        """Some of the patients, in order of their numbers, with sex, age and survival."""
        with self._engine() as engine:
            found = charts.people(engine.session, self.patients[start : start + most].tolist())
            audit.record(engine.session, "members", self._definition.text, len(found))
        return found

    def attrition(self) -> Rows:
        with self._engine() as engine:
            return counted(tallies.attrition(engine, self._query), ATTRITION)

    def breakdown(self, *by: str) -> Rows:
        """By "sex", "race", "age", "vital status" or any term."""
        with self._engine() as engine:
            return counted(
                [row for one in by for row in tallies.breakdown(engine, self.patients, one)],
                BREAKDOWN,
            )

    def why(self, patient_num: int) -> Rows:
        with self._engine() as engine:
            audit.record(engine.session, "why", str(patient_num))
            return reasons.explain(engine, self._query, patient_num)

    def table(self, columns: Sequence[str] = (), *, facts: bool = False) -> pl.DataFrame:
        """One row a patient, with columns such as "ER" and "max PSA"; or one row a fact."""
        from warehouse.cohort import export

        with self._engine() as engine:
            table = (export.by_fact if facts else export.by_patient)(
                engine.session, self.patients, columns
            )
            audit.record(
                engine.session,
                "export",
                f"{self._definition.text}: {', '.join(columns) or 'all'}",
                len(table),
            )
        return table

    def export(
        self, path: str | os.PathLike[str], columns: Sequence[str] = (), *, facts: bool = False
    ) -> int:
        """Write `table` to a .csv, .xlsx or .parquet file. Returns its number of rows."""
        from warehouse.cohort import export

        table = self.table(columns, facts=facts)
        export.write(table, Path(path))
        return len(table)

    def save(self, name: str) -> None:
        if Saved(name) in walk(self._query.criterion):
            raise InputError(f"This cohort is defined by '{name}', and so needs another name.")
        statement = self.sql
        with self._database.snapshot() as session:
            saved.save(session, name, self.patients.tolist(), statement, self._definition)

    @contextmanager
    def _engine(self) -> Iterator[Engine]:
        with self._database.snapshot() as session:
            if state.version(session) != self._version:
                raise OncochartError(
                    "The warehouse has changed since this cohort was found. Ask for it again."
                )
            yield Engine(session)
