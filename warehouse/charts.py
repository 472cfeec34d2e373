"""What is known of one patient, or of a few, for a person to read."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from warehouse.errors import InputError
from warehouse.queries import Rows, fetch
from warehouse.session import Session


@dataclass(frozen=True)
class Chart:
    """Each of the rows has a `day`, counted from the index date, if that can be told."""

    person: dict[str, Any]
    visits: Rows
    facts: Rows
    specimens: Rows


@dataclass(frozen=True)
class Outcomes:
    people: Rows
    treatments: Rows
    specimens: Rows


def people(session: Session, patients: Collection[int]) -> Rows:
    return fetch(
        session,
        """SELECT patient_num, sex, race, age_at_index, died, survival_days FROM patient
           WHERE patient_num = ANY (%s::int[]) ORDER BY 1""",
        [list(patients)],
    )


def chart(session: Session, patient: int) -> Chart:
    if abs(patient) >= 2**31 or not (found := people(session, [patient])):
        raise InputError(f"There is no patient {patient}.")
    tables = (fetch(session, statement, [patient]) for statement in (VISITS, FACTS, SPECIMENS))
    return Chart(found.records()[0], *tables)


def outcomes(session: Session, patients: Collection[int]) -> Outcomes:
    tables = (fetch(session, statement, [list(patients)]) for statement in (TREATED, AVAILABLE))
    return Outcomes(people(session, patients), *tables)


def reports(session: Session, patient: int) -> list[dict[str, Any]]:
    return session.records(REPORTS, [patient])


VISITS = """
SELECT CASE WHEN v.date_kind = p.date_kind THEN v.start_date::date - p.index_date::date END AS day,
       CASE WHEN v.date_kind = 'C' THEN v.start_date::date END AS date,
       CASE inout_cd WHEN 'I' THEN 'inpatient' WHEN 'O' THEN 'outpatient' WHEN 'E' THEN 'emergency'
            ELSE inout_cd END AS kind,
       length_of_stay
FROM visit_dimension v JOIN patient_dimension p USING (patient_num)
WHERE patient_num = %s ORDER BY v.start_date
"""
FACTS = """
SELECT day, start_date::date AS date, coalesce(v.name, f.name, concept) AS name,
       coalesce(v.role, 'other') AS role, value, comparator, number, number_high, f.unit, source,
       from_report, derived
FROM fact f LEFT JOIN term v ON v.code = CASE WHEN value IS NULL THEN concept ELSE f.variable END
WHERE patient_num = %s ORDER BY 1, 2, 3, source
"""
SPECIMENS = """
SELECT collected_day AS day, collected_date::date AS date, barcode, material, preservation, amount,
       unit, availability
FROM patient_specimen WHERE patient_num = %s ORDER BY 1, specimen_num
"""
TREATED = """
SELECT t.name AS treatment, count(DISTINCT patient_num) AS patients
FROM observation_fact JOIN term t ON t.code = concept_cd
WHERE patient_num = ANY (%s::int[]) AND t.role = 'treatment' AND t.assertion = 'asserted'
GROUP BY 1 ORDER BY 2 DESC, 1
"""
AVAILABLE = """
SELECT material, preservation, count(DISTINCT patient_num) AS patients, count(*) AS specimens
FROM patient_specimen WHERE patient_num = ANY (%s::int[]) AND available
GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2
"""
REPORTS = """
SELECT r.sourcesystem_cd AS source, report_id, text, (
    SELECT coalesce(json_agg(json_build_object(
               'name', t.name, 'assertion', t.assertion, 'number', nval_num::float8, 'unit', units_cd,
               'start', span_start, 'end', span_end, 'derived', derived) ORDER BY span_start), '[]')
    FROM observation_fact f JOIN term t ON t.code = concept_cd
    WHERE f.patient_num = r.patient_num AND f.row_num = r.row_num AND span_start IS NOT NULL
      AND modifier_cd = '@') AS facts
FROM identity.report r WHERE patient_num = %s ORDER BY report_date, row_num
"""
