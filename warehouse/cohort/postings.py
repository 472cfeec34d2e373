"""Keeps `concept_patients`, each concept's patients in one value, true to the facts.

A criterion on concepts alone then reads four bytes for each patient, and no fact.
"""

import io
import struct
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import polars as pl

from warehouse.cohort import sets
from warehouse.session import Session

PAIRS = {"concept_cd": pl.String, "patient_num": pl.Int32}
CONCEPTS_AT_A_TIME = 2000
COPY_HEADER, COPY_END = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"

Postings = dict[str, list[sets.Patients]]


class Changes:
    """The facts that came and went in one transaction."""

    def __init__(self) -> None:
        self._came: Postings = defaultdict(list)
        self._went: list[pl.DataFrame] = []

    def came(self, facts: pl.DataFrame) -> None:
        _collect(self._came, facts)

    def went(self, facts: pl.DataFrame) -> None:
        if len(facts):
            self._went.append(facts.select(list(PAIRS)))

    def apply(self, session: Session, first: bool = False) -> None:
        """`first` says that there are no postings yet, so that nothing need be read."""
        gone: Postings = defaultdict(list)
        if self._went:
            session.stage("went", pl.concat(self._went).unique().sort("patient_num"))
            _collect(gone, session.frame(LAST_OF_THEIR_KIND, PAIRS))
        codes = sorted(self._came.keys() | gone.keys())
        for start in range(0, len(codes), CONCEPTS_AT_A_TIME):
            some = codes[start : start + CONCEPTS_AT_A_TIME]
            old = {} if first else dict(session.rows(TAKE, [some]))
            new = {}
            for code in some:
                patients = sets.union([sets.from_bytes(old.get(code)), *self._came.pop(code, ())])
                new[code] = (
                    sets.difference(patients, sets.union(gone[code])) if code in gone else patients
                )
            _write(session, new.items())
        self._went = []


def rebuild(session: Session) -> None:
    session.execute(
        """DELETE FROM concept_patients;
           INSERT INTO concept_patients
           SELECT concept_cd, string_agg(int4send(patient_num), '' ORDER BY patient_num)
           FROM (SELECT DISTINCT concept_cd, patient_num FROM observation_fact) pairs GROUP BY 1;
           ANALYZE concept_patients (concept_cd)"""
    )


TAKE = "DELETE FROM concept_patients WHERE concept_cd = ANY (%s) RETURNING concept_cd, patients"
LAST_OF_THEIR_KIND = """
SELECT * FROM went w WHERE (SELECT true FROM observation_fact
    WHERE patient_num = w.patient_num AND concept_cd = w.concept_cd LIMIT 1) IS NULL
"""


def _collect(postings: Postings, facts: pl.DataFrame) -> None:
    if facts.is_empty():
        return
    grouped = facts.group_by("concept_cd").agg("patient_num")
    ends = grouped["patient_num"].list.len().cum_sum().to_numpy()
    numbers = grouped["patient_num"].explode().to_numpy()
    for code, patients in zip(grouped["concept_cd"], np.split(numbers, ends[:-1]), strict=True):
        postings[code].append(patients)


def _write(session: Session, postings: Iterable[tuple[str, sets.Patients]]) -> None:
    """In COPY's binary format, which takes bytes as they are."""
    buffer = io.BytesIO()
    buffer.write(COPY_HEADER)
    for code, patients in postings:
        if len(patients):
            buffer.write(struct.pack(">h", 2))
            for field in (code.encode(), sets.to_bytes(patients)):
                buffer.write(struct.pack(">i", len(field)) + field)
    buffer.write(COPY_END)
    session.copy_bytes("COPY concept_patients FROM STDIN (FORMAT binary)", buffer)
