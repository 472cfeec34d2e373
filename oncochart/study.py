"""The table that an analysis works on: a file's, a frame's, or a cohort's variables."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from analytics.frames import as_frame
from analytics.names import known
from etl.config.file import parse_dialect
from etl.draft import censoring, orders
from etl.draft.frame import Frame, read_frame
from warehouse import audit
from warehouse.cohort import definitions
from warehouse.cohort.export import PATIENT
from warehouse.database import Database
from warehouse.errors import InputError
from warehouse.tables.columns import EVERY_ROLE, among, default_variables, resolve
from warehouse.tables.values import patient_table

# A time's event column, with the value that means the event if that is not plain. None says that
# the time is not censored.
Censored = Mapping[str, str | tuple[str, object] | None]

# The `patient` view's censored times, and their events.
OUTCOMES = {"survival_days": "died", "recurrence_free_days": "recurrence_free_event"}
NICKNAMES = {"survival": "survival_days", "overall survival": "survival_days"}

log = logging.getLogger("oncochart")


@dataclass(frozen=True)
class Patients:
    """A warehouse's, or those of one cohort."""

    database: Database
    cohort: str | None


@dataclass
class Study:
    title: str
    frame: pl.DataFrame
    """The columns to analyse."""
    whole: pl.DataFrame
    """The same rows with their ids, and with nothing left out or respelt."""
    names: dict[str, str]
    """The column that each name given by the user means."""
    units: dict[str, str] = field(default_factory=dict)
    events: dict[str, pl.Series | None] = field(default_factory=dict)

    def columns(self, given: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(self.names[name] for name in given))


def gather(
    source: Any,
    named: Sequence[str],
    others: bool,
    dialect: dict[str, Any],
    censored: Censored | None = None,
    order: Mapping[str, Sequence[str]] | None = None,
) -> Study:
    """The `named` columns, and with `others` all that are usable."""
    declared = {
        time: (event, None) if isinstance(event, str) else event
        for time, event in (censored or {}).items()
    }
    order = order or {}
    named = [*named, *declared, *(event[0] for event in declared.values() if event), *order]
    if isinstance(source, str | os.PathLike):
        read = read_table(Path(source), dialect, named, others=others)
        study = Study(Path(source).name, read.table, read.as_written(), read.names, read.units)
    elif given := [name for name, value in dialect.items() if value is not None]:
        raise InputError(f"'{given[0]}' is not an option, or is one for files alone.")
    elif isinstance(source, Patients):
        study = _of_warehouse(source, named, others)
    else:
        whole = as_frame(source)
        frame = pl.DataFrame(
            [orders.ordered(one, otherwise=one) if one.dtype == pl.String else one for one in whole]
        )
        study = Study("Table", frame, whole, {name: name for name in known(named, whole.columns)})

    for name, values in order.items():
        column = study.whole[study.names[name]]
        present = study.frame[column.name].is_not_null()
        column = column.zip_with(present, column.clear(len(column)))
        study.frame = study.frame.with_columns(orders.in_order(column, values))
    study.events = censoring.censored_times(study.frame) | study.events
    for time, event in declared.items():
        _declare(study, study.names[time], event)
    for time, seen in study.events.items():
        column = study.frame[time]
        if seen is not None and (negative := (column < 0).sum()):
            log.info("%s of the times in %s are negative, and count as missing.", negative, time)
            study.frame = study.frame.with_columns(column.set((column < 0).fill_null(False), None))
    return study


def read_table(
    path: Path,
    dialect: dict[str, Any],
    wanted: Sequence[str],
    lists: Sequence[str] = (),
    others: bool = True,
) -> Frame:
    read = read_frame(path, parse_dialect(dialect), wanted, lists, others)
    if read.skipped and others:
        log.info(
            "Not used, as ids, dates, lists or text that seldom repeats: %s",
            ", ".join(read.skipped),
        )
    return read


def listed(names: str | Sequence[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(() if names is None else names)


def _declare(study: Study, time: str, event: tuple[str, object] | None) -> None:
    if event is None:
        study.events.pop(time, None)
        return
    if not study.frame[time].dtype.is_numeric():
        raise InputError(f"The censored time '{time}' does not hold numbers.")
    column, value = study.frame[study.names[event[0]]], event[1]
    study.events[time] = censoring.events(column, value)
    if study.events[time] is None:
        raise InputError(
            f"It is not clear which value of '{column.name}' means the event. Name one that it "
            "holds: --censored TIME=EVENT=VALUE."
        )


def _of_warehouse(patients: Patients, named: Sequence[str], others: bool) -> Study:
    own = {name: NICKNAMES.get(name.lower(), name.lower()) for name in named}
    own = {name: meant for name, meant in own.items() if meant in (*OUTCOMES, *OUTCOMES.values())}
    variables = [name for name in named if name not in own]
    with patients.database.snapshot() as session:
        cohort = patients.cohort
        members = None if cohort is None else definitions.patients(session, cohort)
        wanted = resolve(session, variables)
        defaults = default_variables(session, EVERY_ROLE) if others else []
        table = patient_table(session, [*wanted, *defaults], members)
        columns = {name: PATIENT[name] for pair in OUTCOMES.items() for name in pair}
        outcomes = session.frame(
            f"SELECT {', '.join(columns)} FROM patient WHERE {among(members)} ORDER BY patient_num",
            columns,
        )
        audit.record(session, "variables", ", ".join(table.frame.columns[1:]), len(table.frame))
    if table.frame.is_empty():
        raise InputError(
            f"The cohort '{cohort}' is empty." if cohort else "The warehouse has no patients yet."
        )
    for name, one in zip(variables, wanted, strict=True):
        if one.title in table.frame and not table.frame[one.title].count():
            log.info("None of these patients has a value for %s (%s).", name, one.code)
    times = [
        time
        for time, event in OUTCOMES.items()
        if time in own.values() or (others and outcomes[event].any() and outcomes[time].count())
    ]
    frame = table.frame.with_columns(
        outcomes[name] for name in dict.fromkeys([*times, *own.values()])
    )
    whole = frame.with_columns(outcomes[OUTCOMES[time]] for time in times)
    names = own | {name: one.title for name, one in zip(variables, wanted, strict=True)}
    events: dict[str, pl.Series | None] = {time: outcomes[OUTCOMES[time]] for time in times}
    return Study(
        cohort or "All patients", frame.drop("patient_num"), whole, names, table.units, events
    )
