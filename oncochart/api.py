"""One warehouse, as a researcher uses it. What only its steward may do is under `steward`."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from warehouse import queries, saved
from warehouse.database import Database, format_url
from warehouse.queries import Rows

if TYPE_CHECKING:
    import polars as pl

    from oncochart.similarity import Neighbours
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

    def sql(self, statement: str, parameters: Any = None, *, save: str | None = None) -> Rows:
        """Run SQL as the researcher. `save` keeps the result's `patient_num` as a cohort."""
        with self._database.researcher(write=True) as session:
            result = queries.run(session, statement, parameters)
            session.rollback()
            if save is not None:
                saved.save(session, save, queries.patients_of(result), statement)
        return result

    def variables(self, names: Sequence[str] = (), *, cohort: str | None = None) -> pl.DataFrame:
        """One row a patient, one column a variable. With no names, the best recorded ones."""
        from warehouse import patient_table

        with self._database.researcher() as session:
            if cohort is not None:
                saved.check_exists(session, cohort)
            roles = ("baseline", "treatment", "outcome", "diagnosis")
            codes = patient_table.resolve(session, names) or patient_table.default_variables(
                session, roles
            )
            return patient_table.patient_table(session, codes, cohort)

    def similar(
        self,
        patient_num: int | None = None,
        *,
        cohort: str | None = None,
        k: int = 10,
        lam: float = 0.5,
        variables: Sequence[str] = (),
        label: str | None = None,
        among: str | None = None,
        save: str | None = None,
    ) -> Neighbours:
        """The `k` patients nearest to one patient, or to any member of a saved cohort."""
        from oncochart.similarity import Question, find_similar

        question = Question(patient_num, cohort, k, lam, among)
        neighbours = find_similar(self._database, question, variables, label)
        if save is not None:
            with self._database.researcher(write=True) as session:
                saved.save(session, save, neighbours.table["patient_num"].to_list(), None)
        return neighbours

    def associate(
        self,
        *,
        cohort: str | None = None,
        x: Sequence[str] = (),
        y: Sequence[str] = (),
        seed: int = 0,
        progress: Callable[[int, int], None] | None = None,
    ) -> pl.DataFrame:
        """Pairs of variables, ranked by significance: all, `x` against all, or `x` against `y`."""
        from oncochart.analysis import associate

        left, right = (self.variables(names, cohort=cohort) if names else None for names in (x, y))
        table = self.variables(cohort=cohort) if left is None or right is None else left
        for named in (left, right):
            if named is not None:
                table = table.join(
                    named.drop(set(table.columns[1:]) & set(named.columns)), "patient_num"
                )
        x, y = (named.columns[1:] if named is not None else () for named in (left, right))
        return associate(table.drop("patient_num"), x=x, y=y, seed=seed, progress=progress)
