"""One warehouse, as a researcher uses it. What only its steward may do is under `steward`."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from oncochart import indexes, likeness
from oncochart.workers import or_threads
from warehouse import audit, charts, queries, saved
from warehouse.database import Database, format_url
from warehouse.errors import InputError
from warehouse.queries import Rows

if TYPE_CHECKING:
    import polars as pl

    from cbr.validation import Validation
    from oncochart.cohorts import Cohort
    from oncochart.descriptions import Described
    from oncochart.neighbours import Neighbours
    from oncochart.preparation import Prepared
    from oncochart.steward import Steward


def open(home: str | os.PathLike[str] | None = None, db: str | None = None) -> Warehouse:
    """The warehouse in `home`, or on the server at the URL `db`. It is made on first use."""
    return Warehouse(Database(home, db))


class Warehouse:
    def __init__(self, database: Database) -> None:
        self._database = database

    @cached_property
    def steward(self) -> Steward:
        from oncochart.steward import Steward

        return Steward(self._database)

    def url(self) -> str:
        """The researcher's URL, for psql, R or pandas. The server is started if need be."""
        with self._database.researcher():
            return format_url(self._database.researcher_login())

    def snapshot(self) -> AbstractContextManager[object]:
        """Within this block, cohorts and their tables all see one state of the warehouse."""
        return self._database.snapshot()

    def sql(self, statement: str, parameters: Any = None, *, save: str | None = None) -> Rows:
        """Run SQL as the researcher. `save` keeps the result's `patient_num` as a cohort."""
        with self._database.researcher() as session:
            audit.record(session, "sql", statement)
            session.commit()
            result = queries.run(session, statement, parameters)
            session.rollback()
            if save is not None:
                whole = session.cursor().mogrify(statement, parameters).decode()
                saved.save(session, save, queries.patients_of(result), whole)
        return result

    def cohort(self, query: str | os.PathLike[str]) -> Cohort:
        """The patients who meet an expression, or the i2b2 query in an XML file or text."""
        from oncochart.cohorts import Cohort, definition_of

        return Cohort(self._database, definition_of(query))

    def saved(self) -> Rows:
        with self._database.snapshot() as session:
            return saved.listing(session)

    def save(self, name: str, patients: Collection[int]) -> int:
        """Keep a list of patients as a cohort. Returns how many of them the warehouse has."""
        with self._database.snapshot() as session:
            return saved.save(session, name, patients, None)

    def patient(self, patient_num: int) -> charts.Chart:
        """One patient's visits, facts and specimens."""
        with self._database.snapshot() as session:
            chart = charts.chart(session, patient_num)
            audit.record(session, "patient", str(patient_num), 1)
        return chart

    def outcomes(self, patients: Collection[int]) -> charts.Outcomes:
        """These patients' survival, treatments and available specimens."""
        with self._database.snapshot() as session:
            audit.record(session, "outcomes", ", ".join(map(str, patients)), len(patients))
            return charts.outcomes(session, patients)

    def refresh(self, name: str) -> int:
        """Run a saved cohort's definition again. Returns its new size."""
        from oncochart.cohorts import Cohort

        with self._database.snapshot() as session:
            definition = saved.definition(session, name)
            if definition.kind != "sql":
                Cohort(self._database, definition).save(name)
        if definition.kind == "sql":
            self.sql(definition.text, save=name)
        with self._database.snapshot() as session:
            return len(saved.members(session, name))

    def delete(self, name: str) -> None:
        with self._database.snapshot() as session:
            saved.delete(session, name)

    def search(self, text: str, most: int = 25) -> Rows:
        """Terms with these words in a name, a synonym or the code, and their numbers of patients."""
        from oncochart import browsing

        return browsing.table(self._database, browsing.search, text, most)

    def tree(self, term: str | None = None, depth: int = 2, empty: bool = False) -> Rows:
        """The terms under one, or under the roots. `empty` keeps those that no patient has."""
        from oncochart import browsing

        return browsing.table(self._database, browsing.tree, term, depth, empty)

    def titles(self, variables: Collection[str]) -> dict[str, str]:
        """What to call each variable before a reader: TUMOUR_SIZE is "Tumour size (mm)"."""
        from oncochart import browsing

        return browsing.titles(self._database, variables)

    def masked_counts(
        self,
        user: str,
        query: str | None = None,
        *,
        by: Sequence[str] = (),
        search: str | None = None,
        under: str | None = None,
    ) -> dict[str, Any]:
        """Answer for a `user` who may see no patient. Every figure has noise, or is None if small.

        A `query` gives `count`, `attrition` and `breakdowns`; `search` or `under` gives `terms`.
        """
        from oncochart.aggregates import masked_counts

        return masked_counts(self._database, user, query, by, search, under)

    def variables(self, names: Sequence[str] = (), *, cohort: str | None = None) -> pl.DataFrame:
        """One row a patient, one column a variable. With no names, the best recorded ones."""
        from warehouse.cohort import definitions
        from warehouse.tables.columns import EVERY_ROLE, default_variables, resolve
        from warehouse.tables.values import patient_table

        with self._database.snapshot() as session:
            members = None if cohort is None else definitions.patients(session, cohort)
            wanted = resolve(session, names) or default_variables(session, EVERY_ROLE)
            table = patient_table(session, wanted, members).frame
            audit.record(session, "variables", ", ".join(table.columns[1:]), len(table))
        return table

    def similar(
        self,
        patient_num: int | Sequence[int] | None = None,
        *,
        cohort: str | None = None,
        like: Described | None = None,
        k: int | None = 10,
        among: str | None = None,
        case_base: str | None = None,
        save: str | None = None,
        dialect: dict[str, Any] | None = None,
        executor: Executor | None = None,
        **settings: Any,
    ) -> Neighbours:
        """The `k` patients, or with None all, nearest to each patient, to any member of a cohort,
        or to those described in `like`. A cohort is a saved one's name, or an expression.

        Settings: `variables`, `weights`, `label`, `lam`, `semantic`, `ontology`, `as_of`.
        """
        from oncochart.similarity import Question, find_similar

        if save is not None and save in (cohort, among):
            raise InputError(
                f"Saving would replace the cohort '{save}' that is asked about. Give another name."
            )
        question = Question(patient_num, cohort, like, k, among, dialect or {})
        with self._database.snapshot() as session, or_threads(executor) as workers:
            how = likeness.named(self._database.home, case_base).amended(session, **settings)
            found = find_similar(self._database, session, question, how, workers)
            if save is not None:
                saved.save(session, save, found.table["patient_num"].to_list(), None)
        return found

    def validate(
        self,
        label: str | None = None,
        *,
        cohort: str | None = None,
        groups: str | None = None,
        case_base: str | None = None,
        **options: Any,
    ) -> Validation:
        """Options: the settings of `similar`, and the protocol of `oncochart.validate`."""
        from oncochart.validation import validate_warehouse
        from warehouse.cohort import definitions

        names = options.keys() & {"variables", "weights", "semantic", "ontology", "as_of"}
        settings = {name: options.pop(name) for name in names}
        with self._database.snapshot() as session:
            how = likeness.named(self._database.home, case_base)
            how = how.amended(session, label=label, **settings)
            members = None if cohort is None else definitions.patients(session, cohort)
            return validate_warehouse(session, how, members, groups, **options)

    def build_case_base(self, name: str, **settings: Any) -> int:
        """Keep the settings of `similar` under a name. Returns the number of patients indexed."""
        return indexes.build_named(self._database, name, settings)

    def case_bases(self) -> Rows:
        return indexes.listing(self._database)

    def delete_case_base(self, name: str) -> None:
        indexes.delete_named(self._database, name)

    def associate(
        self,
        *,
        cohort: str | None = None,
        x: Sequence[str] = (),
        y: Sequence[str] = (),
        **options: Any,
    ) -> pl.DataFrame:
        """Pairs of variables: all, `x` against all, or `x` against `y`. A cohort is a saved one's
        name, or an expression. Options are those of `oncochart.associate`."""
        from oncochart.analysis import associate
        from oncochart.study import Patients

        return associate(Patients(self._database, cohort), x, y, **options)

    def prepare(
        self, *, cohort: str | None = None, x: Sequence[str] = (), **options: Any
    ) -> Prepared:
        """Prepare variables as predictors. Options are those of `oncochart.prepare`."""
        from oncochart.preparation import prepare
        from oncochart.study import Patients

        return prepare(Patients(self._database, cohort), x, **options)
