"""Finds the patients who meet a criterion.

`Compiler` can turn any criterion into SQL. Two shortcuts make the same answer come sooner: and, or
and not between sets of patients are done here, and concepts alone are read from their postings.
"""

from collections.abc import Callable, Hashable
from functools import cached_property

from warehouse import queries, state
from warehouse.cohort import conditions, sets
from warehouse.cohort.model import (
    All,
    AnyOf,
    Concepts,
    Criterion,
    Dimension,
    Facts,
    Level,
    Not,
    Same,
    Saved,
    StoredSet,
    walk,
)
from warehouse.cohort.sets import Patients
from warehouse.cohort.sql import Compiler
from warehouse.service import Found
from warehouse.session import Session


class Engine:
    """It remembers what it has found, so it must not outlive its session's snapshot."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._found: dict[Criterion, Patients] = {}

    @cached_property
    def compiler(self) -> Compiler:
        return Compiler(self.session.value("SELECT imported FROM warehouse_state"))

    def patients(self, criterion: Criterion) -> Patients:
        if criterion not in self._found:
            self._found[criterion] = (
                self.remembered(criterion, lambda: self._find(criterion))
                if self.session.service.memory and all(map(_is_lasting, walk(criterion)))
                else self._find(criterion)
            )
        return self._found[criterion]

    def remembered(self, key: Hashable, find: Callable[[], Found]) -> Found:
        """What `find` gives, which a server keeps until the next load."""
        memory = self.session.service.memory
        return memory.recall(self._version, (type(self).__name__, key), find) if memory else find()

    @cached_property
    def _version(self) -> str:
        return state.version(self.session)

    def _find(self, criterion: Criterion) -> Patients:
        match criterion:
            case Same(Level.PATIENT, part):
                return self.patients(part)
            case AnyOf(parts):
                return sets.union([self.patients(part) for part in parts])
            case Not():
                return self._all((criterion,))
            case All(parts) if parts:
                return self._all(parts)
            case Facts(subject, (), None) if (
                isinstance(subject, Concepts) or subject.column == "concept_cd"
            ):
                return self._packed(
                    f"SELECT string_agg(patients, '') FROM concept_patients f WHERE {conditions.about(subject)}"
                )
        select = self.compiler.select(criterion, Level.PATIENT)
        return self._packed(
            f"SELECT string_agg(int4send(patient_num), '') FROM (\n{select}\n) found"
        )

    def _all(self, parts: tuple[Criterion, ...]) -> Patients:
        kept = [part for part in parts if not isinstance(part, Not)] or [All()]
        patients = self.patients(kept[0])
        for part in (*kept[1:], *(part for part in parts if isinstance(part, Not))):
            if not len(patients):
                break
            if isinstance(part, Not):
                patients = sets.difference(patients, self.patients(part.part))
            else:
                patients = sets.intersection(patients, self.patients(part))
        return patients

    def _packed(self, statement: str) -> Patients:
        with queries.explained():
            return sets.from_bytes(self.session.value(statement))


def _is_lasting(criterion: Criterion) -> bool:
    """A saved cohort changes with no load, and an i2b2 ontology's SQL may ask what day it is."""
    if isinstance(criterion, Facts):
        return isinstance(criterion.subject, Concepts)
    return not isinstance(criterion, Saved | StoredSet | Dimension)
