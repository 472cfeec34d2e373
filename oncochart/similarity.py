"""Similar patients in a warehouse."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from oncochart.indexes import CONCEPT_LISTS, open_index
from oncochart.workers import threads
from warehouse import audit, patient_table, saved
from warehouse.database import Database
from warehouse.errors import InputError


@dataclass(frozen=True)
class Question:
    patient_num: int | None
    cohort: str | None
    k: int
    lam: float
    among: str | None


@dataclass(frozen=True)
class Neighbours:
    """`table` has `patient_num`, `distance`, its two parts, and the variables that were compared.
    `asked` has the same variables for the patients asked about."""

    table: pl.DataFrame
    asked: pl.DataFrame
    variables: list[str]
    label: str | None
    lam: float

    def method(self) -> str:
        measure = (
            f"IVDM with the label {self.label}" if self.label else "a label-free distance (HEOM)"
        )
        parts = [f"{self.lam:g} × semantic distance over diagnoses"] if self.lam else []
        parts += (
            [f"{1 - self.lam:g} × {measure} over {', '.join(self.variables)}"]
            if self.lam < 1
            else []
        )
        return "Distance: " + " + ".join(parts)


def find_similar(
    database: Database, question: Question, variables: Sequence[str], label: str | None
) -> Neighbours:
    if (question.patient_num is None) == (question.cohort is None):
        raise InputError("Name either a patient number or a cohort (--cohort).")
    with database.snapshot() as session:
        audit.record(session, "similar", question.cohort or str(question.patient_num), question.k)
        asked = (
            saved.members(session, question.cohort)
            if question.cohort is not None
            else [question.patient_num]
        )
        among = saved.members(session, question.among) if question.among is not None else None
        label = patient_table.resolve(session, [label])[0] if label else None
        index = open_index(database, session, patient_table.resolve(session, variables), label)
    numbers = index.table["patient_num"]
    is_asked = numbers.is_in(
        [number for number in asked if number is not None and abs(number) < 2**31]
    )
    if not is_asked.any():
        raise InputError(
            f"The cohort '{question.cohort}' is empty."
            if question.cohort is not None
            else f"There is no patient {question.patient_num}. Use a patient_num from the warehouse."
        )
    candidates = ~is_asked if among is None else ~is_asked & numbers.is_in(among)
    queries = index.table.filter(is_asked)
    with threads() as executor:
        hits = index.cases.nearest_to_group(
            index.as_cases(queries), question.k, question.lam, candidates.to_numpy(), executor
        )
    found = index.table[hits.rows].drop(CONCEPT_LISTS)
    distances = {"distance": hits.distance, "ivdm": hits.ivdm, "semantic": hits.semantic}
    if question.cohort is not None:
        distances["nearest_member"] = queries["patient_num"].to_numpy()[hits.member]
    table = pl.concat([found[:, :1], pl.DataFrame(distances), found[:, 1:]], how="horizontal")
    compared = [name for name in found.columns[1:] if name != label]
    return Neighbours(table, queries.drop(CONCEPT_LISTS), compared, label, hits.lam)
